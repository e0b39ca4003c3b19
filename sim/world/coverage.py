"""Which terminals can send to which servers: association, range and handover."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sim.policy.views import AssociationView
from sim.scenario.consistency import places
from sim.scenario.nodes import AccessGroup
from sim.world.cast import Cast, Policy
from sim.world.clock import REFRESH, to_ns
from sim.world.layout import Floats, distances, positions_of, squared_ground_distances
from sim.world.nodes import Server, Terminal
from sim.world.propagation import Link
from sim.world.radio import Cell
from sim.world.task import Outcome

if TYPE_CHECKING:
    from sim.world.network import Network

Indices = NDArray[np.int64]


class Coverage:
    """A terminal has a link to one UAV, and to every direct server in range."""

    def __init__(self, network: Network, cast: Cast) -> None:
        settings = cast.settings
        self.handovers = 0
        self._network = network
        self._clock = network.clock
        self._terminals = network.terminals
        self._uavs = network.uavs
        self._direct = [
            server
            for server in network.servers
            if server.kind == "server" and settings.is_direct(server.group)
        ]
        self._handover = settings.radio.handover
        self._assigned = np.full(len(self._terminals), -1)
        self._nearest = np.full(len(self._terminals), -1)
        self._in_range = np.zeros((len(self._terminals), len(self._direct)), bool)
        self._pending = False
        room = []
        for server in (*self._uavs, *self._direct):
            assert isinstance(server.spec, AccessGroup)
            server.cell = Cell(server, server.spec, cast)
            room.append(min(places(settings, server.spec), len(self._terminals)))
        for terminal in self._terminals if room else ():
            terminal.uplink.mark_gap(True)
        self._places = np.array(room[: len(self._uavs)], np.int64)

        # Groups that name the same policy are associated together.
        self._batches: dict[int, tuple[Policy, list[int]]] = {}
        first = 0
        for group in settings.terminals.values():
            policy = cast.of_group("association", group.policies)
            rows = self._batches.setdefault(id(policy), (policy, []))[1]
            rows += range(first, first := first + group.size)

    def update_soon(self) -> None:
        """Once, after all of this instant's failures and repairs."""
        if not self._pending:
            self._pending = True
            self._clock.at(self._clock.now, REFRESH, self.update)

    def update(self) -> None:
        self._pending = False
        if not self._uavs and not self._direct:
            return
        here = positions_of(self._terminals, self._clock.now / 1e9)
        assigned, nearest, in_range = self._assigned, self._nearest, self._in_range
        if self._uavs:
            assigned = self._associate(self._distances(here, self._uavs))
        if self._direct:
            distances_m = self._distances(here, self._direct)
            in_range = np.isfinite(distances_m)
            nearest = np.where(in_range.any(axis=1), distances_m.argmin(axis=1), -1)
        changed = (assigned != self._assigned) | (nearest != self._nearest)
        changed |= (in_range != self._in_range).any(axis=1)
        self._assigned, self._nearest, self._in_range = assigned, nearest, in_range
        for row in np.flatnonzero(changed).tolist():
            servers = [self._uavs[assigned[row]]] if assigned[row] >= 0 else []
            if nearest[row] >= 0:
                servers.append(self._direct[nearest[row]])
                servers += [self._direct[column] for column in np.flatnonzero(in_range[row])]
            self._attach(self._terminals[row], servers)

    def _distances(self, here: Floats, servers: list[Server]) -> Floats:
        there = positions_of(servers, self._clock.now / 1e9)
        ground_squared = squared_ground_distances(here, there)
        distances_m = distances(here, there, ground_squared)
        if self._clock.now == 0:  # Someone to answer for those that start out of range.
            for terminal, column in zip(self._terminals, distances_m.argmin(axis=1), strict=True):
                terminal.home = terminal.home or servers[column]
        ranges_m = np.array([server.range_m for server in servers])
        if np.isfinite(ranges_m).any():
            distances_m[ground_squared > ranges_m**2] = np.inf
        distances_m[:, [column for column, server in enumerate(servers) if server.down]] = np.inf
        distances_m[[terminal.index for terminal in self._terminals if terminal.down]] = np.inf
        return distances_m

    def _associate(self, distances_m: Floats) -> Indices:
        attached = np.flatnonzero(self._assigned >= 0)
        distances_m[attached, self._assigned[attached]] *= 10 ** (-self._handover.hysteresis / 20)
        assigned, room = np.empty_like(self._assigned), self._places
        for policy, rows in self._batches.values():
            part = distances_m if len(rows) == len(distances_m) else distances_m[rows]
            part.flags.writeable = False
            view = AssociationView(part, room.copy(), self._assigned[rows])
            assigned[rows] = columns = _checked(policy, view, np.asarray(policy.decide(view)))
            room = room - np.bincount(columns[columns >= 0], minlength=len(room))
            if (room < 0).any():
                raise policy.error(f"gave {self._uavs[room.argmin()].name} too many terminals")
        return assigned

    def _attach(self, terminal: Terminal, servers: list[Server]) -> None:
        """Link a terminal to these servers and no others. The first serves it."""
        radio, graph, now = self._network.radio, self._network.graph, self._clock.now
        old, terminal.links = terminal.links, {}
        for server in dict.fromkeys(servers):
            assert server.cell
            link = old.pop(server, None)
            if link is None:
                link = Link(terminal, server.cell, radio.propagation)
                server.cell.links[link] = None
                graph.add_edge(terminal, server)
                self._members_changed(server.cell)
            terminal.links[server] = link
        for server, link in old.items():
            del link.cell.links[link]
            graph.remove_edge(terminal, server)
            self._members_changed(link.cell)

        terminal.serving = serving = servers[0] if servers else None
        if serving and serving is not terminal.home and now:
            self.handovers += 1
            if self._handover.interruption:
                terminal.silent_until = now + to_ns(self._handover.interruption)
                radio.touch(terminal)
                self._clock.at(terminal.silent_until, REFRESH, lambda: radio.touch(terminal))
        terminal.home = serving or terminal.home
        terminal.uplink.mark_gap(serving is None)
        self._move_transfer(terminal)

    def _members_changed(self, cell: Cell) -> None:
        cell.members_changed = True
        self._network.radio.changed[cell] = None

    def _move_transfer(self, terminal: Terminal) -> None:
        radio, uplink = self._network.radio, terminal.uplink
        for task in list(uplink.serving):
            link, was_sending = radio.link_for(task), terminal.sending
            if link is was_sending:
                continue
            if was_sending and self._handover.transfer == "fail":
                uplink.cancel(task, Outcome.lost__handover if link else Outcome.lost__coverage)
                continue
            radio.connect(terminal, link)
            if self._handover.transfer == "restart":
                task.left = task.work


def _checked(policy: Policy, view: AssociationView, columns: Indices) -> Indices:
    count, uavs = view.distances_m.shape
    whole = columns.shape == (count,) and columns.dtype.kind in "iu"
    if not (whole and ((columns >= -1) & (columns < uavs)).all()):
        raise policy.error(f"must return {count} whole numbers from -1 to {uavs - 1}")
    rows = np.flatnonzero(columns >= 0)
    if not np.isfinite(view.distances_m[rows, columns[rows]]).all():
        raise policy.error("gave a terminal a UAV that is down or out of range")
    return columns.astype(np.int64)
