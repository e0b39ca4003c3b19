import json

import numpy as np
import pytest
from pydantic import TypeAdapter

from sim.inputs.errors import InputError
from sim.inputs.model import validate
from sim.scenario.schema.constellations import Orbits

ORBITS = TypeAdapter(Orbits)
# One made-up satellite, as two lines and as the three parts of an OMM.
LINES = """\
1 90001U 24001A   24130.50000000  .00000000  00000-0  10000-3 0    09
2 90001  53.0000  40.0000 0010000  30.0000  10.0000 15.05000000    00
"""
PARTS = {
    "metadata": {"OBJECT_NAME": "ALPHA", "OBJECT_ID": "", "MEAN_ELEMENT_THEORY": "SGP4"},
    "meanElements": {
        "EPOCH": "2024-05-09T12:00:00.000000",
        "MEAN_MOTION": 15.05,
        "ECCENTRICITY": ".001",
        "INCLINATION": 53,
        "RA_OF_ASC_NODE": 40,
        "ARG_OF_PERICENTER": 30,
        "MEAN_ANOMALY": 10,
    },
    "tleParameters": {"EPHEMERIS_TYPE": 0, "NORAD_CAT_ID": 90001, "BSTAR": ".1E-3"},
}
ALPHA = {key: value for part in PARTS.values() for key, value in part.items()}


def as_csv(*entries):
    rows = [entries[0], *(entry.values() for entry in entries)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def as_json(*entries):
    return json.dumps(entries)


def as_xml(*entries):
    def segment(entry):
        metadata, *data = (
            f"<{name}>{''.join(f'<{k}>{entry[k]}</{k}>' for k in part if k in entry)}</{name}>"
            for name, part in PARTS.items()
        )
        return f"<omm><body><segment>{metadata}<data>{''.join(data)}</data></segment></body></omm>"

    return f'<?xml version="1.0" encoding="UTF-8"?>\n<ndm>{"".join(map(segment, entries))}</ndm>'


every_form = pytest.mark.parametrize("written", [as_csv, as_json, as_xml])


@pytest.fixture
def orbits(tmp_path):
    def read(text, **keys):
        path = tmp_path / f"gp{len(list(tmp_path.iterdir()))}.php"
        path.write_text(text, "utf-8", newline="")
        return validate(ORBITS, {"type": "tle", "file": path, **keys})

    return read


def a_day_on(orbits):
    return orbits.constellation(0.0).positions(86_400)


@pytest.mark.parametrize(
    "text",
    [
        as_csv(ALPHA),
        as_json(ALPHA),
        as_xml(ALPHA),
        json.dumps({key.lower(): str(value) for key, value in ALPHA.items()}),
        as_xml(ALPHA).replace("<ndm>", '<ndm xmlns="urn:ccsds:schema:ndmxml">'),
        "\ufeff" + as_csv(ALPHA).replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        as_csv(ALPHA | {"EPOCH": "2024-05-09 12:00:00", "NORAD_CAT_ID": ""}),
        as_json(ALPHA | {"EPOCH": "2024-130T12:00:00Z", "OBJECT_NAME": None}),
        as_json(ALPHA | {"EPOCH": "2024-05-09T14:00:00+02:00"}),
    ],
)
def test_an_omm_gives_the_orbit_of_its_two_lines(orbits, text):
    start = "2024-05-09T13:00:00Z"
    expected = a_day_on(orbits(LINES, start=start))
    assert a_day_on(orbits(text, start=start)) == pytest.approx(expected, abs=0.05)


@every_form
def test_catalogue_numbers_too_large_for_two_lines(orbits, written):
    beta = ALPHA | {"OBJECT_NAME": "BETA", "NORAD_CAT_ID": 799_500_001, "MEAN_ANOMALY": 99}
    text = written(ALPHA | {"NORAD_CAT_ID": 100_001}, beta)
    swapped = orbits(text, names=[799_500_001, 100_001])
    assert np.array_equal(a_day_on(swapped), a_day_on(orbits(text))[::-1])


@every_form
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"MEAN_MOTION": 5740}, "MEAN_MOTION: expected a number from 0.001 to 20"),
        ({"ECCENTRICITY": "high"}, "ECCENTRICITY: expected a number"),
        ({"BSTAR": ""}, "BSTAR: is (missing|empty)"),
        ({"EPOCH": "2024-05-09 12:00"}, "EPOCH: .*to the second"),
        ({"EPOCH": "05/09/2024 12:00:00"}, "EPOCH: .*spreadsheet"),
        ({"MEAN_ELEMENT_THEORY": "DSST"}, "MEAN_ELEMENT_THEORY: is 'DSST'"),
        ({"EPHEMERIS_TYPE": 4}, "EPHEMERIS_TYPE: is '4'"),
    ],
)
def test_a_bad_field_is_refused_with_its_place(orbits, written, change, cause):
    with pytest.raises(InputError, match=rf"gp0\.php(:3|: entry 2): {cause}"):
        orbits(written(ALPHA, ALPHA | change))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: as_json(ALPHA)[:-9], "not valid JSON"),
        (lambda: "[]", "holds no"),
        (lambda: as_xml(ALPHA)[:-9], r"php:2: is not valid XML"),
        (lambda: as_xml(ALPHA).replace("tleParameters", "other"), "needs .*tleParameters"),
        (lambda: '<!DOCTYPE ndm [<!ENTITY a "aa">]><ndm>&a;</ndm>', "entities"),
        (lambda: "<a>" * 4_000_001, "limit of 4,000,000 tags"),
    ],
)
def test_a_bad_file_is_refused(orbits, text, cause):
    with pytest.raises(InputError, match=cause):
        orbits(text())
