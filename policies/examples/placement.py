"""Picks a task's server. Use it with `policies: {placement: two_choices}`."""

import sim


@sim.register("placement")
def two_choices(task, servers, *, rng):
    """The less loaded of two servers drawn at random. The world provides `rng`."""
    drawn = [servers[index] for index in rng.permutation(len(servers))[:2]]
    return min(drawn, key=lambda server: server.processor.backlog_s(), default=None)
