"""An uplink's gain at the present instant, and the rate that follows from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from sim.inputs.model import PluginChoice
from sim.physics.link import shannon_rate
from sim.physics.motion import Position
from sim.scenario.channels import FixedChannel, GeometricChannel, TraceChannel
from sim.world.cast import Cast
from sim.world.clock import NEVER, to_ns
from sim.world.nodes import Terminal

if TYPE_CHECKING:
    from sim.world.radio import Cell

GainModel = Callable[[Position, Position], float]


def gain_model(cast: Cast, channel: object) -> GainModel | None:
    """None for a channel that does not depend on positions."""
    if isinstance(channel, PluginChoice):
        model = cast.get("channel", channel)
        return lambda sender, receiver: model.number(model.decide(sender, receiver), "a gain")
    return channel.gain if isinstance(channel, GeometricChannel) else None


class Propagation:
    """What all uplinks share. Each effect is held for its own step, counted from time 0."""

    def __init__(self, cast: Cast, moving: bool) -> None:
        self.cast = cast
        self.spec = spec = cast.settings.radio
        self.model = gain_model(cast, spec.channel)
        self.trace = spec.channel if isinstance(spec.channel, TraceChannel) else None
        self.path_step = to_ns(cast.settings.refresh.links) if moving or self.trace else NEVER
        self.fading_step = to_ns(spec.fading.step_s) if spec.fading else NEVER
        self.blocking_step = to_ns(spec.blocking.interval) if spec.blocking else NEVER
        self.steps = sorted({self.path_step, self.fading_step, self.blocking_step} - {NEVER})
        self.shadow = spec.shadowing.process(cast.stream("shadowing")) if spec.shadowing else None
        self.rate = self._rate_law()

    def _rate_law(self) -> Callable[[float, float, Terminal], float]:
        """Bit/s from the bandwidth and the gain."""
        channel, noise, per_hz = self.spec.channel, self.spec.noise.value, self.spec.noise.per_hz
        if isinstance(channel, FixedChannel):
            rate, efficiency = channel.rate or 0.0, channel.efficiency or 0.0
            return lambda hz, gain, sender: (rate + efficiency * hz) * gain * (sender.power_w > 0)
        if self.trace and self.trace.quantity == "rate":
            return lambda _, gain, sender: gain * (sender.power_w > 0)
        if self.trace:  # The SNR is as recorded, at full power, whatever the share.
            return lambda hz, snr, sender: shannon_rate(
                hz, snr * sender.power_w, sender.max_power_w, False
            )
        return lambda hz, gain, sender: shannon_rate(hz, gain * sender.power_w, noise, per_hz)


class Link:
    """A terminal's link to one cell. See `sim.policy.views.LinkView`.

    Its gain is a function of the link, the seed and the time, whoever asks and however often.
    """

    def __init__(self, terminal: Terminal, cell: Cell, propagation: Propagation) -> None:
        self.terminal = terminal
        self.cell = cell
        self.share = 0.0
        self.applied_gain = 0.0
        self._propagation = propagation
        self._gain = self._path_gain = 0.0
        self._valid_until = self._path_until = 0
        spec, stream = propagation.spec, propagation.cast.stream
        name = f"{terminal.name}>{cell.server.name}"
        self._fade = spec.fading.process(stream("fading", name)) if spec.fading else None
        self._blocking_rng = stream("blocking", name) if spec.blocking else None
        self._blocking_index = -1
        self._blocking_factor = 1.0

    @property
    def gain(self) -> float:
        now = self.terminal.clock.now
        if now >= self._valid_until:
            self._refresh(now)
        return self._gain

    def rate_bps(self, bandwidth_hz: float) -> float:
        terminal = self.terminal
        if terminal.clock.now >= self._valid_until:
            self._refresh(terminal.clock.now)
        return self._propagation.rate(bandwidth_hz, self._gain, terminal)

    def expected_rate_bps(self) -> float:
        """On an equal share among the cell's terminals."""
        return self.rate_bps(self.cell.bandwidth_hz / len(self.cell.links))

    @property
    def demand_bits(self) -> float:
        uplink = self.terminal.uplink
        return (
            uplink.work_left(next(iter(uplink.serving))) if self.terminal.sending is self else 0.0
        )

    def _refresh(self, now: int) -> None:
        shared = self._propagation
        if now >= self._path_until:
            start = now - now % shared.path_step
            self._path_gain = self._path_gain_at(start / 1e9)
            self._path_until = start + shared.path_step
        gain, until = self._path_gain, self._path_until
        if self._fade:
            start = now - now % shared.fading_step
            gain *= self._fade((start + shared.fading_step / 2) / 1e9)
            until = min(until, start + shared.fading_step)
        if self._blocking_rng:
            index = now // shared.blocking_step
            if index != self._blocking_index:
                self._draw_blocking(index)
            gain *= self._blocking_factor
            if (change := (index + 1) * shared.blocking_step) < until:
                until = change
        self._gain, self._valid_until = gain, until

    def _path_gain_at(self, time_s: float) -> float:
        shared, server = self._propagation, self.cell.server
        here, there = self.terminal.position_at(time_s), server.position_at(time_s)
        if server.range_m < math.inf and math.dist(here[:2], there[:2]) > server.range_m:
            return 0.0
        if shared.trace:
            gain = shared.trace.value(
                self.terminal.member, time_s, self.terminal.group, shared.path_step / 1e9
            )
        else:
            gain = shared.model(here, there) if shared.model else 1.0
        return gain * shared.shadow(here, there) if shared.shadow else gain

    def _draw_blocking(self, index: int) -> None:
        blocking, rng = self._propagation.spec.blocking, self._blocking_rng
        if blocking and rng:
            # A draw for each interval; those that nobody asked about are skipped, not made.
            rng.bit_generator.advance(index - self._blocking_index - 1)
            self._blocking_index = index
            through = 0.0 if blocking.loss is None else 10 ** (-blocking.loss / 10)
            self._blocking_factor = through if rng.random() < blocking.probability else 1.0

    def __repr__(self) -> str:
        return f"<link from {self.terminal.name} to {self.cell.server.name}>"
