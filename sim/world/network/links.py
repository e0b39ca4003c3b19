"""The one kind of link, from a sender to a receiver on a band, and the gain of a cell's links."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, final

from sim.core.step import NEVER
from sim.physics.fading import BLOCK
from sim.physics.link import shannon_rate

if TYPE_CHECKING:
    from sim.physics.motion import Position
    from sim.world.network.medium import Band, Cell
    from sim.world.network.radios import Radio
    from sim.world.nodes.node import Node


class Link:
    """As it stands, a link with a rate of its own, such as a backhaul's."""

    radio: Radio  # The latest to send on it.

    def __init__(self, sender: Node, receiver: Node, band: Band) -> None:
        self.sender = sender
        self.receiver = receiver
        self.band = band
        self.own_rate_bps = 0.0
        self.delay_s = -1.0  # Below 0, what is sent is there at once.

    def expected_rate_bps(self) -> float:
        return self.own_rate_bps

    def has_drifted(self) -> bool:
        """Whether its rate was set for another gain than the present one."""
        return False

    def __repr__(self) -> str:
        return f"<link from {self.sender.name} to {self.receiver.name}>"


class RateLaw:
    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        raise NotImplementedError


@final
class ShannonLaw(RateLaw):
    def __init__(self, noise: float, per_hz: bool) -> None:
        self._noise, self._per_hz = noise, per_hz

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        return shannon_rate(bandwidth_hz, gain * power_w, self._noise, self._per_hz)


@final
class SnrLaw(RateLaw):
    """The gain is an SNR as recorded, at full power, whatever the share."""

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        return shannon_rate(bandwidth_hz, gain * power_w, top_w, False)


@final
class FixedLaw(RateLaw):
    def __init__(self, rate_bps: float, efficiency: float) -> None:
        self._rate_bps, self._efficiency = rate_bps, efficiency

    def rate_bps(self, bandwidth_hz: float, gain: float, power_w: float, top_w: float) -> float:
        return (self._rate_bps + self._efficiency * bandwidth_hz) * gain if power_w > 0 else 0.0


@final
class Propagation:
    """What the links of all cells share. Each effect is held for its own step, from time 0."""

    def __init__(self, law: RateLaw, stream: Callable[[str, str], Any]) -> None:
        self.law = law
        self.stream = stream
        self.model: Callable[[Position, Position], float] | None = None
        self.shadow: Callable[[Position, Position], float] | None = None
        self.trace: Callable[[int, float, str, float], float] | None = None
        self.fading: Callable[[Any], Callable[[int], list[float]]] | None = None
        self.blocking_chance = self.blocked_factor = 0.0
        self.path_step = self.fading_step = self.blocking_step = NEVER
        self.steps: list[int] = []


@final
class Uplink(Link):
    """A terminal's link to one cell. See `sim.policy.views.LinkView`.

    Its gain is a function of the link, the seed and the time, whoever asks and however often.
    """

    def __init__(self, terminal: Node, cell: Cell, propagation: Propagation) -> None:
        super().__init__(terminal, cell.server, cell)
        self.terminal = terminal
        self.cell = cell
        self.share = 0.0
        self.applied_gain = 0.0
        self._shared = propagation
        self._gain = self._path_gain = 0.0
        self._valid_until = self._path_until = 0
        self._fade: Callable[[int], list[float]] | None = None
        self._fades: list[float] = []
        self._first_fade = 0
        self._blocking_rng: Any = None
        self._blocking_index = -1
        self._blocking_factor = 1.0

    @property
    def gain(self) -> float:
        if self.terminal.clock.now >= self._valid_until:
            self._refresh(self.terminal.clock.now)
        return self._gain

    def rate_bps(self, bandwidth_hz: float) -> float:
        return self.rate_at(bandwidth_hz, self.terminal.power_w)

    def rate_at(self, bandwidth_hz: float, power_w: float) -> float:
        top_w = self.terminal.max_power_w
        return self._shared.law.rate_bps(bandwidth_hz, self.gain, power_w, top_w)

    def expected_rate_bps(self) -> float:
        """On an equal share among the cell's terminals."""
        return self.rate_bps(self.cell.bandwidth_hz / len(self.cell.links))

    def has_drifted(self) -> bool:
        return self.gain != self.applied_gain

    @property
    def demand_bits(self) -> float:
        radio, uplink = self.terminal.radio, self.terminal.uplink
        return uplink.work_left(uplink.seated(0)) if radio and radio.sending is self else 0.0

    def _stream(self, purpose: str) -> Any:
        return self._shared.stream(purpose, f"{self.terminal.name}>{self.receiver.name}")

    def _refresh(self, now: int) -> None:
        shared = self._shared
        if now >= self._path_until:
            start = now - now % shared.path_step
            self._path_gain = self._path_gain_at(start / 1e9)
            self._path_until = start + shared.path_step
        gain, until = self._path_gain, self._path_until
        if shared.fading is not None:
            index = now // shared.fading_step
            if not 0 <= index - self._first_fade < len(self._fades):
                if self._fade is None:
                    self._fade = shared.fading(self._stream("fading"))
                self._fades, self._first_fade = self._fade(index // BLOCK), index - index % BLOCK
            gain *= self._fades[index - self._first_fade]
            if (change := (index + 1) * shared.fading_step) < until:
                until = change
        if shared.blocking_step < NEVER:
            index = now // shared.blocking_step
            if index != self._blocking_index:
                self._draw_blocking(index)
            gain *= self._blocking_factor
            until = min(until, (index + 1) * shared.blocking_step)
        self._gain, self._valid_until = gain, until

    def _path_gain_at(self, time_s: float) -> float:
        shared, terminal = self._shared, self.terminal
        here, there = terminal.position_at(time_s), self.receiver.position_at(time_s)
        range_m = self.receiver.range_m
        if range_m < math.inf and math.hypot(here[0] - there[0], here[1] - there[1]) > range_m:
            return 0.0
        if shared.trace is not None:
            gain = shared.trace(terminal.member, time_s, terminal.group, shared.path_step / 1e9)
        else:
            gain = 1.0 if shared.model is None else shared.model(here, there)
        return gain if shared.shadow is None else gain * shared.shadow(here, there)

    def _draw_blocking(self, index: int) -> None:
        if self._blocking_rng is None:
            self._blocking_rng = self._stream("blocking")
        # A draw for each interval; those that nobody asked about are skipped, not made.
        if skipped := index - self._blocking_index - 1:
            self._blocking_rng.bit_generator.advance(skipped)
        self._blocking_index = index
        is_blocked = self._blocking_rng.random() < self._shared.blocking_chance
        self._blocking_factor = self._shared.blocked_factor if is_blocked else 1.0


@final
class Downlink(Link):
    """From a cell to a terminal: at a rate of its own, or else that of an equal share upward."""

    def __init__(self, mirror: Uplink, band: Band, rate_bps: float) -> None:
        super().__init__(mirror.receiver, mirror.sender, band)
        self.mirror = mirror
        self.own_rate_bps = rate_bps

    def expected_rate_bps(self) -> float:
        mirror, cell = self.mirror, self.mirror.cell
        if self.own_rate_bps:
            return self.own_rate_bps if mirror.gain else 0.0
        sharers = len(cell.links) + (self.sender not in self.receiver.links)
        return mirror.rate_at(cell.bandwidth_hz / sharers, self.receiver.max_power_w)

    def has_drifted(self) -> bool:
        return self.expected_rate_bps() != self.radio.station.rate
