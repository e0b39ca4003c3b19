import numpy as np
import pytest

from sim.physics.flight import RotaryWing


def test_reference_powers():
    assert RotaryWing().power_w(0.0) == pytest.approx(168.48, abs=0.005)
    assert RotaryWing().power_w(20.0) == pytest.approx(178.3, abs=0.05)


def test_the_cheapest_speed():
    best = min(np.arange(0, 30, 0.01), key=RotaryWing().power_w)
    assert best == pytest.approx(10.21, abs=0.011)
    assert RotaryWing().power_w(best) == pytest.approx(126.0, abs=0.05)


def test_only_the_induced_power_grows_with_weight():
    assert RotaryWing(weight_n=80).power_w(0.0) == pytest.approx(79.86 + 8 * 88.63, abs=0.05)


@pytest.mark.parametrize("speed", [-1.0, 120.0])
def test_speeds_outside_the_model_are_refused(speed):
    with pytest.raises(ValueError, match="tip speed"):
        RotaryWing().power_w(speed)
