"""What a run returns, and the measurements over the window from `warmup` to `duration`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sim.scenario.arrivals import BacklogArrivals
from sim.scenario.schema import Settings
from sim.world.clock import REFRESH, to_ns
from sim.world.energy import USES
from sim.world.iscc import episode_metrics
from sim.world.load import Totals, capacity, is_overloaded, totals_of, utilisation
from sim.world.network import Network
from sim.world.nodes import Node, Terminal
from sim.world.records import Records
from sim.world.station import Station

_STATIONS = pa.schema(
    [
        *((name, pa.string()) for name in ("node", "station")),
        *((name, pa.float64()) for name in ("utilisation", "load")),
        ("overloaded", pa.bool_()),
        ("steps", pa.int64()),
        *((name, pa.float64()) for name in ("wait_s", "coverage_wait_s")),
    ]
)


@dataclass(frozen=True)
class Run:
    """One replication of one sweep point."""

    tasks: pa.Table
    nodes: pa.Table
    stations: pa.Table
    metrics: dict[str, float]
    pictures: dict[str, pa.Table]


class _Reading(NamedTuple):
    time: int
    totals: dict[Station, Totals]
    spent_j: dict[Node, list[float]]
    battery_j: dict[Node, float]
    handovers: int


class Window:
    """Reads the network's counters at `warmup` and at `duration`."""

    def __init__(self, settings: Settings, network: Network) -> None:
        self._settings = settings
        self._network = network
        self.start, self.end = to_ns(settings.warmup), to_ns(settings.duration)
        self._first = self._middle = self._last = _Reading(0, {}, {}, {}, 0)
        self._serving = [terminal.serving for terminal in network.terminals]
        if self.start:
            network.clock.at(self.start, REFRESH, self._open)
        network.clock.at((self.start + self.end) // 2, REFRESH, self._halve)
        network.clock.at(self.end, REFRESH, self._close)

    def _read(self) -> _Reading:
        network = self._network
        parked = network.backhaul.parked
        return _Reading(
            network.clock.now,
            {
                station: totals_of(station, parked.get(getattr(station, "sender", None)))  # type: ignore[arg-type]
                for station in network.stations()
                if station.tally.joined
            },
            {node: node.meter.spent_j() for node in network.nodes if node.meter},
            {node: node.battery_j for node in network.nodes if node.spec.battery},
            network.coverage.handovers,
        )

    def _open(self) -> None:
        self._first = self._read()

    def _halve(self) -> None:
        self._middle = self._read()

    def _close(self) -> None:
        self._last = self._read()

    def _totals(self, station: Station, until: _Reading) -> Totals:
        first = self._first.totals.get(station) or Totals(self._first.time)
        return (until.totals.get(station) or Totals(until.time)).since(first)

    def _utilisation(self, station: Station) -> float:
        return utilisation(self._totals(station, self._last), station.workers)

    @cached_property
    def _station_rows(self) -> list[dict[str, Any]]:
        groups = self._settings.terminals.values()
        loops = sum(group.size for group in groups if isinstance(group.arrivals, BacklogArrivals))
        rows = []
        for node in self._network.nodes:
            named: dict[str, list[Station]] = defaultdict(list)
            parked = None
            for station in filter(self._last.totals.__contains__, node.stations()):
                if not station.workers:
                    parked = self._totals(station, self._last)
                else:
                    name = "processor" if station is node.processor else "uplink"
                    named[getattr(station, "entry", name)].append(station)
            own = {name: self._row(stations, loops) for name, stations in named.items()}
            if parked:  # They count for the entry of links that carried the most.
                entries = [n for n, k in self._settings.links.items() if node.group in k.between]
                entry = max(sorted(entries), key=lambda name: own.get(name, {}).get("steps", -1))
                row = own.setdefault(entry, self._row([], loops))
                row["steps"] = row["steps"] or int(parked.joined)
                row["wait_s"] += parked.waited
                row["coverage_wait_s"] += parked.waited
            for name, row in own.items():
                row["steps"] = max(row["steps"], 1)
                for key in ("wait_s", "coverage_wait_s"):
                    row[key] /= 1e9 * row["steps"]
                rows.append({"node": node.name, "station": name} | row)
        return rows

    def _row(self, stations: list[Station], loops: int) -> dict[str, Any]:
        """Of a processor, an uplink, or a node's radios on one entry of links."""
        each = [(s, self._totals(s, self._last)) for s in stations]
        loads = _numbers(totals.offered / capacity(totals, s.workers) for s, totals in each)
        return {
            "utilisation": max(map(self._utilisation, stations), default=0.0),
            "load": max(loads, default=None),
            "overloaded": any(
                is_overloaded(totals, self._totals(s, self._middle), s.workers, loops)
                for s, totals in each
            ),
            "steps": int(sum(totals.joined for _, totals in each)),
            "wait_s": sum(totals.waited for _, totals in each),
            "coverage_wait_s": sum(totals.held for _, totals in each),
        }

    def stations(self) -> pa.Table:
        return pa.Table.from_pylist(self._station_rows, _STATIONS)

    def _energy_j(self) -> np.ndarray:
        """A row for each node, and a column for each use."""
        nodes, nothing = self._network.nodes, [0.0] * len(USES)
        first = np.array([self._first.spent_j.get(node, nothing) for node in nodes])
        return np.array([self._last.spent_j[node] for node in nodes]) - first

    def metrics(self, records: Records, tasks: pa.Table) -> dict[str, float]:
        settings, network = self._settings, self._network
        finished = records.finished_between(self.start, self.end)
        every = _numbers(map(self._utilisation, network.stations()))
        rows = self._station_rows
        held_s = sum(row["coverage_wait_s"] * row["steps"] for row in rows)
        metrics = {
            "throughput_per_s": finished / (settings.duration - settings.warmup),
            "server_utilisation": self._mean(server.processor for server in network.computers),
            "terminal_utilisation": self._mean(t.processor for t in network.terminals),
            "link_utilisation": self._mean(t.uplink for t in network.terminals),
            "peak_utilisation": max(every, default=math.nan),
            "overloaded": float(any(row["overloaded"] for row in rows)),
            "coverage_wait_s": held_s / len(tasks) if len(tasks) else math.nan,
        }
        if settings.iscc:
            metrics |= episode_metrics(network.terminals, settings.warmup)
        else:
            metrics["handovers"] = self._last.handovers - self._first.handovers
        flight_j = 0.0
        if settings.models_energy:
            energy_j = self._energy_j()
            flight_j = float(energy_j[:, USES.index("flight")].sum())
            metrics["energy_j"] = float(energy_j.sum())
            metrics["energy_per_task_j"] = _per_task(tasks, "energy_j", 0.0)
        if settings.objective:
            metrics["cost"] = _per_task(tasks, "cost", settings.objective.flight * flight_j)
        return metrics

    def _mean(self, stations: Iterable[Station]) -> float:
        values = _numbers(map(self._utilisation, stations))
        return sum(values) / len(values) if values else math.nan

    def nodes(self) -> pa.Table:
        network = self._network
        nodes = network.nodes
        starts = [node.start for node in nodes]
        serving = [server and server.name for server in self._serving]
        numbers: dict[str, Any] = {
            **dict(zip(("x_m", "y_m", "z_m"), zip(*starts, strict=True), strict=True)),
            "range_m": [getattr(node.spec, "range", None) for node in nodes],
            "utilisation": [self._utilisation(node.processor) for node in nodes],
            "link_utilisation": [self._link_utilisation(node) for node in nodes],
        }
        if self._settings.models_energy:
            energy_j = self._energy_j()
            numbers |= {f"{use}_j": energy_j[:, index] for index, use in enumerate(USES)}
            numbers["energy_j"] = energy_j.sum(axis=1)
            numbers["battery_j"] = [self._last.battery_j.get(node) for node in nodes]
        texts = {
            "node": [node.name for node in nodes],
            "group": [node.group for node in nodes],
            "kind": [node.kind for node in nodes],
            "serving": serving + [None] * len(network.servers),
        }
        columns = {name: pa.array(values, pa.string()) for name, values in texts.items()}
        for name, values in numbers.items():
            floats = np.array(values, dtype=float)
            columns[name] = pa.array(floats, mask=np.isnan(floats))
        return pa.table(columns)

    def _link_utilisation(self, node: Node) -> float:
        """Of a terminal's uplink, or of a server's busiest backhaul link."""
        if isinstance(node, Terminal):
            return self._utilisation(node.uplink)
        return max(_numbers(map(self._utilisation, node.stations()[1:])), default=math.nan)


def _numbers(values: Iterable[float]) -> list[float]:
    return [value for value in values if value == value]


def _per_task(tasks: pa.Table, column: str, extra: float) -> float:
    return (float(tasks[column].to_numpy().sum()) + extra) / len(tasks) if len(tasks) else math.nan
