"""Who sees whom on the globe, how far apart they are, and the gain between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.physics.globe import EARTH_RADIUS_M, SPACE_M, Globe, horizon_m
from sim.physics.motion import Position
from sim.physics.orbit import look
from sim.physics.pathloss import free_space_gain
from sim.scenario.schema.channels import AlHouraniChannel, Tr36777Channel, TwoRayChannel
from sim.world.network.geometry import MOST_AT_ONCE, Floats, Indices

GainModel = Callable[[Position, Position], float]
_SLACK_RAD = 0.01  # More than the Earth's flattening can add to a satellite's footprint.


class Sites(NamedTuple):
    """Nodes on or near the ground."""

    zeniths: Floats
    heights_m: Floats
    points: Floats
    """Earth-fixed."""

    @staticmethod
    def at(globe: Globe, positions: Floats) -> Sites:
        zeniths, heights_m = globe.zeniths(positions), positions[:, 2]
        return Sites(zeniths, heights_m, globe.fixed(zeniths, heights_m))

    def horizons_m(self) -> Floats:
        return np.array([horizon_m(height_m) for height_m in self.heights_m.tolist()])


def in_view(sites: Sites, satellites: Floats, least_deg: float) -> tuple[Indices, Indices, Floats]:
    """Rows of sites, in order, rows of the satellites that stand that high there, and ranges."""
    radii_m, least = np.linalg.norm(satellites, axis=1), np.radians(least_deg)
    # One product finds those within the widest footprint, and only they are looked at.
    ratio = 0.997 * EARTH_RADIUS_M / max(radii_m.max(), EARTH_RADIUS_M)
    nearest = np.cos(np.arccos(ratio * np.cos(least)) - least + _SLACK_RAD)
    directions = (satellites / np.maximum(radii_m, 1.0)[:, None]).T
    step = max(MOST_AT_ONCE // len(satellites), 1)
    near = [
        first * len(satellites)
        + np.flatnonzero(sites.zeniths[first : first + step] @ directions >= nearest)
        for first in range(0, len(sites.zeniths), step)
    ]
    rows, columns = np.divmod(np.concatenate(near), len(satellites))
    ranges_m, elevations = look(sites.points[rows], sites.zeniths[rows], satellites[columns])
    kept = elevations >= least_deg
    return rows[kept], columns[kept], ranges_m[kept]


def cell_distances(
    globe: Globe, terminals: Floats, servers: Floats, ranges_m: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """From each terminal to each server, and whether it is out of range or past the horizon."""
    from scipy.spatial.distance import cdist

    here, there = Sites.at(globe, terminals), Sites.at(globe, servers)
    chords_m = cdist(globe.fixed(here.zeniths, 0.0), globe.fixed(there.zeniths, 0.0))
    ground_m = 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(chords_m / (2 * EARTH_RADIUS_M), 1.0))
    reach_m = np.minimum(here.horizons_m()[:, None] + there.horizons_m(), ranges_m)
    return cdist(here.points, there.points), ground_m > reach_m


def on_globe(globe: Globe, model: GainModel, channel: object) -> GainModel:
    """A model of flat ground, given true distances, and with no gain past the horizon."""
    keeps_elevation = isinstance(channel, AlHouraniChannel)
    # These two describe a link near the ground. Toward a satellite, free space stands in.
    low_hz = channel.frequency if isinstance(channel, TwoRayChannel | Tr36777Channel) else 0.0

    def gain(sender: Position, receiver: Position) -> float:
        low, high = (sender, receiver) if sender[2] <= receiver[2] else (receiver, sender)
        if high[2] < SPACE_M:
            if not globe.sees(low, high):
                return 0.0
            return model(*globe.flattened(sender, receiver, keeps_elevation))
        level_m, rise_m = globe.sight(low, high)
        if low[2] < SPACE_M and rise_m < 0:
            return 0.0
        if low_hz:
            return free_space_gain(float(np.hypot(level_m, rise_m)), low_hz)
        return model(*globe.flattened(sender, receiver, True))

    return gain
