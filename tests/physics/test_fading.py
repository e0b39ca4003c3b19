import numpy as np
import pytest
from scipy.special import j0

from sim.physics.fading import BLOCK, rician, shadowing

DOPPLER_HZ = 20 * 2e9 / 299_792_458
STEP_S = 1e-5


def powers(k, times_s, links):
    rng = np.random.default_rng(1)
    processes = (rician(k, DOPPLER_HZ, STEP_S, rng) for _ in range(links))
    places = [divmod(round(t_s / STEP_S), BLOCK) for t_s in times_s]
    return np.array([[process(block)[step] for block, step in places] for process in processes])


@pytest.mark.parametrize(
    ("k", "variance", "deep", "slack"), [(0, 1.0, 0.0952, 0.05), (10, 0.1736, 7.39e-4, 0.4)]
)
def test_rician_moments_and_deep_fades(k, variance, deep, slack):
    power = powers(k, np.arange(200) * 0.37, links=400)
    assert power.mean() == pytest.approx(1, abs=0.02)
    assert power.var() == pytest.approx(variance, rel=0.06)
    assert (power < 0.1).mean() == pytest.approx(deep, rel=slack)


def test_each_link_is_rayleigh_over_time_and_unrelated_to_the_others():
    power = powers(0, np.arange(5000) * 0.0371, links=6)
    assert power.mean(axis=1) == pytest.approx(1, abs=0.06)
    assert (power < 0.1).mean(axis=1) == pytest.approx(0.0952, abs=0.02)
    assert np.abs(np.corrcoef(power) - np.eye(6)).max() < 0.08


def test_the_correlation_is_bessel_at_every_lag():
    lags_s = np.array([0, 1e-3, 2e-3, 2.87e-3, 4.57e-3, 8.4e-3])
    expected = j0(2 * np.pi * DOPPLER_HZ * lags_s)
    assert expected[1] == pytest.approx(0.8319, abs=1e-3)
    times_s = (np.arange(20)[:, None] * 1.3 + lags_s).ravel()
    power = powers(0, times_s, links=500).reshape(-1, len(lags_s))
    # The power of a Gaussian process has the square of its correlation.
    assert np.corrcoef(power.T)[0] == pytest.approx(expected**2, abs=0.05)


def test_fading_depends_on_the_seed_and_the_time_alone():
    one, same, other = (rician(3, 50, 1e-3, np.random.default_rng(seed)) for seed in (1, 1, 2))
    one(7)
    assert one(2) == same(2) != other(2)


def shadows_db(pairs, fields):
    rng = np.random.default_rng(1)
    drawn = (shadowing(6.0, 50.0, rng) for _ in range(fields))
    return 10 * np.log10([[field(a, b) for a, b in pairs] for field in drawn])


def test_shadowing_is_log_normal_and_decorrelates_as_either_end_moves():
    a, b = (0, 0, 0), (900, 0, 100)
    moved = [((0, 25, 0), b), ((30, 40, 0), b), (a, (900, 0, 150)), ((0, 400, 0), b)]
    level_db = shadows_db([(a, b), *moved, (a, (1, 0, 0))], fields=3000)
    assert level_db.mean(axis=0) == pytest.approx(0, abs=0.4)
    assert level_db.std(axis=0) == pytest.approx(6, abs=0.3)
    assert (level_db[:, 0] > 6).mean() == pytest.approx(0.1587, abs=0.025)
    expected = np.exp(-np.array([25, 50, 50, 400]) / 50)
    assert np.corrcoef(level_db.T)[0, 1:5] == pytest.approx(expected, abs=0.06)


def test_shadowing_is_the_same_both_ways_and_every_time():
    a, b = (3, 4, 0), (200, 50, 80)
    there, back, again = shadows_db([(a, b), (b, a), (a, b)], fields=1)[0]
    assert there == again == pytest.approx(back)
