"""Quantities that may be drawn at random, such as `{uniform: [a, b]}` or `{exponential: mean}`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from sim.inputs import units
from sim.inputs.errors import KeyPath, KeyProblem, below, unknown

Law = Literal["constant", "uniform", "exponential", "normal", "lognormal", "poisson"]
_SECOND_KEYS: dict[Law, str] = {"normal": "std", "lognormal": "std", "poisson": "step"}
_MOST_STEPS = 1e15

LAWS = get_args(Law)[1:]


@dataclass(frozen=True)
class Distribution:
    """The law of a quantity that is never negative, in SI units."""

    law: Law
    mean: float
    lowest: float
    highest: float
    shape: tuple[float, ...] = ()
    """The mean as typed, and the second parameter, of a law that has two."""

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
        if self.law == "poisson":
            mean, step = self.shape
            return (rng.poisson(mean / step, n) * step).astype(np.float64)
        if self.law == "lognormal":
            mean, std = self.shape
            variance = math.log1p((std / mean) ** 2)
            return rng.lognormal(math.log(mean) - variance / 2, math.sqrt(variance), n)
        if self.law == "normal":
            from scipy.special import ndtr, ndtri

            mean, std = self.shape
            upper_tails = ndtr(mean / std) * (1 - rng.random(n))
            return np.maximum(mean - std * ndtri(upper_tails), 0.0)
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
            raise ValueError("expected one law, such as {uniform: [a, b]} or {exponential: mean}")
        ((law, given),) = value.items()
        for name in _SECOND_KEYS:
            if str(law).casefold() == name:
                with below(law):
                    return self._with_two_parameters(name, given)
        if str(law).casefold() == "exponential":
            mean = self._part(given, (law,))
            if mean == 0:
                return Distribution.constant(0.0)
            return Distribution("exponential", mean, 0.0, math.inf)
        if str(law).casefold() != "uniform":
            raise KeyProblem((law,), unknown("distribution", law, LAWS))
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise KeyProblem((law,), "expected two values, [lowest, highest]")
        lowest, highest = (self._part(end, (law, index)) for index, end in enumerate(given))
        if lowest > highest:
            raise KeyProblem((law,), f"the lowest comes first, but {given[0]} is above {given[1]}")
        if lowest == highest:
            return Distribution.constant(lowest)
        return Distribution("uniform", (lowest + highest) / 2, lowest, highest)

    def _with_two_parameters(self, law: Law, given: object) -> Distribution:
        keys = "mean", _SECOND_KEYS[law]
        if isinstance(given, list | tuple) and len(given) == 2:
            mean, second = (self._part(part, (index,)) for index, part in enumerate(given))
        elif isinstance(given, Mapping) and sorted(str(k).casefold() for k in given) == [*keys]:
            parts = {str(key).casefold(): self._part(given[key], (key,)) for key in given}
            mean, second = parts[keys[0]], parts[keys[1]]
        elif law == "poisson" and not self.kind.unit and not isinstance(given, Mapping):
            mean, second = self._part(given, ()), 1.0
        else:
            hint = ", since it counts whole steps" if law == "poisson" else ""
            raise KeyProblem((), f"expected {{{keys[0]}: ..., {keys[1]}: ...}}{hint}")
        if law == "poisson" and not mean < _MOST_STEPS * second:
            raise KeyProblem(
                (), f"the step must be above 0, and the mean below {_MOST_STEPS:g} steps"
            )
        if not second or (not mean and law != "normal"):
            return Distribution.constant(mean)
        if law == "lognormal" and second > 1e6 * mean:
            raise KeyProblem((), "the std is over a million times the mean")
        true_mean = mean
        if law == "normal":  # It is cut off at 0.
            true_mean += second * NormalDist().pdf(mean / second) / NormalDist().cdf(mean / second)
        return Distribution(law, true_mean, 0.0, math.inf, (mean, second))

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
        laws = {"uniform": ends, "exponential": one}
        for law, second in _SECOND_KEYS.items():
            keys = {"properties": {"mean": one, second: one}, "additionalProperties": False}
            named = {"type": "object", "required": ["mean", second], **keys}
            laws[law] = {"anyOf": [named, ends, *[one] * (law == "poisson" and not self.kind.unit)]}
        drawn = {
            "type": "object",
            "properties": laws,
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
