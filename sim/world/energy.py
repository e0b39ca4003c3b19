"""Energy for each node and task, and batteries that run out."""

from __future__ import annotations

import math
from collections.abc import Callable

from sim.inputs.model import PluginChoice
from sim.scenario.energy import Energy
from sim.world.cast import Cast
from sim.world.clock import FAILURE, NEVER, REFRESH, to_ns
from sim.world.nodes import Node, Terminal
from sim.world.station import Station
from sim.world.task import Task

USES = ("compute", "send", "flight", "idle")
_FLIGHT, _IDLE = USES.index("flight"), USES.index("idle")
_GROUND_M, _RESTING_SPEED = 0.5, 0.5  # Assumed: the drift of a logged fix on the ground.
Law = Callable[[float], float]


class _Load:
    """One station's draw. A running total for each task in service keeps this O(1) an event."""

    def __init__(self, meter: Meter, station: Station, use: int, each_w: Callable[[], float]):
        self.meter, self.station, self.use, self.each_w = meter, station, use, each_w
        self.watts = 0.0
        self.tasks = 0
        self.task_j = 0.0

    def service(self, task: Task, started: bool) -> None:
        self.update()
        task.energy_j += -self.task_j if started else self.task_j

    def update(self) -> None:
        station = self.station
        tasks = len(station.serving)
        watts = station.busy_workers * self.each_w() if tasks and station.rate else 0.0
        if tasks == self.tasks and watts == self.watts:  # As when only a link's rate changes.
            return
        self.meter.settle()
        self.tasks = tasks
        if watts != self.watts:
            self.watts = watts
            self.meter.recount(self.use)


class Meter:
    """Integrates a node's power, which is constant between events and 0 while it is down."""

    def __init__(self, node: Node, spec: Energy, on_empty: Callable[[Node], None]) -> None:
        self._node = node
        self._clock = node.clock
        self._watts = [0.0] * len(USES)  # While it is up.
        self._watts[_IDLE] = spec.idle
        self._battery_j = node.spec.battery
        self._on_empty = on_empty
        self._loads: list[_Load] = []
        self._spent_j = [0.0] * len(USES)
        self._since = 0
        self._next_check = self._next_leg = NEVER

    def watch(self, station: Station, use: str, each_w: Callable[[], float]) -> None:
        load = _Load(self, station, USES.index(use), each_w)
        self._loads.append(load)
        station.watchers += (load.service,)
        station.on_rate = load.update

    def recount(self, use: int) -> None:
        """A load's draw has changed."""
        self._watts[use] = 0.0
        for load in self._loads:
            if load.use == use:
                self._watts[use] += load.watts
        self.watch_battery()

    def spent_j(self) -> list[float]:
        """By use. Reading changes nothing, so that looking cannot alter a result's rounding."""
        span_s = 0.0 if self._node.down else (self._clock.now - self._since) / 1e9
        (a_j, b_j, c_j, d_j), (a_w, b_w, c_w, d_w) = self._spent_j, self._watts
        return [a_j + a_w * span_s, b_j + b_w * span_s, c_j + c_w * span_s, d_j + d_w * span_s]

    def settle(self) -> None:
        """Call before the power changes."""
        if span_s := (self._clock.now - self._since) / 1e9:
            self._spent_j = self.spent_j()
            self._since = self._clock.now
            for load in self._loads:
                if load.watts:
                    load.task_j += load.watts * span_s / load.tasks

    def fly(self) -> None:
        """Take the flight power from the present speed, and again whenever that changes."""
        node, now = self._node, self._clock.now
        self.settle()
        speed = node.track.speed(now / 1e9) if node.track else 0.0
        change_s = node.track.next_change_s(now / 1e9) if node.track else math.inf
        self._watts[_FLIGHT] = 0.0 if _has_landed(node, speed, change_s) else node.flight_w(speed)
        self.watch_battery()
        if change_s * 1e9 >= NEVER:
            return
        if (due := max(math.ceil(change_s * 1e9), now + 1)) != self._next_leg:
            self._next_leg = due
            self._clock.at(due, REFRESH, self.fly)

    def watch_battery(self) -> None:
        """Look again when the battery would be empty, unless a look is due sooner."""
        if not self._battery_j:
            return
        by_then_j = sum(self._spent_j) + sum(self._watts) * (self._next_check - self._since) / 1e9
        if by_then_j < 0.999 * self._battery_j:  # Usually so, and cheaper than the exact time.
            return
        if (due := self._empty_at(self._battery_j)) < self._next_check:
            self._next_check = due
            self._clock.at(due, FAILURE, self._check)

    def _empty_at(self, battery_j: float) -> int:
        watts = 0.0 if self._node.down else sum(self._watts)
        left_j = max(battery_j - sum(self._spent_j), 0.0)
        return max(self._since + to_ns(left_j / watts), self._clock.now) if watts else NEVER

    def _check(self) -> None:
        if self._clock.now != self._next_check or not self._battery_j:
            return
        self._next_check = NEVER
        if self._empty_at(self._battery_j) <= self._clock.now:
            self._on_empty(self._node)
        else:
            self.watch_battery()


def _has_landed(node: Node, speed: float, until_s: float) -> bool:
    """Whether it rests on the ground for the whole of its present leg."""
    if speed > _RESTING_SPEED or node.position[2] > _GROUND_M:
        return False
    return until_s == math.inf or node.position_at(until_s)[2] <= _GROUND_M


def add_meters(cast: Cast, nodes: list[Node], on_empty: Callable[[Node], None]) -> None:
    laws = {
        name: _laws(cast, group.energy or Energy()) for _, name, group in cast.settings.groups()
    }
    for node in nodes:
        spec, node.compute_w, node.flight_w = laws[node.group]
        node.meter = Meter(node, spec, on_empty)
        _connect(node, node.meter)
        if spec.flight:
            node.meter.fly()
        node.meter.watch_battery()


def _connect(node: Node, meter: Meter) -> None:
    meter.watch(node.processor, "compute", lambda: node.compute_w(node.frequency_hz))
    if isinstance(node, Terminal):
        meter.watch(node.uplink, "send", lambda: node.power_w)


def _laws(cast: Cast, spec: Energy) -> tuple[Energy, Law, Law]:
    added_w = 0.0 if spec.busy is None else spec.busy - spec.idle
    extra = _plugin(cast, spec.compute) if spec.compute else None

    def compute_w(frequency_hz: float) -> float:
        return added_w + spec.kappa * frequency_hz**3 + (extra(frequency_hz) if extra else 0.0)

    if isinstance(spec.flight, PluginChoice):
        return spec, compute_w, _plugin(cast, spec.flight)
    return spec, compute_w, spec.flight.power_w if spec.flight else Node.flight_w


def _plugin(cast: Cast, choice: object) -> Law:
    law = cast.get("energy", choice)  # type: ignore[arg-type]
    return lambda value: law.number(law.decide(value), "a power")
