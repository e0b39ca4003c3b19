"""Schedulers: which waiting task a station serves next."""

import math
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sim.inputs.units import Number
from sim.policy.views import ClassView, TaskView, WaitingView

Weight = Annotated[Number, Field(ge=0)]
_LONG_QUEUE = 48  # From here on, arrays first weed out the tasks that cannot be picked.
_HALF_TICK_S = 5e-10  # Keeps "exactly at the deadline" true in floating point.


class Fcfs:
    """First come, first served."""

    rank = None


class Priority:
    """Lowest `priority` first."""

    def rank(self, task: TaskView) -> float:
        return task.kind.priority

    def class_rank(self, kind: ClassView) -> float:
        return kind.priority


class _ByDeadline:
    def class_rank(self, kind: ClassView) -> float:
        return kind.mean_deadline_s


class Edf(_ByDeadline):
    """Earliest deadline first."""

    def rank(self, task: TaskView) -> float:
        return task.deadline_s


class Sjf:
    """Shortest expected time at this station first."""

    def rank(self, task: TaskView) -> float:
        return task.service_s


class WeightedPriority(_ByDeadline):
    """Eq. 16 of the A3C-PPO paper: little time left, short service and a long wait all count.

    The defaults are the paper's. `steepness` is its λ.
    """

    def __init__(
        self, alpha: Weight = 0.5, beta: Weight = 0.25, gamma: Weight = 0.25, steepness: Weight = 2
    ) -> None:
        self.weights = alpha, beta, gamma, steepness

    def __call__(self, waiting: WaitingView, now_s: float) -> TaskView:
        alpha, beta, gamma, steepness = self.weights
        tasks: Any = self._contenders(waiting, now_s) if len(waiting) > _LONG_QUEUE else waiting
        most_left_s = most_service_s = 0.0
        for task in tasks:
            if most_left_s < task.deadline_s - now_s < math.inf:
                most_left_s = task.deadline_s - now_s
            if task.service_s > most_service_s:
                most_service_s = task.service_s
        most_wait_s = now_s - tasks[0].queued_s
        per_left = 1 / most_left_s if most_left_s else 0.0
        per_service = 1 / most_service_s if most_service_s else 0.0
        per_wait = steepness / most_wait_s if most_wait_s else 0.0

        best, best_score = tasks[0], -math.inf
        for task in tasks:
            left_s = task.deadline_s - now_s
            if left_s <= 0:
                urgency = 1.0
            else:  # Without a deadline, a hair below the task with the most time left.
                urgency = 1 - left_s * per_left if left_s < math.inf else -1e-9
            score = (
                alpha * urgency
                + beta * (1 - task.service_s * per_service)
                + gamma * math.tanh((now_s - task.queued_s) * per_wait)
            )
            if score > best_score + 1e-12:
                best, best_score = task, score
        return best  # type: ignore[no-any-return]

    def _contenders(self, waiting: WaitingView, now_s: float) -> Sequence[TaskView]:
        """Without the tasks that an older one beats on every term; the maxima stay the same."""
        deadline_s, service_s = waiting.column("deadline_s"), waiting.column("service_s")
        late, endless = deadline_s <= now_s, deadline_s == np.inf
        keep = np.zeros(len(late), bool)
        # An older task that is no longer wins if it is late too, or if neither has a deadline.
        shortest_s = _least_before(np.where(late, service_s, np.inf))
        keep |= ~endless & (service_s < shortest_s)
        keep |= endless & (service_s < _least_before(service_s))
        keep[[0, service_s.argmax(), np.where(endless, 0, deadline_s).argmax()]] = True
        return [waiting[index] for index in np.flatnonzero(keep).tolist()]


def _least_before(values: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(np.concatenate(([np.inf], values[:-1])))


class Wrt(WeightedPriority):
    """Eq. 16 with the remaining time alone."""

    def __init__(self) -> None:
        super().__init__(1, 0, 0)


class WrtWt(WeightedPriority):
    """Eq. 16 with the remaining time and the wait."""

    def __init__(self) -> None:
        super().__init__(2 / 3, 0, 1 / 3)


class Triage(_ByDeadline):
    """The earliest deadline among the most tasks that can still be on time (Moore–Hodgson).

    Deadlines are brought forward by each task's later stages. Tasks that cannot be saved, or have
    no deadline, wait until nothing can be saved.
    """

    def __call__(self, waiting: WaitingView, now_s: float) -> TaskView:
        start_s = now_s - _HALF_TICK_S
        tasks: Any = waiting
        if len(waiting) > _LONG_QUEUE:
            due_s = waiting.column("deadline_s") - waiting.column("after_s")
            viable = (due_s - waiting.column("service_s") >= start_s) & (due_s < np.inf)
            tasks = [waiting[index] for index in np.flatnonzero(viable).tolist()]
        by_due = [
            (due, index, task.service_s)
            for index, task in enumerate(tasks)
            if start_s + task.service_s <= (due := task.deadline_s - task.after_s) < math.inf
        ]
        if not by_due:
            return waiting[0]
        by_due.sort()
        workers = waiting.station.workers
        kept: list[tuple[float, int]] = []  # A heap: the longest, then the latest, on top.
        work_s = 0.0
        for place, (due, _, service_s) in enumerate(by_due):
            heappush(kept, (-service_s, -place))
            work_s += service_s
            # Several workers share the work ahead; a task's own service is not shared.
            if start_s + (work_s - service_s) / workers + service_s > due:
                work_s += heappop(kept)[0]
        first = -max((place for _, place in kept), default=0)
        return tasks[by_due[first][1]]  # type: ignore[no-any-return]
