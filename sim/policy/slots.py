"""Control by slots as flat vectors, shared by the environments and the controllers that they train.

Trained weights depend on this layout: changing it needs a new version of their format.
"""

import math
from collections.abc import Sequence
from math import log1p
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from sim.hardware.replay import split
from sim.policy.views import Action, NodeView, SlotView, TaskView, TerminalView
from sim.scenario.arrivals import BernoulliArrivals
from sim.scenario.choices import Setting
from sim.scenario.nodes import TerminalGroup
from sim.scenario.schema import Settings

LEAST = 0.01
"""Of the most share, power or frequency. At 0 a queue would stall, and its length be unreadable."""
BOUND = 20.0
"""No observed number is further from 0."""
WEIGHTS_KIND = "slot_agent"
_OF_UAVS = ("server_frequency", "velocity")
_NO_TASK, _IDLE = (0.0,) * 4, (0.0,) * 7


def speed_of(node: NodeView) -> float:
    """A processor's frequency as a share of its top one."""
    top_hz = node.max_frequency_hz
    return node.frequency_hz / top_hz if top_hz else 1.0


def _work_s(node: NodeView) -> float:
    """A processor's backlog, were it at its top frequency."""
    backlog_s = node.processor.backlog_s()
    return backlog_s * (speed_of(node) or 1.0) if backlog_s else 0.0


def _last_cut(settings: Settings, group: TerminalGroup) -> int:
    """The highest cut among the group's task classes."""
    last = 1
    for name in settings.classes_of(group):
        if model := settings.tasks[name].model:
            own = settings.catalogue.get(model, group.device.name or "")
            last = max(last, len(split(own, settings.server_profiles(model)).blocks))
    return last


def _arrive_at_ticks(settings: Settings) -> bool:
    """Whether no task can arrive between two ticks."""
    assert settings.control
    tick_ns = round(settings.control.interval * 1e9)
    return all(
        isinstance(group.arrivals, BernoulliArrivals)
        and round(group.arrivals.slot * 1e9) % tick_ns == 0
        for group in settings.terminals.values()
    )


class _Team:
    """How many of each thing one agent's vectors have room for."""

    def __init__(self, settings: Settings) -> None:
        if settings.control is None:
            raise ValueError("needs a scenario with a control section")
        agents = settings.control.agents
        terminals = sum(group.size for group in settings.terminals.values())
        uavs = sum(group.size for group in settings.uavs.values())
        self.sets = [name for name in get_args(Setting) if name in settings.control.sets]
        # A UAV's terminals come and go, so it has a place for every terminal of the network.
        self.has_gaps = agents == "uavs"
        self.terminals = 1 if agents == "terminals" else terminals
        self.uavs = {"terminals": 0, "uavs": 1, "central": uavs}[agents]
        self.servers = sum(group.size for _, _, group in settings.computing_groups())


class ActionCoding(_Team):
    """Turns any `size` numbers from -1 to 1 into a possible action. Others are clipped."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._cuts = {
            name: _last_cut(settings, group) + 1 for name, group in settings.terminals.items()
        }
        self.name = "+".join(self.sets)
        """Names a trained network's output, and so records what it was trained to set."""
        self.size = 0
        self._parts = []
        for name in self.sets:
            width = {"server": self.servers, "velocity": 2}.get(name, 1)
            if width:
                self._parts.append((name, getattr(self, f"_{name}"), self.size, width))
            self.size += width * (self.uavs if name in _OF_UAVS else self.terminals)

    def decode(self, view: SlotView, vector: Any) -> Action:
        array = np.asarray(vector)
        if array.shape != (self.size,):
            raise ValueError(f"an action has the shape ({self.size},), not {array.shape}")
        units = [0.0 if x < -1 else 1.0 if x > 1 else (x + 1) / 2 for x in array.tolist()]
        if math.isnan(sum(units)):
            raise ValueError(f"an action cannot hold NaN: {array}")
        action = {}
        for name, convert, first, width in self._parts:
            nodes: Sequence[Any] = view.terminals
            if name in _OF_UAVS:
                nodes = view.uavs
            elif self.has_gaps:
                starts = [first + width * node.index for node in nodes]
                rows = [units[start : start + width] for start in starts]
                action[name] = [convert(node, *row) for node, row in zip(nodes, rows, strict=True)]
                continue
            elif name == "fraction":
                action[name] = units[first : first + len(nodes)]
                continue
            # One iterator, given `width` times, hands each node its numbers in turn.
            action[name] = list(map(convert, nodes, *[iter(units[first:])] * width))
        return action

    # Each takes numbers from 0 to 1.

    def _cut(self, terminal: TerminalView, unit: float) -> int:
        cuts = self._cuts[terminal.group]
        return min(int(unit * cuts), cuts - 1)

    def _fraction(self, _: TerminalView, unit: float) -> float:
        return unit

    def _server(self, _: TerminalView, *scores: float) -> int:
        return scores.index(max(scores))

    def _share(self, _: TerminalView, unit: float) -> float:
        return max(unit, LEAST)

    def _power(self, terminal: TerminalView, unit: float) -> float:
        return max(unit, LEAST) * terminal.max_power_w

    def _frequency(self, node: NodeView, unit: float) -> float:
        return max(unit, LEAST) * node.max_frequency_hz

    _server_frequency = _frequency

    def _velocity(self, uav: Any, east: float, north: float) -> tuple[float, float]:
        east, north = 2 * east - 1, 2 * north - 1
        length = math.hypot(east, north)
        scale = uav.max_speed / length if length > 1 else uav.max_speed
        return east * scale, north * scale


class Observer(_Team):
    """The default observation: `size` numbers of about 1, listed in docs/control.md."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._duration_s = settings.duration
        self._batteries = {name: group.battery for _, name, group in settings.groups()}
        self._steers = "velocity" in self.sets
        self._chooses = "server" in self.sets
        self._slotted = _arrive_at_ticks(settings)
        self._half_area_m = settings.area[0] / 2, settings.area[1] / 2
        self._drains = any(group.battery for group in settings.terminals.values())
        each = 7 + self.has_gaps + 2 * self._steers + self._drains
        self._each = each + 2 * self.servers * self._chooses
        self.size = 1 + self.servers + 3 * self.uavs + self._each * self.terminals

    def __call__(self, view: SlotView) -> NDArray[np.float32]:
        slot_s, (half_width_m, half_height_m) = view.interval_s, self._half_area_m
        time_left = 1 - view.now_s / self._duration_s if view.now_s < self._duration_s else 0.0
        seen = [time_left]
        for server in view.servers:
            seen.append(log1p(_work_s(server) / slot_s) if server.up else -1.0)
        for uav in view.uavs:
            east, north, _ = uav.position
            seen += east / half_width_m - 1, north / half_height_m - 1, self._spare(uav, time_left)

        arrived: dict[TerminalView, list[TaskView]] = {}
        for task in view.arrived:
            arrived.setdefault(task.terminal, []).append(task)
        first = len(seen)
        for terminal in view.terminals:
            if self.has_gaps:
                seen += [0.0] * (first + terminal.index * self._each - len(seen)) + [1.0]
            tasks, cpu, link = arrived.get(terminal), terminal.processor, terminal.uplink
            busy = tasks or cpu.serving or link.serving or cpu.queue_length or link.queue_length
            # Its rates cannot matter in a slot in which it can have nothing to send.
            if active := busy or not self._slotted:
                seen += _describe(tasks, view) if tasks else _NO_TASK
                seen += (
                    log1p(_work_s(terminal) / slot_s),
                    log1p(link.backlog_s() / slot_s),
                    log1p(terminal.rate_bps() / 1e6),
                )
            else:
                seen += _IDLE
            if self._steers:  # From the agent's last UAV.
                x, y, _ = terminal.position
                seen += (x - east) / half_width_m, (y - north) / half_height_m
            if self._drains:
                seen.append(self._spare(terminal, time_left))
            if self._chooses:
                for server in view.servers:
                    rate_bps = terminal.rate_bps(server) if active else 0.0
                    seen += log1p(rate_bps / 1e6), server is terminal.serving
        if self.has_gaps:
            seen += [0.0] * (self.size - len(seen))
        if math.hypot(*seen) > BOUND:  # Seldom so, and quicker to ask than to clip.
            return np.array(seen).clip(-BOUND, BOUND).astype(np.float32)
        return np.fromiter(seen, np.float32, self.size)

    def _spare(self, node: NodeView, time_left: float) -> float:
        """In tenths of the battery, how far ahead it is of spending evenly."""
        battery_j = self._batteries[node.group]
        return 10 * (node.battery_j / battery_j - time_left) if battery_j else 0.0


def _describe(tasks: Sequence[TaskView], view: SlotView) -> tuple[float, ...]:
    task: Any = tasks[0]
    # Its work alone, which is much quicker to find than its options.
    local_s, bits, _ = task.kind.work(task, view.servers[0] if view.servers else None)
    allowed_s = task.deadline_s - view.now_s
    return (
        len(tasks),
        log1p(bits[0] / 1e6),
        log1p(local_s[-1] / view.interval_s),
        log1p(allowed_s / view.interval_s) if allowed_s < math.inf else 0.0,
    )
