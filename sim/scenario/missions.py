"""Fly a MAVLink mission: turn its commands into a track."""

from math import hypot, pi

from sim.inputs.errors import InputError
from sim.physics.motion import Knot, Loop, Position, Track, through
from sim.scenario.geography import Origin, TooFar
from sim.scenario.mission_files import ABOVE_SEA, LAST_NAVIGATION, TAKEOFFS, Item, Mission

# MAV_CMD
_WAYPOINTS = (16, 82)  # A spline is flown straight.
_LOITER_FOR_EVER, _LOITER_TURNS, _LOITER_TIME, _LOITER_TO_ALTITUDE = 17, 18, 19, 31
_RETURN, _LANDINGS = 20, (21, 85)
_DELAY, _JUMP, _CHANGE_SPEED = 93, 177, 178
_POINT_CAMERA = 80
_CHANGE_ALTITUDE, _REPOSITION, _JUMP_TO_TAG = (113, 186), 192, 601
# MAV_FRAME. The ground is flat, so heights above terrain are heights above home.
_ABOVE_HOME = 3, 6, 10, 11

_DEFAULT_SPEED = 5.0
_MOST_STEPS = 100_000


def fly(
    mission: Mission, origin: Origin, speed: float | None, climb: float, skip_s: float
) -> Track:
    """Return the track from `skip_s` into the flight. A `speed` overrides the mission's."""
    flight = _Flight(mission, origin, speed, climb)
    items = mission.items
    index_of = {item.number: index for index, item in enumerate(items)}
    repeats = {index: item.params[1] for index, item in enumerate(items) if item.command == _JUMP}
    laps: dict[object, int] = {}
    index = 0
    for _ in range(_MOST_STEPS):
        if index == len(items):
            return through([(t_s - skip_s, x, y, z) for t_s, x, y, z in flight.knots])
        item = items[index]
        if item.command != _JUMP:
            flight.obey(item)
            index = len(items) if item.command in (_LOITER_FOR_EVER, _RETURN) else index + 1
        elif 0 <= repeats[index] < 1:
            index += 1
        elif (target := index_of.get(int(item.params[0]))) is None:
            raise mission.error(item, f"jumps to item {item.params[0]:g}, which is not there")
        elif repeats[index] > 0:
            repeats[index] -= 1
            index = target
        else:
            # A jump without end: the flight repeats from the first time that it was in this state.
            state, last = (index, flight.at, flight.speed, *repeats.values()), len(flight.knots) - 1
            if state not in laps:
                laps[state], index = last, target
            elif laps[state] < last:
                return Loop(flight.knots, laps[state], skip_s)
            else:
                index = len(items)
    raise InputError(f"its jumps make more than {_MOST_STEPS:,} steps", file=mission.path)


class _Flight:
    def __init__(self, mission: Mission, origin: Origin, speed: float | None, climb: float) -> None:
        self.mission = mission
        self.fixed_speed = speed
        self.usual_speed = self.speed = speed or mission.speed or _DEFAULT_SPEED
        self.climb = climb
        placed = [item for item in mission.items if item.has_place]
        try:
            east, north = origin.metres(
                [mission.home.latitude, *(item.latitude for item in placed)],
                [mission.home.longitude, *(item.longitude for item in placed)],
            )
        except TooFar as far:
            if far.index:
                raise mission.error(placed[far.index - 1], str(far)) from None
            raise InputError(str(far), file=mission.path, key="home") from None
        self.home, *points = zip(east.tolist(), north.tolist(), strict=True)
        self.points = dict(zip(placed, points, strict=True))
        self.knots: list[Knot] = [(0.0, *self.home, 0.0)]

    @property
    def at(self) -> Position:
        return self.knots[-1][1:]

    def obey(self, item: Item) -> None:
        command, (first, second, third, _) = item.command, item.params
        in_space = item.has_place or (command < LAST_NAVIGATION and item.altitude_m)
        if in_space and item.frame not in (*ABOVE_SEA, *_ABOVE_HOME):
            raise self.mission.error(item, f"frame {item.frame} has no latitude and longitude")
        x, y, z = self.at
        point = self.points.get(item, (x, y))
        if command in TAKEOFFS:
            self.go(x, y, self.height_m(item))
            self.go(*point, self.at[2])
        elif command in (*_LANDINGS, _RETURN):
            point = self.home if command == _RETURN else point
            self.go(*point, z)
            self.go(*point, 0.0)
        elif command in (*_WAYPOINTS, _LOITER_TIME):
            self.go(*point, self.height_m(item))
            self.wait(first)
        elif command in (_LOITER_FOR_EVER, _LOITER_TO_ALTITUDE):
            self.go(*point, self.height_m(item))
        elif command == _LOITER_TURNS:
            self.go(*point, self.height_m(item))
            self.wait(first * 2 * pi * abs(third) / self.speed)
        elif command == _DELAY:
            if first < 0:
                raise self.mission.error(item, "waits for a time of day, which a run does not have")
            self.wait(first)
        elif command == _CHANGE_SPEED:
            # Kinds 0 and 1 are air and ground speed; -1 keeps the speed, and -2 restores it.
            if first in (0, 1) and not self.fixed_speed and (second > 0 or second == -2):
                self.speed = second if second > 0 else self.usual_speed
        elif command in (*_CHANGE_ALTITUDE, _REPOSITION, _JUMP_TO_TAG) or (
            command < LAST_NAVIGATION and command != _POINT_CAMERA
        ):
            raise self.mission.error(item, f"command {command} moves in a way that is not modelled")

    def height_m(self, item: Item) -> float:
        home_m = self.mission.home_altitude_m
        if not item.altitude_m:
            return self.at[2]
        if item.frame in _ABOVE_HOME:
            home_m = 0.0
        elif home_m is None:
            raise self.mission.error(item, "its altitude is above sea level, but there is no home")
        if item.altitude_m < home_m:
            cause = f"is {home_m - item.altitude_m:g} m below home, and the ground is flat"
            raise self.mission.error(item, cause)
        return item.altitude_m - home_m

    def go(self, x: float, y: float, z: float) -> None:
        from_x, from_y, from_z = self.at
        span_s = max(hypot(x - from_x, y - from_y) / self.speed, abs(z - from_z) / self.climb)
        self.reach(span_s, (x, y, z))

    def wait(self, span_s: float) -> None:
        self.reach(span_s, self.at)

    def reach(self, span_s: float, position: Position) -> None:
        now_s = self.knots[-1][0]
        if now_s + span_s > now_s:
            self.knots.append((now_s + span_s, *position))
