"""What a station has been given and has done, from which its load follows."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.step import NEVER

if TYPE_CHECKING:
    from mypy_extensions import i64


@final
class Tally:
    """Running totals. Times are summed over steps or workers, as floats, which cannot overflow."""

    def __init__(self) -> None:
        self.joined: i64 = 0
        self.offered = 0.0
        self.offered_squares = 0.0
        self.waited = 0.0
        self.busy = 0.0
        self.served = 0.0  # The busy time that was spent at a rate above 0, as far as settled.
        self.stalled = 0.0
        self.done = 0.0
        # A gap is a time in which the station has no link or route.
        self.gaps = 0.0
        self.stayed_in_gaps = 0.0
        self.gap_start: i64 = -1
        self.gap_end: i64 = -1
        self.offered_before_gap = 0.0

    def take_back(self, work: float) -> None:
        """A step that joined will be counted at another station, or at this one again."""
        self.joined -= 1
        self.offered -= work
        self.offered_squares -= work * work

    def settle(self, busy: float, rate: float) -> None:
        """Count the busy time since the last call as spent at `rate`."""
        span = busy - self.served - self.stalled
        if rate:
            self.served += span
            self.done += rate * span / 1e9
        else:
            self.stalled += span

    @property
    def is_in_gap(self) -> bool:
        return self.gap_end == NEVER

    def mark_gap(self, begins: bool, now: i64, stayed: float) -> None:
        if begins:
            self.gap_start, self.gap_end, self.offered_before_gap = now, NEVER, self.offered
            self.stayed_in_gaps -= stayed
        else:
            self.gap_end = now
            self.gaps += float(now - self.gap_start)
            self.stayed_in_gaps += stayed

    def was_in_gap(self, time: i64) -> bool:
        return self.is_in_gap or self.gap_start <= time < self.gap_end
