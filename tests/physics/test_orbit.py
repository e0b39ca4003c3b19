import numpy as np
import pytest

from sim.physics.orbit import EARTH_RADIUS_M, LIGHT_SPEED, Walker, clear_of_earth, lift, look

HERE = [(0.0, 0.0, 0.0)]
CENTRE = np.array([0, 0, -EARTH_RADIUS_M])


def walker(**changes):
    usual = {"altitude_m": 600e3, "inclination_deg": 90, "planes": 1, "per_plane": 1}
    usual |= {"phasing": 0, "spread_deg": 360, "latitude_deg": 0, "longitude_deg": 0, "ahead_s": 0}
    return Walker(**usual | changes)


@pytest.mark.parametrize(
    ("altitude_m", "elevation_deg", "pass_s", "range_km", "delay_ms"),
    [(600e3, 10, 510, 1931.6, 6.44), (550e3, 25, 269, 1123.3, 3.75)],
)
def test_an_overhead_pass(altitude_m, elevation_deg, pass_s, range_km, delay_ms):
    # From the pole, the Earth's turning makes no difference.
    orbit = walker(altitude_m=altitude_m, latitude_deg=90)
    times_s = np.arange(1000, 2000, 0.5)
    (ranges_m,), (elevations,) = look(HERE, np.vstack([orbit.positions(t) for t in times_s]))
    assert 0.5 * (elevations >= elevation_deg).sum() == pytest.approx(pass_s, abs=1)
    rising = slice(elevations.argmax())
    range_m = np.interp(elevation_deg, elevations[rising], ranges_m[rising])
    assert range_m / 1e3 == pytest.approx(range_km, abs=0.05)
    assert range_m / LIGHT_SPEED * 1e3 == pytest.approx(delay_ms, abs=0.005)


def test_after_one_period_the_earth_has_turned_east_beneath_the_orbit():
    assert walker().positions(0)[0] == pytest.approx((0, 0, 600e3))
    east, north, up = walker().positions(5792)[0] - CENTRE
    assert abs(north) < 0.5 * 7560  # Within half a second of the equator.
    assert np.degrees(np.arctan2(east, up)) == pytest.approx(-360 * 5792 / 86164, abs=0.01)


def test_a_geostationary_satellite_stands_still():
    orbit = walker(altitude_m=42_164_170 - EARTH_RADIUS_M, inclination_deg=0, latitude_deg=50)
    assert orbit.positions(40_000) == pytest.approx(orbit.positions(0), abs=500)
    assert orbit.positions(0)[0, 1] < 0


@pytest.mark.parametrize(("spread_deg", "node_deg"), [(360, 120), (180, 60)])
def test_planes_and_phasing(spread_deg, node_deg):
    orbit = walker(planes=3, per_plane=4, phasing=1, spread_deg=spread_deg)
    east, north, up = ((orbit.positions(0) - CENTRE) / (EARTH_RADIUS_M + 600e3)).T
    assert north[:4] == pytest.approx([0, 1, 0, -1], abs=1e-12)
    assert np.degrees(np.arcsin(north[[4, 8]])) == pytest.approx([30, 60])
    assert np.degrees(np.arctan2(east[4], up[4])) == pytest.approx(node_deg)


def test_a_distant_observer_has_its_own_zenith():
    ship = [(300e3, -400e3, 0.0)]
    ranges_m, elevations = look([*ship, *HERE], lift([(300e3, -400e3, 550e3)]))
    assert (ranges_m[0, 0], elevations[0, 0]) == pytest.approx((550e3, 90), abs=1e-3)
    assert elevations[1, 0] < 46
    assert lift(ship)[0, 2] == pytest.approx(-19_650, abs=5)


def test_the_earth_blocks_lines_past_the_horizon():
    # Two satellites at 600 km see each other up to 2·acos(R / (R + h)) = 47.9° apart.
    angles = np.radians([0, 47.8, 48.0, 180])
    ring = (EARTH_RADIUS_M + 600e3) * np.c_[np.sin(angles), 0 * angles, np.cos(angles)] + CENTRE
    assert clear_of_earth(ring[:1], ring).tolist() == [True, True, False, False]
    assert clear_of_earth(HERE, ring).tolist() == [True, False, False, False]
