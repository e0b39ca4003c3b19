"""The SimPy environment on a clock of whole nanoseconds, and the order within one instant."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import simpy

if TYPE_CHECKING:
    from sim.world.station import Station

NEVER = 2**62

# SimPy priorities. Cuts, picks and shares follow them all; see `World._decisions`.
COMPLETION, FAILURE, REFRESH, DEADLINE, ARRIVAL = range(5)


def to_ns(seconds: float) -> int:
    return round(min(seconds * 1e9, NEVER))


class Alarm(simpy.Event):
    """An event that has already succeeded, so that it can be scheduled again and again."""

    _ok = True


class Clock:
    """The time, and the stations that may start work once the instant's events are over."""

    def __init__(self) -> None:
        self.env: Any = simpy.Environment()  # Untyped, since priorities here are plain ints.
        self.now = 0
        self.picks: list[Station] = []

    def at(self, time: int, priority: int, action: Callable[[], Any]) -> None:
        alarm = Alarm(self.env)
        alarm.callbacks = [lambda _: action()]
        self.env.schedule(alarm, priority, time - self.now)

    def every(self, interval: int, action: Callable[[], object], until: int = NEVER) -> None:
        """Call `action` at each multiple of `interval` after now and before `until`."""

        def tick(alarm: Alarm) -> None:
            action()
            if self.now + interval < until:
                alarm.callbacks = callbacks
                self.env.schedule(alarm, REFRESH, interval)

        callbacks: Any = (tick,)
        if (due := self.next_multiple(interval)) < until:
            first = Alarm(self.env)
            first.callbacks = callbacks
            self.env.schedule(first, REFRESH, due - self.now)

    def next_multiple(self, interval: int) -> int:
        return self.now - self.now % interval + interval
