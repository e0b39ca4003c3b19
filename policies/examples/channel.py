"""A path loss. Use it with `radio: {channel: foliage}`."""

import math

import sim


@sim.register("channel")
def foliage(sender, receiver, *, db_per_metre: float = 0.05):
    """The linear power gain: -40 dB at 1 m, an inverse square, and a loss for each metre."""
    distance_m = max(math.dist(sender, receiver), 1.0)
    return 1e-4 / distance_m**2 * 10 ** (-db_per_metre * distance_m / 10)
