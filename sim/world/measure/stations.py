"""The table of stations: a node's processor, its uplink, and its radios on each entry of links."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, final

import pyarrow as pa

from sim.core.clock import REFRESH
from sim.world.measure.load import Totals, totals_of
from sim.world.network.links import Downlink

if TYPE_CHECKING:
    from sim.core.station import Station
    from sim.scenario.schema.settings import Settings
    from sim.world.network.network import Network
    from sim.world.nodes.node import Node


@final
class _Row:
    """Of several radios, the utilisation and the load are the busiest one's."""

    def __init__(self, node: Node, name: str) -> None:
        self.node, self.name = node, name
        self.utilisation = self.steps = self.waited = self.held = 0.0
        self.load: float | None = None
        self.is_overloaded = False

    def add(self, totals: Totals, is_overloaded: bool) -> None:
        self.utilisation = max(totals.utilisation, self.utilisation)
        if not math.isnan(load := totals.offered / totals.capacity):
            self.load = max(load, self.load or 0.0)
        self.is_overloaded |= is_overloaded
        self.steps += totals.joined
        self.waited += totals.waited
        self.held += totals.held


@final
class StationReadings:
    """Every station that a task has reached, at the start, middle and end of a window."""

    def __init__(self, settings: Settings, network: Network, start: int, end: int) -> None:
        self._settings, self._network = settings, network
        self._times = [start, (start + end) // 2, end]
        self._readings: list[dict[Station, Totals]] = []
        self._closed_loops: int = settings.closed_loops
        self._rows: list[_Row] | None = None
        for time in self._times:
            network.clock.at(time, REFRESH, self._read)

    def _read(self) -> None:
        reading = {}
        for node in self._network.nodes if self._network.clock.now else []:
            for station in node.stations():
                if station.tally.joined or station.tally.waited or station.tally.busy:
                    is_radio = station is not node.processor and station is not node.held
                    reading[station] = totals_of(station, node.held if is_radio else None)
        self._readings.append(reading)

    def _until(self, station: Station, index: int) -> Totals:
        first, last = self._readings[0].get(station), self._readings[index].get(station)
        first = first or Totals(float(self._times[0]), station.workers)
        return (last or Totals(float(self._times[index]), station.workers)).since(first)

    def utilisation(self, station: Station) -> float:
        return self._until(station, 2).utilisation

    def link_utilisation(self, node: Node) -> float:
        """Of its busiest radio."""
        stations = [radio.station for radio in node.radios]
        stations += [] if node.radio is None else [node.uplink]
        return max([self.utilisation(station) for station in stations], default=math.nan)

    def rows(self) -> list[_Row]:
        if self._rows is None:
            rows: dict[tuple[Node, str], _Row] = {}
            for node in self._network.nodes:
                self._add(rows, node, "processor", node.processor)
                self._add(rows, node, "uplink", node.uplink)
                for radio in node.radios:  # A downlink is named after its terminal.
                    link = radio.link
                    owner = link.receiver if isinstance(link, Downlink) else node
                    self._add(rows, owner, radio.name, radio.station)
                if node.held is not None:
                    self._add_held(rows, node, self._until(node.held, 2))
            self._rows = list(rows.values())
        return self._rows

    def _add(
        self, rows: dict[tuple[Node, str], _Row], node: Node, name: str, station: Station
    ) -> None:
        if station in self._readings[2]:
            totals = self._until(station, 2)
            is_overloaded = totals.is_overloaded(self._until(station, 1), self._closed_loops)
            if (node, name) not in rows:
                rows[node, name] = _Row(node, name)
            rows[node, name].add(totals, is_overloaded)

    def _add_held(self, rows: dict[tuple[Node, str], _Row], node: Node, held: Totals) -> None:
        """Tasks that had no route count for the entry of links that carried the most."""
        if not (held.joined or held.waited):
            return
        links = self._settings.links
        names = sorted([name for name, link in links.items() if node.group in link.between])
        used = [radio.name for radio in node.radios if radio.station.tally.joined]
        names = [name for name in names if name in used] or names
        names = names or ["downlink" if node.radio is None else "uplink"]
        steps = [rows[node, name].steps if (node, name) in rows else -1.0 for name in names]
        name = names[steps.index(max(steps))]
        row = rows.setdefault((node, name), _Row(node, name))
        row.steps += held.joined
        row.waited += held.waited
        row.held += held.waited

    def peak_utilisation(self) -> float:
        numbers = [row.utilisation for row in self.rows() if not math.isnan(row.utilisation)]
        return max(numbers, default=0.0)

    def any_overloaded(self) -> bool:
        return any(row.is_overloaded for row in self.rows())

    def held_s(self) -> float:
        return sum([row.held for row in self.rows()], 0.0) / 1e9

    def table(self) -> Any:
        rows = self.rows()
        steps = [max(int(row.steps), 1) for row in rows]
        columns = {
            "node": pa.array([row.node.name for row in rows], pa.string()),
            "station": pa.array([row.name for row in rows], pa.string()),
            "utilisation": pa.array([row.utilisation for row in rows], pa.float64()),
            "load": pa.array([row.load for row in rows], pa.float64()),
            "overloaded": pa.array([row.is_overloaded for row in rows], pa.bool_()),
            "steps": pa.array(steps, pa.int64()),
        }
        waits = {"wait_s": [r.waited for r in rows], "coverage_wait_s": [r.held for r in rows]}
        for name, totals in waits.items():
            means_s = [total / (1e9 * steps[index]) for index, total in enumerate(totals)]
            columns[name] = pa.array(means_s, pa.float64())
        return pa.table(columns)
