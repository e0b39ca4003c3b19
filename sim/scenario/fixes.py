"""Read positions from CSV files: static ones, and the tracks of one vehicle or many."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sim.inputs.errors import InputError
from sim.inputs.table import Table
from sim.inputs.units import ANGLE, LENGTH
from sim.physics.motion import Polyline, Track
from sim.scenario.geography import Origin, TooFar
from sim.scenario.parsed import parsed_once
from sim.scenario.series import (
    TIME_NAMES,
    Columns,
    Floats,
    Mask,
    Rows,
    Series,
    measured,
    missing_columns,
    split,
)


def _lengths(*names: str) -> tuple[str, ...]:
    return tuple(name + unit for name in names for unit in ("", "_m", "_km", "_ft"))


_USUAL = {
    "x": _lengths("x", "east", "pos_x"),
    "y": _lengths("y", "north", "pos_y"),
    "z": _lengths(
        "z", "up", "pos_z", "height", "agl", "altitude", "alt", "altitude_msl", "alt_msl"
    ),
    "latitude": ("latitude", "lat", "latitude_deg", "lat_deg"),
    "longitude": ("longitude", "lon", "lng", "long", "longitude_deg", "lon_deg"),
}
_USUAL_IN_TRACKS = _USUAL | {
    "time": TIME_NAMES,
    "vehicle": (
        "vehicle",
        "vehicle_id",
        "mmsi",
        "node",
        "uav",
        "ship",
        "vessel",
        "terminal",
        "track_id",
        "identity",
        "id",
        "name",
    ),
}
_AIS_NO_FIX = 91.0, 181.0
_SAME_PLACE_M = 50.0  # Two reports in one tick of a coarse clock.
_DEGREE_M = 111_000.0
# Headings of a receiver's own altitude, as in gps.alt, which is above the sea or the ellipsoid.
_RECEIVER_ALTITUDE = re.compile(r"(?i)msl|gps|ellips|\.alt")
_GROUND_HINT = "give the ground's level as `ground`, or ignore heights with `columns: {z: null}`"


class PlaceColumns(Columns):
    """The column names of a file of positions."""

    x: str | None = ""
    """The column of metres east."""
    y: str | None = ""
    """The column of metres north."""
    z: str | None = ""
    """The column of heights in metres."""
    latitude: str | None = ""
    """The column of degrees north."""
    longitude: str | None = ""
    """The column of degrees east."""


class TrackColumns(PlaceColumns):
    """The column names of a file of tracks."""

    time: str = ""
    """The column of seconds or timestamps."""
    vehicle: str | None = ""
    """The column that tells vehicles apart."""


@dataclass(frozen=True, eq=False)
class Places:
    """Two or three columns: x and y, or latitude and longitude if `first_fix`; then heights."""

    path: Path
    columns: tuple[Floats, ...]
    first_fix: Origin | None
    _mapped: dict[Origin, tuple[Floats, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0])

    def metres(self, origin: Origin | None) -> tuple[Floats, ...]:
        if self.first_fix is None:
            return self.columns
        origin = origin or self.first_fix
        if origin not in self._mapped:
            try:
                mapped = (*origin.metres(*self.columns[:2]), *self.columns[2:])
            except TooFar as far:
                raise InputError(str(far), file=self.path) from None
            self._mapped.clear()
            self._mapped[origin] = mapped
        return self._mapped[origin]


@dataclass(frozen=True, eq=False)
class Fixes:
    """Places in the order of their series."""

    series: Series
    places: Places

    def presence_s(self, member: int) -> tuple[float, float] | None:
        """The first and last fix of a vehicle that moves, in a file of several."""
        span = self.series.spans[member]
        x, y, *_ = (column[span] for column in self.places.metres(None))
        if len(self.series.spans) == 1 or np.hypot(np.ptp(x), np.ptp(y)) <= _SAME_PLACE_M:
            return None
        return float(self.series.times_s[span.start]), float(self.series.times_s[span.stop - 1])

    def track(self, member: int, origin: Origin | None, height_m: float, skip_s: float) -> Track:
        span = self.series.spans[member]
        times_s = self.series.times_s[span] - skip_s
        x, y, *heights = (column[span] for column in self.places.metres(origin))
        z = heights[0] if heights else np.broadcast_to(float(height_m), len(x))
        # Memory views give Python floats, at no cost for each row.
        return Polyline(times_s.data, x.data, y.data, z.data)  # type: ignore[arg-type]


@parsed_once
def read_places(path: Path, columns: PlaceColumns, ground_m: float | None) -> Places:
    table = columns.table(path, _USUAL)
    return _places(table, _values(table, columns), np.arange(len(table)), ground_m)


@parsed_once
def read_tracks(
    path: Path, columns: TrackColumns, ground_m: float | None, vehicles: Sequence[str] | None
) -> Fixes:
    table = columns.table(path, _USUAL_IN_TRACKS)
    values = _values(table, columns)
    first, second, *_ = values.values()
    usable = ~(np.isnan(first) & np.isnan(second))
    unit_m = 1.0
    if "latitude" in values:
        unit_m = _DEGREE_M
        usable &= (first != _AIS_NO_FIX[0]) & (second != _AIS_NO_FIX[1])
        # A receiver without a fix reports 0, 0. That is a place only for a track that is near it.
        if (np.hypot(first, second)[usable] > 1).any():
            usable &= (first != 0) | (second != 0)

    def apart(a: Rows, b: Rows) -> Mask:
        gaps_m: Floats = unit_m * np.hypot(first[a] - first[b], second[a] - second[b])
        return gaps_m > _SAME_PLACE_M

    series = split(table, "vehicle", usable, apart, vehicles)
    return Fixes(series, _places(table, values, series.rows, ground_m))


def _values(table: Table, columns: PlaceColumns) -> dict[str, Floats]:
    pairs = [(("x", "y"), LENGTH), (("latitude", "longitude"), ANGLE)]
    if columns.latitude or columns.longitude:
        pairs.reverse()
    for pair, kind in pairs:
        if all(name in table for name in pair):
            values = {name: measured(table, name, kind) for name in pair}
            return values | ({"z": measured(table, "z", LENGTH)} if "z" in table else {})
    raise missing_columns(table, "the columns x and y, or latitude and longitude", "x")


def _places(table: Table, values: dict[str, Floats], rows: Rows, ground_m: float | None) -> Places:
    if ground_m is None and "z" in values and _RECEIVER_ALTITUDE.search(table.header("z")):
        cause = f"looks like an altitude above the sea, not the ground; {_GROUND_HINT}"
        raise InputError(cause, file=table.path, key=table.header("z"))
    ground_m = ground_m or 0.0
    kept = {name: column[rows] for name, column in values.items()}
    limits = {"latitude": (-90.0, 90.0), "longitude": (-180.0, 360.0), "z": (ground_m, 1e7)}
    for name, column in kept.items():
        lowest, highest = limits.get(name, (-1e7, 1e7))
        wrong = ~((column >= lowest) & (column <= highest))
        if wrong.any():
            row = int(rows[wrong].min())
            value = values[name][row]
            cause = f"{value:g} is not between {lowest:g} and {highest:g}"
            if np.isnan(value):
                cause = "has no value"
            elif name == "z" and value < lowest:
                cause = f"{value:g} m is below the ground at {ground_m:g} m; {_GROUND_HINT}"
            raise table.error(row, name, cause)
    if "z" in kept:
        kept["z"] -= ground_m
    columns = tuple(kept.values())
    if "latitude" not in kept:
        return Places(table.path, columns, None)
    origin = Origin(latitude=float(columns[0][0]), longitude=float(columns[1][0]))
    try:
        mapped = origin.metres(*columns[:2])
    except TooFar as far:
        raise table.error(int(rows[far.index]), "latitude", str(far)) from None
    return Places(table.path, columns, origin, {origin: (*mapped, *columns[2:])})
