"""Random motion at a constant height, as endless sequences of knots."""

from collections.abc import Iterator
from math import cos, hypot, inf, pi, sin, sqrt

import numpy as np

from sim.physics.motion import Knot, Position

_BLOCK = 16  # Draws at a time: few, as thousands of nodes each hold a block.


def random_waypoint(
    start: Position,
    area_m: tuple[float, float],
    speeds: tuple[float, float],
    pause_s: float,
    rng: np.random.Generator,
) -> Iterator[Knot]:
    """Go to a uniform point of the area at a speed uniform in `speeds`, pause, and repeat."""
    t_s, (x, y, z) = 0.0, start
    slowest, fastest = speeds
    yield t_s, x, y, z
    while True:
        for east, north, pace in rng.random((_BLOCK, 3)).tolist():
            to_x, to_y = east * area_m[0], north * area_m[1]
            t_s += hypot(to_x - x, to_y - y) / (slowest + pace * (fastest - slowest))
            x, y = to_x, to_y
            yield t_s, x, y, z
            if pause_s:
                t_s += pause_s
                yield t_s, x, y, z


def gauss_markov(
    start: Position,
    area_m: tuple[float, float],
    *,
    mean_speed: float,
    speed_std: float,
    heading_std_rad: float,
    memory: float,
    step_s: float,
    rng: np.random.Generator,
) -> Iterator[Knot]:
    """Hold a speed and a heading for each step, both AR(1) processes, and bounce off the edges."""
    x, y, z = start
    # A node that starts outside the area roams the smallest rectangle that holds both.
    west, east = min(x, 0.0), max(x, area_m[0])
    south, north = min(y, 0.0), max(y, area_m[1])
    course = rng.uniform(0.0, 2 * pi)
    surge, veer = rng.standard_normal(2).tolist()
    innovation = sqrt(1.0 - memory * memory)
    mirror_x = mirror_y = 1.0
    t_s, step = 0.0, 0
    yield t_s, x, y, z
    while True:
        for new_surge, new_veer in rng.standard_normal((_BLOCK, 2)).tolist():
            speed = max(mean_speed + speed_std * surge, 0.0)
            heading = course + heading_std_rad * veer
            step += 1
            end_s = step * step_s
            while t_s < end_s:
                vx, vy = mirror_x * speed * cos(heading), mirror_y * speed * sin(heading)
                to_side_s = ((east if vx > 0 else west) - x) / vx if vx else inf
                to_end_s = ((north if vy > 0 else south) - y) / vy if vy else inf
                span_s = min(end_s - t_s, to_side_s, to_end_s)
                t_s = end_s if span_s == end_s - t_s else t_s + span_s
                x = min(max(x + vx * span_s, west), east)
                y = min(max(y + vy * span_s, south), north)
                if span_s == to_side_s:
                    mirror_x = -mirror_x
                if span_s == to_end_s:
                    mirror_y = -mirror_y
                yield t_s, x, y, z
            surge = memory * surge + innovation * new_surge
            veer = memory * veer + innovation * new_veer
