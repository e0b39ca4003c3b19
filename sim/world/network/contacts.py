"""Looking ahead: which of the nodes in reach would first get a transfer to its goal.

The network is sampled at even steps. At each, data can pass between any two nodes that some route
joins, and between steps it stays on the node that carries it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sim.core.step import to_ns
from sim.world.network.geometry import Indices, positions_of
from sim.world.network.network import Network
from sim.world.network.sight import Sites, in_view
from sim.world.network.topology import Topology
from sim.world.nodes.node import Node
from sim.world.roster import Roster

Numbers = NDArray[np.int32]
Goal = tuple["Node | str", "Node | None"]
"""A node or the name of a group, and a member of that which will not do."""

_NEVER = np.iinfo(np.int32).max
_FIRST_STEPS = 16
_MOST_STEPS = 10_000
_MOST_NUMBERS = 30_000_000  # Kept for the samples, and again for the goals.
_ORBIT_STEP_S = 10.0  # A pass in low orbit lasts some minutes.


class _Arrivals(NamedTuple):
    """For each step up to `last`, and each island then: the step at which data there arrives."""

    last: int
    by_step: dict[int, Numbers]


class Contacts:
    def __init__(
        self,
        roster: Roster,
        network: Network,
        topology: Topology,
        horizon_s: float,
        step_s: float | None,
    ) -> None:
        self._roster, self._network, self._topology = roster, network, topology
        held = network.router.step
        wanted = to_ns(step_s or _ORBIT_STEP_S * bool(roster.skies))
        self._step = held * max(round(wanted / held), 1)  # So that each sample comes true.
        self._end = to_ns(roster.settings.end_s) // self._step
        most = min(_MOST_STEPS, _MOST_NUMBERS // len(network.nodes))
        self._ahead = max(min(to_ns(horizon_s) // self._step, most), 1)
        self._can_fail = roster.settings.can_fail
        self._islands: dict[int, Numbers] = {}
        self._arrivals: dict[object, _Arrivals] = {}
        self._kept = 0
        # What holds until the links change.
        self._serial = -1
        self._present = np.empty(0, np.int32)
        self._best: dict[tuple[Goal, int], list[Node]] = {}
        self._carriers: dict[tuple[Goal, Node], Node | None] = {}

    def carrier(self, node: Node, goal: Goal) -> Node | None:
        """The nearest node to hand a transfer to, or None if it does as well to stay."""
        topology = self._topology
        if not topology.edges.neighbours(node.number):
            return None
        if self._serial != topology.serial:
            self._serial, self._present = topology.serial, topology.islands()
            self._best, self._carriers = {}, {}
        if (goal, node) not in self._carriers:
            island = self._present.item(node.number)
            if (goal, island) not in self._best:
                self._best[goal, island] = self._best_among(self._present == island, goal)
            best = self._best[goal, island]
            stays = not best or node in best
            self._carriers[goal, node] = None if stays else topology.nearest_to(node, best)
        return self._carriers[goal, node]

    def _best_among(self, members: NDArray[np.bool_], goal: Goal) -> list[Node]:
        """It looks no further than it must, and twice as far each time that it finds nothing."""
        first = self._network.clock.now // self._step + 1
        key, reached = self._ends_of(goal)
        known = self._arrivals.get(key, _Arrivals(0, {}))
        while reached and first <= self._end:
            if known.last >= first:
                steps = np.where(members, known.by_step[first][self._islands_at(first)], _NEVER)
                if (soonest := steps.min()) < _NEVER:
                    return [self._network.nodes[at] for at in np.flatnonzero(steps == soonest)]
                if known.last >= min(first + self._ahead, self._end):
                    break
            span = min(max(2 * (known.last - first), _FIRST_STEPS), self._ahead * 5 // 4 + 1)
            known = self._work_back(first, min(first + span, self._end), reached)
            self._arrivals[key] = known
        return []

    def _ends_of(self, goal: Goal) -> tuple[object, Callable[[int], Indices] | None]:
        """A key, and the nodes at which a transfer has as good as arrived at each step."""
        wanted, but = goal
        if isinstance(wanted, str):
            members = [node for node in self._network.members(wanted) if node is not but]
        else:
            members = [wanted]
        down = tuple(node for node in members if node.down) if self._can_fail else ()
        numbers = np.array([node.number for node in members if not node.down], np.int64)
        if not len(numbers):
            return None, None
        if not (isinstance(wanted, Node) and wanted.is_edge):
            return (goal, down), lambda _: numbers
        is_direct = any(group.direct for group in self._roster.settings.satellites.values())
        return goal, (lambda step: self._overhead(wanted, step)) if is_direct else None

    def _overhead(self, terminal: Node, step: int) -> Indices:
        roster, time_s = self._roster, step * self._step / 1e9
        assert roster.globe
        site = Sites.at(roster.globe, positions_of([terminal], time_s))
        return np.concatenate(
            [
                self._network.members(name)[0].number
                + in_view(site, roster.skies[name].positions(time_s), group.min_elevation)[1]
                for name, group in roster.settings.satellites.items()
                if group.direct
            ]
        )

    def _work_back(self, first: int, last: int, reached: Callable[[int], Indices]) -> _Arrivals:
        self._islands = {step: known for step, known in self._islands.items() if step >= first}
        if self._kept > _MOST_NUMBERS:
            self._arrivals, self._kept = {}, 0
        by_step, later = {}, np.full(len(self._network.nodes), _NEVER, np.int32)
        for step in range(last, first - 1, -1):
            islands = self._islands_at(step)
            by_step[step] = soonest = np.full(islands.max() + 1, _NEVER, np.int32)
            np.minimum.at(soonest, islands, later)
            soonest[islands[reached(step)]] = step
            later = soonest[islands]
            self._kept += len(soonest) + 40  # With what an array itself takes.
        return _Arrivals(last, by_step)

    def _islands_at(self, step: int) -> Numbers:
        """For each node, a number that it shares with those to which it has a route."""
        if step not in self._islands:
            lines = self._topology.backhauls.at(step * self._step / 1e9)
            ends = np.hstack([(one.ones, one.others) for one in lines])
            size = len(self._network.nodes)
            graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
            self._islands[step] = connected_components(graph, directed=False)[1]
        return self._islands[step]
