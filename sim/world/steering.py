"""The track of a UAV that a policy flies."""

import math

from sim.physics.motion import Polyline, Position

Bounds = tuple[float, float, float, float]
"""West, east, south and north."""


class Steered(Polyline):
    """Level legs, one for each tick, that stop at the bounds. After the last it hovers."""

    def __init__(self, start: Position, bounds: Bounds) -> None:
        self.velocity = (0.0, 0.0)
        self._bounds = bounds
        self._columns = [0.0], [start[0]], [start[1]], [start[2]]
        super().__init__(*self._columns)

    def fly_until(self, end_s: float) -> None:
        """Add a leg at the present velocity, from the end of the last one."""
        last_s, x, y, z = (column[-1] for column in self._columns)
        west, east, south, north = self._bounds
        x = min(max(x + self.velocity[0] * (end_s - last_s), west), east)
        y = min(max(y + self.velocity[1] * (end_s - last_s), south), north)
        for column, value in zip(self._columns, (end_s, x, y, z), strict=True):
            column.append(value)
        self._begin_s = self._end_s = math.inf  # The remembered leg may have been the last.
