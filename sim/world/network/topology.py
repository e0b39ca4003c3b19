"""The links that exist at one time, as a sparse graph, and the quickest ways through it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from sim.world.network.backhaul import Backhauls
from sim.world.network.edges import IN_A_CELL, Edges
from sim.world.network.network import Network
from sim.world.network.transfer import delay_on
from sim.world.nodes.node import Node
from sim.world.roster import Roster

ROUTING_BITS = 1e6  # Routes are the quickest for a message of this size, ignoring queues.
_Columns = tuple[NDArray[Any], ...]
"""Columns of senders, receivers, entries of `links`, rates and delays."""


class Topology:
    """Its edges are those of `links`, and the cells' links of terminals that routes may pass."""

    def __init__(self, roster: Roster, network: Network) -> None:
        self._network = network
        self.backhauls = Backhauls(roster, network)
        self._size = len(network.nodes)
        self._passable = [node for node in network.terminals if not node.is_edge]
        self.serial = 0  # Of the present links.
        self._can_fail = roster.settings.can_fail

    def refresh(self, time_s: float) -> None:
        self.serial += 1
        parts = [self._in_cells()]
        is_up = np.array([node.up for node in self._network.nodes]) if self._can_fail else None
        for lines in self.backhauls.at(time_s):
            kept = slice(None) if is_up is None else is_up[lines.ones] & is_up[lines.others]
            ones, others, *rest = (column[kept] for column in lines[1:])
            entries = np.full(len(ones), lines.entry)
            parts += [(ones, others, entries, *rest), (others, ones, entries, *rest)]
        senders, receivers, *columns = map(np.concatenate, zip(*parts, strict=True))
        keys = senders * self._size + receivers
        order = keys.argsort(kind="stable")
        entries, rates, delays = (column[order] for column in columns)
        starts = keys[order].searchsorted(np.arange(self._size + 1) * self._size).astype(np.int32)
        receivers = receivers[order].astype(np.int32)
        weights = delays + ROUTING_BITS / rates
        self._graph = csr_array((weights, receivers, starts), shape=(self._size, self._size))
        # Memory views give Python's numbers, at no cost for those that nobody asks for.
        self.edges = Edges(starts.data, receivers.data, entries.data, rates.data, delays.data)
        # The entries of `links` run both ways alike, but a cell's links do not.
        self._reversed = self._graph.T.tocsr() if self._passable else self._graph

    def toward(self, target: Node) -> Sequence[int]:
        """Each node's next on its way there."""
        return dijkstra(self._reversed, indices=target.number, return_predecessors=True)[1].data

    def times_to(self, target: Node) -> Sequence[float]:
        return dijkstra(self._reversed, indices=target.number).data

    def islands(self) -> NDArray[np.int32]:
        """For each node, a number that it shares with those to which it has a route."""
        return connected_components(self._graph, directed=False)[1]

    def away_from(self, node: Node) -> Sequence[int]:
        """The node before each on the way to it."""
        return dijkstra(self._graph, indices=node.number, return_predecessors=True)[1].data

    def nearest(self, members: list[Node]) -> list[int]:
        """For each node, the member with the quickest route from it."""
        if not (numbers := [member.number for member in members if member.up]):
            return [-1] * self._size
        found = dijkstra(self._reversed, indices=numbers, return_predecessors=True, min_only=True)
        return found[2].tolist()

    def nearest_to(self, node: Node, members: list[Node]) -> Node | None:
        times_s = dijkstra(self._graph, indices=node.number)[[member.number for member in members]]
        return members[times_s.argmin()] if np.isfinite(times_s).any() else None

    def _in_cells(self) -> _Columns:
        rows = []
        downlink_bps = self._network.router.downlink_rate_bps
        for terminal in self._passable:
            for server, link in terminal.links.items():
                if terminal.up and server.up and (rate_bps := link.expected_rate_bps()):
                    delay_s = max(delay_on(link), 0.0)
                    rows.append((terminal.number, server.number, rate_bps, delay_s))
                    rows.append((server.number, terminal.number, downlink_bps or rate_bps, delay_s))
        senders, receivers, *rest = np.array(rows).reshape(-1, 4).T
        entries = np.full(len(rows), IN_A_CELL)
        return senders.astype(np.int64), receivers.astype(np.int64), entries, *rest
