"""The rate of a radio link."""

from math import log2


def shannon_rate(bandwidth_hz: float, received_w: float, noise: float, per_hz: bool) -> float:
    """Return b·log2(1 + SNR) in bit/s. `noise` is in W/Hz if `per_hz`, else in W."""
    if bandwidth_hz <= 0.0:
        return 0.0
    noise_w = noise * bandwidth_hz if per_hz else noise
    return bandwidth_hz * log2(1.0 + received_w / noise_w)
