"""The `orbits` section: where a group of satellites flies."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from sim.inputs.errors import InputError, shown
from sim.inputs.model import InputFile, KeyProblem, Model, tagged
from sim.inputs.reading import Reading
from sim.inputs.units import Count, Degrees, Metres, Seconds
from sim.physics.orbit import Constellation, Propagated, Walker
from sim.scenario.readers.sky import Sky, sky_at, sky_reading
from sim.scenario.schema.geography import Origin

_MOST_SATELLITES = 50_000


class WalkerOrbits(Model):
    """Circular orbits in evenly spaced planes."""

    type: Literal["walker"] = "walker"
    altitude: Annotated[Metres, Field(ge=160e3, le=36_000e3)]
    """The height of the orbits, 160 to 36,000 km."""
    inclination: Annotated[Degrees, Field(ge=0, le=180)]
    """The angle between each plane and the equator, in degrees."""
    planes: Annotated[Count, Field(ge=1)]
    """The number of planes."""
    per_plane: Annotated[Count, Field(ge=1)]
    """The number of satellites in each plane."""
    phasing: Count = 0
    """Walker's F, below `planes`: each plane leads the last by F × 360° / all satellites."""
    pattern: Literal["delta", "star"] = "delta"
    """Whether the ascending nodes spread over 360° (delta) or 180° (star)."""
    skip: Seconds = 0.0
    """How long before the run satellite 0 crossed the equator northwards at longitude 0, in s."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.phasing >= self.planes:
            raise KeyProblem(("phasing",), f"must be below the number of planes, {self.planes}")
        if self.members() > _MOST_SATELLITES:
            raise ValueError(f"{self.members():,} satellites; the limit is {_MOST_SATELLITES:,}")
        return self

    def members(self) -> int:
        return self.planes * self.per_plane

    def constellation(self, origin: Origin | None) -> Constellation:
        """Without an origin, the world lies at latitude and longitude 0."""
        return Walker(
            altitude_m=self.altitude,
            inclination_deg=self.inclination,
            planes=self.planes,
            per_plane=self.per_plane,
            phasing=self.phasing,
            spread_deg=360.0 if self.pattern == "delta" else 180.0,
            latitude_deg=origin.latitude if origin else 0.0,
            longitude_deg=origin.longitude if origin else 0.0,
            ahead_s=self.skip,
        )


def _instant(value: object) -> datetime:
    try:
        moment = value if isinstance(value, date) else datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(
            f"expected a date and time such as 2024-05-09T12:00:00Z, got {shown(value)}"
        ) from None
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Instant = Annotated[
    datetime,
    PlainValidator(_instant),
    WithJsonSchema({"type": "string", "x-quantity": "a date and time"}),
]


class TleOrbits(Model):
    """Real orbits from a file of elements, moved by SGP4. The scenario needs an origin."""

    type: Literal["tle"] = "tle"
    file: InputFile
    """Two-line elements, or OMM as CSV, JSON or XML."""
    start: Instant | None = None
    """When the run starts, in UTC unless a zone is given. By default the file's latest epoch."""
    names: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The names or catalogue numbers of the satellites to use. By default all, in file order."""

    @model_validator(mode="after")
    def _propagates(self) -> Self:
        self._sky()
        return self

    def _sky(self) -> Sky:
        return sky_at(self.file, self.start, self.names)

    def members(self) -> int:
        return len(self._sky().up)

    def reading(self, duration_s: float) -> Reading:
        return sky_reading(self.file, self._sky(), duration_s)

    def constellation(self, origin: Origin | None) -> Constellation:
        if origin is None:
            raise InputError(
                "real orbits need a place on Earth: add `origin: {latitude: ..., longitude: ...}`",
                key="origin",
            )
        sky = self._sky()
        elements = [satellite.elements for satellite in sky.up]
        return Propagated(elements, sky.start_jd, origin.latitude, origin.longitude)


Orbits = Annotated[WalkerOrbits | TleOrbits, tagged(WalkerOrbits, TleOrbits)]
