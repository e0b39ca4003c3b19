"""The work that a station can expect, by task class, from which policies foresee their waits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from librt.vecs import vec

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.step import Step


class Ledger:
    """Work counts from when it is planned until it leaves. Classes of lower rank go first."""

    def __init__(self, class_ranks: vec[float]) -> None:
        self.count: i64 = 0
        self._ranks = class_ranks
        self._work = class_ranks[:0]  # Most stations of most runs never need it.

    def book(self, kind_index: i64, work: float, coming: bool) -> None:
        if not len(self._work):
            self._work = vec[float]([0.0] * len(self._ranks))
        self.count += 1 if coming else -1
        self._work[kind_index] += work if coming else -work

    def rank_of(self, step: Step) -> float:
        return self._ranks[step.source.kind_index]

    def work(self, rank: float) -> float:
        """Of the classes of at most this rank."""
        total, work, ranks = 0.0, self._work, self._ranks
        for index in range(len(work) if self.count else 0):
            if ranks[index] <= rank:
                total += work[index]
        return total

    def expected_rate(self, rate: float) -> float:
        """The rate to expect of a station that now runs at `rate`."""
        return rate
