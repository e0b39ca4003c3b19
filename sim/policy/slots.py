"""Control by slots as flat vectors, shared by the environments and the controllers that they train.

Trained weights depend on this layout: changing it needs a new version of their format.
"""

import math
from collections.abc import Sequence
from math import log1p
from typing import Any

import numpy as np

from sim.policy.codings import Coding, cuts_of
from sim.policy.features import Features
from sim.policy.views import Action, NodeView, SlotView, TaskView, TerminalView
from sim.scenario.schema.arrivals import BernoulliArrivals
from sim.scenario.schema.controls import SETTINGS, Setting
from sim.scenario.schema.settings import Settings

LEAST = 0.01
"""Of the most share, power or frequency. At 0 a queue would stall, and its length be unreadable."""
BOUND = 20.0
"""No observed number is further from 0."""
_SECTIONS = ("terminals", "uavs")
_NO_TASK, _IDLE = (0.0,) * 4, (0.0,) * 7


def speed_of(node: NodeView) -> float:
    """A processor's frequency as a share of its top one."""
    top_hz = node.max_frequency_hz
    return node.frequency_hz / top_hz if top_hz else 1.0


def _work_s(node: NodeView) -> float:
    """A processor's backlog, were it at its top frequency."""
    backlog_s = node.processor.backlog_s()
    return backlog_s * (speed_of(node) or 1.0) if backlog_s else 0.0


def _arrive_at_ticks(settings: Settings) -> bool:
    """Whether no task can arrive between two ticks."""
    assert settings.control
    tick_ns = round(settings.control.interval * 1e9)
    return all(
        isinstance(group.arrivals, BernoulliArrivals)
        and round(group.arrivals.slot * 1e9) % tick_ns == 0
        for group in settings.terminals.values()
    )


class SlotCoding(Coding):
    """The observation and the action that docs/control.md lists. Actions are clipped."""

    def __init__(self, settings: Settings) -> None:
        if settings.control is None:
            raise ValueError("needs a scenario with a control section")
        agents = settings.control.agents
        sets = [name for name in SETTINGS if name in settings.control.sets]
        # A UAV's terminals come and go, so it has a place for every terminal of the network.
        self._has_gaps = agents == "uavs"
        room = {of: sum(g.size for g in getattr(settings, of).values()) for of in _SECTIONS}
        if agents != "central":
            room |= {"uavs": 0, agents: 1}
        servers = sum(group.size for _, _, group in settings.computing_groups())

        self._parts: list[tuple[str, Setting, int, int]] = []
        """Each setting with its first place in the action, and its numbers for one node."""
        actions = 0
        for name in sets:
            setting = SETTINGS[name]
            if width := {"server": servers, "velocity": 2}.get(setting.form, 1):
                self._parts.append((name, setting, actions, width))
            actions += width * room[setting.of]
        self._cuts = {name: cuts_of(settings, group) for name, group in settings.terminals.items()}

        self._duration_s = settings.duration
        self._batteries = {name: group.battery for _, name, group in settings.groups()}
        self._steers, self._chooses = "velocity" in sets, "server" in sets
        self._slotted = _arrive_at_ticks(settings)
        self._half_area_m = settings.area[0] / 2, settings.area[1] / 2
        self._drains = any(group.battery for group in settings.terminals.values())
        each = 7 + self._has_gaps + 2 * self._steers + self._drains
        self._each = each + 2 * servers * self._chooses
        observed = 1 + servers + 3 * room["uavs"] + self._each * room["terminals"]
        super().__init__("slot_agent", "+".join(sets), observed, actions)
        self.observed_range = -BOUND, BOUND

    def decode(self, view: SlotView, action: Any) -> Action:
        array = np.asarray(action)
        if array.shape != (self.actions,):
            raise ValueError(f"an action has the shape ({self.actions},), not {array.shape}")
        units = [0.0 if x < -1 else 1.0 if x > 1 else (x + 1) / 2 for x in array.tolist()]
        if math.isnan(sum(units)):
            raise ValueError(f"an action cannot hold NaN: {array}")
        answer: dict[str, list[Any]] = {}
        for name, setting, first, width in self._parts:
            by_index = self._has_gaps and setting.of == "terminals"
            answer[name] = values = []
            for place, node in enumerate(getattr(view, setting.of)):
                start = first + width * (node.index if by_index else place)
                values.append(self._value(setting, node, units[start : start + width]))
        return answer

    def _value(self, setting: Setting, node: NodeView, units: list[float]) -> Any:
        """What one node's numbers, each from 0 to 1, mean in the setting's form."""
        if setting.form == "cut":
            cuts = self._cuts[node.group]
            return min(int(units[0] * cuts), cuts - 1)
        if setting.form == "server":
            return units.index(max(units))
        top = getattr(node, setting.top) if setting.top else 1.0
        if setting.form == "velocity":
            east, north = 2 * units[0] - 1, 2 * units[1] - 1
            scale = top / max(math.hypot(east, north), 1.0)
            return east * scale, north * scale
        return top * (max(units[0], LEAST) if setting.stalls_at_zero else units[0])

    def observe(self, view: SlotView) -> Features:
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
            if self._has_gaps:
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
        if self._has_gaps:
            seen += [0.0] * (self.observed - len(seen))
        if math.hypot(*seen) > BOUND:  # Seldom so, and quicker to ask than to clip.
            return np.array(seen).clip(-BOUND, BOUND).astype(np.float32)
        return np.fromiter(seen, np.float32, self.observed)

    def _spare(self, node: NodeView, time_left: float) -> float:
        """In tenths of the battery, how far ahead it is of spending evenly."""
        battery_j = self._batteries[node.group]
        return 10 * (node.battery_j / battery_j - time_left) if battery_j else 0.0


def _describe(tasks: Sequence[TaskView], view: SlotView) -> tuple[float, ...]:
    task: Any = tasks[0]
    # Its work alone, which is much quicker to find than its options.
    local_s, bits, _ = task.work_at(view.servers[0] if view.servers else None)
    allowed_s = task.deadline_s - view.now_s
    return (
        len(tasks),
        log1p(bits[0] / 1e6),
        log1p(local_s[-1] / view.interval_s),
        log1p(allowed_s / view.interval_s) if allowed_s < math.inf else 0.0,
    )
