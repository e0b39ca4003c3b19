"""What a task costs under the scenario's objective."""

import math
from typing import Any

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
            if not _is_finite(extra):
                raise self._plugin.error(f"must return a finite number, not {extra!r}")
            cost += float(extra)
        task.cost = cost


def _is_finite(answer: Any) -> bool:
    try:
        return math.isfinite(answer)
    except TypeError:
        return False
