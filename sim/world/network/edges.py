"""The links that exist at one time, looked up by their two ends."""

from __future__ import annotations

from typing import Any, Final, final

IN_A_CELL: Final = -1
"""In place of an entry of `links`."""


@final
class Edges:
    """Columns in the order of senders and then of receivers. `starts` has each sender's first."""

    def __init__(self, starts: Any, receivers: Any, entries: Any, rates: Any, delays: Any) -> None:
        self._starts, self._receivers = starts, receivers
        self._entries, self._rates, self._delays = entries, rates, delays

    def between(self, sender: int, receiver: int) -> tuple[int, float, float]:
        """Its entry of `links`, its rate and its delay. The rate is 0 if there is none."""
        low: int = self._starts[sender]
        high: int = self._starts[sender + 1]
        while low < high:
            middle = (low + high) // 2
            found: int = self._receivers[middle]
            if found == receiver:
                return self._entries[middle], self._rates[middle], self._delays[middle]
            low, high = (middle + 1, high) if found < receiver else (low, middle)
        return IN_A_CELL, 0.0, 0.0

    def neighbours(self, sender: int) -> list[int]:
        numbers: list[int] = self._receivers[
            self._starts[sender] : self._starts[sender + 1]
        ].tolist()
        return numbers
