"""What a task costs under the scenario's objective."""

import math

from sim.scenario.choices import Objective
from sim.world.cast import Cast
from sim.world.task import Outcome, Task


class Pricer:
    """Sets each ended task's `cost`."""

    def __init__(self, cast: Cast, objective: Objective) -> None:
        self._objective = objective
        self._plugin = cast.get("objective", objective.function) if objective.function else None

    def __call__(self, task: Task) -> None:
        weights = self._objective
        cost = weights.latency * task.elapsed_s + weights.energy * task.energy_j
        if task.outcome != Outcome.on_time:
            cost += weights.missed
        if self._plugin:
            extra = self._plugin.decide(task)
            if not (hasattr(extra, "__float__") and math.isfinite(extra)):
                raise self._plugin.error(f"must return a finite number, not {extra!r}")
            cost += float(extra)
        task.cost = cost
