"""Processor sharing, at O(log n) an event."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import TYPE_CHECKING, final

from sim.core.station import UNLIMITED, Station, Watcher
from sim.core.step import Step

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.clock import Clock
    from sim.core.ledger import Ledger


@final
class SharedStation(Station):
    """Serves all its steps at once, none faster than one worker would.

    Every step in service progresses alike, so one running total of work per step orders their
    completions, and only the first is on the clock. A step's `left` is the total at which it ends.
    """

    def __init__(self, clock: Clock, workers: float, ledger: Ledger) -> None:
        super().__init__(clock, workers, 1.0, ledger)
        self.free = UNLIMITED
        self.pace = 0.0  # So that `pick` schedules nothing itself.
        self._sharers = 0
        self._progress = 0.0
        self._since: i64 = 0
        self._worker_time = 0.0
        self._order: list[tuple[float, int, Step]] = []
        self._joined = 0
        self._first: Step | None = None
        self.watch(_Regrouper(self))

    def limit(self, capacity: int | None, drops_late: bool) -> None:
        """`capacity` is how many it holds beyond one for each worker."""
        super().limit(None if capacity is None else 0, drops_late)
        if capacity is not None:
            self.free = int(min(self.workers + float(capacity), float(UNLIMITED)))

    @property
    def busy_workers(self) -> float:
        return min(float(self._sharers), self.workers)

    def _each_rate(self) -> float:
        return self.rate * self.busy_workers / float(self._sharers) if self._sharers else 0.0

    def _progress_now(self) -> float:
        return self._progress + self._each_rate() * float(self.clock.now - self._since) / 1e9

    def _catch_up(self) -> None:
        self._progress, self._worker_time = self._progress_now(), self.busy_so_far()
        self._since = self.clock.now

    def regroup(self, step: Step, joins: bool) -> None:
        self._catch_up()
        self._sharers += 1 if joins else -1
        if joins:
            step.left = self._progress + step.work
            step.place = self._joined = self._joined + 1
            heappush(self._order, (step.left, self._joined, step))
        self._replan()

    def _serves(self, step: Step) -> bool:
        return step.seat >= 0 and step.station is self

    def _replan(self) -> None:
        order = self._order
        if self._first is not None and self._serves(self._first):
            self._first.ticket = 0
        while order and not (self._serves(order[0][2]) and order[0][2].place == order[0][1]):
            heappop(order)
        if not order:
            self._progress, self._first = 0.0, None
        elif self.rate:
            first = self._first = order[0][2]
            span = round(min(self.work_left(first) / self._each_rate() * 1e9, 4e18))
            first.ticket = self.clock.completions.push(self.clock.now + span, first)

    def work_left(self, step: Step) -> float:
        return max(step.left - self._progress_now(), 0.0)

    def set_rate(self, rate: float) -> None:
        self._catch_up()
        self.tally.settle(self.busy_so_far(), self.rate)
        self.rate = rate
        self._replan()
        self.notify()

    def busy_so_far(self) -> float:
        return self._worker_time + self.busy_workers * float(self.clock.now - self._since)

    def backlog_work(self, rank: float) -> float:
        # Progress is left out: counting it would take a pass over every step in service.
        return self.ledger.work(float("inf"))


@final
class _Regrouper(Watcher):
    def __init__(self, station: SharedStation) -> None:
        self._station = station

    def started(self, step: Step) -> None:
        self._station.regroup(step, True)

    def stopped(self, step: Step) -> None:
        self._station.regroup(step, False)
