"""A column of every result. Rank by it with `metric: {name: jitter_s, better: lower}`."""

import sim


@sim.register("metric")
def jitter_s(tasks):
    """The standard deviation of a run's latencies. `tasks` is a DataFrame."""
    return tasks["latency_s"].std()
