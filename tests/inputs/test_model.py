import pickle
from typing import Annotated, Literal

import pytest
from pydantic import Field, model_validator

from sim.inputs.document import read_yaml
from sim.inputs.errors import InputError, KeyProblem, unknown
from sim.inputs.model import InputFile, Model, PluginChoice, tagged, validate
from sim.inputs.units import Count, Seconds


class Steady(Model):
    type: Literal["steady"] = "steady"
    gap: Annotated[Seconds, Field(gt=0)] = 1.0


class Recorded(Model):
    type: Literal["recorded"] = "recorded"
    file: InputFile


class Site(Model):
    source: Annotated[Steady | Recorded | PluginChoice, tagged(Steady, Recorded, plugins=True)]
    spare: Annotated[Steady, tagged(Steady)] | None = None
    workers: Count | Literal["unlimited"] = 1
    corner: tuple[Count, Count] = (0, 0)

    @model_validator(mode="after")
    def _off_the_diagonal(self):
        if self.corner == (7, 7):
            raise KeyProblem(("corner", 1), "is taken")
        return self


def read(tmp_path, text, **options):
    (tmp_path / "site.yaml").write_text(text)
    document = read_yaml(tmp_path / "site.yaml")
    return validate(Site, document.data, document, **options)


def test_keys_and_choices_in_any_case(tmp_path):
    site = read(tmp_path, "SOURCE: {Type: STEADY, Gap: 2 s}\nWorkers: Unlimited\nspare: steady")
    assert site == Site(source=Steady(gap="2 s"), workers="unlimited", spare=Steady())


def test_files_are_found_beside_the_document_and_recorded(tmp_path):
    (tmp_path / "data").mkdir()
    (path := tmp_path / "data" / "a.csv").touch()
    files = {}
    assert read(tmp_path, r"source: {type: recorded, file: data\a.csv}").source.file == path
    site = read(tmp_path, "source: {type: mine, file: data/a.csv, k: 2}", files=files)
    assert site.source == PluginChoice(type="mine", params={"file": str(path), "k": 2})
    assert files == {"data/a.csv": path}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nsorce: steady", ":2: sorce: unknown key 'sorce'; did you mean 'source'?"),
        ("workers: 1", ": source: is required but missing"),
        ("Source:\n type: steady\n GAP: 0 s", ":3: Source.GAP: must be above 0, got 0 s"),
        ("source: steady\nSource: steady", ":2: Source: 'source' is given twice"),
        ("source:\n tpye: steady", ":2: source.tpye: unknown key 'tpye'; did you mean 'type'?"),
        ("source: {gap: 1 s}", ":1: source: needs a 'type': one of steady, recorded"),
        ("source: a\nspare: stedy", ":2: spare.type: unknown type 'stedy'; did you mean 'steady'?"),
        ("source: a\nworkers: unlimted", "did you mean 'unlimited'?"),
        (
            "source: a\nworkers: -1",
            ":2: workers: must not be negative, got -1 (or write unlimited)",
        ),
        ("source: a\ncorner: [1]", ":2: corner: has too few items"),
        ("source: a\ncorner:\n- 7\n- 7", ":4: corner.1: is taken"),
        ("source: {type: recorded, file: site.yml}", "site.yml; did you mean 'site.yaml'?"),
        ("source: {type: recorded, file: .}", "is a folder, not a file"),
        ("source: {type: steady, gap:1 s}", "source.gap:1 s: needs a space after the colon"),
        ("source: {type: steady, gap: 1,5 s}", "within braces, a number needs a decimal point"),
        ("- 1", ": expected a mapping of keys to values, got a list"),
    ],
)
def test_messages(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert str(caught.value).startswith(str(tmp_path / "site.yaml"))
    assert str(caught.value).endswith(message)


def test_errors_cross_processes():
    error = pickle.loads(pickle.dumps(InputError("bad", file="a.yaml", line=3, key="x.y")))
    assert (str(error), error.line) == ("a.yaml:3: x.y: bad", 3)


def test_unknown_lists_the_choices_when_none_is_near():
    assert unknown("unit", "zzz", ["s", "ms"]) == "unknown unit 'zzz'; choose from s, ms"
    assert len(unknown("key", "z" * 10**6, map(str, range(1000)))) < 300
