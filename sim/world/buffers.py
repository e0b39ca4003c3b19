"""Counting and limiting the data that waits at a station."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.plan import LINK
from sim.core.station import Gate, Station

if TYPE_CHECKING:
    from sim.core.step import Step


@final
class Buffer(Gate):
    """As with a number of places, what is in service takes no room."""

    def __init__(self, station: Station, most_bits: float, places: int | None) -> None:
        self.bits = 0.0
        self._station, self._most_bits, self._places = station, most_bits, places
        self._waiting: dict[Step, float] = {}

    def admits(self, step: Step) -> bool:
        free = max(int(self._station.free), 0)
        if self._places is not None and len(self._waiting) >= self._places + free:
            return False
        bits = self._waiting[step] = step.work if step.op.column == LINK else step.op.input_bits
        self.bits += bits
        excess = self.bits - self._most_bits * (1 + 1e-12)
        # Workers that are free will pick at this instant.
        for ahead in self._waiting.values():
            if excess <= 0 or free <= 0:
                break
            excess, free = excess - ahead, free - 1
        if excess > 0:
            self.gave_up(step)
        return excess <= 0

    def started(self, step: Step) -> None:
        self.gave_up(step)

    def gave_up(self, step: Step) -> None:
        bits = self._waiting.pop(step, 0.0)
        self.bits = self.bits - bits if len(self._waiting) else 0.0
