"""A processor's draw. Use it with a group's `energy: {compute: leaky}`."""

import sim


@sim.register("energy")
def leaky(frequency_hz, *, leak_w: float = 0.5, kappa: float = 1e-27):
    """The watts of a busy worker: a constant leak, and the usual cube of the frequency."""
    return leak_w + kappa * frequency_hz**3
