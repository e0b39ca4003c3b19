"""A row for each task, written as it ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

if TYPE_CHECKING:
    from sim.core.step import Task


@final
class Records:
    """Columns of unboxed numbers, which NumPy and Arrow then use without a copy."""

    def __init__(self, rows: i64) -> None:
        self.live: i64 = 0
        self.listeners: list[Callable[[Any], object]] = []
        """Each is called with every task that ends."""
        self.reset(rows)

    def reset(self, rows: i64) -> None:
        self.own_wait_s, self.own_s = _zeros(rows), _zeros(rows)
        self.link_wait_s, self.link_s = _zeros(rows), _zeros(rows)
        self.other_wait_s, self.other_s = _zeros(rows), _zeros(rows)
        self.elapsed_s, self.end_s, self.cut = _zeros(rows), _zeros(rows), _zeros(rows)
        self.server = vec[i32]([0] * rows)
        self.outcome = vec[i32]([0] * rows)

    def add_row(self) -> i64:
        """For a task that was not drawn ahead."""
        self.own_wait_s, self.own_s = append(self.own_wait_s, 0.0), append(self.own_s, 0.0)
        self.link_wait_s, self.link_s = append(self.link_wait_s, 0.0), append(self.link_s, 0.0)
        self.other_wait_s, self.other_s = append(self.other_wait_s, 0.0), append(self.other_s, 0.0)
        self.elapsed_s, self.end_s = append(self.elapsed_s, 0.0), append(self.end_s, 0.0)
        self.cut = append(self.cut, 0.0)
        self.server, self.outcome = append(self.server, 0), append(self.outcome, 0)
        return len(self.outcome) - 1

    def close(self, task: Task) -> None:
        # As plain ints they divide without a conversion, which costs a call when not compiled.
        row = task.number
        own_wait: int = task.own_wait
        own: int = task.own
        link_wait: int = task.link_wait
        link: int = task.link
        other_wait: int = task.other_wait
        other: int = task.other
        elapsed = own_wait + own + link_wait + link + other_wait + other
        self.own_wait_s[row] = own_wait / 1e9
        self.own_s[row] = own / 1e9
        self.link_wait_s[row] = link_wait / 1e9
        self.link_s[row] = link / 1e9
        self.other_wait_s[row] = other_wait / 1e9
        self.other_s[row] = other / 1e9
        self.elapsed_s[row] = elapsed / 1e9
        self.end_s[row] = float(task.arrival + elapsed) / 1e9
        self.cut[row] = task.cut_taken
        self.server[row] = task.server_number
        self.outcome[row] = task.outcome
        self.live -= 1
        for listener in self.listeners:
            listener(task)


def _zeros(rows: i64) -> vec[float]:
    return vec[float]([0.0] * rows)
