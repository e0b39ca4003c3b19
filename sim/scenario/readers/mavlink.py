"""The numbers of MAVLink's mission commands (MAV_CMD) and frames (MAV_FRAME)."""

WAYPOINTS = 16, 82
LOITER_FOR_EVER, LOITER_TURNS, LOITER_TIME, LOITER_TO_ALTITUDE = 17, 18, 19, 31
RETURN = 20
LANDINGS = 21, 85
TAKEOFFS = 22, 84
DELAY = 93
LAST_NAVIGATION = 95  # The commands below it give a place.
JUMP, TAG, JUMP_TO_TAG = 177, 600, 601
CHANGE_SPEED = 178
SET_HOME = 179
PARACHUTE = 208
ARM = 400
VTOL_TRANSITION = 3000
HOLD_ATTITUDE = 42703
CONDITIONS = 112, 114, 4501
"""A delay, a distance and a gate. They hold back the commands after them, not the vehicle."""

PASSIVE = frozenset(
    (
        *(80, *range(195, 199), 201),  # Regions of interest.
        *(200, 202, 203, 206, 214, 260, *range(521, 535), *range(2000, 2011)),  # Cameras.
        *range(2500, 2512),  # Video and logs.
        *(204, 205, 220, 1000, 1001),  # Gimbals.
        *(*range(181, 185), 187, 211, 216, 405, 406, 2520, 42600),  # Servos, payloads, gear.
        *(115, 194, 210),  # Which way the vehicle faces.
        *(207, 215, 222, *range(5000, 5005), 5100),  # Fences and what to do in an emergency.
        *(95, 159, 188, 189, 240, 300, TAG),  # Markers.
        *(223, 510, 511, 512, 2600, 10001, 42007),  # The engine, radios and sensors.
    )
)
"""The commands that change neither where the vehicle goes nor when."""

ABOVE_SEA = 0, 5
ABOVE_HOME = 3, 6
ABOVE_TERRAIN = 10, 11
