"""Links between servers, and store-and-forward routing over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from sim.physics.link import shannon_rate
from sim.physics.orbit import LIGHT_SPEED, clear_of_earth, lift, look
from sim.scenario import radio
from sim.scenario.nodes import Computer
from sim.world.cast import Cast
from sim.world.clock import NEVER, REFRESH, to_ns
from sim.world.costs import DIRECT, NO_ROUTE, Route
from sim.world.layout import (
    Floats,
    distances,
    positions_of,
    queue_rules,
    squared_ground_distances,
)
from sim.world.nodes import Server
from sim.world.propagation import gain_model
from sim.world.station import RELAY, Station
from sim.world.task import Task

if TYPE_CHECKING:
    from sim.world.network import Network

ROUTING_BITS = 1e6  # Routes are the quickest for a message of this size, ignoring queues.


class Hop(Station):
    """One direction of a backhaul link."""

    sender: Server
    receiver: Server
    delay_s: float


class Backhaul:
    """The backhaul edges of the network's graph, worked out only when a task needs them."""

    deliver: Callable[[Task, Server], None]
    """Takes a task that has reached a node."""

    def __init__(self, network: Network, cast: Cast, moving: bool) -> None:
        settings = cast.settings
        self._network, self._cast, self._clock = network, cast, network.clock
        self._groups: dict[str, list[Server]] = {}
        for server in network.servers:
            self._groups.setdefault(server.group, []).append(server)
        self.constellations = {
            name: group.orbits.constellation(settings.find_origin())
            for name, group in settings.satellites.items()
        }
        self._linked_groups = nx.Graph([link.between for link in settings.links.values()])
        # Built now, though hops come later, so that the world knows of all its policies.
        self._schedulers = {
            name: cast.scheduler("link", group.policies)
            for _, name, group in settings.groups()
            if name in self._linked_groups and isinstance(group, Computer)
        }
        self._step = to_ns(settings.refresh.routes) if moving or settings.satellites else NEVER
        self._valid_until = 0
        self._ticking = False
        self._edges: list[tuple[Server, Server]] = []
        self._toward: dict[Server, dict[Server, list[Server]]] = {}
        self._routes: dict[tuple[Server, Server], Route] = {}
        self._islands: dict[Server, int] = {}
        self._nearest: dict[Server, Server] = {}
        self._hops: dict[tuple[Server, Server], Hop] = {}
        self._parked: dict[Server, Station] = {}
        # Propagation holds no link: any number of tasks can be on their way at once.
        self.in_flight = Station(self._clock, RELAY, workers=math.inf)
        self.in_flight.forward = lambda task: self.deliver(task, task.bound_for)

    def could_connect(self, node: Server) -> set[str]:
        """The groups that some route from `node` might reach at some time."""
        groups = self._linked_groups
        return nx.node_connected_component(groups, node.group) if node.group in groups else set()

    def connects(self, node: Server, other: Server) -> bool:
        if node is other:
            return True
        self.refresh()
        if node not in self._islands:
            island = {node, *nx.descendants(self._network.graph, node)}
            self._islands |= dict.fromkeys(island, node.index)
        return self._islands.get(other) == self._islands[node]

    def nearest_computer(self, node: Server) -> Server | None:
        """The computing server with the quickest route from `node` now."""
        self.refresh()
        if not self._nearest:  # Links are symmetric, so one search outwards serves all senders.
            paths = nx.multi_source_dijkstra_path(self._network.graph, self._network.computers)
            self._nearest = {reached: path[0] for reached, path in paths.items()}
        return self._nearest.get(node)

    def route(self, node: Server, destination: Server) -> Route:
        if node is destination:
            return DIRECT
        self.refresh()
        if (node, destination) not in self._routes:
            route = NO_ROUTE
            if hop := self._next_hop(node, destination):
                rest = self.route(hop.receiver, destination)
                per_bit = 1 / hop.rate + rest.seconds_per_bit
                route = Route((hop, *rest.hops), per_bit, hop.delay_s + rest.delay_s)
            self._routes[node, destination] = route
        return self._routes[node, destination]

    def send(self, task: Task, node: Server, destination: Server) -> None:
        """Queue a task on its next hop, or keep it at `node` until there is a route."""
        self._keep_ticking()
        if hops := self.route(node, destination).hops:
            hops[0].book(task, task.bits)
            hops[0].accept(task, task.bits)
            return
        if node not in self._parked:
            rules = queue_rules(self._cast.settings, node.spec.capacity)
            self._parked[node] = Station(self._clock, RELAY, workers=0, **rules)
            self._network.adopt(node, self._parked[node])
        self._parked[node].accept(task, task.bits)

    def _next_hop(self, node: Server, destination: Server) -> Hop | None:
        graph = self._network.graph
        if not self.connects(destination, node):
            return None
        if destination not in self._toward:  # Links are symmetric, so one tree serves all senders.
            self._toward[destination] = nx.dijkstra_predecessor_and_distance(graph, destination)[0]
        pair = node, self._toward[destination][node][0]
        if pair not in self._hops:
            self._hops[pair] = self._new_hop(*pair)
        self._tune(self._hops[pair])
        return self._hops[pair]

    def _new_hop(self, sender: Server, receiver: Server) -> Hop:
        rules = queue_rules(self._cast.settings, sender.spec.capacity)
        hop = Hop(self._clock, RELAY, self._schedulers[sender.group], **rules)
        hop.sender, hop.receiver = sender, receiver

        def launch(task: Task) -> None:
            task.bound_for = receiver
            self.in_flight.accept(task, hop.delay_s)

        hop.forward = launch
        self._network.adopt(sender, hop, self._network.graph[sender][receiver]["power_w"])
        return hop

    def _tune(self, hop: Hop) -> None:
        edge = self._network.graph[hop.sender][hop.receiver]
        hop.set_rate(edge["rate_bps"])
        hop.delay_s = edge["delay_s"]

    # Following the topology as it changes.

    def invalidate(self) -> None:
        """A node has failed or returned."""
        self._valid_until = 0
        if self._hops or self._parked:
            self._clock.at(self._clock.now, REFRESH, self._reroute)

    def _keep_ticking(self) -> None:
        if not self._ticking and self._step < NEVER:
            self._ticking = True
            self._clock.at(self._clock.next_multiple(self._step), REFRESH, self._tick)

    def _tick(self) -> None:
        self._ticking = False
        self._reroute()

    def _reroute(self) -> None:
        """Tasks whose link has gone start the hop again, by another route."""
        stranded = [(node, held) for node, held in self._parked.items() if held.queue_length]
        for (sender, receiver), hop in self._hops.items():
            if hop.serving or hop.queue_length:
                self.refresh()
                self._keep_ticking()
                if self._network.graph.has_edge(sender, receiver):
                    self._tune(hop)
                else:
                    stranded.append((sender, hop))
        for node, station in stranded:
            for task in station.evict():
                self.deliver(task, node)

    def refresh(self) -> None:
        now, graph = self._clock.now, self._network.graph
        if now < self._valid_until:
            return
        start = now - now % self._step
        self._valid_until = start + self._step
        self._toward, self._routes, self._islands, self._nearest = {}, {}, {}, {}
        graph.remove_edges_from(self._edges)
        places = {name: self.positions(name, start / 1e9) for name in self._linked_groups}
        edges = []
        for link in self._cast.settings.links.values():
            for one, other, data in self._edges_of(link, places):
                edges += [(one, other, data), (other, one, data)]
        graph.add_edges_from(edges)
        self._edges = [edge[:2] for edge in edges]

    def positions(self, group: str, time_s: float) -> Floats:
        if group in self.constellations:
            return self.constellations[group].positions(time_s)
        return positions_of(self._groups[group], time_s)

    def _edges_of(
        self, link: radio.Backhaul, places: dict[str, Floats]
    ) -> Iterator[tuple[Server, Server, dict[str, float]]]:
        lower, upper = sorted(link.between, key=self.constellations.__contains__)
        here, there = places[lower], places[upper]
        if upper in self.constellations and lower not in self.constellations:
            lengths_m, elevations = look(here, there)
            usable = elevations >= link.min_elevation
            here = lift(here)
        else:
            lengths_m = distances(here, there, squared_ground_distances(here, there))
            in_orbit = upper in self.constellations
            usable = clear_of_earth(here, there) if in_orbit else np.isfinite(lengths_m)
        usable &= lengths_m <= (link.range or math.inf)
        model = gain_model(self._cast, link.channel)
        noise = self._cast.settings.radio.noise
        rows, columns = np.nonzero(np.triu(usable, 1) if lower == upper else usable)
        for row, column, length_m in zip(
            rows.tolist(), columns.tolist(), lengths_m[rows, columns].tolist(), strict=True
        ):
            one, other = self._groups[lower][row], self._groups[upper][column]
            rate = 0.0 if one.down or other.down else link.rate
            if rate is None and model and link.bandwidth:
                gain = model(tuple(here[row].tolist()), tuple(there[column].tolist()))
                received_w = link.power * link.antenna_gain * gain
                rate = shannon_rate(link.bandwidth, received_w, noise.value, noise.per_hz)
            if rate:
                delay_s = length_m / LIGHT_SPEED if link.delay is None else link.delay
                weight = delay_s + ROUTING_BITS / rate
                data = {"rate_bps": rate, "delay_s": delay_s, "power_w": link.power}
                yield one, other, data | {"weight": weight}
