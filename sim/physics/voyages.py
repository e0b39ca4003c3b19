"""Tracks that are true on the globe, however far they are from the map's origin."""

from bisect import bisect_right
from collections.abc import Sequence
from math import asin, sin, sqrt
from typing import Any

from sim.physics.globe import Globe, zeniths_at
from sim.physics.motion import Position, Track


class _Remapped:
    """A track in other coordinates than the map's, which are true to scale where it goes."""

    def __init__(self, track: Track, globe: Globe) -> None:
        self._track, self._globe = track, globe

    def speed(self, t_s: float) -> float:
        return self._track.speed(t_s)

    def next_change_s(self, t_s: float) -> float:
        return self._track.next_change_s(t_s)


class Anchored(_Remapped):
    """A track on a map of its own, from the point `centre` of which that map is drawn."""

    def __init__(self, track: Track, globe: Globe, own: Globe, centre: tuple[float, float]) -> None:
        super().__init__(track, globe)
        self._own, self._centre = own, centre

    def position(self, t_s: float) -> Position:
        x, y, z = self._track.position(t_s)
        return self._globe.below(self._own.zenith((x - self._centre[0], y - self._centre[1], z)), z)


class Course:
    """Great circles from each place to the next."""

    def __init__(self, globe: Globe, latitudes: Any, longitudes: Any) -> None:
        self.globe = globe
        zeniths: Any = zeniths_at(latitudes, longitudes)
        passed: Any = globe.along_ground_m(zeniths[[0, *range(len(zeniths) - 1)]], zeniths).cumsum()
        self.passed_m: Sequence[float] = passed.data
        self.coordinates: Sequence[float] = zeniths.ravel().data


class OnCourse(_Remapped):
    """A track whose x is the distance along a course."""

    def __init__(self, track: Track, course: Course) -> None:
        super().__init__(track, course.globe)
        self._passed_m, self._coordinates = course.passed_m, course.coordinates

    def position(self, t_s: float) -> Position:
        along_m, _, height_m = self._track.position(t_s)
        passed_m, coordinates = self._passed_m, self._coordinates
        leg = max(bisect_right(passed_m, along_m) - 1, 0)
        x, y, z = coordinates[3 * leg], coordinates[3 * leg + 1], coordinates[3 * leg + 2]
        if leg + 1 < len(passed_m):
            part = (along_m - passed_m[leg]) / (passed_m[leg + 1] - passed_m[leg])
            u, v, w = coordinates[3 * leg + 3], coordinates[3 * leg + 4], coordinates[3 * leg + 5]
            angle = 2 * asin(min(sqrt((x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2) / 2, 1.0))
            if angle:  # `below` needs only a direction.
                back, on = sin((1 - part) * angle), sin(part * angle)
                x, y, z = back * x + on * u, back * y + on * v, back * z + on * w
        return self._globe.below((x, y, z), height_m)
