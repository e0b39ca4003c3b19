"""The work that a station can expect, by task class, from which policies foresee their waits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from librt.vecs import vec

if TYPE_CHECKING:
    from mypy_extensions import i64


class Ledger:
    """Work counts from when it is planned until it leaves. Classes of lower rank go first."""

    def __init__(self, class_ranks: vec[float]) -> None:
        self.count: i64 = 0
        self.ranks = class_ranks
        self._work = class_ranks[:0]  # Most stations of most runs never need it.

    def book(self, kind_index: i64, work: float, coming: bool) -> None:
        if not len(self._work):
            self._work = vec[float]([0.0] * len(self.ranks))
        if coming:
            self.count += 1
            self._work[kind_index] += work
        else:
            self.count -= 1
            self._work[kind_index] -= work

    def work(self, rank: float) -> float:
        """Of the classes of at most this rank."""
        total = 0.0
        index: i64 = 0
        if self.count:
            for work in self._work:
                if self.ranks[index] <= rank:
                    total += work
                index += 1
        return total

    def expected_rate(self, rate: float) -> float:
        """The rate to expect of a station that now runs at `rate`."""
        return rate
