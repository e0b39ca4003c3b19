"""A station's utilisation and load over a span of the run, and whether it is overloaded."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

if TYPE_CHECKING:
    from sim.core.station import Station

_SMALL_EXCESS: Final = 0.01
_NOISE_BOUND: Final = 2.0  # Standard deviations, were the tasks to come independently.


@final
class Totals:
    """A station's totals until some instant, or between two. Times are in nanoseconds."""

    def __init__(self, time: float, workers: float) -> None:
        self.time, self.workers = time, workers
        self.joined = self.offered = self.offered_squares = self.done = self.served = 0.0
        self.waited = 0.0
        self.unable = 0.0  # With work to do, and no rate or no route.
        self.held = 0.0  # By tasks, with no link or route.

    def since(self, earlier: Totals) -> Totals:
        span = Totals(self.time - earlier.time, self.workers)
        span.joined, span.done = self.joined - earlier.joined, self.done - earlier.done
        span.offered = self.offered - earlier.offered
        span.offered_squares = self.offered_squares - earlier.offered_squares
        span.served, span.unable = self.served - earlier.served, self.unable - earlier.unable
        span.waited, span.held = self.waited - earlier.waited, self.held - earlier.held
        return span

    @property
    def utilisation(self) -> float:
        """Not a number where the workers are none or unlimited."""
        if not 0 < self.workers < math.inf:
            return math.nan
        return self.served / (self.workers * max(self.time, 1.0))

    @property
    def capacity(self) -> float:
        """The work that it could have served, at its mean rate while it did serve."""
        if not (self.served > 0 and self.done > 0 and self.workers < math.inf):
            return math.nan
        return self.done * max((self.workers * self.time - self.unable) / self.served, 1.0)

    def is_overloaded(self, first_half: Totals, closed_loops: int) -> bool:
        """Each closed loop adds one task at most, and each worker may be in the middle of one."""
        excess = self.offered - self.capacity
        few_tasks = (self.workers + closed_loops) * self.offered / max(self.joined, 1.0)
        if not excess > max(few_tasks, _SMALL_EXCESS * self.capacity):
            return False
        if excess > _NOISE_BOUND * math.sqrt(max(self.offered_squares, 0.0)):
            return True
        halves = first_half, self.since(first_half)
        return all(half.offered - half.capacity > excess / 4 for half in halves)


def totals_of(station: Station, held: Station | None) -> Totals:
    """`held` has the tasks of a radio's node that have no route."""
    tally, now = station.tally, station.clock.now
    busy, waited = station.busy_so_far(), station.waited_so_far()
    tally.settle(busy, station.rate)
    totals = Totals(float(now), station.workers)
    totals.joined, totals.waited, totals.held = float(tally.joined), waited, tally.stayed_in_gaps
    totals.offered, totals.offered_squares = tally.offered, tally.offered_squares
    totals.done, totals.served, totals.unable = tally.done, tally.served, tally.stalled
    if tally.is_in_gap:  # What came in this gap has not had its turn yet.
        totals.offered = min(tally.offered, tally.offered_before_gap)
        totals.held += busy + waited
    if held is not None:
        gaps = held.tally
        totals.unable += gaps.gaps + (float(now - gaps.gap_start) if gaps.is_in_gap else 0.0)
    return totals
