"""Dropping the steps that wait at a station past their deadlines."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.heap import Heap
from sim.core.outcomes import DROPPED_LATE
from sim.core.step import NEVER, WAITING, Step

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.station import Station


@final
class Deadlines:
    """Most steps are served before any deadline comes, and are then never put in order."""

    def __init__(self, station: Station) -> None:
        self.first: i64 = NEVER  # No step that waits is due before this.
        self.fresh: list[Step] = []  # Those that have come since the last look.
        self._ordered = Heap()
        self._station = station

    def drop_late(self, now: i64) -> None:
        station, ordered = self._station, self._ordered
        for step in self.fresh:
            if step.seat == WAITING and step.station is station:
                ordered.push(step.deadline, step)
        self.fresh.clear()
        while ordered.first <= now:
            step = ordered.pop()
            if step.seat == WAITING and step.station is station:
                station.cancel(step, DROPPED_LATE)
        self.first = ordered.first
