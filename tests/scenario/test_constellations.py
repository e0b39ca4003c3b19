from datetime import datetime

import numpy as np
import pytest
from pydantic import TypeAdapter
from sgp4.api import Satrec
from sgp4.io import fix_checksum
from worlds import settings

from sim.inputs.errors import InputError
from sim.inputs.model import validate
from sim.physics.globe import Globe
from sim.physics.orbit import Orbiting, look
from sim.scenario.schema.constellations import Orbits
from sim.world.network.sight import Sites

ORBITS = TypeAdapter(Orbits)
KIEL = Globe(54.4, 10.2, False)
POLAR = {"type": "walker", "altitude": "780 km", "inclination": 86.4, "planes": 6, "per_plane": 11}
POLAR |= {"phasing": 2, "pattern": "star"}
# Made-up satellites, with epochs at 12:00 and 06:00 on 9 May 2024.
A1 = "1 90001U 24001A   24130.50000000  .00000000  00000-0  10000-3 0    09"
A2 = "2 90001  53.0000  40.0000 0010000  30.0000  10.0000 15.05000000    00"
B1 = "1 90002U 24001A   24130.25000000  .00000000  00000-0  10000-3 0    02"
B2 = "2 90002  53.0000 200.0000 0010000  30.0000  10.0000 15.05000000    09"
TWO = f"ALPHA\n{A1}\n{A2}\n1 BETA\n{B1}\n{B2}\n"


def seen(satellites, globe=KIEL):
    site = Sites.at(globe, np.zeros((1, 3)))
    return look(site.points, site.zeniths, satellites)


@pytest.fixture
def tle(tmp_path):
    def read(text, **keys):
        (tmp_path / "s.tle").write_text(text, newline="")
        return validate(ORBITS, {"type": "tle", "file": "s.tle", **keys}, folder=tmp_path)

    return read


@pytest.mark.parametrize("globe", [Globe(0, 0, True), KIEL])
def test_a_polar_star_of_66_is_always_in_view(globe):
    orbits = validate(ORBITS, POLAR)
    constellation = orbits.constellation(0.0)
    assert constellation.positions(0).shape == (orbits.members(), 3) == (66, 3)
    highest = [seen(constellation.positions(t_s), globe)[1].max() for t_s in range(0, 20_000, 100)]
    assert min(highest) > 5


def test_skip_moves_a_walker_pattern_on():
    later = validate(ORBITS, POLAR).constellation(600)
    assert np.allclose(
        later.positions(5), validate(ORBITS, POLAR).constellation(0.0).positions(605)
    )


@pytest.mark.parametrize(
    "change", [{"altitude": 780}, {"phasing": 6}, {"inclination": 181}, {"planes": 0}]
)
def test_impossible_patterns_are_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        validate(ORBITS, POLAR | change)


@pytest.mark.parametrize(
    ("t_s", "elevation_deg", "azimuth_deg", "range_m"),
    [
        (5945, 10.0380, 193.6313, 1_809_479),
        (12080, 56.2086, 162.2675, 653_910),
        (12324, 9.9780, 84.8240, 1_829_768),
    ],
)
def test_real_orbits_match_skyfield_1_55(tle, t_s, elevation_deg, azimuth_deg, range_m):
    positions = tle(TWO).constellation(0.0).positions(t_s)
    ranges_m, elevations = seen(positions)
    assert ranges_m[0] == pytest.approx(range_m, abs=20)
    assert elevations[0] == pytest.approx(elevation_deg, abs=0.005)
    # The same from a map whose origin is far away, and for one satellite at a time.
    far = Globe(-33.9, 151.2, False)
    here = (*(float(one[0]) for one in far.metres(54.4, 10.2)), 0.0)
    level_m, rise_m = far.sight(here, Orbiting(tle(TWO).constellation(0.0), 0, far).position(t_s))
    assert np.hypot(level_m, rise_m) == pytest.approx(range_m, abs=20)
    assert np.degrees(np.arctan2(rise_m, level_m)) == pytest.approx(elevation_deg, abs=0.005)
    east, north, _ = Orbiting(tle(TWO).constellation(0.0), 0, KIEL).position(t_s)
    assert np.degrees(np.arctan2(east, north)) % 360 == pytest.approx(azimuth_deg, abs=0.05)


@pytest.mark.parametrize(
    "start", ["2024-05-09T13:00:00Z", "2024-05-09 15:00+02:00", datetime(2024, 5, 9, 13)]
)
def test_a_start_an_hour_after_the_latest_epoch(tle, start):
    expected = tle(TWO).constellation(0.0).positions(3600)
    assert tle(TWO, start=start).constellation(0.0).positions(0) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    "text",
    [
        f"{A1}\n{A2}\n{B1}\n{B2}",
        f"\ufeff0 ALPHA   \r\n{A1}  \r\n{A2}\r\n\r\n# more\r\n0 BETA\r\n  {B1}\r\n{B2}\r\n",
        TWO + f"{fix_checksum(A1.replace('24130', '24120'))}\n{A2}\n",
    ],
)
def test_other_spellings_of_a_file_read_the_same(tle, text):
    expected = tle(TWO).constellation(0.0).positions(100)
    assert np.array_equal(tle(text).constellation(0.0).positions(100), expected)


def test_satellites_are_chosen_by_name_or_number_on_the_same_clock(tle):
    everyone = tle(TWO).constellation(0.0).positions(0)
    assert tle(TWO, names=["1 beta"]).members() == 1
    swapped = tle(TWO, names=[90002, "Alpha"]).constellation(0.0).positions(0)
    assert np.array_equal(swapped, everyone[::-1])


def test_one_that_comes_down_is_out_of_view_or_refused_at_the_start(tle):
    falling = f"{fix_checksum(A1.replace('10000-3', '90000-0'))}\n{A2}\n"
    positions = tle(falling).constellation(0.0).positions(5 * 86400)
    assert seen(positions)[1][0] < -89
    with pytest.raises(InputError, match="no orbit at the start"):
        tle(falling, start="2024-05-14")


def test_a_fall_is_for_good_though_sgp4_forgets_it(tle):
    first = fix_checksum(A1.replace("10000-3", "90000-0"))
    second = fix_checksum(A2.replace("0010000", "0001000"))
    raw = Satrec.twoline2rv(first, second)
    failing = [bool(raw.sgp4_tsince(60 * hour)[0]) for hour in range(240)]
    fallen = failing.index(True)
    assert not all(failing[fallen:])
    constellation = tle(f"{first}\n{second}\n").constellation(0.0)
    hidden = [seen(constellation.positions(3600 * hour))[1] < -89 for hour in range(240)]
    assert all(hidden[fallen:])
    assert not any(hidden[: fallen - 3])
    with pytest.raises(InputError, match="come down"):
        tle(f"{first}\n{second}\n", start=datetime(2024, 5, 19))


def numbered(line, number):
    return fix_checksum(f"{line[:2]}{number}{line[7:]}")


@pytest.mark.parametrize("number", ["00000", "00001", "25544", "99999"])
def test_satellites_that_share_a_placeholder_number_stay_two(tle, number):
    a1, a2, b1, b2 = (numbered(line, number) for line in (A1, A2, B1, B2))
    text = f"ALPHA\n{a1}\n{a2}\nBETA\n{b1}\n{b2}\n"
    expected = tle(TWO).constellation(0.0).positions(0)
    assert np.array_equal(tle(text).constellation(0.0).positions(0), expected)
    assert tle(text, names=["beta", "alpha"]).members() == 2
    assert tle(f"{a1}\n{a2}\n{a1}\n{b2}\n").members() == 2


@pytest.mark.parametrize(
    ("number", "name", "members"),
    [("25544", "OBJECT A", 1), ("99999", "OBJECT A", 2), ("99999", "\uff21lpha", 1)],
)
def test_one_orbit_under_two_names_is_one_satellite_if_catalogued(tle, number, name, members):
    lines = f"{numbered(A1, number)}\n{numbered(A2, number)}\n"
    assert tle(f"ALPHA\n{lines}{name}\n{lines}").members() == members


def test_real_orbits_need_an_origin(tle):
    orbits = {"type": "tle", "file": str(tle(TWO).file)}
    with pytest.raises(InputError, match="origin"):
        settings(satellites={"leo": {"orbits": orbits}})


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("OBJECT_NAME,EPOCH\nA,2024\n", {}, "no two-line elements"),
        (TWO.replace("53.0000  40", "54.0000  40"), {}, r"s\.tle:3.*checksum"),
        (TWO.replace("  ", " "), {}, r"s\.tle:2.*spacing"),
        (TWO.replace(".", ","), {}, r"s\.tle:2.*columns"),
        (TWO.replace("40.0000", "40.OOOO"), {}, r"s\.tle:3.*columns"),
        (f"{A1}\n", {}, "expected line 2"),
        (f"{A2}\n{A1}\n", {}, r"s\.tle:1.*expected line 1"),
        (f"{A1}\n{B2}\n", {}, r"s\.tle:2.*90002"),
        (TWO + "GAMMA\n", {}, r"s\.tle:7.*GAMMA"),
        (TWO + f"{B1[:20]}\n{B2[:20]}\n" + TWO, {}, r"s\.tle:7"),
        ("CCSDS_OMM_VERS = 2.0\nMEAN_MOTION = 15\n", {}, "KVN.*not read"),
        ('<?xml version="1.0"?><kml></kml>', {}, "is KML.*OMM"),
        ("CCSDS_OEM_VERS = 2.0\n", {}, "OEM.*not read"),
        ("#dP2024  5  9  0  0  0.00000000\n", {}, "SP3.*not read"),
        ("<!DOCTYPE html>\n<html>Forbidden</html>", {}, "web page"),
        (TWO, {"start": "2025-05-09"}, r"s\.tle:2: ALPHA.*36[45] days"),
        (TWO, {"start": "05/09/2024"}, "start.*2024-05-09T12"),
        (TWO, {"names": ["alpa"]}, r"names\.0.*'ALPHA'"),
    ],
)
def test_bad_elements_are_refused_as_they_load(tle, text, keys, cause):
    with pytest.raises(InputError, match=cause):
        tle(text, **keys)
