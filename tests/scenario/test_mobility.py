import math
import subprocess
import sys

import numpy as np
import pytest
from pydantic import TypeAdapter

from sim.inputs.errors import InputError
from sim.inputs.model import PluginChoice, validate
from sim.scenario.schema.mobility import Mobility, Start

MOBILITY = TypeAdapter(Mobility)
SQUARE = {
    "type": "waypoints",
    "points": [[0, 0], [100, 0], [100, 100], [0, 100]],
    "speed": "10 m/s",
}


def track(data, member=0, count=1):
    start = Start(member, count, (7.0, 8.0, 50.0), (500, 400), None, 100, np.random.default_rng(1))
    return validate(MOBILITY, data).track(start)


def test_waypoints_are_flown_once_at_the_members_height():
    once = track(SQUARE | {"pause": "2 s"})
    expected = [(0, 0, 50), (50, 0, 50), (100, 0, 50), (0, 100, 50)]
    assert [once.position(t_s) for t_s in (1, 7, 13, 999)] == expected
    assert validate(MOBILITY, SQUARE).members() == 1


def test_a_climbing_leg_is_flown_at_the_speed_along_it():
    climb = track(SQUARE | {"points": [[0, 0, 0], ["0.03 km", 0, 40]]})
    assert (climb.next_change_s(0), climb.speed(0), climb.position(5)) == (5, 6, (30, 0, 40))


def test_members_spread_evenly_round_a_loop():
    places = [track(SQUARE | {"loop": True}, member, 4).position(405) for member in range(4)]
    assert places == [(50, 0, 50), (100, 50, 50), (50, 100, 50), (0, 50, 50)]


def test_a_loop_of_one_place_stands_still():
    still = track(SQUARE | {"points": [[1, 2], [1, 2]], "loop": True})
    assert (still.position(9), still.next_change_s(0)) == ((1, 2, 50), math.inf)


def test_circles_go_round_the_members_position_or_a_shared_centre():
    circle = {"type": "circle", "radius": 100, "speed": "10 m/s"}
    assert track(circle).position(5 * math.pi) == pytest.approx((7, 108, 50))
    opposite = track(circle | {"centre": [0, 0, 80]}, member=1, count=2)
    assert opposite.position(0) == pytest.approx((-100, 0, 80))


@pytest.mark.parametrize(
    "data",
    [
        {"type": "random_waypoint", "speed": "36 km/h"},
        {"type": "random_waypoint", "speed": {"uniform": ["9.99 m/s", "10.01 m/s"]}},
        {"type": "gauss_markov", "speed": "10 m/s", "speed_std": "0 m/s"},
    ],
)
def test_random_motion_leaves_the_start_at_its_speed_and_roams_the_area(data):
    roaming = track(data)
    assert roaming.position(0) == (7, 8, 50)
    assert roaming.speed(3.5) == pytest.approx(10, abs=0.01)
    farthest = np.max([roaming.position(t_s) for t_s in range(3000)], axis=0)
    assert farthest == pytest.approx((480, 380, 50), abs=20)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SQUARE | {"speed": "0 m/s"}, "speed"),
        (SQUARE | {"speed": 10}, "unit"),
        (SQUARE | {"points": [[0, 0]]}, "points"),
        (SQUARE | {"points": [[0, 0], [1]]}, r"points\.1.*\[x, y\]"),
        (SQUARE | {"points": [[0, 0], [1, 1, -5]]}, r"points\.1.*height"),
        ({"type": "circle", "radius": 0, "speed": "1 m/s"}, "radius"),
        ({"type": "circle", "radius": 9, "speed": "1 m/s", "center": [0, 0]}, "'centre'"),
        ({"type": "random_waypoint", "speed": {"uniform": ["0 m/s", "5 m/s"]}}, "above 0"),
        ({"type": "gauss_markov", "speed": "1 m/s", "memory": 1.1}, "memory"),
    ],
)
def test_impossible_motion_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        validate(MOBILITY, data)


def test_another_type_is_left_to_a_plugin():
    assert validate(MOBILITY, {"type": "mine", "a": 1}) == PluginChoice(
        type="mine", params={"a": 1}
    )


def test_the_sections_import_no_heavy_library():
    code = (
        "import sys; from sim.scenario.schema import mobility, constellations, fading;"
        "print({'scipy', 'pandas', 'pymap3d', 'sgp4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
