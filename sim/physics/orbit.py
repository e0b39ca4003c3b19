"""Satellites, and how they are seen from the ground.

Satellites are in the tangent frame: Cartesian metres east, north and up from the origin, with the
Earth a sphere below it. Ground positions are east, north and height above that sphere.
"""

from collections.abc import Sequence
from math import inf, pi, radians, sqrt
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

LIGHT_SPEED = 299_792_458.0
EARTH_RADIUS_M = 6_371_000.0
EARTH_GM = 3.986004418e14
EARTH_TURN_RATE = 7.2921159e-5  # rad/s, against the stars

Floats = NDArray[np.float64]
_CENTRE = np.array([0.0, 0.0, -EARTH_RADIUS_M])
_LOWEST_PERIGEE_KM = 50.0  # Above the dips at which SGP4 fails for part of each orbit.


class Constellation(Protocol):
    """A set of satellites."""

    def positions(self, t_s: float) -> Floats:
        """Return the (n, 3) positions in the tangent frame."""


class Walker:
    """Circular orbits in evenly spaced planes, numbered plane by plane, over a turning sphere.

    Satellite 0 crosses the equator northwards at longitude 0 at time `-ahead_s`.
    """

    def __init__(
        self,
        *,
        altitude_m: float,
        inclination_deg: float,
        planes: int,
        per_plane: int,
        phasing: int,
        spread_deg: float,
        latitude_deg: float,
        longitude_deg: float,
        ahead_s: float,
    ) -> None:
        radius_m = EARTH_RADIUS_M + altitude_m
        plane, place = np.divmod(np.arange(planes * per_plane), per_plane)
        node = radians(spread_deg) * plane / planes
        tilt = radians(inclination_deg)
        # Two radii of each orbit: to its ascending node, and a quarter of a turn further on.
        self._to_node = radius_m * np.column_stack([np.cos(node), np.sin(node), 0 * node])
        self._to_apex = radius_m * np.column_stack(
            [-np.sin(node) * np.cos(tilt), np.cos(node) * np.cos(tilt), 0 * node + np.sin(tilt)]
        )
        self._phase = 2 * pi * (place + phasing * plane / planes)[:, None] / per_plane
        self._turn_rate = sqrt(EARTH_GM / radius_m**3)
        self._site = radians(latitude_deg), radians(longitude_deg)
        self._ahead_s = ahead_s

    def positions(self, t_s: float) -> Floats:
        t_s += self._ahead_s
        angle = self._phase + self._turn_rate * t_s
        inertial = np.cos(angle) * self._to_node + np.sin(angle) * self._to_apex
        latitude, longitude = self._site
        tangent: Floats = inertial @ _axes(latitude, longitude + EARTH_TURN_RATE * t_s) + _CENTRE
        return tangent


class Propagated:
    """Satellites moved by SGP4 from `sgp4.api.Satrec` elements, seen from a point on WGS 84."""

    def __init__(
        self,
        elements: Sequence[Any],
        start_jd: tuple[float, float],
        latitude_deg: float,
        longitude_deg: float,
    ) -> None:
        from pymap3d import geodetic2ecef
        from sgp4.api import SatrecArray
        from sgp4.propagation import gstime

        self._elements = elements
        self._satellites = SatrecArray(list(elements))
        self._falls_s = np.full(len(elements), inf)
        self._falls_known_until_s = -inf
        self._start_jd = start_jd
        latitude, longitude = radians(latitude_deg), radians(longitude_deg)
        self._site = latitude, longitude + gstime(sum(start_jd))
        site_m = np.array(geodetic2ecef(latitude_deg, longitude_deg, 0.0))
        self._site_m = site_m @ _axes(latitude, longitude)

    def positions(self, t_s: float) -> Floats:
        if t_s > self._falls_known_until_s:
            self._falls_known_until_s = until_s = 2 * t_s + 86400
            self._falls_s[:] = [fall_s(one, self._start_jd, until_s) for one in self._elements]
        day, fraction = self._start_jd
        errors, km, _ = self._satellites.sgp4(np.array([day]), np.array([fraction + t_s / 86400]))
        latitude, longitude = self._site
        axes = _axes(latitude, longitude + EARTH_TURN_RATE * t_s)
        tangent: Floats = 1000.0 * km[:, 0] @ axes - self._site_m
        # One that has come down is in nobody's view.
        tangent[(errors[:, 0] != 0) | (self._falls_s <= t_s)] = _CENTRE
        return tangent


def fall_s(elements: Any, start_jd: tuple[float, float], until_s: float) -> float:
    """When a satellite comes down, from `start_jd`, or infinity if it is still up at `until_s`.

    Long after a fall, SGP4 gives positions again without an error, so this searches from the epoch.
    """

    def is_down(minutes: float) -> bool:
        if elements.sgp4_tsince(minutes)[0]:
            return True
        perigee = elements.am * (1 - elements.em)
        return bool((perigee - 1) * elements.radiusearthkm < _LOWEST_PERIGEE_KM)

    start = 1440 * (start_jd[0] - elements.jdsatepoch + start_jd[1] - elements.jdsatepochF)
    if start < 0 and is_down(start):
        return 0.0
    up, down = 0.0, 5.0  # Minutes from the epoch.
    while not is_down(down):
        if 60 * (down - start) > until_s:
            return inf
        up, down = down, 1.5 * down
    while down - up > 1 / 60:
        middle = (up + down) / 2
        up, down = (up, middle) if is_down(middle) else (middle, down)
    fallen_s: float = 60 * ((down if up else 0.0) - start)
    return fallen_s if fallen_s <= until_s else inf


def lift(ground: ArrayLike) -> Floats:
    """Return (m, 3) ground positions in the tangent frame."""
    points = np.asarray(ground, dtype=float)
    tangent: Floats = _zenith(points) * (EARTH_RADIUS_M + points[:, 2:]) + _CENTRE
    return tangent


def look(ground: ArrayLike, satellites: ArrayLike) -> tuple[Floats, Floats]:
    """Return the (m, n) ranges in metres and elevations in degrees from m ground positions."""
    points = np.asarray(ground, dtype=float)
    radii = np.asarray(satellites, dtype=float) - _CENTRE
    # In each observer's vertical plane, so that no (m, n, 3) array is made.
    along = _zenith(points) @ radii.T
    across = np.sqrt(np.maximum((radii**2).sum(axis=1) - along**2, 0.0))
    up = along - (EARTH_RADIUS_M + points[:, 2:])
    return np.sqrt(across**2 + up**2), np.degrees(np.arctan2(up, across))


def clear_of_earth(a: ArrayLike, b: ArrayLike) -> NDArray[np.bool_]:
    """Return whether each line between two points of the tangent frame misses it.

    Coordinates are along the last axis, and the others broadcast.
    """
    start, end = np.asarray(a, dtype=float) - _CENTRE, np.asarray(b, dtype=float) - _CENTRE
    start_squared, cross = np.vecdot(start, start), np.vecdot(start, end)
    length_squared = np.maximum(start_squared - 2 * cross + np.vecdot(end, end), 1.0)
    inward = start_squared - cross
    part = np.clip(inward / length_squared, 0.0, 1.0)
    lowest_squared = start_squared - 2 * part * inward + part**2 * length_squared
    # The centimetre keeps rounding from burying an end that is on the surface.
    clear: NDArray[np.bool_] = lowest_squared >= (EARTH_RADIUS_M - 0.01) ** 2
    return clear


def _zenith(ground: Floats) -> Floats:
    sideways = ground[:, :2] / EARTH_RADIUS_M
    upward_squared = 1.0 - (sideways**2).sum(axis=1)
    if (upward_squared < 0.0).any():
        raise ValueError("a ground position is more than an Earth radius from the origin")
    return np.column_stack([sideways, np.sqrt(upward_squared)])


def _axes(latitude_rad: float, longitude_rad: float) -> Floats:
    """Return east, north and up at a site as columns, in Earth-centred coordinates."""
    from pymap3d import enu2uvw

    east, north, up = np.eye(3)
    return np.array(enu2uvw(east, north, up, latitude_rad, longitude_rad, deg=False))
