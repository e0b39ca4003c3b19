import math
from dataclasses import replace

import numpy as np
import pytest

from sim.physics.iscc import slot
from sim.physics.iscc_channel import Recording, shuttle, synthetic_envelope, window_statistics
from sim.scenario.schema.iscc import Iscc

K = Iscc().constants


def test_a_slot_worked_by_hand():
    done = slot(K, 3.0, 20_000.0, 8e6, (0.5, 0.4, 0.2), (0.5, 0.1, 0.6))
    assert done.rate_bps == pytest.approx(4.7e6)  # 0.5 × 0.94 × 5 MHz × log2(4)
    assert done.compute_flops == pytest.approx(1e9)
    assert (done.served_bits, done.served_flop) == (20_000, 8e6)
    assert done.delay_s == pytest.approx((5.106383 + 16 + 2.100840) / 1e3)
    assert done.accuracy == pytest.approx(1 - math.exp(-3.2))
    assert done.energy_j == pytest.approx((0.85 + 0.027 + 1.12) * 0.01)
    terms = -math.log(1.23207223), 0.2 * 0.9592378, 0.1 * math.log(2), -0.011, -0.121817, -0.0025
    assert done.reward == pytest.approx(sum(terms), abs=1e-7)


def test_an_idle_uav_keeps_its_floors_and_serves_only_what_they_allow():
    done = slot(K, 1.0, 1e6, 1e9, (0, 0, 0), None)
    assert (done.rate_bps, done.compute_flops) == (1e4, 5e7)
    assert (done.served_bits, done.served_flop) == pytest.approx((100, 5e5))
    assert done.energy_j == done.accuracy == 0


@pytest.mark.parametrize(
    ("waiting_s", "action", "penalty"),
    [
        (0.25, (1, 1, 1), 0),
        (0.35, (1, 1, 1), 0.3),
        (0.55, (1, 1, 1), 0.5),
        (0.90, (1, 1, 1), 0.5),  # The first true case counts, though the third is true too.
        (0.90, (0.4, 0.5, 0.4), 0.3),
        (0.55, (0.4, 0.1, 0.4), 0),
        (0.90, (0.4, 0.1, 0.4), 0.4),
    ],
)
def test_the_extreme_penalty_cascades(waiting_s, action, penalty):
    weights = replace(K.weights, delay=0, accuracy=0, efficiency=0, resources=0)
    done = slot(replace(K, weights=weights), 100.0, 0.0, waiting_s * action[2] * 5e9, action, None)
    assert done.reward == pytest.approx(-6.1 * done.energy_j - penalty)


def test_arrays_give_what_floats_give():
    rng = np.random.default_rng(0)
    snr, bits, flop = rng.exponential([[2], [2e5], [1e8]], (3, 50))
    actions, previous = rng.random((2, 3, 50))
    together = np.array(slot(K, snr, bits, flop, actions, previous))
    for n in range(50):
        alone = slot(K, snr[n], bits[n], flop[n], actions[:, n].tolist(), previous[:, n].tolist())
        np.testing.assert_allclose(together[:, n], alone, rtol=1e-12)


def test_the_envelope_is_the_beta_quantile_of_a_gaussian_ar1():
    from scipy.stats import beta, norm

    past, ahead = np.random.default_rng(0).standard_normal((2, 5, 20_000))
    envelope = synthetic_envelope(past, ahead, 0.95, 0.269, 0.310)
    exact = beta.ppf(norm.cdf(ahead[0]), 0.28143, 0.76477)
    np.testing.assert_allclose(envelope[5], exact, atol=2e-5)
    np.testing.assert_allclose(envelope.mean(axis=1), 0.269, atol=0.008)
    np.testing.assert_allclose(envelope.std(axis=1), 0.310, atol=0.008)
    z = norm.ppf(beta.cdf(envelope.clip(1e-300, 1 - 1e-12), 0.28143, 0.76477))
    np.testing.assert_allclose(np.corrcoef(z)[0], 0.95 ** np.arange(10), atol=0.01)


def test_the_flight_keeps_its_speed_and_stays_in_its_disc():
    uniforms = np.random.default_rng(0).random((5, 300))
    positions = shuttle(uniforms, np.arange(3000) * 0.01, 100, 15, (90, 110), 1)
    distance_m = np.hypot(positions[..., 0], positions[..., 1])
    assert 99.8 < distance_m.max(axis=0).min() <= distance_m.max() <= 100 + 1e-9
    assert np.mean(distance_m[0] < 50) == pytest.approx(0.25, abs=0.07)
    assert 90 <= positions[..., 2].min() < positions[..., 2].max() <= 110
    steps_m = np.linalg.norm(np.diff(positions[..., :2], axis=0), axis=-1)
    assert np.median(steps_m) == pytest.approx(0.15) == steps_m.max()


def test_window_statistics():
    mean, std, low, high = window_statistics(np.array([1.0, 3, 7]), 2)
    assert np.array([mean, std, low, high]).tolist() == [[2, 5], [1, 2], [1, 3], [3, 7]]


def test_a_recording_repeats_only_if_the_episode_does_not_fit():
    recording = Recording(np.arange(5.0))
    assert recording.replay(0.999, np.arange(3), 0.01).tolist() == [2, 3, 4]
    assert recording.replay(0.999, np.arange(7), 0.01).tolist() == [0, 1, 2, 3, 4, 0, 1]
