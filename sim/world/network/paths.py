"""The gains between a terminal and cells that it does not send to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, final

import numpy as np
from librt.vecs import vec

from sim.core.step import NEVER
from sim.world.network.links import Propagation, Uplink, probe

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.world.network.medium import Cell
    from sim.world.nodes.node import Node

_MANY_CELLS: Final = 16


@final
class Row:
    """A gain for each cell of a band. It never changes: a new row takes its place."""

    def __init__(self, gains: list[float], until: int) -> None:
        self.gains = vec[float](gains)
        self.until: i64 = until


@final
class Paths:
    """The gains as they were `lag` ago, each worked out only once it is asked for."""

    def __init__(self, cells: list[Cell], propagation: Propagation, lag: int) -> None:
        self._cells, self._shared, self._lag = cells, propagation, lag
        self._rows: dict[Node, Row] = {}
        self._places_s = -1.0
        self._places: Any = None
        self._antennas: Any = np.array([cell.antenna_gain for cell in cells])
        self._probes: dict[Cell, dict[Node, Uplink]] = {}

    def gain(self, terminal: Node, cell: Cell) -> float:
        probes = self._probes.get(cell)
        if probes is None:
            probes = self._probes[cell] = {}
        link = probes.get(terminal)
        if link is None:
            link = probes[terminal] = probe(terminal, cell, self._shared, self._lag)
        return link.present_gain()

    def row(self, terminal: Node) -> Row:
        now = max(int(terminal.clock.now) - self._lag, 0)
        row = self._rows.get(terminal)
        if row is None or now >= row.until:
            row = self._rows[terminal] = self._row_at(terminal, now)
        return row

    def _row_at(self, terminal: Node, now: int) -> Row:
        shared = self._shared
        until = min([NEVER, *[now - now % step + step for step in shared.steps]])
        if shared.fading is not None or shared.blocking_step < NEVER:
            return Row([self.gain(terminal, cell) for cell in self._cells], until)
        time_s = (now - now % shared.path_step) / 1e9
        here = terminal.position_at(time_s)
        if shared.in_bulk is not None and len(self._cells) > _MANY_CELLS:
            if time_s != self._places_s:
                places = [cell.server.position_at(time_s) for cell in self._cells]
                self._places_s, self._places = time_s, np.array(places).T.copy()
            return Row((shared.in_bulk(here, self._places) * self._antennas).tolist(), until)
        gains = [
            shared.path_gain(here, cell.server.position_at(time_s)) * cell.antenna_gain
            for cell in self._cells
        ]
        return Row(gains, until)
