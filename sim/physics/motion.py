"""Tracks: where a node is at any time. Every answer depends on the time asked for alone."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from math import cos, dist, floor, hypot, inf, sin
from typing import Protocol

Position = tuple[float, float, float]
"""Metres east, north and above the ground."""

Knot = tuple[float, float, float, float]
"""A time in seconds, and the position at that time."""


class Track(Protocol):
    """The motion of one node."""

    def position(self, t_s: float) -> Position: ...

    def speed(self, t_s: float) -> float:
        """Return the speed over the ground in m/s, from `t_s` until `next_change_s(t_s)`."""

    def next_change_s(self, t_s: float) -> float:
        """Return the first time after `t_s` at which the speed may change, or infinity."""


class Circle:
    """Level flight round a centre, anticlockwise from `phase_rad` (0 is due east of it)."""

    def __init__(self, centre: Position, radius_m: float, speed: float, phase_rad: float) -> None:
        self._shape = (*centre, radius_m, speed / radius_m, phase_rad)
        self._speed = speed

    def position(self, t_s: float) -> Position:
        x, y, z, radius_m, turn_rate, phase_rad = self._shape
        angle = phase_rad + turn_rate * t_s
        return x + radius_m * cos(angle), y + radius_m * sin(angle), z

    def speed(self, t_s: float) -> float:
        return self._speed

    def next_change_s(self, t_s: float) -> float:
        return inf


class Polyline:
    """Straight legs between knots at increasing times; at rest before and after them."""

    def __init__(
        self, times_s: Sequence[float], x: Sequence[float], y: Sequence[float], z: Sequence[float]
    ) -> None:
        self._times_s = times_s
        self._coordinates = x, y, z
        # The leg last asked about: its span, then a knot on it and its velocity.
        self._begin_s = self._end_s = inf
        self._leg = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def position(self, t_s: float) -> Position:
        if not self._begin_s <= t_s < self._end_s:
            self._seek(t_s)
        knot_s, x, y, z, vx, vy, vz = self._leg
        elapsed_s = t_s - knot_s
        return x + vx * elapsed_s, y + vy * elapsed_s, z + vz * elapsed_s

    def speed(self, t_s: float) -> float:
        if not self._begin_s <= t_s < self._end_s:
            self._seek(t_s)
        return hypot(self._leg[4], self._leg[5])

    def next_change_s(self, t_s: float) -> float:
        if not self._begin_s <= t_s < self._end_s:
            self._seek(t_s)
        return self._end_s

    def _seek(self, t_s: float) -> None:
        times_s = self._times_s
        after = bisect_right(times_s, t_s)
        self._enter(
            after,
            times_s[after - 1] if after else -inf,
            times_s[after] if after < len(times_s) else inf,
        )

    def _enter(self, after: int, begin_s: float, end_s: float) -> None:
        """Make the leg that ends at knot `after` the current one."""
        x, y, z = self._coordinates
        self._begin_s, self._end_s = begin_s, end_s
        i = max(after - 1, 0)
        span_s = end_s - begin_s
        if span_s == inf:
            self._leg = (0.0, x[i], y[i], z[i], 0.0, 0.0, 0.0)
        else:
            vx, vy = (x[after] - x[i]) / span_s, (y[after] - y[i]) / span_s
            self._leg = (begin_s, x[i], y[i], z[i], vx, vy, (z[after] - z[i]) / span_s)


class Loop(Polyline):
    """A polyline that repeats for ever from knot `first`, where its last knot also lies.

    The node is `ahead_s` into the route at time 0.
    """

    def __init__(self, knots: Sequence[Knot], first: int = 0, ahead_s: float = 0.0) -> None:
        times_s, x, y, z = zip(*knots, strict=True)
        super().__init__([t_s - ahead_s for t_s in times_s], x, y, z)
        self._first = first
        self._period_s = knots[-1][0] - knots[first][0]

    def _seek(self, t_s: float) -> None:
        times_s, first = self._times_s, self._first
        if t_s < times_s[first]:
            super()._seek(t_s)
            return
        legs = len(times_s) - 1 - first

        def knot_s(count: int) -> float:
            lap, leg = divmod(count, legs)
            return times_s[first + leg] + lap * self._period_s

        # Searching the very times that are reported keeps rounding from landing on the wrong leg.
        earlier = max(floor((t_s - times_s[first]) / self._period_s) - 1, 0) * legs
        count = earlier + bisect_right(range(earlier, earlier + 3 * legs), t_s, key=knot_s) - 1
        self._enter(first + count % legs + 1, knot_s(count), knot_s(count + 1))


class Endless(Polyline):
    """A polyline whose knots are drawn from an endless iterator only as far as they are needed."""

    def __init__(self, knots: Iterator[Knot]) -> None:
        self._knots = knots
        self._columns = array("d"), array("d"), array("d"), array("d")
        super().__init__(*self._columns)

    def _seek(self, t_s: float) -> None:
        times_s, x, y, z = self._columns
        while not times_s or times_s[-1] <= t_s:
            knot = next(self._knots)
            times_s.append(knot[0])
            x.append(knot[1])
            y.append(knot[2])
            z.append(knot[3])
        super()._seek(t_s)


def timed(stops: Iterable[tuple[Position, float, float]]) -> list[Knot]:
    """Return the knots, from time 0, of stops given as (position, speed towards it, pause_s)."""
    knots: list[Knot] = []
    for position, speed, pause_s in stops:
        if not knots:
            knots.append((0.0, *position))
        for span_s in (dist(knots[-1][1:], position) / speed, pause_s):
            if knots[-1][0] + span_s > knots[-1][0]:
                knots.append((knots[-1][0] + span_s, *position))
    return knots


def through(knots: Sequence[Knot]) -> Polyline:
    """Return the track that passes each knot once."""
    return Polyline(*zip(*knots, strict=True))
