import pytest

from sim.physics.link import shannon_rate


def test_a_noise_density_scales_with_the_band():
    received_w = 10**-0.4 * 0.01 / 100**2
    assert shannon_rate(5e6, received_w, 1e-20, True) == pytest.approx(114_623_628, abs=1)


def test_a_fixed_noise_power_does_not():
    assert shannon_rate(1e6, 0.1 * 1e-5 / 100**2, 1e-13, False) == pytest.approx(9_967_226, abs=1)


def test_no_band_or_no_signal_carries_nothing():
    assert shannon_rate(0.0, 1.0, 1e-20, True) == 0.0
    assert shannon_rate(1e6, 0.0, 1e-20, True) == 0.0
