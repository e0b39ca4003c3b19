"""Samples of the network over time, from which its tracks, batteries and passes are drawn."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyarrow as pa

from sim.core.clock import LAST
from sim.core.step import to_ns
from sim.physics.orbit import Constellation, look
from sim.scenario.schema.settings import Settings
from sim.world.network.network import Network

_SAMPLES = 120
_TRACKS = pa.schema(
    [
        ("time_s", pa.float64()),
        ("node", pa.string()),
        *((name, pa.float64()) for name in ("x_m", "y_m", "z_m")),
        ("serving", pa.string()),
        ("up", pa.bool_()),
        ("energy_j", pa.float64()),
        ("battery_j", pa.float64()),
    ]
)


class Snapshots:
    """Looks at the network without changing it."""

    def __init__(
        self, settings: Settings, network: Network, constellations: dict[str, Constellation]
    ) -> None:
        self._constellations = constellations
        self._settings = settings
        self._network = network
        self._rows: list[tuple[Any, ...]] = []
        self._times = np.unique(np.linspace(0, to_ns(settings.duration), _SAMPLES + 1).astype(int))
        if settings.can_fail or settings.models_energy or any(n.track for n in network.nodes):
            for time in self._times.tolist():
                network.clock.at(time, LAST, self._sample)

    def _sample(self) -> None:
        time_s = self._network.clock.now_s
        for node in self._network.nodes:
            if node.kind != "satellite":
                serving = node.serving
                state = serving and serving.name, node.up, node.energy_j if node.meter else None
                battery_j = node.battery_j if node.battery_j < math.inf else None
                self._rows.append((time_s, node.name, *node.position, *state, battery_j))

    def tables(self) -> dict[str, pa.Table]:
        tables = {"passes": self._passes()}
        if self._rows:
            tables["tracks"] = pa.table(list(map(list, zip(*self._rows, strict=True))), _TRACKS)
        return {name: table for name, table in tables.items() if table}

    def _passes(self) -> pa.Table | None:
        """Each constellation as the first node that links to it sees it."""
        rows = []
        for name, constellation in self._constellations.items():
            watchers = (
                (server, link)
                for server in self._network.nodes
                for link in self._settings.links.values()
                if server.kind != "satellite" and {name, server.group} == set(link.between)
            )
            watcher, link = next(watchers, (None, None))
            for time_s in (self._times / 1e9).tolist():
                if watcher is None or link is None:
                    break
                _, (elevations,) = look(
                    [watcher.position_at(time_s)], constellation.positions(time_s)
                )
                rows += [
                    {
                        "time_s": time_s,
                        "satellite": f"{name}-{member}",
                        "elevation_deg": float(elevations[member]),
                        "min_elevation_deg": link.min_elevation,
                    }
                    for member in np.flatnonzero(elevations > 0)
                ]
        return pa.Table.from_pylist(rows) if rows else None
