"""Picks each hop over links. Use it with `policies: {routing: shortest_wait}`."""

import sim


@sim.register("routing")
def shortest_wait(hop):
    """Of the ways that bring the transfer nearer, the one with the least work ahead of it."""
    onward = [way for way in hop.ways if way.remaining_s < hop.remaining_s]
    return min(onward, key=lambda way: way.wait_s, default=hop.usual)
