"""The world's SimPy environment: seconds outside, and the core's whole nanoseconds inside."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL, EventPriority

from sim.core.clock import PROCESS
from sim.core.engine import Engine
from sim.core.step import NEVER, to_ns


class Environment(simpy.Environment):
    """Its events and the tasks share one clock, so `step` and `run` move the tasks on as well.

    Tasks are not SimPy events themselves, since one of those costs more than a whole task.
    """

    def __init__(self, engine: Engine, advance: Callable[[], bool]) -> None:
        """`advance` runs the engine, and says whether it stopped before the run's end."""
        super().__init__()
        self._engine, self._clock, self._advance = engine, engine.clock, advance
        self._is_stepping = False

    @property
    def now(self) -> float:
        return self._clock.now_s

    def schedule(self, event: Any, priority: EventPriority = NORMAL, delay: float = 0) -> None:
        if math.isnan(delay):
            raise ValueError("a delay cannot be NaN")
        if (due := self._clock.now + to_ns(delay)) < NEVER:
            super().schedule(event, priority, int(due) - super().now)
            self._clock.at(due, PROCESS, self._process_next)

    def _process_next(self) -> None:
        super().step()
        self._engine.is_interrupted = self._is_stepping

    def peek(self) -> float:
        due = self._engine.next_time
        return float(due) / 1e9 if due < NEVER else math.inf

    def step(self) -> None:
        """Run the world until the next of SimPy's events has been processed."""
        self._is_stepping = True
        try:
            if not self._advance():
                raise EmptySchedule
        finally:
            self._is_stepping = False
