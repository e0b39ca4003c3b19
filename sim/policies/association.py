"""Association: which UAV serves each terminal."""

import numpy as np
from numpy.typing import NDArray

from sim.policy.views import AssociationView

Indices = NDArray[np.int64]


def nearest(view: AssociationView) -> Indices:
    """The nearest UAV that has a place. A full UAV keeps the terminals closest to it."""
    distances_m, places = view.distances_m, view.places
    count, uavs = distances_m.shape
    assigned = np.full(count, -1)
    # A UAV takes a terminal only if it is closer than the farthest that would keep its place.
    bar_m = np.where(places > 0, np.inf, -np.inf)
    asking, offers_m = np.arange(count), distances_m
    while len(asking):
        if (bar_m < np.inf).any():
            offers_m = distances_m[asking]
            offers_m[offers_m >= bar_m] = np.inf
        choices = offers_m.argmin(axis=1)
        found = offers_m[np.arange(len(asking)), choices] < np.inf
        assigned[asking[found]] = choices[found]

        rows = np.flatnonzero(assigned >= 0)
        if (np.bincount(assigned[rows], minlength=uavs) <= places).all():
            break
        lengths_m = distances_m[rows, assigned[rows]]
        order = np.lexsort((lengths_m, assigned[rows]))
        rows, lengths_m = rows[order], lengths_m[order]
        columns = assigned[rows]
        seat = np.arange(len(rows)) - columns.searchsorted(np.arange(uavs))[columns]
        last = seat == places[columns] - 1
        bar_m[columns[last]] = lengths_m[last]
        asking = rows[seat >= places[columns]]
        assigned[asking] = -1
    return assigned


def min_cost(view: AssociationView) -> Indices:
    """The least total distance, among the assignments that serve the most terminals."""
    distances_m, places = view.distances_m, view.places
    reachable = np.isfinite(distances_m)
    assigned: Indices = np.where(reachable.any(axis=1), distances_m.argmin(axis=1), -1)
    if (np.bincount(assigned[assigned >= 0], minlength=len(places)) <= places).all():
        return assigned
    from scipy.optimize import linear_sum_assignment

    seats = np.arange(len(places)).repeat(np.minimum(places, reachable.sum(axis=0)))
    unreachable_m = (distances_m[reachable].max() + 1) * len(distances_m)
    rows, columns = linear_sum_assignment(np.where(reachable, distances_m, unreachable_m)[:, seats])
    assigned[:] = -1
    assigned[rows] = np.where(reachable[rows, seats[columns]], seats[columns], -1)
    return assigned
