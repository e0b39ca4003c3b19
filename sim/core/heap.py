"""Steps by time, and by the order of their coming at equal times."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from sim.core.step import NEVER, Step


def _probe() -> None: ...


COMPILED: Final = not hasattr(_probe, "__code__")


@final
class Heap:
    """Compiled, sifting unboxed numbers is twice as quick as `heapq`; otherwise, much slower.

    Nothing is ever taken out early. Whoever pops an entry tells by its ticket if it is stale.
    """

    def __init__(self) -> None:
        self.first: i64 = NEVER
        self.popped: i64 = 0  # The ticket of the latest entry popped.
        self._issued: i64 = 0
        self._entries: list[tuple[int, int, Step]] = []
        self._size: i64 = 0
        self._keys = vec[i64]()  # A time and a ticket for each step.
        self._steps = vec[Step]()

    def push(self, time: i64, step: Step) -> i64:
        ticket = self._issued = self._issued + 1
        if time < self.first:
            self.first = time
        if COMPILED:
            self._sift_up(time, ticket, step)
        else:
            heappush(self._entries, (time, ticket, step))
        return ticket

    def pop(self) -> Step:
        if COMPILED:
            step, self.popped = self._steps[0], self._keys[1]
            self._sift_down()
            return step
        entries = self._entries
        _, self.popped, step = heappop(entries)
        self.first = entries[0][0] if entries else NEVER
        return step

    def _sift_up(self, time: i64, ticket: i64, step: Step) -> None:
        at = self._size
        self._size = at + 1
        if at == len(self._steps):
            self._steps = append(self._steps, step)
            self._keys = append(append(self._keys, time), ticket)
        keys, steps = self._keys, self._steps
        while at and time < keys[2 * (parent := (at - 1) >> 1)]:  # The newest loses any tie.
            keys[2 * at] = keys[2 * parent]
            keys[2 * at + 1] = keys[2 * parent + 1]
            steps[at] = steps[parent]
            at = parent
        keys[2 * at] = time
        keys[2 * at + 1] = ticket
        steps[at] = step

    def _sift_down(self) -> None:
        keys, steps = self._keys, self._steps
        size = self._size = self._size - 1
        time, ticket = keys[2 * size], keys[2 * size + 1]
        at: i64 = 0
        while (child := 2 * at + 1) < size:
            if child + 1 < size:
                lead = keys[2 * child + 2] - keys[2 * child]
                if lead == 0:
                    lead = keys[2 * child + 3] - keys[2 * child + 1]
                child -= lead >> 63  # The right one if it leads, with no branch to mispredict.
            its_time, its_ticket = keys[2 * child], keys[2 * child + 1]
            if time < its_time or (time == its_time and ticket < its_ticket):
                break
            keys[2 * at] = its_time
            keys[2 * at + 1] = its_ticket
            steps[at] = steps[child]
            at = child
        keys[2 * at] = time
        keys[2 * at + 1] = ticket
        steps[at] = steps[size]
        self.first = keys[0] if size else NEVER
