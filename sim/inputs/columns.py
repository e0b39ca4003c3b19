"""How a scenario says what a column of a table is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from sim.inputs.errors import KeyProblem
from sim.inputs.model import Model
from sim.inputs.units import Count, Kind, Number


class Column(Model):
    """A column of a table. A bare text is its `heading`, and a bare whole number its `number`."""

    heading: str = ""
    """Its heading. By default, one of the usual ones."""
    number: Annotated[Count, Field(ge=1)] | None = None
    """Its place, counted from 1, as in a table with no header."""
    unit: str | None = None
    """The unit of its numbers, such as `us` or `ft`."""
    scale: Number = 1.0
    """Multiplies each number: 1e-7 for degrees × 10⁷, or -1 for an axis that points down."""
    format: str | None = None
    """How its timestamps are written, in the codes of `strptime`, such as `%d/%m/%Y %H:%M:%S`."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.heading and self.number:
            raise KeyProblem(("number",), "does not go with heading")
        if self.format and self.is_scaled:
            raise KeyProblem(("format",), "does not go with a unit or a scale")
        if not self.scale:
            raise KeyProblem(("scale",), "must not be 0")
        return self

    @property
    def is_named(self) -> bool:
        return bool(self.heading or self.number)

    @property
    def is_scaled(self) -> bool:
        return bool(self.unit) or self.scale != 1

    @property
    def is_given(self) -> bool:
        return bool(self.is_named or self.is_scaled or self.format)


def _spelt_out(value: object) -> object:
    if isinstance(value, str):
        return {"heading": value}
    return {"number": value} if type(value) is int else value


AnyColumn = Annotated[
    Column, BeforeValidator(_spelt_out, json_schema_input_type=str | int | Column)
]


@dataclass(frozen=True)
class Wanted:
    """A column that a reader looks for."""

    headings: Sequence[str]
    """The usual ones, the likeliest first."""
    kind: Kind | None = None
    """What it measures. A heading may then end in a unit of that kind, as `alt_ft` does."""
    said: Column = field(default_factory=Column)
