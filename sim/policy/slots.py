"""Control by slots as flat vectors, shared by the environments and the controllers that they train.

Trained weights depend on this layout: changing it needs a new version of their format.
"""

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from sim.hardware.replay import split
from sim.policy.views import Action, NodeView, SlotView, TaskView, TerminalView
from sim.scenario.choices import Setting
from sim.scenario.nodes import TerminalGroup
from sim.scenario.schema import Settings

LEAST = 0.01
"""Of the most share, power or frequency. At 0 a queue would stall, and its length be unreadable."""
BOUND = 20.0
"""No observed number is further from 0."""
_OF_UAVS = ("server_frequency", "velocity")
_NO_TASK = (0.0, 0.0, 0.0, 0.0)


def speed_of(node: NodeView) -> float:
    """A processor's frequency as a share of its top one."""
    top_hz = node.max_frequency_hz
    return node.frequency_hz / top_hz if top_hz else 1.0


def _last_cut(settings: Settings, group: TerminalGroup) -> int:
    """The highest cut among the group's task classes."""
    last = 1
    for name in settings.classes_of(group):
        if model := settings.tasks[name].model:
            own = settings.catalogue.get(model, group.device.name or "")
            last = max(last, len(split(own, settings.server_profiles(model)).blocks))
    return last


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
        given = array.tolist()
        if math.isnan(sum(map(abs, given))):
            raise ValueError(f"an action cannot hold NaN: {given}")
        units = [0.0 if x < -1 else 1.0 if x > 1 else (x + 1) / 2 for x in given]
        action = {}
        for name, convert, first, width in self._parts:
            of_uavs = name in _OF_UAVS
            values = action[name] = []  # type: ignore[var-annotated]
            for place, node in enumerate(view.uavs if of_uavs else view.terminals):
                at = first + width * (node.index if self.has_gaps and not of_uavs else place)
                values.append(convert(node, *units[at : at + width]))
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
        scale = uav.max_speed / max(math.hypot(east, north), 1.0)
        return east * scale, north * scale


class Observer(_Team):
    """The default observation: `size` numbers of about 1, listed in docs/control.md."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._duration_s = settings.duration
        self._batteries = {name: group.battery for _, name, group in settings.groups()}
        self._steers = "velocity" in self.sets
        self._chooses = "server" in self.sets
        self._drains = any(group.battery for group in settings.terminals.values())
        each = 7 + self.has_gaps + 2 * self._steers + self._drains
        self._each = each + 2 * self.servers * self._chooses
        self.size = 1 + self.servers + 3 * self.uavs + self._each * self.terminals

    def __call__(self, view: SlotView) -> NDArray[np.float32]:
        slot_s, (width_m, height_m) = view.interval_s, view.area_m
        time_left = max(1 - view.now_s / self._duration_s, 0.0)
        seen = [time_left]
        for server in view.servers:
            work_s = server.processor.backlog_s() * speed_of(server)
            seen.append(math.log1p(work_s / slot_s) if server.up else -1.0)
        places = [uav.position for uav in view.uavs]
        for uav, (east, north, _) in zip(view.uavs, places, strict=True):
            seen += 2 * east / width_m - 1, 2 * north / height_m - 1, self._spare(uav, time_left)

        arrived: dict[TerminalView, list[TaskView]] = {}
        for task in view.arrived:
            arrived.setdefault(task.terminal, []).append(task)
        first = len(seen)
        for terminal in view.terminals:
            if self.has_gaps:
                seen += [0.0] * (first + terminal.index * self._each - len(seen)) + [1.0]
            speed = speed_of(terminal)
            seen += _describe(arrived[terminal], speed, view) if terminal in arrived else _NO_TASK
            seen += (
                math.log1p(terminal.processor.backlog_s() * speed / slot_s),
                math.log1p(terminal.uplink.backlog_s() / slot_s),
                math.log1p(terminal.rate_bps() / 1e6),
            )
            if self._steers:
                east, north, _ = terminal.position
                seen += 2 * (east - places[0][0]) / width_m, 2 * (north - places[0][1]) / height_m
            if self._drains:
                seen.append(self._spare(terminal, time_left))
            for server in view.servers if self._chooses else ():
                seen += math.log1p(terminal.rate_bps(server) / 1e6), server is terminal.serving
        seen += [0.0] * (self.size - len(seen))
        # Quicker than np.clip, since it is seldom needed.
        if not (min(seen) >= -BOUND and max(seen) <= BOUND):
            seen = [max(-BOUND, min(number, BOUND)) for number in seen]
        return np.array(seen, np.float32)

    def _spare(self, node: NodeView, time_left: float) -> float:
        """In tenths of the battery, how far ahead it is of spending evenly."""
        battery_j = self._batteries[node.group]
        return 10 * (node.battery_j / battery_j - time_left) if battery_j else 0.0


def _describe(tasks: Sequence[TaskView], speed: float, view: SlotView) -> tuple[float, ...]:
    task = tasks[0]
    options, allowed_s = task.options_at(None), task.deadline_s - view.now_s
    return (
        len(tasks),
        math.log1p(options.upload_bits[0] / 1e6),
        math.log1p(options.terminal_s[-1] * speed / view.interval_s),
        math.log1p(allowed_s / view.interval_s) if allowed_s < math.inf else 0.0,
    )
