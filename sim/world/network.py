"""The nodes of a run, the graph that joins them, and who can run a task."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from operator import attrgetter

import networkx as nx

from sim.world.backhaul import Backhaul
from sim.world.cast import Cast
from sim.world.clock import Clock, to_ns
from sim.world.costs import DIRECT, NO_ROUTE, Kind, Options
from sim.world.coverage import Coverage
from sim.world.nodes import Node, Server, Terminal
from sim.world.radio import Radio
from sim.world.station import Station
from sim.world.task import Task

_MOST_KNOWN = 1024


class Network:
    """`graph` has an edge from each terminal to each server that it can send to, and both ways
    along each backhaul link. Terminals relay nothing, so no route passes through one."""

    reject: Callable[[Task, int], None]

    def __init__(
        self, cast: Cast, clock: Clock, terminals: list[Terminal], servers: list[Server]
    ) -> None:
        settings = cast.settings
        self.clock = clock
        self.terminals = terminals
        self.servers = servers
        self.nodes: list[Node] = [*terminals, *servers]
        self.uavs = [server for server in servers if server.kind == "uav"]
        self.computers = [server for server in servers if server.processor.workers]
        self.graph: nx.DiGraph[Node] = nx.DiGraph()
        self.graph.add_nodes_from(self.nodes)
        self.is_moving = any(node.track for node in self.nodes)
        self.can_fail = any(group.can_fail for _, _, group in settings.groups())
        self.radio = Radio(cast, clock, self.is_moving)
        self.backhaul = Backhaul(self, cast, any(server.track for server in servers))
        self.coverage = Coverage(self, cast)
        self._beyond: dict[str, dict[Server, None]] = {}
        self._known_options: dict[object, tuple[object, Options]] = {}
        self._work: dict[tuple[Kind, Server], Options] = {}
        for terminal in terminals:
            terminal.network = self
        self.coverage.update()
        if self.is_moving:
            interval = to_ns(settings.refresh.handover or settings.refresh.links)
            clock.every(interval, self.coverage.update)

    def stations(self) -> Iterator[Station]:
        for node in self.nodes:
            yield from node.stations()
        yield self.backhaul.in_flight

    def adopt(self, node: Server, station: Station, power_w: float = 0.0) -> None:
        """Make a backhaul station part of a node, which fails with it and pays for it."""
        node.outgoing.append(station)
        station.reject = self.reject
        if node.meter and power_w:
            node.meter.watch(station, "send", lambda: power_w)

    def beyond(self, node: Server) -> dict[Server, None]:
        """The computing servers to which the backhaul might at some time carry a task."""
        if node.group not in self._beyond:
            groups = self.backhaul.could_connect(node)
            self._beyond[node.group] = {s: None for s in self.computers if s.group in groups}
        return self._beyond[node.group]

    def candidates(self, terminal: Terminal) -> list[Server]:
        """The servers that are up and might run a terminal's task, its own first."""
        assert terminal.home
        own = {terminal.home: None, **terminal.links, **self.beyond(terminal.home)}
        return [server for server in own if server.processor.workers and not server.down]

    def host_for(self, receiver: Server) -> Server:
        """Where a task runs if it is left to whoever receives it."""
        if receiver.processor.workers:
            return receiver
        nearest = self.backhaul.nearest_computer(receiver)
        # Without a route any one serves to estimate its work; the choice is made again later.
        return nearest or min(self.beyond(receiver), key=attrgetter("group"))

    def work_only(self, task: Task, server: Server | None) -> Options:
        """For fixed stages whose expected times nobody reads: no gain or route is looked up."""
        home = task.terminal.home
        if home is None or not task.kind.is_constant:
            return self.options(task, server)
        key = task.kind, server or self.host_for(home)
        if key not in self._work:
            self._work[key] = Options(task, key[1], 0.0, DIRECT)
        return self._work[key]

    def options(self, task: Task, server: Server | None) -> Options:
        terminal = task.terminal
        if terminal.home is None:  # A network without servers.
            return Options(task, None, terminal.rate_bps(), DIRECT)
        if task.held_at:
            server = server or self.host_for(task.held_at)
            return Options(task, server, math.inf, self.backhaul.route(task.held_at, server))
        link = terminal.link_toward(server)
        receiver = link.cell.server if link else terminal.home
        rate_bps = link.expected_rate_bps() if link else 0.0
        server = server or self.host_for(receiver)
        route = NO_ROUTE if server.down else self.backhaul.route(receiver, server)
        if task.whole or not task.kind.is_constant:
            return Options(task, server, rate_bps, route)
        key = task.kind, terminal, server
        state = rate_bps, terminal.processor.rate, server.processor.rate, route
        known = self._known_options.get(key)
        if known is None or known[0] != state:
            if len(self._known_options) > _MOST_KNOWN:
                self._known_options.clear()
            known = self._known_options[key] = state, Options(task, server, rate_bps, route)
        return known[1]
