"""What a solar panel gives, in orbit and on the ground."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import atan2, pi, radians

from sim.core.clock import FAILURE
from sim.core.step import to_ns
from sim.physics.motion import Position
from sim.physics.orbit import Constellation, Orbiting
from sim.physics.sun import clear_of_shadow_m, direction, sun_at
from sim.scenario.schema.harvest import Solar
from sim.world.nodes.node import Node
from sim.world.roster import Roster

_ORBIT_STEP_S = 20.0
_GROUND_STEP_S = 60.0
_YEAR_S = 365.2422 * 86400


class Sunlight:
    """For one group. A group that is not in orbit shares the sky of the first that is."""

    def __init__(self, roster: Roster, group: str, spec: Solar) -> None:
        self._sky = roster.skies.get(group) or next(iter(roster.skies.values()), Constellation())
        self._globe, self._origin = roster.globe, roster.settings.find_origin()
        self._watts = spec.power
        self._start_jd = None if spec.sun else self._sky.start_jd
        self._start_rad = 0.0, 0.0
        if spec.sun:
            x, y = self._sky.turned(0.0, 1.0, 0.0)
            self._start_rad = radians(spec.sun.latitude), radians(spec.sun.longitude) - atan2(y, x)

    def _sun(self, time_s: float) -> Position:
        """Its direction, in the frame that does not turn with the Earth."""
        if self._start_jd is not None:
            return direction(*sun_at(self._start_jd + time_s / 86400))
        return direction(self._start_rad[0], self._start_rad[1] + 2 * pi * time_s / _YEAR_S)

    def shine_on(self, node: Node, give: Callable[[float], None]) -> None:
        if isinstance(node.track, Orbiting):
            clear_m = clear_of_shadow_m(node.track.inertial(0.0), self._sun(0.0))
            give(self._watts * (clear_m >= 0))
            self._in_orbit(node, node.track, give, clear_m)
        else:
            self._on_the_ground(node, give)

    def _in_orbit(
        self, node: Node, track: Orbiting, give: Callable[[float], None], clear_m: float
    ) -> None:
        """The edge of the shadow is found between two steps by a straight line."""
        clock = node.clock
        next_s = clock.now_s + _ORBIT_STEP_S
        next_m = clear_of_shadow_m(track.inertial(next_s), self._sun(next_s))
        if (clear_m >= 0) != (next_m >= 0):
            edge = clock.now + to_ns(_ORBIT_STEP_S * clear_m / (clear_m - next_m))
            clock.at(edge, FAILURE, partial(give, self._watts * (next_m >= 0)))
        again = partial(self._in_orbit, node, track, give, next_m)
        clock.at(clock.now + to_ns(_ORBIT_STEP_S), FAILURE, again)

    def _on_the_ground(self, node: Node, give: Callable[[float], None]) -> None:
        """The Sun's height at the middle of each step is held throughout it."""
        clock, origin = node.clock, self._origin
        place = (origin.latitude, origin.longitude) if origin else (0.0, 0.0)
        latitude, longitude = self._globe.degrees_of(node.position) if self._globe else place
        up = direction(radians(latitude), radians(longitude))
        middle_s = clock.now_s + _GROUND_STEP_S / 2
        x, y, z = self._sun(middle_s)
        x, y = self._sky.turned(middle_s, x, y)
        give(self._watts * max(x * up[0] + y * up[1] + z * up[2], 0.0))
        again = partial(self._on_the_ground, node, give)
        clock.at(clock.now + to_ns(_GROUND_STEP_S), FAILURE, again)
