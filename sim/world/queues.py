"""The queue that each form of scheduler needs. All offer a deque's `append` and `popleft`."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sim.policy.errors import PolicyError
from sim.world.task import Task

if TYPE_CHECKING:
    from sim.world.cast import Policy
    from sim.world.station import Station


def make_queue(station: Station, scheduler: Policy | None) -> deque[Task] | Ranked | Waiting:
    if scheduler is None:
        return deque()
    if not hasattr(scheduler.decide, "rank"):
        return Waiting(station, scheduler)
    return deque() if scheduler.decide.rank is None else Ranked(station, scheduler)


def describe(task: Task, stage: int) -> None:
    """Fill in what a scheduler reads."""
    task.service_s, task.after_s = times = task.options.stage_times(task.step)[stage]
    task.queued_s = task.since / 1e9
    task.due_s = task.deadline_s - times[1]


class Ranked:
    """For a fixed order."""

    def __init__(self, station: Station, scheduler: Policy) -> None:
        self._stage = station.stage
        self._scheduler = scheduler
        self._rank: Callable[[Task], Any] = scheduler.decide.rank
        self._heap: list[tuple[Any, int, Task]] = []
        self._order = count()

    def append(self, task: Task) -> None:
        describe(task, self._stage)
        rank = self._rank(task)
        if rank is None or rank != rank:
            raise self._scheduler.error(f"ranked a task as {rank}")
        heappush(self._heap, (rank, next(self._order), task))

    def popleft(self) -> Task:
        return heappop(self._heap)[2]

    def clear(self) -> None:
        self._heap.clear()

    def __iter__(self) -> Iterator[Task]:
        return (task for _, _, task in sorted(self._heap))


class Waiting(list[Task]):
    """For a scheduler that chooses at each pick. It is the `WaitingView` too."""

    def __init__(self, station: Station, scheduler: Policy) -> None:
        self.station = station
        self._scheduler = scheduler
        self._columns: dict[str, array[float]] = {}

    def column(self, name: str) -> NDArray[np.float64]:
        if name not in self._columns:
            self._columns[name] = array("d", [getattr(task, name) for task in self])
        return np.array(self._columns[name])

    def append(self, task: Task) -> None:
        describe(task, self.station.stage)
        list.append(self, task)
        if self._columns:
            for name, column in self._columns.items():
                column.append(getattr(task, name))

    def popleft(self) -> Task:
        if len(self) == 1:
            self._columns.clear()
            return self.pop()
        task: Task = self._scheduler.decide(self, self.station.clock.now / 1e9)
        try:
            self.remove(task)
        except ValueError:
            raise self._refusal(task) from None
        return task

    def _refusal(self, answer: object) -> PolicyError:
        return self._scheduler.error(f"must return one of the waiting tasks, not {answer!r}")

    def remove(self, task: Task) -> None:
        index = self.index(task)
        del self[index]
        for column in self._columns.values():
            del column[index]

    def clear(self) -> None:
        list.clear(self)
        self._columns.clear()
