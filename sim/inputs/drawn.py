"""Quantities that may be drawn at random: a constant, `{uniform: [a, b]}` or `{exponential: m}`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from sim.inputs import units
from sim.inputs.errors import KeyPath, KeyProblem, unknown


@dataclass(frozen=True)
class Distribution:
    """The law of a quantity that is never negative, in SI units."""

    law: Literal["constant", "uniform", "exponential"]
    mean: float
    lowest: float
    highest: float

    @classmethod
    def constant(cls, value: float) -> "Distribution":
        return cls("constant", value, value, value)

    @property
    def is_constant(self) -> bool:
        return self.law == "constant"

    @property
    def can_be_zero(self) -> bool:
        """Whether it may give 0, or starts there by the user's own word."""
        return self.lowest <= 0 and self.law in ("constant", "uniform", "poisson")

    def draw(self, rng: "np.random.Generator", n: int) -> NDArray[np.float64]:
        """`n` values. Drawing them in several calls gives the same sequence as in one."""
        if self.law == "uniform":
            return rng.uniform(self.lowest, self.highest, n)
        if self.law == "exponential":
            return rng.exponential(self.mean, n)
        return np.full(n, self.mean, dtype=np.float64)


class _Drawn:
    """`Annotated` metadata that reads a Distribution of one kind of quantity."""

    def __init__(self, kind: units.Kind) -> None:
        self.kind = replace(kind, signed=False)

    def parse(self, value: object) -> Distribution:
        if isinstance(value, Distribution):
            return value
        if isinstance(value, list | tuple):
            raise ValueError(f"{self.kind.expected(value)}; for a range write {{uniform: [a, b]}}")
        if not isinstance(value, Mapping):
            return Distribution.constant(self.kind.parse(value))
        if len(value) != 1:
            raise ValueError("expected one of {uniform: [a, b]} and {exponential: mean}")
        ((law, given),) = value.items()
        if str(law).casefold() == "exponential":
            mean = self._part(given, (law,))
            if mean == 0:
                return Distribution.constant(0.0)
            return Distribution("exponential", mean, 0.0, math.inf)
        if str(law).casefold() != "uniform":
            raise KeyProblem((law,), unknown("distribution", law, ("uniform", "exponential")))
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise KeyProblem((law,), "expected two values, [lowest, highest]")
        lowest, highest = (self._part(end, (law, index)) for index, end in enumerate(given))
        if lowest > highest:
            raise KeyProblem((law,), f"the lowest comes first, but {given[0]} is above {given[1]}")
        if lowest == highest:
            return Distribution.constant(lowest)
        return Distribution("uniform", (lowest + highest) / 2, lowest, highest)

    def _part(self, value: object, path: KeyPath) -> float:
        try:
            return self.kind.parse(value)
        except ValueError as error:
            raise KeyProblem(path, str(error)) from None

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.parse)

    def __get_pydantic_json_schema__(
        self, schema: Any, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        one = self.kind.__get_pydantic_json_schema__(schema, handler)
        ends = {"type": "array", "items": one, "minItems": 2, "maxItems": 2}
        drawn = {
            "type": "object",
            "properties": {"uniform": ends, "exponential": one},
            "additionalProperties": False,
            "minProperties": 1,
            "maxProperties": 1,
        }
        return {"anyOf": [one, drawn], "x-drawn": True}


DrawnSeconds = Annotated[Distribution, _Drawn(units.TIME)]
DrawnBits = Annotated[Distribution, _Drawn(units.SIZE)]
DrawnCycles = Annotated[Distribution, _Drawn(units.CYCLES)]
DrawnNumber = Annotated[Distribution, _Drawn(units.NUMBER)]
DrawnMetres = Annotated[Distribution, _Drawn(units.LENGTH)]
DrawnWatts = Annotated[Distribution, _Drawn(units.POWER)]
DrawnHertz = Annotated[Distribution, _Drawn(units.FREQUENCY)]
DrawnSpeed = Annotated[Distribution, _Drawn(units.SPEED)]
