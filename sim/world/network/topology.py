"""The links that exist at one time, as a sparse graph, and the quickest ways through it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from sim.physics.link import shannon_rate
from sim.physics.orbit import LIGHT_SPEED, Constellation, lift
from sim.scenario.schema.backhaul import Backhaul
from sim.world.network.geometry import Floats, pairs_in_reach, positions_of
from sim.world.network.network import Network
from sim.world.network.propagation import gain_model
from sim.world.nodes.node import Node
from sim.world.roster import Roster

ROUTING_BITS = 1e6  # Routes are the quickest for a message of this size, ignoring queues.
_IN_A_CELL = -1
Edges = tuple[NDArray[Any], ...]
"""Columns of senders, receivers, entries of `links`, rates and delays."""


class Topology:
    """Its edges are those of `links`, and the cells' links of terminals that routes may pass."""

    def __init__(
        self, roster: Roster, network: Network, constellations: dict[str, Constellation]
    ) -> None:
        self._roster, self._network, self._constellations = roster, network, constellations
        self._size = len(network.nodes)
        self._passable = [node for node in network.terminals if not node.is_edge]
        self._can_fail = roster.settings.can_fail

    def refresh(self, time_s: float) -> None:
        links = self._roster.settings.links.values()
        linked = {name for link in links for name in link.between}
        places = {name: self._positions(name, time_s) for name in linked}
        parts = [self._in_cells()]
        for entry, link in enumerate(links):
            parts += self._edges_of(entry, link, places)
        senders, receivers, *columns = map(np.concatenate, zip(*parts, strict=True))
        keys = senders * self._size + receivers
        order = keys.argsort(kind="stable")
        self._keys = keys[order]
        self._entries, self._rates, self._delays = (column[order] for column in columns)
        starts = self._keys.searchsorted(np.arange(self._size + 1) * self._size)
        weights = self._delays + ROUTING_BITS / self._rates
        indices = receivers[order].astype(np.int32), starts.astype(np.int32)
        self._graph = csr_array((weights, *indices), shape=(self._size, self._size))
        # The entries of `links` run both ways alike, but a cell's links do not.
        self._reversed = self._graph.T.tocsr() if self._passable else self._graph

    def edge(self, sender: Node, receiver: Node) -> tuple[int, float, float]:
        """Its entry of `links`, its rate and its delay. The rate is 0 if there is none."""
        key = sender.number * self._size + receiver.number
        at = self._keys.searchsorted(key)
        if at == len(self._keys) or self._keys.item(at) != key:
            return _IN_A_CELL, 0.0, 0.0
        return self._entries.item(at), self._rates.item(at), self._delays.item(at)

    def toward(self, target: Node) -> list[int]:
        """Each node's next on its way there."""
        return dijkstra(self._reversed, indices=target.number, return_predecessors=True)[1].tolist()

    def away_from(self, node: Node) -> list[int]:
        """The node before each on the way to it."""
        return dijkstra(self._graph, indices=node.number, return_predecessors=True)[1].tolist()

    def nearest(self, members: list[Node]) -> list[int]:
        """For each node, the member with the quickest route from it."""
        if not (numbers := [member.number for member in members if member.up]):
            return [-1] * self._size
        found = dijkstra(self._reversed, indices=numbers, return_predecessors=True, min_only=True)
        return found[2].tolist()

    def nearest_to(self, node: Node, members: list[Node]) -> Node | None:
        times_s = dijkstra(self._graph, indices=node.number)[[member.number for member in members]]
        return members[times_s.argmin()] if np.isfinite(times_s).any() else None

    def _positions(self, group: str, time_s: float) -> Floats:
        if group in self._constellations:
            return self._constellations[group].positions(time_s)
        return positions_of(self._network.members(group), time_s)

    def _in_cells(self) -> Edges:
        rows = []
        downlink_bps = self._network.router.downlink_rate_bps
        for terminal in self._passable:
            for server, link in terminal.links.items():
                if terminal.up and server.up and (rate_bps := link.expected_rate_bps()):
                    rows.append((terminal.number, server.number, rate_bps))
                    rows.append((server.number, terminal.number, downlink_bps or rate_bps))
        senders, receivers, rates = np.array(rows).reshape(-1, 3).T
        entries = np.full(len(rows), _IN_A_CELL)
        return senders.astype(np.int64), receivers.astype(np.int64), entries, rates, 0 * rates

    def _edges_of(self, entry: int, link: Backhaul, places: dict[str, Floats]) -> Iterator[Edges]:
        in_orbit = self._constellations.__contains__
        lower, upper = sorted(link.between, key=in_orbit)
        here, there = places[lower], places[upper]
        orbits = in_orbit(lower) + in_orbit(upper)
        rows, columns, lengths_m = pairs_in_reach(
            here, there, orbits, link.range, link.min_elevation
        )
        ones, others = self._network.members(lower), self._network.members(upper)
        if self._can_fail:
            is_up = [np.array([node.up for node in members]) for members in (ones, others)]
            kept = is_up[0][rows] & is_up[1][columns]
            rows, columns, lengths_m = rows[kept], columns[kept], lengths_m[kept]
        rates = np.full(len(rows), link.rate or 0.0)
        if (model := gain_model(self._roster, link.channel)) and link.bandwidth:
            noise, sent_w = self._roster.settings.radio.noise, link.power * link.antenna_gain
            starts = (lift(here) if orbits == 1 else here)[rows].tolist()
            ends = zip(map(tuple, starts), map(tuple, there[columns].tolist()), strict=True)
            rates[:] = [
                shannon_rate(link.bandwidth, sent_w * model(*pair), noise.value, noise.per_hz)
                for pair in ends
            ]
        delays_s = lengths_m / LIGHT_SPEED if link.delay is None else np.full(len(rows), link.delay)
        kept = rates > 0
        one, other = ones[0].number + rows[kept], others[0].number + columns[kept]
        rest = np.full(len(one), entry), rates[kept], delays_s[kept]
        yield one, other, *rest
        yield other, one, *rest
