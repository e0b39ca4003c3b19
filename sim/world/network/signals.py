"""Signals on the air, and what each hears of the others."""

from __future__ import annotations

import math
from collections import deque
from typing import TYPE_CHECKING, final

from librt.vecs import append, pop, vec

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.clock import Clock
    from sim.world.network.links import CellLink
    from sim.world.network.paths import Row


@final
class Sending:
    """A link's transmission. A change of power, gains or subchannels makes a new one."""

    def __init__(self, link: CellLink, row: Row, power_w: float, first: int, count: int) -> None:
        self.link, self.gains, self.power_w = link, row.gains, power_w
        self.until: i64 = row.until
        self.first: i64 = first
        self.count: i64 = count
        self.signal: Signal | None = None  # The first of a chain.
        self.width_hz = self.received_w = self.noise_w = 0.0
        self.is_stale = False
        self.is_on = False


@final
class Signal:
    """The part of a transmission on one subchannel, or all of one that is spread over the band."""

    def __init__(self, sending: Sending, air: Air) -> None:
        cell = sending.link.cell
        self.sending, self.air = sending, air
        self.link, self.by = sending.link, sending.link.sender
        self.cell: i64 = cell.place
        self.spared: i64 = -1 if cell.shares_subchannels else cell.place  # Whom it cannot hear.
        self.next = sending.signal
        self.gains = sending.gains
        self.power_w = sending.power_w / float(sending.count)
        self.per_hz = 1 / cell.span_hz
        self.heard = 0.0  # In W/Hz. Its rate stands while this is between the next two.
        self.low, self.high = math.inf, -math.inf
        self.seat: i64 = -1
        self.began: i64 = 0
        self.ended: i64 = 0


@final
class Air:
    """One subchannel, or a whole band, in one direction. Each change costs O(signals)."""

    def __init__(self, clock: Clock, is_upward: bool, lag: int, stale: list[Sending]) -> None:
        """A transmission whose rate no longer stands is added to `stale`."""
        self._clock, self._is_upward, self._stale = clock, is_upward, stale
        self._lag: i64 = lag
        self._signals = vec[Signal]()
        self._past: deque[Signal] = deque()  # Those that a late report may still include.

    def add(self, signal: Signal) -> None:
        signal.began, signal.seat = self._clock.now, len(self._signals)
        self._tell(signal, signal.power_w)
        signal.heard = self._sum(signal, self._signals)
        self._signals = append(self._signals, signal)

    def remove(self, signal: Signal) -> None:
        self._signals, last = pop(self._signals)
        if last is not signal:
            self._signals[signal.seat] = last
            last.seat = signal.seat
        self._tell(signal, -signal.power_w)
        if self._lag:
            signal.ended = now = self._clock.now
            self._past.append(signal)
            while self._past[0].ended <= now - self._lag:
                self._past.popleft()

    def _tell(self, signal: Signal, change_w: float) -> None:
        """Change what the others hear."""
        gains, cell, spared, own_per_hz = signal.gains, signal.cell, signal.spared, signal.per_hz
        is_upward = self._is_upward
        for other in self._signals:
            if other.cell == spared:
                continue
            # Of two bands that start together, the narrower hears only its part of the wider.
            per_hz = other.per_hz if other.per_hz < own_per_hz else own_per_hz
            change = (gains[other.cell] if is_upward else other.gains[cell]) * change_w * per_hz
            heard = other.heard = other.heard + change
            if heard > other.high or heard < other.low:
                if heard < -1e-6 * change:  # Too few digits are left of the difference.
                    other.heard = self._sum(other, self._signals)
                if not other.sending.is_stale:
                    other.sending.is_stale = True
                    self._stale.append(other.sending)

    def reported(self, listener: Signal) -> float:
        """What a signal that is not on the air would have heard, as long ago as reports are old."""
        if not self._lag:
            return self._sum(listener, self._signals)
        then = max(self._clock.now - self._lag, 0)
        signals = [signal for signal in self._signals if signal.began <= then]
        signals += [signal for signal in self._past if signal.began <= then < signal.ended]
        return self._sum(listener, vec[Signal](signals))

    def _sum(self, listener: Signal, signals: vec[Signal]) -> float:
        total, link = 0.0, listener.link
        sender = link.sender if self._is_upward else None  # A terminal sends on one link at a time.
        for other in signals:
            if other.cell != listener.spared and other.link is not link and other.by is not sender:
                gain = other.gains[listener.cell] if self._is_upward else listener.gains[other.cell]
                per_hz = other.per_hz if other.per_hz < listener.per_hz else listener.per_hz
                total += gain * other.power_w * per_hz
        return total
