"""Fly a MAVLink mission: turn its commands into a track."""

from math import hypot, pi

from sim.inputs.errors import InputError
from sim.inputs.reading import Reading
from sim.physics.motion import Knot, Loop, Position, Track, through
from sim.scenario.readers import mavlink
from sim.scenario.readers.mission_files import Item, Mission
from sim.scenario.schema.geography import Map, Origin

_DEFAULT_SPEED = 5.0
_DEFAULT_CLIMB = 3.0
_TURN_ON_THE_SPOT_S = 18.0  # ArduCopter's default CIRCLE_RATE is 20° a second.
_MOST_STEPS = 100_000
_JUMPS = mavlink.JUMP, mavlink.JUMP_TO_TAG
_SPEED_KINDS = {0: "level", 1: "level", 2: "up", 3: "down"}  # Air, ground, climb and descent.
_USUAL_SPEED = -2
_AS_MULTICOPTER, _AS_PLANE = 3, 4  # MAV_VTOL_STATE
_RELEASE = 2  # PARACHUTE_ACTION


class Flight:
    """A mission as flown. A `speed` or a `climb` overrides the mission's own."""

    def __init__(
        self, mission: Mission, origin: Map, speed: float | None, climb: float | None
    ) -> None:
        self._mission = mission
        self._fixed = {"level": speed, "up": climb, "down": climb}
        self._usual = {"level": _DEFAULT_SPEED, "up": _DEFAULT_CLIMB, "down": _DEFAULT_CLIMB}
        self._ordered = dict(self._usual)
        self._fly_as(plane=mission.winged)
        self._condition: Item | None = None
        home, self._points = _in_metres(mission, origin)
        self._home = (*home, 0.0)
        self.knots: list[Knot] = [(0.0, *self._home)]
        self.repeats_from = self._follow()
        """The knot that the flight returns to for ever, if any."""

    def track(self, skip_s: float) -> Track:
        """Return the track from `skip_s` into the flight."""
        if self.repeats_from is not None:
            return Loop(self.knots, self.repeats_from, skip_s)
        return through([(t_s - skip_s, x, y, z) for t_s, x, y, z in self.knots])

    def reading(self, skip_s: float) -> Reading:
        mission = self._mission
        times_s, east, north, up = ((min(one), max(one)) for one in zip(*self.knots, strict=True))
        passive = sorted({item.command for item in mission.items} & mavlink.PASSIVE)
        if self.repeats_from is None:
            end = "at rest " + ("in the air" if self._at[2] else "on the ground")
        else:
            end = f"never: it repeats every {times_s[1] - self.knots[self.repeats_from][0]:,.1f} s"
        details = {"home": f"{mission.home.latitude}, {mission.home.longitude}", "ends": end}
        if passive:
            details["commands ignored"] = ", ".join(map(str, passive))
        return Reading(
            mission.path,
            "a MAVLink mission",
            len(mission.items),
            "command",
            span_s=(-skip_s, times_s[1] - skip_s),
            east_m=east,
            north_m=north,
            heights_m=up,
            details=details,
        )

    def _follow(self) -> int | None:
        items = self._mission.items
        targets = {(mavlink.JUMP, item.number): index for index, item in enumerate(items)}
        for index, item in enumerate(items):
            if item.command == mavlink.TAG:
                targets.setdefault((mavlink.JUMP_TO_TAG, int(item.params[0])), index)
        repeats = {at: item.params[1] for at, item in enumerate(items) if item.command in _JUMPS}
        laps: dict[object, int] = {}
        index = 0
        for _ in range(_MOST_STEPS):
            if index == len(items):
                return None
            item = items[index]
            if item.command not in _JUMPS:
                self._obey(item)
                if item.command in (mavlink.LOITER_FOR_EVER, mavlink.RETURN):
                    return None
                index += 1
            elif 0 <= repeats[index] < 1:
                index += 1
            elif (target := targets.get((item.command, int(item.params[0])))) is None:
                what = "item" if item.command == mavlink.JUMP else "tag"
                raise self._mission.error(
                    item, f"jumps to {what} {item.params[0]:g}, which is not there"
                )
            elif repeats[index] > 0:
                repeats[index] -= 1
                index = target
            else:
                # A jump without end: the flight repeats from the first time it was in this state.
                state = (index, self._at, self._home, *self._ordered.values(), *repeats.values())
                last = len(self.knots) - 1
                if state in laps:
                    return laps[state] if laps[state] < last else None
                laps[state], index = last, target
        raise InputError(f"its jumps make more than {_MOST_STEPS:,} steps", file=self._mission.path)

    @property
    def _at(self) -> Position:
        return self.knots[-1][1:]

    def _speed(self, kind: str) -> float:
        return self._fixed[kind] or self._ordered[kind]

    def _obey(self, item: Item) -> None:
        command, first = item.command, item.params[0]
        if command in mavlink.CONDITIONS:
            self._condition = item
        elif command in (mavlink.CHANGE_SPEED, mavlink.SET_HOME, mavlink.VTOL_TRANSITION):
            self._configure(item)
        elif not (
            command in mavlink.PASSIVE
            or (command == mavlink.PARACHUTE and first != _RELEASE)
            or (command == mavlink.ARM and (first == 1 or not self._at[2]))
        ):
            self._condition = None
            self._move(item)

    def _configure(self, item: Item) -> None:
        if self._condition:
            cause = (
                f"command {self._condition.command} holds back item {item.number} until partway "
                "along a leg, which is not modelled; put a waypoint there instead"
            )
            raise self._mission.error(self._condition, cause)
        first, second, *_ = item.params
        if item.command == mavlink.SET_HOME:
            self._home = self._target(item, self._home) if item.has_place else self._at
        elif item.command == mavlink.VTOL_TRANSITION:
            if first in (_AS_MULTICOPTER, _AS_PLANE):
                self._fly_as(plane=first == _AS_PLANE)
        elif second <= 0 and second != _USUAL_SPEED:
            return
        elif (kind := _SPEED_KINDS.get(int(first))) is None:
            raise self._mission.error(item, f"its type of speed is {first:g}, not 0 to 3")
        else:
            self._ordered[kind] = second if second > 0 else self._usual[kind]

    def _fly_as(self, *, plane: bool) -> None:
        if speed := self._mission.cruise_speed if plane else self._mission.hover_speed:
            self._ordered["level"] = self._usual["level"] = speed

    def _move(self, item: Item) -> None:
        command, (first, second, third, _) = item.command, item.params
        x, y, z = self._at
        if command in mavlink.TAKEOFFS:
            target = self._target(item, self._at)
            self._go(x, y, target[2])
            self._go(*target)
        elif command in (*mavlink.LANDINGS, mavlink.RETURN):
            x, y = self._home[:2] if command == mavlink.RETURN else self._point(item, self._at)
            self._go(x, y, z)
            self._go(x, y, 0.0)
        elif command in (*mavlink.WAYPOINTS, mavlink.LOITER_TIME):  # A spline is flown straight.
            self._go(*self._target(item, self._at))
            self._reach(first, self._at)
        elif command in (mavlink.LOITER_FOR_EVER, mavlink.LOITER_TO_ALTITUDE):
            self._go(*self._target(item, self._at))
        elif command == mavlink.LOITER_TURNS:
            self._go(*self._target(item, self._at))
            turn_s = 2 * pi * abs(third) / self._speed("level") or _TURN_ON_THE_SPOT_S
            self._reach(first * turn_s, self._at)
        elif command == mavlink.DELAY:
            if first < 0 or (not first and any(value > 0 for value in item.params)):
                raise self._mission.error(
                    item, "waits for a time of day, which a run does not have"
                )
            self._reach(first, self._at)
        elif command == mavlink.HOLD_ATTITUDE and not second and not third:
            self._hold_level(first, climb=item.latitude)
        else:
            cause = (
                f"command {command} may take time or move the vehicle in a way that is not "
                "modelled; delete the item, or put waypoints or a delay in its place"
            )
            raise self._mission.error(item, cause)

    def _hold_level(self, span_s: float, climb: float) -> None:
        x, y, z = self._at
        climb = min(max(climb, -self._speed("down")), self._speed("up"))
        moving_s = min(span_s, z / -climb) if climb < 0 else span_s
        self._reach(moving_s, (x, y, max(z + climb * span_s, 0.0)))
        self._reach(span_s - moving_s, self._at)

    def _point(self, item: Item, unset: Position) -> tuple[float, float]:
        frames = (*mavlink.ABOVE_SEA, *mavlink.ABOVE_HOME, *mavlink.ABOVE_TERRAIN)
        if (item.has_place or item.altitude_m) and item.frame not in frames:
            raise self._mission.error(item, f"frame {item.frame} has no latitude and longitude")
        return self._points.get(item, unset[:2])

    def _target(self, item: Item, unset: Position) -> Position:
        """The place that an item gives, with what it leaves out taken from `unset`."""
        x, y = self._point(item, unset)
        if not item.altitude_m:
            return x, y, unset[2]
        if item.frame in mavlink.ABOVE_HOME:
            height_m = item.altitude_m + self._home[2]
        elif item.frame in mavlink.ABOVE_TERRAIN:
            height_m = item.altitude_m
        elif self._mission.home_altitude_m is None:
            raise self._mission.error(item, "its altitude is above sea level, but there is no home")
        else:
            height_m = item.altitude_m - self._mission.home_altitude_m
        if height_m < 0:
            raise self._mission.error(
                item, f"is {-height_m:g} m below home, and the ground is flat"
            )
        return x, y, height_m

    def _go(self, x: float, y: float, z: float) -> None:
        from_x, from_y, from_z = self._at
        level_s = hypot(x - from_x, y - from_y) / self._speed("level")
        upright_s = abs(z - from_z) / self._speed("up" if z > from_z else "down")
        self._reach(max(level_s, upright_s), (x, y, z))

    def _reach(self, span_s: float, position: Position) -> None:
        now_s = self.knots[-1][0]
        if now_s + span_s > now_s:
            self.knots.append((now_s + span_s, *position))


def places_of(mission: Mission) -> tuple[list[float], list[float]]:
    """The latitudes and longitudes of home, and of each item that has them."""
    placed: list[Origin | Item] = [
        mission.home,
        *(item for item in mission.items if item.has_place),
    ]
    return [one.latitude for one in placed], [one.longitude for one in placed]


def _in_metres(
    mission: Mission, origin: Map
) -> tuple[tuple[float, float], dict[Item, tuple[float, float]]]:
    """Home, and the place of each item that has one."""
    placed = [item for item in mission.items if item.has_place]
    east, north = origin.metres(*places_of(mission))
    home, *points = zip(east.tolist(), north.tolist(), strict=True)
    return home, dict(zip(placed, points, strict=True))
