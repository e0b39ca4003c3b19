"""Schedulers: which waiting task a station serves next."""

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from sim.inputs.units import NonNegative
from sim.policy.views import ClassView, TaskView, WaitingView

_LONG_QUEUE = 48  # From here on, arrays first weed out the tasks that cannot be picked.
_HALF_TICK_S = 5e-10  # Keeps "exactly at the deadline" true in floating point.
_due_s, _service_s = attrgetter("due_s"), attrgetter("service_s")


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
        self,
        alpha: NonNegative = 0.5,
        beta: NonNegative = 0.25,
        gamma: NonNegative = 0.25,
        steepness: NonNegative = 2,
    ) -> None:
        self.weights = alpha, beta, gamma, steepness

    def __call__(self, waiting: WaitingView, now_s: float) -> TaskView:
        alpha, beta, gamma, steepness = self.weights
        tasks: Any = self._contenders(waiting, now_s) if len(waiting) > _LONG_QUEUE else waiting
        # A task cannot win if an older one with the same service is due no later.
        soonest_s: dict[float, float] = {}
        latest_s, rivals = now_s, []
        for task in tasks:
            deadline_s, service_s = task.deadline_s, task.service_s
            if latest_s < deadline_s < math.inf:
                latest_s = deadline_s
            if service_s not in soonest_s or deadline_s < soonest_s[service_s]:
                soonest_s[service_s] = deadline_s
                rivals.append(task)
        best: TaskView = rivals[0]
        if len(rivals) == 1:
            return best
        # A ratio whose maximum is 0 counts as 0.
        most_left_s = latest_s - now_s or math.inf
        most_service_s = max(soonest_s) or math.inf
        most_wait_s = now_s - best.queued_s or math.inf
        best_score = -math.inf
        for task in rivals:
            score = beta * (1 - task.service_s / most_service_s)
            score += gamma * math.tanh(steepness * (now_s - task.queued_s) / most_wait_s)
            if task.deadline_s <= now_s:
                score += alpha
            elif task.deadline_s < math.inf:
                score += alpha * (1 - (task.deadline_s - now_s) / most_left_s)
            else:  # A hair below the task with the most time left.
                score -= alpha * 1e-9
            if score > best_score + 1e-12:
                best, best_score = task, score
        return best

    def _contenders(self, waiting: WaitingView, now_s: float) -> Sequence[TaskView]:
        """Without the tasks that an older one beats on every term; the maxima stay the same."""
        deadline_s, service_s = waiting.column("deadline_s"), waiting.column("service_s")
        late, endless = deadline_s <= now_s, deadline_s == np.inf
        # An older task that is no longer wins if it is late too, or if neither has a deadline.
        shortest_s = _least_before(np.where(late, service_s, np.inf))
        keep = ~endless & (service_s < shortest_s)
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
        tasks: Iterable[TaskView] = waiting
        if len(waiting) > _LONG_QUEUE:
            due_s = waiting.column("due_s")
            viable = (due_s - waiting.column("service_s") >= start_s) & (due_s < np.inf)
            tasks = [waiting[index] for index in np.flatnonzero(viable).tolist()]
        # Several workers share the work ahead of a task, but not its own service.
        share = 1 / waiting.station.workers
        kept: list[TaskView] = []
        free_s, longest_s = start_s, 0.0
        for task in sorted(tasks, key=_due_s):
            service_s, due_at_s = task.service_s, task.due_s
            if due_at_s == math.inf:
                break
            if free_s + service_s > due_at_s:
                if service_s >= longest_s or start_s + service_s > due_at_s:
                    continue
                # It fits in place of the longest so far; of several, the one due last goes.
                services_s = list(map(_service_s, reversed(kept)))
                del kept[-1 - services_s.index(longest_s)]
                services_s.remove(longest_s)
                free_s -= longest_s * share
                longest_s = max(services_s, default=0.0)
            kept.append(task)
            free_s += service_s * share
            if service_s > longest_s:
                longest_s = service_s
        return kept[0] if kept else waiting[0]
