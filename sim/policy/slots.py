"""Control by slots as flat vectors, shared by the environments and the controllers that they train.

Trained weights depend on this layout: changing it needs a new version of their format.
"""

import math
from collections.abc import Sequence
from math import hypot, log1p
from typing import Any, Final

from sim.policy.codings import Coding, cuts_of, numbers_of
from sim.policy.features import Features, vector
from sim.policy.views import Action, NodeView, SlotView, StationView, TaskView, TerminalView
from sim.scenario.schema.arrivals import BernoulliArrivals
from sim.scenario.schema.consistency import subchannels
from sim.scenario.schema.controls import SETTINGS, groups_of
from sim.scenario.schema.settings import Settings

LEAST: Final = 0.01
"""Of the most share, power or frequency. At 0 a queue would stall, and its length be unreadable."""
BOUND: Final = 20.0
"""No observed number is further from 0."""
_SECTIONS: Final = ("terminals", "uavs")
_NO_TASK: Final = [0.0] * 4
_IDLE: Final = [0.0] * 7


def speed_of(node: NodeView) -> float:
    """A processor's frequency as a share of its top one."""
    top_hz = node.max_frequency_hz
    return node.frequency_hz / top_hz if top_hz else 1.0


def _arrive_at_ticks(settings: Settings) -> bool:
    """Whether no task can arrive between two ticks."""
    assert settings.control
    tick_ns = round(settings.control.interval * 1e9)
    return not settings.processes and all(
        isinstance(group.arrivals, BernoulliArrivals)
        and round(group.arrivals.slot * 1e9) % tick_ns == 0
        for _, _, group in settings.source_groups()
    )


class _Part:
    """One setting's numbers in an action: `width` for each node, from the place `first`."""

    def __init__(self, name: str, first: int, width: int, by_index: bool) -> None:
        setting = SETTINGS[name]
        self.name, self.first, self.width = name, first, width
        self.of, self.form, self.top = setting.of, setting.form, setting.top
        self.least = LEAST if setting.stalls_at_zero else 0.0
        self.by_index = by_index and setting.of == "terminals"


class SlotCoding(Coding):
    """The observation and the action that docs/control.md lists. Actions are clipped."""

    def __init__(self, settings: Settings) -> None:
        if settings.control is None:
            raise ValueError("needs a scenario with a control section")
        agents = settings.control.agents
        sets = [name for name in SETTINGS if name in settings.control.sets]
        # A UAV's terminals come and go, so it has a place for every terminal of the network.
        self._has_gaps = agents == "uavs"
        users = groups_of(settings, "terminals")
        room = {of: sum(g.size for g in groups_of(settings, of).values()) for of in _SECTIONS}
        if agents != "central":
            room |= {"uavs": 0, agents: 1}
        servers = sum(group.size for _, _, group in settings.computing_groups())

        self._parts: list[_Part] = []
        actions = 0
        for name in sets:
            setting = SETTINGS[name]
            if width := {"server": servers, "velocity": 2}.get(setting.form, 1):
                self._parts.append(_Part(name, actions, width, self._has_gaps))
            actions += width * room[setting.of]
        self._cuts = {name: cuts_of(settings, group) for name, group in users.items()}

        widths = [subchannels(settings, group) for group in settings.access_groups().values()]
        self._subchannels = int(max([1, *widths])) if "subchannel" in sets else 1

        self._duration_s = settings.duration
        self._batteries = {name: group.battery for _, name, group in settings.groups()}
        self._steers, self._chooses = "velocity" in sets, "server" in sets
        self._slotted = _arrive_at_ticks(settings)
        self._half_area_m = settings.area[0] / 2, settings.area[1] / 2
        self._drains = any(group.battery for group in users.values())
        each = 7 + self._has_gaps + 2 * self._steers + self._drains
        self._each = each + 2 * servers * self._chooses
        observed = 1 + servers + 3 * room["uavs"] + self._each * room["terminals"]
        super().__init__("slot_agent", "+".join(sets), observed, actions)
        self.observed_range = -BOUND, BOUND

    def decode(self, view: SlotView, action: Any) -> Action:
        numbers = numbers_of(action, self.actions)
        units = [0.0 if x < -1.0 else 1.0 if x > 1.0 else (x + 1.0) / 2.0 for x in numbers]
        answer: dict[str, list[Any]] = {}
        for part in self._parts:
            values, start = [], part.first
            for node in getattr(view, part.of):
                if part.by_index:
                    start = part.first + part.width * node.user_number
                values.append(self._value(part, node, units, start))
                start += part.width
            answer[part.name] = values
        return answer

    def _value(self, part: _Part, node: NodeView, units: list[float], start: int) -> Any:
        """What one node's numbers, each from 0 to 1, mean in the setting's form."""
        unit, form = units[start], part.form
        top: float = getattr(node, part.top) if part.top else 1.0
        if form == "amount":
            return top * (unit if unit > part.least else part.least)
        if form == "cut":
            cuts = self._cuts[node.group]
            return min(int(unit * cuts), cuts - 1)
        if form == "subchannel":
            return min(int(unit * self._subchannels), self._subchannels - 1)
        if form == "server":
            scores = units[start : start + part.width]
            return scores.index(max(scores))
        east, north = 2 * unit - 1, 2 * units[start + 1] - 1
        scale = top / max(hypot(east, north), 1.0)
        return east * scale, north * scale

    def observe(self, view: SlotView) -> Features:
        return self.observe_all([view])

    def observe_all(self, views: Sequence[SlotView]) -> Features:
        now_s, slot_s = views[0].now_s, views[0].interval_s
        time_left = 1 - now_s / self._duration_s if now_s < self._duration_s else 0.0
        common = [time_left]
        for server in views[0].servers:
            common.append(_log_work(server, slot_s) if server.up else -1.0)
        seen: list[float] = []
        for view in views:
            end = len(seen) + self.observed
            seen += common
            self._add_nodes(seen, view, time_left)
            if self._has_gaps:
                seen += [0.0] * (end - len(seen))
        if len(views) > 1 or hypot(*seen) > BOUND:  # For one agent, quicker to ask than to clip.
            return vector(seen).clip(-BOUND, BOUND)
        return vector(seen)

    def _add_nodes(self, seen: list[float], view: SlotView, time_left: float) -> None:
        (half_width_m, half_height_m), east, north = self._half_area_m, 0.0, 0.0
        for uav in view.uavs:
            east, north, _ = uav.position
            seen.append(east / half_width_m - 1)
            seen.append(north / half_height_m - 1)
            seen.append(self._spare(uav, time_left))

        arrived: dict[TerminalView, list[TaskView]] = {}
        for task in view.arrived:
            arrived.setdefault(task.terminal, []).append(task)
        first, slot_s = len(seen), view.interval_s
        terminals: Any = view.terminals
        for terminal in terminals:
            if self._has_gaps:
                seen += [0.0] * (first + terminal.user_number * self._each - len(seen)) + [1.0]
            tasks, link = arrived.get(terminal), terminal.uplink
            if not terminal.is_edge:
                link = _busiest_link(terminal)
            # Its rates cannot matter in a slot in which it can have nothing to send.
            active = tasks is not None or not self._slotted or _has_work(terminal.processor, link)
            if active:
                seen += _NO_TASK if tasks is None else _describe(tasks, view)
                seen.append(_log_work(terminal, slot_s))
                seen.append(log1p(link.backlog_s() / slot_s))
                seen.append(log1p(terminal.rate_bps() / 1e6))
            else:
                seen += _IDLE
            if self._steers:  # From the agent's last UAV.
                x, y, _ = terminal.position
                seen.append((x - east) / half_width_m)
                seen.append((y - north) / half_height_m)
            if self._drains:
                seen.append(self._spare(terminal, time_left))
            if self._chooses:
                serving = terminal.serving
                for server in view.servers:
                    seen.append(log1p(terminal.rate_bps(server) / 1e6) if active else 0.0)
                    seen.append(1.0 if server is serving else 0.0)

    def _spare(self, node: NodeView, time_left: float) -> float:
        """In tenths of the battery, how far ahead it is of spending evenly."""
        battery_j = self._batteries[node.group]
        return 10 * (node.battery_j / battery_j - time_left) if battery_j else 0.0


def _has_work(processor: Any, link: Any) -> bool:
    return bool(
        processor.in_service or link.in_service or processor.queue_length or link.queue_length
    )


def _busiest_link(node: Any) -> StationView:
    """Of a node that sends over `links`, with the place where its tasks wait for a route."""
    busiest = node.uplink
    for link in node.stations()[1:]:
        if (link.backlog_s(), link.queue_length) > (busiest.backlog_s(), busiest.queue_length):
            busiest = link
    return busiest


def _log_work(node: NodeView, slot_s: float) -> float:
    """Of a processor's backlog, were it at its top frequency."""
    backlog_s = node.processor.backlog_s()
    return log1p(backlog_s * (speed_of(node) or 1.0) / slot_s) if backlog_s else 0.0


def _describe(tasks: list[TaskView], view: SlotView) -> list[float]:
    task: Any = tasks[0]
    # Its work alone, which is much quicker to find than its options.
    local_s, bits, _ = task.work_at(view.servers[0] if view.servers else None)
    allowed_s: float = task.deadline_s - view.now_s
    return [
        float(len(tasks)),
        log1p(bits[0] / 1e6),
        log1p(local_s[-1] / view.interval_s),
        log1p(allowed_s / view.interval_s) if allowed_s < math.inf else 0.0,
    ]
