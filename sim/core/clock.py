"""The time, and all that is due: completions, alarms, and stations that may start work."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Final, final

from sim.core.heap import Heap
from sim.core.step import NEVER

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.station import Station

# The order of an instant's alarms, which follow its completions.
FAILURE: Final = 0
REFRESH: Final = 1
DEADLINE: Final = 2
PROCESS: Final = 3
LAST: Final = 4


@final
class Clock:
    def __init__(self) -> None:
        self.now: i64 = 0
        self.completions = Heap()
        self.next_alarm: i64 = NEVER
        self.first_asked: Station | None = None
        self._last_asked: Station | None = None
        self._alarms: list[tuple[int, int, Callable[[], object]]] = []
        self._count = 0

    @property
    def now_s(self) -> float:
        return float(self.now) / 1e9

    def at(self, time: int, priority: int, action: Callable[[], object]) -> None:
        if time < NEVER:
            self._count += 1
            heappush(self._alarms, (time, (priority << 56) + self._count, action))
            if time < self.next_alarm:
                self.next_alarm = time

    def next_multiple(self, interval: int) -> int:
        now = int(self.now)
        return now - now % interval + interval

    def ring(self) -> None:
        alarms = self._alarms
        action = heappop(alarms)[2]
        self.next_alarm = alarms[0][0] if alarms else NEVER
        action()

    def ask_to_pick(self, station: Station) -> None:
        """Stations pick once the instant's events are over, so they see all that it brought."""
        station.is_asked = True
        if self._last_asked is None:
            self.first_asked = station
        else:
            self._last_asked.next_asked = station
        self._last_asked = station

    def let_stations_pick(self, now: i64) -> None:
        while (station := self.first_asked) is not None:
            self.first_asked = station.next_asked
            if station.next_asked is None:
                self._last_asked = None
            else:
                station.next_asked = None
            station.is_asked = False
            station.pick(now)
