"""What a run returns, and the measurements over the window from `warmup` to `duration`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sim.scenario.schema import Settings
from sim.world.clock import REFRESH, to_ns
from sim.world.energy import USES
from sim.world.iscc import episode_metrics
from sim.world.network import Network
from sim.world.nodes import Node, Terminal
from sim.world.records import Records
from sim.world.station import Station

# A station is overloaded if it is this busy, and its queue grew or it shed tasks.
_SATURATED = 0.98
_FEW_TASKS = 3
_SMALL_SHARE = 0.01


@dataclass(frozen=True)
class Run:
    """One replication of one sweep point."""

    tasks: pa.Table
    nodes: pa.Table
    metrics: dict[str, float]
    pictures: dict[str, pa.Table]


class _Reading(NamedTuple):
    busy: dict[Station, float]
    unserved: dict[Station, int]
    spent_j: dict[Node, list[float]]
    battery_j: dict[Node, float]
    handovers: int


class Window:
    """Reads the network's counters at `warmup` and at `duration`."""

    def __init__(self, settings: Settings, network: Network) -> None:
        self._settings = settings
        self._network = network
        self.start, self.end = to_ns(settings.warmup), to_ns(settings.duration)
        self._first = self._last = _Reading({}, {}, {}, {}, 0)
        self._serving = [terminal.serving for terminal in network.terminals]
        if self.start:
            network.clock.at(self.start, REFRESH, self._open)
        network.clock.at(self.end, REFRESH, self._close)

    def _read(self) -> _Reading:
        network = self._network
        stations = list(network.stations())
        return _Reading(
            {station: station.busy_so_far() for station in stations},
            {s: s.queue_length + len(s.serving) + s.shed for s in stations},
            {node: node.meter.spent_j() for node in network.nodes if node.meter},
            {node: node.battery_j for node in network.nodes if node.spec.battery},
            network.coverage.handovers,
        )

    def _open(self) -> None:
        self._first = self._read()

    def _close(self) -> None:
        self._last = self._read()

    def _utilisation(self, station: Station) -> float:
        """Of its workers; not a number where they are none or unlimited."""
        if not 0 < station.workers < math.inf:
            return math.nan
        busy = self._last.busy.get(station, 0.0) - self._first.busy.get(station, 0.0)
        return busy / (station.workers * max(self.end - self.start, 1))

    def _is_overloaded(self, tasks: int) -> bool:
        alike = Counter(station.stage for station in self._last.busy if station.workers)
        for station, unserved in self._last.unserved.items():
            if self._utilisation(station) >= _SATURATED:
                growth = unserved - self._first.unserved.get(station, 0) - station.workers
                if growth >= max(_FEW_TASKS, _SMALL_SHARE * tasks / alike[station.stage]):
                    return True
        return False

    def _energy_j(self) -> np.ndarray:
        """A row for each node, and a column for each use."""
        nodes, nothing = self._network.nodes, [0.0] * len(USES)
        first = np.array([self._first.spent_j.get(node, nothing) for node in nodes])
        return np.array([self._last.spent_j[node] for node in nodes]) - first

    def metrics(self, records: Records, tasks: pa.Table) -> dict[str, float]:
        settings, network = self._settings, self._network
        finished = records.finished_between(self.start, self.end)
        every = _numbers(map(self._utilisation, self._last.busy))
        metrics = {
            "throughput_per_s": finished / (settings.duration - settings.warmup),
            "server_utilisation": self._mean(server.processor for server in network.computers),
            "terminal_utilisation": self._mean(t.processor for t in network.terminals),
            "link_utilisation": self._mean(t.uplink for t in network.terminals),
            "peak_utilisation": max(every, default=math.nan),
            "overloaded": float(self._is_overloaded(len(tasks))),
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
