"""Each station's utilisation and load over a span of the run, and whether it is overloaded."""

from __future__ import annotations

import math
from typing import NamedTuple

from sim.world.clock import NEVER
from sim.world.station import Station

_SMALL_EXCESS = 0.01
_NOISE_BOUND = 2.0  # Standard deviations, were the tasks to come independently.


class Totals(NamedTuple):
    """A station's totals until some instant, or between two. Times are in nanoseconds."""

    time: float = 0.0
    joined: float = 0.0
    offered: float = 0.0
    offered_squares: float = 0.0
    done: float = 0.0
    served: float = 0.0
    unable: float = 0.0  # With work to do, and no rate or no route.
    waited: float = 0.0
    held: float = 0.0  # By tasks, with no link or route.

    def since(self, earlier: Totals) -> Totals:
        return Totals(*[now - then for now, then in zip(self, earlier, strict=True)])


def totals_of(station: Station, parked: Station | None) -> Totals:
    """`parked` holds the tasks of a radio's node that have no route."""
    tally, now = station.tally, station.clock.now
    busy, waited = station.busy_so_far(), station.waited_so_far()
    tally.settle(busy, station.rate)
    offered, held, unable = tally.offered, tally.stayed_in_gaps, tally.stalled
    if tally.gap_end == NEVER:  # What came in this gap has not had its turn yet.
        offered, held = min(offered, tally.offered_before_gap), held + busy + waited
    if parked:
        gaps = parked.tally
        unable += gaps.gaps + (now - gaps.gap_start if gaps.gap_end == NEVER else 0)
    work = offered, tally.offered_squares, tally.done
    return Totals(now, tally.joined, *work, tally.served, unable, waited, held)


def utilisation(totals: Totals, workers: float) -> float:
    """Not a number where the workers are none or unlimited."""
    return totals.served / (workers * max(totals.time, 1)) if 0 < workers < math.inf else math.nan


def capacity(totals: Totals, workers: float) -> float:
    """The work that it could have served, at its mean rate while it did serve."""
    if not (totals.served > 0 and workers < math.inf):
        return math.nan
    return totals.done * max((workers * totals.time - totals.unable) / totals.served, 1.0)


def is_overloaded(whole: Totals, first_half: Totals, workers: float, closed_loops: int) -> bool:
    """Each closed loop adds one task at most, and each worker may be in the middle of one."""
    most = capacity(whole, workers)
    excess = whole.offered - most
    few_tasks = (workers + closed_loops) * whole.offered / max(whole.joined, 1)
    if not excess > max(few_tasks, _SMALL_EXCESS * most):
        return False
    if excess > _NOISE_BOUND * math.sqrt(max(whole.offered_squares, 0.0)):
        return True
    halves = first_half, whole.since(first_half)
    return all(half.offered - capacity(half, workers) > excess / 4 for half in halves)
