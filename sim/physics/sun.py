"""Where the Sun is, and whether a place or a satellite is in its light."""

from math import asin, atan2, cos, radians, sin, sqrt

from sim.physics.globe import EARTH_RADIUS_M
from sim.physics.motion import Position

_J2000 = 2_451_545.0


def sun_at(julian_date: float) -> tuple[float, float]:
    """Return its declination and right ascension in radians, to about 0.01°."""
    days = julian_date - _J2000
    anomaly = radians(357.528 + 0.9856003 * days)
    along = radians(280.460 + 0.9856474 * days + 1.915 * sin(anomaly) + 0.020 * sin(2 * anomaly))
    tilt = radians(23.439 - 4e-7 * days)
    return asin(sin(tilt) * sin(along)), atan2(cos(tilt) * sin(along), cos(along))


def direction(latitude_rad: float, longitude_rad: float) -> Position:
    level = cos(latitude_rad)
    return level * cos(longitude_rad), level * sin(longitude_rad), sin(latitude_rad)


def clear_of_shadow_m(place: Position, sun: Position) -> float:
    """Return how far a point is outside the Earth's cylindrical shadow; inside, below 0."""
    behind_m = min(place[0] * sun[0] + place[1] * sun[1] + place[2] * sun[2], 0.0)
    squared = place[0] ** 2 + place[1] ** 2 + place[2] ** 2 - behind_m**2
    return sqrt(max(squared, 0.0)) - EARTH_RADIUS_M
