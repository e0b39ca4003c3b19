"""The event loop, and the order within one instant."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.arrivals import Arrivals
    from sim.core.clock import Clock
    from sim.core.records import Records


class Phase:
    """Work that is done once in an instant, when `is_due`."""

    def __init__(self) -> None:
        self.is_due = False

    def run(self) -> bool:
        """Return False to wait for an answer from outside. It is then run again."""
        raise NotImplementedError


@final
class Engine:
    """An instant is: completions, alarms, arrivals, `ticks`, plans, picks and `rates`."""

    def __init__(
        self, clock: Clock, arrivals: Arrivals, records: Records, ticks: Phase, rates: Phase
    ) -> None:
        self.clock = clock
        self.is_interrupted = False  # An alarm sets this to have `advance` return after it.
        self._arrivals = arrivals
        self._records = records
        self._ticks = ticks
        self._rates = rates
        self._is_waiting = False

    @property
    def next_time(self) -> i64:
        clock, arrivals = self.clock, self._arrivals
        if clock.first_asked is not None or arrivals.undecided.head is not None:
            return clock.now
        if self._ticks.is_due or self._rates.is_due:
            return clock.now
        return min(min(clock.completions.first, clock.next_alarm), arrivals.next)

    def advance(self, duration: i64, end: i64) -> bool:
        """Return True if stopped on the way; False past `duration` with no task left, or `end`."""
        clock, arrivals, ticks, rates = self.clock, self._arrivals, self._ticks, self._rates
        completions, undecided = clock.completions, arrivals.undecided
        now = clock.now
        resumes, self._is_waiting = self._is_waiting, False
        while True:
            while not resumes:
                if completions.first == now:
                    step = completions.pop()
                    if step.ticket == completions.popped:
                        step.station.release(step, now)
                        step.op.served(step, now)
                elif clock.next_alarm == now:
                    clock.ring()
                    if self.is_interrupted:
                        self.is_interrupted = False
                        return True
                else:
                    if arrivals.next == now:
                        arrivals.take(now)
                    break
            resumes = False
            if ticks.is_due and not ticks.run():
                return self._wait()
            while undecided.head is not None:
                task = undecided.pop(now).task
                if not task.source.decide(task, now):
                    return self._wait()
            if clock.first_asked is not None:
                clock.let_stations_pick(now)
                if not undecided.is_empty():  # One was dropped, and its successor has come.
                    continue
            if rates.is_due and not rates.run():
                return self._wait()
            due = completions.first
            if arrivals.next < due:
                due = arrivals.next
            if clock.next_alarm < due:
                due = clock.next_alarm
            if due > duration and due > now and (due > end or not self._records.live):
                return False
            clock.now = now = due

    def _wait(self) -> bool:
        self._is_waiting = True
        return True
