"""The rate of a link of a cell, from its bandwidth, its gain and its power."""

from __future__ import annotations

import math
from typing import Final, final

from sim.physics.link import shannon_rate

_BITS_PER_NAT: Final = 1 / math.log(2)


class RateLaw:
    def __init__(self) -> None:
        self.max_bps = math.inf
        self.delivered = 1.0  # The part of the packets that are not lost.

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        """Without any interference. `top_w` is the sender's full power."""
        raise NotImplementedError

    def usable_bps(self, ideal_bps: float) -> float:
        return (ideal_bps if ideal_bps < self.max_bps else self.max_bps) * self.delivered


@final
class ShannonLaw(RateLaw):
    def __init__(self, noise: float, per_hz: bool) -> None:
        super().__init__()
        self._noise, self._per_hz = noise, per_hz

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        ideal_bps = shannon_rate(bandwidth_hz, gain * power_w, self._noise, self._per_hz)
        return self.usable_bps(ideal_bps)

    def noise_w(self, bandwidth_hz: float) -> float:
        return self._noise * bandwidth_hz if self._per_hz else self._noise

    def from_nats(self, bandwidth_hz: float, nats: float) -> float:
        """The rate for this value of ln(1 + SINR)."""
        return self.usable_bps(bandwidth_hz * nats * _BITS_PER_NAT)


@final
class SnrLaw(RateLaw):
    """The gain is an SNR as recorded, at full power, whatever the share."""

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        return self.usable_bps(shannon_rate(bandwidth_hz, gain * power_w, top_w, False))


@final
class FixedLaw(RateLaw):
    def __init__(self, rate_bps: float, efficiency: float) -> None:
        super().__init__()
        self._rate_bps, self._efficiency = rate_bps, efficiency

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        if power_w <= 0:
            return 0.0
        return self.usable_bps((self._rate_bps + self._efficiency * bandwidth_hz) * gain)
