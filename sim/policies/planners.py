"""Planners: the node for each step of a task that is a graph."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from sim.graphs import search
from sim.graphs.placing import Placing
from sim.inputs.units import Count, NonNegative
from sim.policy.errors import PolicyError
from sim.policy.views import TaskView

Steepness = Annotated[NonNegative, Field(ge=1, le=10)]


def _of_steps(graph: Placing, places: list[int]) -> list[int]:
    return places[: len(graph.names)]


class Local:
    """Every step on the task's source, or else on the nearest node that can run it."""

    static = True

    def __call__(self, task: TaskView) -> list[int]:
        return _of_steps(task.graph, search.gathered(task.graph, 0))


class Offload:
    """Every step on the nearest server that can run it, or else on the source."""

    static = True

    def __call__(self, task: TaskView) -> list[int]:
        choices = map(task.graph.choices, range(len(task.graph.names)))
        return [next(filter(None, nodes), 0) for nodes in choices]


def random(task: TaskView, *, rng: np.random.Generator) -> list[int]:
    """Each step on any node that can run it, with equal chance."""
    draws = rng.random(len(task.graph.names)).tolist()
    choices = map(task.graph.choices, range(len(draws)))
    return [nodes[int(draw * len(nodes))] for draw, nodes in zip(draws, choices, strict=True)]


class Heft:
    """HEFT. As published it takes the network to be idle; with `queues` it sees the backlogs."""

    def __init__(self, queues: bool = False) -> None:
        self.static = not queues

    def __call__(self, task: TaskView) -> list[int]:
        graph = task.graph
        return _of_steps(graph, search.heft(graph, graph.outlook(not self.static, 0.0)))


class Exhaustive:
    """The placement with the earliest forecast end, of at most `limit` that are possible."""

    def __init__(self, limit: Count = 1_000_000) -> None:
        self.limit = limit

    def __call__(self, task: TaskView) -> list[int]:
        graph = task.graph
        if math.prod(len(graph.choices(step)) for step in range(len(graph.names))) > self.limit:
            cause = (
                f"would try more than its limit of {self.limit:,} placements for the "
                f"{len(graph.names)} steps of {task.kind.name!r}; use heft or queue_aware"
            )
            raise PolicyError("planner", "exhaustive", cause)
        return _of_steps(graph, search.exhaustive(graph, graph.outlook(True, 0.0)))


class QueueAware:
    """Improves on HEFT by forecasting the queues, those that the task's own messages make too.

    It lowers the share of the time allowed that the task takes, to the power `steepness`, so that
    a task with time to spare gives way. For the tasks that it will hold up, each station's time is
    charged at `toll` times that station's backlog. `effort` bounds the search.
    """

    def __init__(
        self, toll: NonNegative = 0.5, steepness: Steepness = 3.0, effort: Count = 10_000
    ) -> None:
        self.toll, self.steepness, self.effort = toll, steepness, effort

    def __call__(self, task: TaskView) -> list[int]:
        graph, allowed_s = task.graph, task.deadline_s - task.arrival_s
        has_deadline = 0 < allowed_s < math.inf
        scale_s = allowed_s if has_deadline else sum(map(min, graph.times_s))
        outlook = graph.outlook(True, self.toll / scale_s if scale_s else 0.0)
        if has_deadline:
            outlook.allowed_s, outlook.steepness = allowed_s, float(self.steepness)
        return _of_steps(graph, search.improved(graph, outlook, self.effort))
