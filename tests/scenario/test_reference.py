import json
import re

import pytest
from jsonschema import Draft202012Validator

from sim.inputs.document import read_yaml
from sim.scenario import bundled, reference
from sim.scenario.loading import FILE_KEYS, load


@pytest.fixture(scope="module")
def schema():
    return reference.json_schema()


def fields(part):
    """Every key of the schema, with what it takes."""
    if isinstance(part, dict):
        yield from part.get("properties", {}).items()
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from fields(inner)


def test_the_page_is_current():
    page = reference.PAGE.read_text(encoding="utf-8")
    assert page == reference.reference_markdown(), "run python -m sim.scenario.reference"
    headings = re.findall(r"(?m)^##+ (.*)", page)
    anchors = {re.sub(r"[.:]", "", heading).replace(" ", "-") for heading in headings}
    assert len(anchors) == len(headings) and set(re.findall(r"\(#(.*?)\)", page)) <= anchors
    assert not re.findall(r"(?m)^.*\|  \|$", page), "a key has no description"


@pytest.mark.parametrize("name", bundled.names())
def test_bundled_scenarios_load_and_fit_the_schema(schema, name):
    Draft202012Validator(schema).validate(load(name).data)


@pytest.mark.parametrize(
    "change",
    [
        {"duraton": "1 s"},
        {"duration": 5},
        {"replications": 0},
        {"sweep": {"seed": 1}},
        {"terminals": {"a": {"arrivals": {"type": "poisson", "rte": "1/s"}}}},
        {"tasks": {"a": {"upload": {"normal": "1 kbit"}}}},
    ],
)
def test_the_schema_catches_mistakes(schema, change):
    data = read_yaml(bundled.locate(bundled.names()[0])).data
    assert not Draft202012Validator(schema).is_valid(data | change)


def test_defaults_are_written_as_a_user_would(schema, capsys):
    reference.main(["--schema"])
    assert json.loads(capsys.readouterr().out) == schema
    assert schema["properties"]["area"]["default"] == ["500 m", "500 m"]
    validator = Draft202012Validator(schema)
    for _, field in fields(schema):
        if "default" in field:
            validator.evolve(schema=field).validate(field["default"])


def test_every_key_that_names_a_file_is_relocated(schema):
    keys = {
        key
        for key, field in fields(schema)
        for form in (field, field.get("items", {}), *field.get("anyOf", ()))
        if form.get("x-quantity") == "a file"
    }
    assert {"file", "profiles"} <= keys <= set(FILE_KEYS)
