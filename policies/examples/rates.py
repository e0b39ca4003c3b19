"""Gives the rates of all who send on a band. Use it with `radio: {rates: with_gap}`."""

from math import log2

import sim


@sim.register("rates")
def with_gap(band, *, gap_db: float = 6.0):
    """Shannon's rate without interference, for a code that needs so much more signal."""
    gap = 10 ** (gap_db / 10)
    return [
        one.bandwidth_hz * log2(1 + one.gain * one.power_w / (one.noise_w * gap))
        for one in band.senders
    ]
