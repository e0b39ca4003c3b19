"""The one world that commands, the Python API and the environments all drive."""

from __future__ import annotations

from collections.abc import Collection, Generator
from functools import partial
from typing import Any, Literal, NamedTuple

from sim.scenario.schema import Settings
from sim.world import agents, iscc
from sim.world.backlogs import Backlogs
from sim.world.cast import Cast, Policy
from sim.world.clock import REFRESH, Clock, to_ns
from sim.world.control import Control
from sim.world.costs import Kind
from sim.world.energy import add_meters
from sim.world.failures import Health
from sim.world.flow import Flow
from sim.world.layout import make_nodes
from sim.world.network import Network
from sim.world.nodes import Server, Terminal
from sim.world.objective import Pricer
from sim.world.outcome import Run, Window
from sim.world.pictures import Camera
from sim.world.records import Records
from sim.world.task import Outcome, Task
from sim.world.traffic import Traffic, draw_sources

DecisionKind = Literal["partitioner", "allocator", "controller"]


class Decision(NamedTuple):
    """A decision that the world waits for."""

    kind: DecisionKind
    view: Any
    """A `TaskView`, a `CellView`, or a list with each agent's `SlotView`."""


class World:
    """One replication. Decisions of the `external` kinds come from `answer`, not from a policy."""

    def __init__(
        self,
        settings: Settings,
        replication: int = 0,
        *,
        external: Collection[DecisionKind] = (),
        pictures: bool = False,
    ) -> None:
        self.settings = settings
        self.clock = clock = Clock()
        self._external = frozenset(external)
        self._ticks: list[Control] = []
        self._pending: Decision | None = None

        classes = iscc.task_classes(settings.iscc) if settings.iscc else settings.tasks
        self.kinds = [Kind(name, k, classes[name], settings) for k, name in enumerate(classes)]
        cast = Cast(settings, replication, self.kinds)
        terminals: list[Terminal]
        servers: list[Server]
        if spec := settings.iscc:
            uavs = [iscc.IsccUav(cast, clock, spec, member) for member in range(spec.uavs)]
            terminals, servers, sources = [*uavs], [], [uav.source() for uav in uavs]
        else:
            terminals, servers = make_nodes(cast, clock)
            sources = draw_sources(cast, terminals, self.kinds)
        outside = "controller" in external
        spec_in_force = agents.control_in_force(settings, outside)
        flown = agents.hand_over_uavs(cast, [*terminals, *servers], spec_in_force)
        self.network = network = Network(cast, clock, terminals, servers)
        self._traffic = Traffic(cast, clock, terminals, self.kinds, sources)

        self.control: Control | None = (
            iscc.IsccControl(cast, network, settings.iscc, outside)
            if settings.iscc
            else agents.slot_control(cast, network, spec_in_force, outside)
        )
        controls = [self.control, agents.trajectory_control(cast, network, flown)]
        self._connect(cast, [control for control in controls if control])
        self._window = Window(settings, network)
        self._camera = Camera(settings, network) if pictures else None
        self._steps = self._decisions()

    def _connect(self, cast: Cast, controls: list[Control]) -> None:
        """Turn on what this scenario uses, so that the rest costs it nothing."""
        settings, network = self.settings, self.network
        cells = [server.cell for server in network.servers if server.cell]
        for cell in cells if "allocator" in self._external else ():
            cell.use(Policy("allocator", "external", None))
        steady = not (
            controls or network.can_fail or network.radio.propagation.steps or settings.satellites
        )
        placed = any(terminal.placement for terminal in network.terminals)
        one_link_each = all(len(terminal.links) < 2 for terminal in network.terminals)
        fixed_rates = steady and all(c.is_static for c in cells) and (one_link_each or not placed)
        if not settings.iscc and not fixed_rates:
            network.radio.go_live(network.terminals)

        backlogs = Backlogs(self._traffic, network)
        health = Health(cast, network, backlogs.release_held)
        if settings.models_energy:
            add_meters(cast, network.nodes, health.battery_empty)
        pricer = Pricer(cast, settings.objective, network.nodes) if settings.objective else None
        extras = ["energy_j"] * settings.models_energy + ["cost"] * bool(pricer)
        self._records = Records(self._traffic, extras)
        choices = placed or any(kind.form != "stages" for kind in self.kinds)
        watched = bool(choices or controls or self._external or cast.has_plugins)
        self._flow = Flow(cast, network, self._records, watched=watched, steady=steady)

        self.listeners = self._flow.listeners
        """Functions that are called with each task as it ends."""
        self.listeners += [pricer] if pricer else []
        self.listeners += [self._records.keep_extras] if extras else []
        self.listeners += [*cast.listeners, *(control.task_ended for control in controls)]
        self.listeners += [backlogs.task_ended] if self._traffic.backlogs else []
        for control in controls:
            tick = partial(self._ticks.append, control)
            self.clock.at(0, REFRESH, tick)
            self.clock.every(control.interval, tick, until=to_ns(settings.duration))

    @property
    def now_s(self) -> float:
        return self.clock.now / 1e9

    def run(self) -> Run:
        """Run to the end with the scenario's own policies."""
        if self.advance() is not None:
            raise RuntimeError("a world with external decisions is driven by advance and answer")
        return self.result()

    def advance(self) -> Decision | None:
        """Run until an external decision is due and return it, or to the end and return None."""
        if self._pending is None:
            self._pending = next(self._steps, None)
        return self._pending

    def answer(self, action: Any) -> None:
        """Answer the pending decision as its policy would; for controllers, with a list."""
        if self._pending is None:
            raise RuntimeError("no decision is pending: call advance first")
        kind, view = self._pending
        if kind == "partitioner":
            self._flow.admit(view, action, Policy(kind, "external", None))
        elif kind == "allocator":
            self.network.radio.set_rates(view, action)
        elif self.control:
            self.control.apply(action)
        self._pending = None

    def _decisions(self) -> Generator[Decision, None, None]:
        """The event loop. After an instant's events come ticks, cuts, picks and then shares."""
        clock, flow, radio = self.clock, self._flow, self.network.radio
        arrived, ticks, picks, cells = (
            self._traffic.arrived,
            self._ticks,
            clock.picks,
            radio.changed,
        )
        step, peek, decide = clock.env.step, clock.env.peek, flow.decide
        duration, end = to_ns(self.settings.duration), to_ns(self.settings.end_s)
        asks_first = bool(self.control or "partitioner" in self._external)
        now = 0
        while True:
            due: Any = peek()
            if due == now:
                step()
                continue
            if ticks or arrived or picks or cells:
                if ticks:
                    yield from self._tick()
                if arrived:
                    if asks_first:
                        yield from self._cut(arrived)
                    else:
                        for task in arrived:
                            decide(task)
                    arrived.clear()
                for station in picks:
                    station.pick(now)
                picks.clear()
                if arrived:  # A backlog's task was dropped, and its successor has come.
                    continue
                if cells:
                    yield from self._share()
                due = peek()
            if due > duration and (due > end or not flow.live) and due > now:
                break
            clock.now = now = due
            step()
        if flow.live:
            clock.now = end
            for station in list(self.network.stations()):
                station.cancel_all(Outcome.unfinished)

    def _tick(self) -> Generator[Decision, None, None]:
        for control in self._ticks:
            views = control.views(self._traffic.arrived)
            if control is self.control and "controller" in self._external:
                yield Decision("controller", views)
            else:
                control.apply(control.ask())
        self._ticks.clear()

    def _cut(self, arrived: list[Task]) -> Generator[Decision, None, None]:
        for task in arrived:
            if self.control:
                task.slot = self.control.slot
            if "partitioner" in self._external and not task.terminal.down:
                task.options = task.terminal.options.get(task.kind) or self._flow.offer(task)
                yield Decision("partitioner", task)
            else:
                self._flow.decide(task)

    def _share(self) -> Generator[Decision, None, None]:
        radio = self.network.radio
        for cell in radio.changed:
            if not radio.needs_shares(cell):
                radio.set_rates(cell)
            elif "allocator" in self._external:
                yield Decision("allocator", cell)
            else:
                radio.set_rates(cell, cell.allocator.decide(cell))
        radio.changed.clear()

    def result(self) -> Run:
        """The records of a world that has run to its end."""
        if self._steps.gi_frame is not None:  # type: ignore[attr-defined]
            raise RuntimeError("the run has not ended")
        tasks = self._records.table(self.network, self.kinds, self._window.start)
        pictures = self._camera.tables() if self._camera else {}
        window = self._window
        metrics = window.metrics(self._records, tasks)
        return Run(tasks, window.nodes(), window.stations(), metrics, pictures)
