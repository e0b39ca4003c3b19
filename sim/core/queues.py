"""A discipline: the order in which a station serves the steps that wait."""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING

from sim.core.step import WAITING, Step

if TYPE_CHECKING:
    from mypy_extensions import i64


class Queue:
    """First come, first served. Other disciplines override push, pop, discard and steps.

    A step that has ended may stay until it is popped, and the station then passes it over.
    """

    def __init__(self) -> None:
        self.head: Step | None = None
        self.tail: Step | None = None

    def push(self, step: Step) -> None:
        if self.tail is None:
            self.head = step
        else:
            self.tail.behind = step
        self.tail = step

    def pop(self, now: i64) -> Step:
        step = self.head
        assert step is not None
        self.head = step.behind
        if step.behind is None:
            self.tail = None
        else:
            step.behind = None
        return step

    def pop_batch(self, now: i64, count: int, longer_s: float, share: float) -> list[Step]:
        """The batch takes `longer_s` more than one step alone, and in full batches a step holds
        up those behind it by `share` of its own time."""
        steps: list[Step] = []
        while len(steps) < count:
            if (step := self.pop(now)).seat == WAITING:
                steps.append(step)
        return steps

    def first_of(self, steps: list[Step], now: i64) -> Step:
        """Which it would serve first, of steps that are in other queues like it."""
        return min(steps, key=_queued)

    def is_empty(self) -> bool:
        return self.head is None

    def discard(self, step: Step) -> None:
        """The step no longer waits. It goes to another station only if all the others leave too."""
        while self.head is not None and self.head.seat != WAITING:
            self.pop(0)

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        step = self.head
        while step is not None:
            steps.append(step)
            step = step.behind
        return steps


def _queued(step: Step) -> int:
    return step.queued


class Ranked(Queue):
    """A fixed order: the lowest rank first, and the oldest among equals."""

    def __init__(self) -> None:
        super().__init__()
        self._heap: list[tuple[object, int, Step]] = []
        self._count = 0
        self._left = 0

    def rank(self, step: Step) -> object:
        return step.place

    def first_of(self, steps: list[Step], now: i64) -> Step:
        return min([(self.rank(step), step.queued, k, step) for k, step in enumerate(steps)])[3]

    def push(self, step: Step) -> None:
        self._count += 1
        heappush(self._heap, (self.rank(step), self._count, step))

    def pop(self, now: i64) -> Step:
        step = heappop(self._heap)[2]
        if step.seat != WAITING:
            self._left -= 1
        return step

    def discard(self, step: Step) -> None:
        self._left += 1
        if 2 * self._left > len(self._heap):
            self._heap = [entry for entry in self._heap if entry[2].seat == WAITING]
            heapify(self._heap)
            self._left = 0

    def steps(self) -> list[Step]:
        return [entry[2] for entry in sorted(self._heap)]
