"""Routes over the links that exist now, worked out only when a task needs them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, final

from sim.core.step import NEVER, Step
from sim.world.network.links import Downlink, Link, Uplink
from sim.world.network.medium import Dedicated
from sim.world.network.radios import Radio, TurningRadio
from sim.world.network.transfer import delay_on

if TYPE_CHECKING:
    from sim.core.station import Station
    from sim.world.network.network import Network
    from sim.world.network.topology import Topology
    from sim.world.nodes.node import Node

SERVERS: Final = ""
"""In place of a group's name: all the nodes that compute for others."""
_FEW_SERVERS: Final = 16
_A_DOWNLINK_S: Final = 1e-9  # So that a terminal is nearer to itself than its cell is.


@final
class Route:
    """A first link and the rest, with the stations on them and the time that they take."""

    def __init__(self, seconds_per_bit: float, delay_s: float) -> None:
        self.link: Link | None = None
        self.rest: Route | None = None
        self.station: Station | None = None
        self.seconds_per_bit = seconds_per_bit
        self.delay_s = delay_s
        self._hops: list[Station] | None = None

    @property
    def hops(self) -> list[Station]:
        if self._hops is None:
            self._hops, route = [], self
            while route.station is not None and route.rest is not None:
                self._hops.append(route.station)
                route = route.rest
        return self._hops

    def time_s(self, bits: float) -> float:
        return bits * self.seconds_per_bit + self.delay_s if bits else 0.0

    def wait_s(self, task: Step) -> float:
        wait_s = 0.0
        for hop in self.hops:
            wait_s += hop.wait_s(task)
        return wait_s


DIRECT: Final = Route(0.0, 0.0)
NO_ROUTE: Final = Route(math.inf, math.inf)


@final
class Router:
    """Routes are held for `step`. Trees list each node's neighbour on the way, or below 0 none."""

    def __init__(self, network: Network) -> None:
        self.topology: Topology | None = None
        self.bands: list[Dedicated] = []
        self.step = NEVER
        self.downlink_rate_bps = self.downlink_power_w = 0.0
        self._network = network
        self._nodes = network.nodes
        self._valid_until = 0
        self._toward: dict[Node, Sequence[int]] = {}
        self._times_to: dict[Node, Sequence[float]] = {}
        self._from: dict[Node, Sequence[int]] = {}
        self._nearest: dict[str, list[int]] = {}
        self._nearest_other: dict[int, Node | None] = {}
        self._routes: dict[int, Route] = {}
        self._expected: dict[int, Route] = {}
        self._islands: list[int] = []
        self._last_asked = -1, -1, -1  # When a route was last expected, from where and to where.
        self._fresh: dict[int, Link] = {}  # Those that have their present rate and delay.
        self._links: dict[int, Link] = {}
        self._downlinks: dict[int, Downlink] = {}
        self._radios: dict[object, list[Radio]] = {}

    def invalidate(self) -> None:
        """A node has failed or returned, or one that routes may pass has changed cell."""
        self._valid_until = 0
        self._network.forwarder.review_soon()

    def current(self) -> Topology | None:
        now = int(self._network.clock.now)
        if now >= self._valid_until and self.topology is not None:
            start = now - now % self.step
            self._valid_until = start + self.step
            self._toward, self._from, self._nearest, self._nearest_other = {}, {}, {}, {}
            self._routes, self._expected, self._times_to = {}, {}, {}
            self._islands, self._fresh = [], {}
            self.topology.refresh(start / 1e9)
        return self.topology

    def _pair(self, one: Node, other: Node) -> int:
        return one.number * len(self._nodes) + other.number

    # Finding the way.

    def next_link(self, node: Node, target: Node) -> Link | None:
        """The first link of the quickest route."""
        if node.is_edge:
            return node.link_toward(target)
        topology = self.current()
        if topology is not None and not target.is_edge:  # The rest of the route is not needed.
            ahead = self._tree_toward(topology, target)[node.number]
            if ahead >= 0:
                return self._link(node, self._nodes[ahead])
        return self.route(node, target).link

    def route(self, node: Node, target: Node) -> Route:
        """The one that a transfer would take now, from a node that is not an edge."""
        if node is target:
            return DIRECT
        route = NO_ROUTE
        if not target.is_edge:
            route = self._by_tree(node, target)
        elif node not in target.links and target.serving is not None:
            gateway = target.serving
            route = self._followed_by(self._by_tree(node, gateway), self._downlink(gateway, target))
        # A cell still reaches a terminal in its range that has moved to another.
        if route is NO_ROUTE and self._covers(node, target):
            return self._before(self._downlink(node, target), DIRECT)
        return route

    def whole_route(self, node: Node, target: Node) -> Route:
        """From any node."""
        if not node.is_edge or node is target:
            return self.route(node, target)
        link = node.link_toward(target)
        return NO_ROUTE if link is None else self._before(link, self.route(link.receiver, target))

    def _by_tree(self, node: Node, target: Node) -> Route:
        topology = self.current()
        if topology is None:
            return NO_ROUTE
        route = self._routes.get(self._pair(node, target))
        if route is None:
            tree, path = self._tree_toward(topology, target), [node]
            while path[-1] is not target and (ahead := tree[path[-1].number]) >= 0:
                path.append(self._nodes[ahead])
            route = self._along(path) if path[-1] is target else NO_ROUTE
            self._routes[self._pair(node, target)] = route
        return route

    def expected(self, node: Node, server: Node) -> Route:
        """As `route`, but for ties. To compare many servers, one search from the node serves."""
        topology = self.current()
        if topology is None or node is server or len(self._network.computers) <= _FEW_SERVERS:
            return self.route(node, server)
        (then, asker, other), now = self._last_asked, int(self._network.clock.now)
        self._last_asked = now, node.number, server.number
        compares = then == now and asker == node.number and other != server.number
        if server in self._toward or not (compares or node in self._from):
            return self.route(node, server)
        route = self._expected.get(self._pair(node, server))
        if route is None:
            tree, path = self._tree_from(topology, node), [server]
            while path[-1] is not node and (behind := tree[path[-1].number]) >= 0:
                path.append(self._nodes[behind])
            route = self._along(path[::-1]) if path[-1] is node else NO_ROUTE
            self._expected[self._pair(node, server)] = route
        return route

    def connects(self, node: Node, server: Node) -> bool:
        topology = self.current()
        if topology is None or node is server:
            return node is server
        if not self._islands:
            self._islands = topology.islands().tolist()
        return self._islands[node.number] == self._islands[server.number]

    def nearest(self, node: Node, group: str) -> Node | None:
        """The member of a group that is up and has the quickest route from `node`."""
        if node.is_edge and node.group != group:
            linked = [server for server in node.links if server.group == group]
            if linked or node.serving is None:
                return linked[0] if linked else None
            node = node.serving
        if not node.down and (node.group == group or (group == SERVERS and node.serves)):
            return node
        topology = self.current()
        if topology is None:
            return None
        if group not in self._nearest:
            self._nearest[group] = topology.nearest(self._network.members(group))
        found = self._nearest[group][node.number]
        return self._nodes[found] if found >= 0 else None

    def nearest_server(self, node: Node, but: Node) -> Node | None:
        found, topology = self.nearest(node, SERVERS), self.topology
        if found is not but:
            return found
        if topology is None:
            return None
        self.current()
        if (pair := self._pair(node, but)) not in self._nearest_other:
            others = [server for server in self._network.computers if server is not but]
            self._nearest_other[pair] = topology.nearest_to(node, others)
        return self._nearest_other[pair]

    def time_to(self, node: Node, target: Node) -> float:
        """The length of the quickest route, as routes are compared, up to a terminal's cell."""
        topology, end = self.current(), target.serving if target.is_edge else target
        if node is target or topology is None or end is None:
            return 0.0 if node is target else math.inf
        if end not in self._times_to:
            self._times_to[end] = topology.times_to(end)
        return self._times_to[end][node.number] + (0.0 if end is target else _A_DOWNLINK_S)

    def _tree_toward(self, topology: Topology, target: Node) -> Sequence[int]:
        tree = self._toward.get(target)
        if tree is None:
            tree = self._toward[target] = topology.toward(target)
        return tree

    def _tree_from(self, topology: Topology, node: Node) -> Sequence[int]:
        if node not in self._from:
            self._from[node] = topology.away_from(node)
        return self._from[node]

    # From nodes to links and radios.

    def _along(self, path: list[Node]) -> Route:
        route = DIRECT
        for index in range(len(path) - 1, 0, -1):
            route = self._before(self._link(path[index - 1], path[index]), route)
        return route

    def _before(self, link: Link, rest: Route) -> Route:
        rate_bps = link.expected_rate_bps()
        per_bit = 1 / rate_bps if rate_bps else math.inf
        route = Route(per_bit + rest.seconds_per_bit, max(delay_on(link), 0.0) + rest.delay_s)
        route.link, route.rest, route.station = link, rest, self.radio_for(link).station
        return route

    def _followed_by(self, route: Route, last: Link) -> Route:
        if route.link is None or route.rest is None:
            return self._before(last, DIRECT) if route is DIRECT else NO_ROUTE
        return self._before(route.link, self._followed_by(route.rest, last))

    def _link(self, sender: Node, receiver: Node) -> Link:
        assert self.topology is not None
        link = self._fresh.get(self._pair(sender, receiver))
        if link is not None:
            return link
        entry, rate_bps, delay_s = self.topology.edges.between(sender.number, receiver.number)
        if entry < 0:
            return sender.links.get(receiver) or self._downlink(sender, receiver)
        link = self._links.get(self._pair(sender, receiver))
        if link is None:
            link = self._links[self._pair(sender, receiver)] = Link(
                sender, receiver, self.bands[entry]
            )
        link.own_rate_bps, link.delay_s = rate_bps, delay_s
        self._fresh[self._pair(sender, receiver)] = link
        return link

    def links_from(self, node: Node) -> list[Link]:
        topology = self.current()
        numbers: list[int] = [] if topology is None else topology.edges.neighbours(node.number)
        return [self._link(node, self._nodes[number]) for number in numbers]

    def link_to(self, node: Node, neighbour: Node) -> Link | None:
        topology = self.current()
        if topology is None or not topology.edges.between(node.number, neighbour.number)[1]:
            return None
        return self._link(node, neighbour)

    def retune(self, link: Link) -> bool:
        """Bring a link that is in use up to date. Returns whether it still exists."""
        if isinstance(link, Downlink):
            return self._covers(link.sender, link.receiver)
        topology = self.current()
        assert topology is not None
        _, rate_bps, delay_s = topology.edges.between(link.sender.number, link.receiver.number)
        if rate_bps:
            link.own_rate_bps, link.delay_s = rate_bps, delay_s
        return rate_bps > 0

    def _covers(self, node: Node, terminal: Node) -> bool:
        if node.cell is None or terminal.radio is None or node.down or terminal.down:
            return False
        if node in terminal.links:
            return True
        if not self._network.may_share_cell(terminal, node):
            return False
        return node.covers(terminal.position, node.position)

    def _downlink(self, server: Node, terminal: Node) -> Downlink:
        link, cell = self._downlinks.get(self._pair(server, terminal)), server.cell
        if link is None:
            assert cell is not None
            mirror = Uplink(terminal, cell, self._network.medium.propagation)
            link = Downlink(mirror, cell.downlinks, self.downlink_rate_bps)
            self._downlinks[self._pair(server, terminal)] = link
        return link

    def radio_for(self, link: Link) -> Radio:
        """Of the radios that could send on it, the one with the shortest queue."""
        if isinstance(link, Uplink):
            assert link.sender.radio is not None
            return link.sender.radio
        count = _turning_radios(link)
        key: object = (link.sender, link.band) if count else link
        radios = self._radios.get(key)
        if radios is None:
            radios = self._radios[key] = [self._new_radio(link, count) for _ in range(count or 1)]
        best = _least_busy(radios)
        if not best.station.in_service:
            best.link = link
        return best

    def station_for(self, link: Link) -> Station | None:
        """That radio's queue, if it has come into use."""
        if isinstance(link, Uplink):
            return link.sender.uplink
        radios = self._radios.get((link.sender, link.band) if _turning_radios(link) else link)
        return None if radios is None else _least_busy(radios).station

    def _new_radio(self, link: Link, turns: int) -> Radio:
        sender, band = link.sender, link.band
        if isinstance(band, Dedicated):
            make = TurningRadio if turns else Radio
            radio = make(sender, band.name, sender.link_rules, band.power_w)
        else:
            radio = Radio(sender, "downlink", sender.link_rules, self.downlink_power_w)
        radio.link, radio.serial = link, len(self._radios)
        radio.station.watch(radio)
        sender.radios.append(radio)
        if sender.meter is not None and radio.power_w():
            sender.meter.watch(radio.station, radio)
        self._network.adopt(sender, radio.name, radio.station)
        return radio


def _turning_radios(link: Link) -> int:
    """How many the sender has on this band, or 0 if it has a radio for each neighbour."""
    band = link.band
    if not isinstance(band, Dedicated):
        return 0
    if band.radios is not None:
        return band.radios
    return int(link.receiver.is_in_orbit and not link.sender.is_in_orbit)


def _least_busy(radios: list[Radio]) -> Radio:
    best = radios[0]
    for radio in radios:
        if _length(radio.station) < _length(best.station):
            best = radio
    return best


def _length(station: Station) -> int:
    return station.queue_length + station.in_service
