"""Distances between many nodes, and which pairs are within reach of each other."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from sim.physics.orbit import clear_of_earth, look
from sim.world.nodes.node import Node, coordinates

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
_MOST_AT_ONCE = 1_000_000  # Pairs, so that memory grows with the links and not with the pairs.


def positions_of(nodes: list[Node], time_s: float) -> Floats:
    return np.array(coordinates(nodes, time_s)).reshape(-1, 3)


def squared_ground_distances(rows: Floats, columns: Floats) -> Floats:
    """Positions are along the last axis, and the others broadcast."""
    # In place, since the matrix is large in a large network.
    squares: Floats = rows[..., 0] - columns[..., 0]
    squares *= squares
    north = rows[..., 1] - columns[..., 1]
    north *= north
    squares += north
    return squares


def distances(rows: Floats, columns: Floats, ground_squared: Floats) -> Floats:
    up: Floats = rows[..., 2] - columns[..., 2]
    up *= up
    up += ground_squared
    return np.sqrt(up, out=up)


def pairs_in_reach(
    here: Floats, there: Floats, orbits: int, range_m: float | None, min_elevation_deg: float
) -> tuple[Indices, Indices, Floats]:
    """Rows of `here`, rows of `there` and their distances. Within one group, each pair once.

    `orbits` is how many of the two are satellites. If only one is, it is `there`.
    """
    found = []
    if range_m and orbits != 1 and len(here) * len(there) > _MOST_AT_ONCE:
        found.append(_measured(here, there, *_near(here, there, range_m), orbits))
    else:
        step = max(_MOST_AT_ONCE // len(there), 1)
        for first in range(0, len(here), step):
            part = here[first : first + step]
            if orbits == 1:
                lengths_m, elevations = look(part, there)
                rows, columns = np.nonzero(elevations >= min_elevation_deg)
                found.append((first + rows, columns, lengths_m[rows, columns]))
            else:
                rows, columns = np.divmod(np.arange(len(part) * len(there)), len(there))
                found.append(_measured(here, there, first + rows, columns, orbits))
    rows, columns, lengths_m = map(np.concatenate, zip(*found, strict=True))
    kept = lengths_m <= (range_m or math.inf)
    return rows[kept], columns[kept], lengths_m[kept]


def _near(here: Floats, there: Floats, range_m: float) -> tuple[Indices, Indices]:
    from scipy.spatial import KDTree

    tree, reach_m = KDTree(here), range_m * (1 + 1e-9)
    if here is there:
        return tuple(tree.query_pairs(reach_m, output_type="ndarray").T)
    pairs = tree.sparse_distance_matrix(KDTree(there), reach_m, output_type="ndarray")
    return pairs["i"], pairs["j"]


def _measured(
    here: Floats, there: Floats, rows: Indices, columns: Indices, orbits: int
) -> tuple[Indices, Indices, Floats]:
    if here is there:
        rows, columns = rows[rows < columns], columns[rows < columns]
    starts, ends = here[rows], there[columns]
    lengths_m = distances(starts, ends, squared_ground_distances(starts, ends))
    kept = clear_of_earth(starts, ends) if orbits else slice(None)
    return rows[kept], columns[kept], lengths_m[kept]
