"""Says what a cache keeps. Use it with `cache: {size: 10 MB, policy: uses_per_bit}`."""

import sim


@sim.register("cache")
def uses_per_bit(item):
    """Small items that are often needed stay. Among equals, the longest unused goes first."""
    return item.uses / item.bits, item.last_used_s
