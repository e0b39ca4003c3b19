"""Processor sharing, at O(log n) an event."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from typing import Any

from sim.world.clock import COMPLETION, NEVER, Clock
from sim.world.station import SERVER, Station
from sim.world.task import Task


class SharedStation(Station):
    """Serves all its tasks at once, none faster than one worker would.

    Every task in service progresses alike, so one running total of work per task orders their
    completions, and only the first needs an event. `capacity` is how many it holds beyond one for
    each worker.
    """

    def __init__(self, clock: Clock, *, workers: float, capacity: int | None, **rest: Any) -> None:
        super().__init__(clock, SERVER, workers=workers, capacity=capacity, **rest)
        if capacity is not None:
            self._capacity = 0
        self.free = NEVER if capacity is None else self.free + capacity
        self._progress = 0.0
        self._progress_since = 0
        self._targets: dict[Task, float] = {}
        self._order: list[tuple[float, int, Task]] = []
        self._count = count()
        self._plan = 0  # Completions scheduled under an earlier plan are stale.
        self._pace = 0.0  # So that `pick` schedules nothing itself.
        self._worker_time = 0.0
        self.watchers = (self._regroup,)

    @property
    def busy_workers(self) -> float:
        return min(len(self._targets), self.workers)

    def _each_rate(self) -> float:
        return self.rate * self.busy_workers / len(self._targets) if self._targets else 0.0

    def _progress_now(self) -> float:
        return self._progress + self._each_rate() * (self.clock.now - self._progress_since) / 1e9

    def _catch_up(self) -> None:
        self._progress, self._worker_time = self._progress_now(), self.busy_so_far()
        self._progress_since = self.clock.now

    def _regroup(self, task: Task, started: bool) -> None:
        self._catch_up()
        if started:
            self._targets[task] = target = self._progress + task.work
            heappush(self._order, (target, next(self._count), task))
        else:
            del self._targets[task]
        self._replan()

    def _replan(self) -> None:
        self._plan = plan = self._plan + 1
        order = self._order
        while order and order[0][2] not in self._targets:
            heappop(order)
        if not order:
            self._progress = 0.0
        elif self.rate:
            first = order[0][2]
            span = round(self.work_left(first) / self._each_rate() * 1e9)
            self.clock.at(self.clock.now + span, COMPLETION, lambda: self._finish(first, plan))

    def _finish(self, task: Task, plan: int) -> None:
        if plan == self._plan:
            self.release(task, early=True)
            self.forward(task)

    def work_left(self, task: Task) -> float:
        return max(self._targets[task] - self._progress_now(), 0.0)

    def set_rate(self, rate: float) -> None:
        self._catch_up()
        self.tally.settle(self.busy_so_far(), self.rate)
        self.rate = rate
        self._replan()
        if self.on_rate:
            self.on_rate()

    def busy_so_far(self) -> float:
        return self._worker_time + self.busy_workers * (self.clock.now - self._progress_since)

    def backlog_work(self, task: Task | None = None) -> float:
        # Progress is left out: counting it would take a pass over every task in service.
        return sum(self._booked) if self._bookings else 0.0
