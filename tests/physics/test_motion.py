import math

import numpy as np
import pytest

from sim.physics.motion import Circle, Endless, Loop, through, timed
from sim.physics.wandering import gauss_markov, random_waypoint

AREA = (300.0, 100.0)


def waypoint_track(seed, start=(10.0, 20.0, 5.0), pause_s=0.0):
    return Endless(random_waypoint(start, AREA, (2.0, 8.0), pause_s, np.random.default_rng(seed)))


def markov_track(seed, start=(10.0, 20.0, 5.0), area=AREA, **changes):
    usual = {"mean_speed": 20, "speed_std": 3, "heading_std_rad": 0.5, "memory": 0.75, "step_s": 1}
    rng = np.random.default_rng(seed)
    return Endless(gauss_markov(start, area, **usual | changes, rng=rng))


def test_a_polyline_interpolates_and_rests_at_its_ends():
    track = through([(2, 0, 0, 10), (4, 6, 8, 30), (5, 6, 8, 30)])
    asked = [(3, (3, 4, 20), 5, 4), (0, (0, 0, 10), 0, 2), (4, (6, 8, 30), 0, 5)]
    for t_s, *expected in [*asked, (99, (6, 8, 30), 0, math.inf), (2, (0, 0, 10), 5, 4)]:
        assert [track.position(t_s), track.speed(t_s), track.next_change_s(t_s)] == expected


def test_timing_skips_legs_of_no_length():
    stops = [((0, 0, 0), 5, 1), ((0, 0, 0), 5, 0), ((30, 40, 0), 10, 2)]
    assert timed(stops) == [(0, 0, 0, 0), (1, 0, 0, 0), (6, 30, 40, 0), (8, 30, 40, 0)]


def test_a_loop_repeats_after_its_lead_in():
    track = Loop([(0, 0, 0, 0), (10, 0, 0, 50), (12, 20, 0, 50), (16, 0, 0, 50)], first=1)
    assert track.position(5) == (0, 0, 25)
    assert track.position(11 + 6e6) == (10, 0, 50)
    assert (track.speed(13 + 6e6), track.next_change_s(13 + 6e6)) == (5, 16 + 6e6)


def test_following_a_loops_changes_meets_each_leg_once_despite_rounding():
    track = Loop([(0, 0, 0, 0), (0.1, 1, 0, 0), (0.1 + 0.2, 0, 0, 0)], ahead_s=0.07)
    t_s, speeds = 0.0, []
    for _ in range(4000):
        speeds.append(track.speed(t_s))
        t_s = track.next_change_s(t_s)
    assert speeds == pytest.approx([10, 5] * 2000)


def test_a_circle():
    track = Circle((10, 20, 30), 100, 5 * math.pi, 0)
    assert track.position(10) == pytest.approx((10, 120, 30))
    assert (track.speed(3), track.next_change_s(3)) == (5 * math.pi, math.inf)


@pytest.mark.parametrize("make", [waypoint_track, markov_track])
@pytest.mark.parametrize("start", [(10.0, 20.0, 5.0), (0.0, 0.0, 5.0), (300.0, 100.0, 5.0)])
def test_random_motion_stays_inside_in_any_order_of_asking(make, start):
    times_s = np.linspace(0, 600, 1201)
    ordered, shuffled = make(1, start), make(1, start)
    found = {t_s: shuffled.position(t_s) for t_s in np.random.default_rng(0).permutation(times_s)}
    points = np.array([ordered.position(t_s) for t_s in times_s])
    assert np.array_equal(points, [found[t_s] for t_s in times_s])
    assert tuple(points[0]) == start
    assert (points >= -1e-9).all() and (points <= np.array([*AREA, 5]) + 1e-9).all()
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.5 * 35
    assert make(2, start).position(50) != ordered.position(50)


def test_random_waypoint_has_the_known_mean_speed():
    track = waypoint_track(1)
    speeds = [track.speed(t_s) for t_s in range(0, 100_000, 10)]
    # Slow legs last longer, so the mean over time is the harmonic one.
    assert np.mean(speeds) == pytest.approx(6 / math.log(4), rel=0.03)


def test_random_waypoint_pauses():
    track = waypoint_track(1, pause_s=3.0)
    arrival_s = track.next_change_s(0)
    assert track.speed(arrival_s) == 0
    assert track.next_change_s(arrival_s) == pytest.approx(arrival_s + 3)


def test_gauss_markov_speed_has_its_mean_spread_and_memory():
    track = markov_track(1)
    speeds = np.array([track.speed(step + 0.5) for step in range(10_000)])
    assert (speeds.mean(), speeds.std()) == pytest.approx((20, 3), abs=0.25)
    assert np.corrcoef(speeds[1:], speeds[:-1])[0, 1] == pytest.approx(0.75, abs=0.03)


def test_gauss_markov_with_full_memory_goes_straight():
    track = markov_track(1, (5e4, 5e4, 0), (1e5, 1e5), memory=1.0, speed_std=0)
    assert math.dist(track.position(0), track.position(100)) == pytest.approx(2000)
