"""Links between servers, and store-and-forward routing over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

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
    """A radio of one node on one entry of `links`. If it `turns`, it serves any neighbour."""

    sender: Server
    receiver: Server
    entry: str
    delay_s: float
    turns: bool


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
        self._hops: dict[tuple[Server, Server | str], list[Hop]] = {}
        self.parked: dict[Server, Station] = {}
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
            if receiver := self._next_node(node, destination):
                rest, edge = self.route(receiver, destination), self._network.graph[node][receiver]
                per_bit = 1 / edge["rate_bps"] + rest.seconds_per_bit
                hops = (self._radio(node, receiver), *rest.hops)
                route = Route(hops, per_bit, edge["delay_s"] + rest.delay_s)
            self._routes[node, destination] = route
        return self._routes[node, destination]

    def send(self, task: Task, node: Server, destination: Server) -> None:
        """Queue a task on its next hop, or keep it at `node` until there is a route."""
        self._keep_ticking()
        if receiver := self._next_node(node, destination):
            if vanished := task.counted_at:
                vanished.tally.offered -= task.bits
                vanished.tally.offered_squares -= task.bits**2
                vanished.tally.joined -= 1
                task.counted_at = None
            hop = self._radio(node, receiver)
            hop.book(task, task.bits)
            hop.accept(task, task.bits)
            return
        if node not in self.parked:
            rules = queue_rules(self._cast.settings, node.spec.capacity)
            self.parked[node] = Station(self._clock, RELAY, workers=0, **rules)
            self._network.adopt(node, self.parked[node])
        self.parked[node].mark_gap(True)
        self.parked[node].accept(task, task.bits)

    def _next_node(self, node: Server, destination: Server) -> Server | None:
        graph = self._network.graph
        if not self.connects(destination, node):
            return None
        if destination not in self._toward:  # Links are symmetric, so one tree serves all senders.
            self._toward[destination] = nx.dijkstra_predecessor_and_distance(graph, destination)[0]
        return self._toward[destination][node][0]

    def _radio(self, sender: Server, receiver: Server) -> Hop:
        entry = self._network.graph[sender][receiver]["entry"]
        skyward = receiver.kind == "satellite" and sender.kind != "satellite"
        radios = self._cast.settings.links[entry].radios or (1 if skyward else "each")
        key = sender, receiver if radios == "each" else entry
        if key not in self._hops:
            count = 1 if radios == "each" else radios
            self._hops[key] = [self._new_hop(sender, entry, radios != "each") for _ in range(count)]
        hop = min(self._hops[key], key=lambda hop: hop.queue_length + len(hop.serving))
        if not (hop.turns and hop.serving):
            self._tune(hop, receiver)
        return hop

    def _new_hop(self, sender: Server, entry: str, turns: bool) -> Hop:
        rules = queue_rules(self._cast.settings, sender.spec.capacity)
        hop = Hop(self._clock, RELAY, self._schedulers[sender.group], **rules)
        hop.sender, hop.entry, hop.turns = sender, entry, turns

        def launch(task: Task) -> None:
            task.bound_for = hop.receiver
            self.in_flight.accept(task, hop.delay_s)

        def turn(task: Task, started: bool) -> None:
            if started and (receiver := self._next_on(hop, task)):
                self._tune(hop, receiver)

        hop.forward = launch
        hop.watchers += (turn,) * turns
        self._network.adopt(sender, hop, self._cast.settings.links[entry].power)
        return hop

    def _next_on(self, hop: Hop, task: Task) -> Server | None:
        """The task's next node, if this radio reaches it."""
        assert task.server
        receiver = self._next_node(hop.sender, task.server)
        on_it = receiver and self._network.graph[hop.sender][receiver]["entry"] == hop.entry
        return receiver if on_it else None

    def _tune(self, hop: Hop, receiver: Server) -> None:
        edge = self._network.graph[hop.sender][receiver]
        hop.receiver = receiver
        hop.set_rate(edge["rate_bps"])
        hop.delay_s = edge["delay_s"]

    # Following the topology as it changes.

    def invalidate(self) -> None:
        """A node has failed or returned."""
        self._valid_until = 0
        if self._hops or self.parked:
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
        stranded = [(node, held) for node, held in self.parked.items() if held.queue_length]
        for hop in [hop for hops in self._hops.values() for hop in hops]:
            if hop.serving or hop.queue_length:
                self.refresh()
                self._keep_ticking()
                linked = self._network.graph.has_edge(hop.sender, hop.receiver)
                if linked:
                    self._tune(hop, hop.receiver)
                waiting = hop.waiting if hop.turns else ()
                if not linked or not all(self._next_on(hop, task) for task in waiting):
                    stranded.append((hop.sender, hop))
        for node, station in stranded:
            station.mark_gap(False)
            keeps = isinstance(station, Hop) and self._network.graph.has_edge(
                node, station.receiver
            )
            for task in station.evict(serving=not keeps):
                if station.workers:
                    task.counted_at = station
                if not task.outcome:
                    self.deliver(task, node)
        for held in self.parked.values():
            held.mark_gap(held.queue_length > 0)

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
        for entry, link in self._cast.settings.links.items():
            for one, other, data in self._edges_of(link, places):
                data["entry"] = entry
                edges += [(one, other, data), (other, one, data)]
        graph.add_edges_from(edges)
        self._edges = [edge[:2] for edge in edges]

    def positions(self, group: str, time_s: float) -> Floats:
        if group in self.constellations:
            return self.constellations[group].positions(time_s)
        return positions_of(self._groups[group], time_s)

    def _edges_of(
        self, link: radio.Backhaul, places: dict[str, Floats]
    ) -> Iterator[tuple[Server, Server, dict[str, Any]]]:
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
