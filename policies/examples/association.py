"""Attaches terminals to UAVs. Use it with `policies: {association: balanced}`."""

import numpy as np

import sim


@sim.register("association")
def balanced(view):
    """Each terminal in turn joins the emptiest UAV in range, and the nearest of those."""
    taken = np.zeros_like(view.places)
    columns = []
    for distances_m in view.distances_m:
        possible = np.flatnonzero(np.isfinite(distances_m) & (taken < view.places))
        column = min(possible, key=lambda uav: (taken[uav], distances_m[uav]), default=-1)
        if column >= 0:
            taken[column] += 1
        columns.append(column)
    return columns
