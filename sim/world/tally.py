"""What a station has been given and has done, from which its load follows."""

from sim.world.clock import NEVER


class Tally:
    """Running totals. Times are in nanoseconds, summed over tasks or workers."""

    def __init__(self) -> None:
        self.joined = 0
        self.offered = self.offered_squares = 0.0
        self.waited = 0
        self.served = self.stalled = 0.0  # With a task in service, at a rate above 0 and at 0.
        self.done = 0.0
        self.gaps = self.stayed_in_gaps = 0.0
        self.gap_start = self.gap_end = -1
        self.offered_before_gap = 0.0

    def settle(self, busy: float, rate: float) -> None:
        """Count the busy time since the last call as spent at `rate`."""
        span = busy - self.served - self.stalled
        if rate:
            self.served += span
            self.done += rate * span / 1e9
        else:
            self.stalled += span

    def mark_gap(self, begins: bool, now: int, stayed: float) -> None:
        if begins == (self.gap_end == NEVER):
            return
        if begins:
            self.gap_start, self.gap_end, self.offered_before_gap = now, NEVER, self.offered
            self.stayed_in_gaps -= stayed
        else:
            self.gap_end = now
            self.gaps += now - self.gap_start
            self.stayed_in_gaps += stayed

    def in_gap(self, due: int, now: int) -> bool:
        return self.gap_start <= due < self.gap_end or now < self.gap_end
