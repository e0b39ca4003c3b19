"""A group's `energy:`, `outages:` and `failures:` sections."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.inputs.errors import InputError, KeyProblem
from sim.inputs.model import Model, PluginChoice, tagged
from sim.inputs.units import Count, NonNegative, Number, Positive, Seconds, Speed, Watts
from sim.physics import flight
from sim.scenario.schema.choices import Interval, Named

_AIRFRAME = flight.RotaryWing()


class RotaryWing(Model):
    """Propulsion power in level flight. The defaults are stated by the model's authors."""

    type: Literal["rotary_wing"] = "rotary_wing"
    weight_n: Positive = _AIRFRAME.weight_n
    """In newtons."""
    air_density_kg_m3: Positive = _AIRFRAME.air_density_kg_m3
    """In kg/m³."""
    rotor_area_m2: Positive = _AIRFRAME.rotor_area_m2
    """Of the rotor disc, in m²."""
    tip_speed: Annotated[Speed, Field(gt=0)] = _AIRFRAME.tip_speed
    """Of the blades."""
    solidity: Positive = _AIRFRAME.solidity
    """Blade area over disc area."""
    fuselage_drag_ratio: Positive = _AIRFRAME.fuselage_drag_ratio
    """d0."""
    profile_drag: Positive = _AIRFRAME.profile_drag
    """δ."""
    induced_correction: NonNegative = _AIRFRAME.induced_correction
    """k."""

    @cached_property
    def _airframe(self) -> flight.RotaryWing:
        return flight.RotaryWing(**self.model_dump(exclude={"type"}))

    def power_w(self, speed: float) -> float:
        try:
            return self._airframe.power_w(speed)
        except ValueError as error:
            raise InputError(str(error), key="energy.flight") from None


class Energy(Model):
    """What a node draws. Sending draws the transmit power on top of this."""

    idle: Watts = 0.0
    """Drawn all the time that it is up."""
    standby: Watts = 0.0
    """Drawn while it is down, as long as its battery has any charge."""
    beacon: Watts = 0.0
    """Radiated on top of `idle`, for other groups to harvest."""
    busy: Watts | None = None
    """Drawn in place of `idle` while one worker computes; each further one adds the difference."""
    kappa: Annotated[Number, Field(ge=0, le=1e-15)] = 0.0
    """Computing adds kappa·f² joules a cycle, with f in Hz. Papers use 1e-28 to 1e-26."""
    compute: Named | None = None
    """A plugin's law: the watts that a busy worker adds, from its frequency in Hz."""
    flight: Annotated[RotaryWing | PluginChoice, tagged(RotaryWing, plugins=True)] | None = None
    """`rotary_wing`, or a plugin's law: watts from the speed in m/s. Without it flying is free."""
    climb_j_per_m: NonNegative | None = None
    """For each metre that it climbs. By default a `rotary_wing`'s weight, and otherwise 0."""

    @model_validator(mode="after")
    def _busy_draws_more(self) -> Self:
        if self.busy is not None and self.busy < self.idle:
            raise KeyProblem(("busy",), "must be at least idle, which it includes")
        return self

    @property
    def climbing_j_per_m(self) -> float:
        if self.climb_j_per_m is not None:
            return self.climb_j_per_m
        return self.flight.weight_n if isinstance(self.flight, RotaryWing) else 0.0


class Outage(Model):
    """A time during which nodes are down."""

    start: Seconds
    """When they fail."""
    duration: Interval | None = None
    """How long for. Without it they never return."""
    members: list[Count] | None = None
    """Which members of the group, counted from 0. Without it, all."""


class Failures(Model):
    """Each member fails and is repaired at random, with exponential times. It starts up."""

    mean_up: Interval
    """Mean time to a failure."""
    mean_down: Interval
    """Mean time to a repair."""
