"""The `radio:`, `links:` and `refresh:` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from sim.inputs.errors import KeyProblem, shown
from sim.inputs.model import Model
from sim.inputs.units import (
    BitRate,
    Count,
    Decibels,
    Degrees,
    Fraction,
    Gain,
    Hertz,
    Noise,
    Seconds,
    Watts,
)
from sim.scenario.schema.channels import Channel, FixedChannel, TraceChannel
from sim.scenario.schema.choices import Interval
from sim.scenario.schema.fading import Fading, Shadowing
from sim.scenario.schema.nodes import Length
from sim.scenario.schema.shorthand import bare_name

Band = Annotated[Hertz, Field(gt=0)]
Loss = Annotated[Decibels, Field(ge=0, le=300)]
_RADIO_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[Count, Field(ge=1, le=1000)])


def _radios(value: Any) -> int | str:
    if isinstance(value, str) and not value.isdigit():
        if value.casefold() != "each":
            raise ValueError(f"expected a whole number or 'each', got {shown(value)}")
        return "each"
    return _RADIO_COUNT.validate_python(value)


_EachOrCount = int | Literal["each"]
Radios = Annotated[_EachOrCount, PlainValidator(_radios, json_schema_input_type=_EachOrCount)]


class Blocking(Model):
    """Each uplink is blocked at random, independently in each interval."""

    probability: Fraction
    """Of being blocked in an interval."""
    interval: Interval
    """How long a link stays blocked or clear."""
    loss: Loss | None = None
    """What blocking takes from the signal. Without it a blocked link carries nothing."""


class Handover(Model):
    """What happens when a terminal changes UAV."""

    hysteresis: Loss = 0.0
    """How much stronger in free space another UAV must be: 6 dB is half the distance."""
    interruption: Seconds = 0.0
    """How long the terminal cannot send afterwards."""
    transfer: Literal["resume", "restart", "fail"] = "resume"
    """Whether a transfer in progress carries on, starts again, or is lost."""


class Downlink(Model):
    """How results reach terminals. `downlink: 50 Mbit/s` is short for `{rate: 50 Mbit/s}`."""

    rate: Annotated[BitRate, Field(gt=0)] | None = None
    """For each terminal. By default, what its uplink would have on an equal share."""
    power: Watts = 0.0
    """What the sender draws while it sends. It does not change the rate."""


class Radio(Model):
    """The links between terminals and the UAVs or servers whose cells they are in."""

    channel: Annotated[Channel, Field(validate_default=True)] = "los"  # type: ignore[assignment]
    """How the rate depends on where the two ends are."""
    noise: Annotated[Noise, Field(validate_default=True)] = "-170 dBm/Hz"  # type: ignore[assignment]
    """A density, or a fixed power (the default is stated by the A3C-PPO paper)."""
    shadowing: Shadowing | None = None
    """Slow, log-normal changes of gain."""
    fading: Fading | None = None
    """Fast changes of gain."""
    blocking: Blocking | None = None
    """Links that are blocked at random."""
    subchannel: Band | None = None
    """Shares are whole subchannels of this width, so a UAV serves at most as many terminals."""
    handover: Handover = Handover()
    """How terminals change UAV."""
    downlink: Annotated[Downlink, bare_name(Downlink, "rate")] = Downlink()
    """How results reach terminals."""

    @model_validator(mode="after")
    def _has_a_gain(self) -> Self:
        channel = self.channel
        if isinstance(channel, FixedChannel) or (
            isinstance(channel, TraceChannel) and channel.quantity == "rate"
        ):
            scaled = {
                ("shadowing",): self.shadowing,
                ("fading",): self.fading,
                ("blocking", "loss"): self.blocking and self.blocking.loss,
            }
            for path, given in scaled.items():
                if given:
                    raise KeyProblem(path, "has no signal to act on: the channel gives the rate")
        return self


class Backhaul(Model):
    """Links between the members of two groups, in both directions."""

    between: tuple[str, str]
    """Any two groups, or one group twice."""
    rate: Annotated[BitRate, Field(gt=0)] | None = None
    """A fixed rate, in place of `channel`, `bandwidth` and `power`."""
    channel: Channel | None = None
    """A path loss model, from which the rate follows with the scenario's `noise`."""
    bandwidth: Band | None = None
    """Of each link, with `channel`."""
    power: Watts = 0.0
    """Transmit power. It sets the rate with `channel`, and counts as the sender's energy."""
    antenna_gain: Gain = 1.0
    """Of both ends together, with `channel`."""
    range: Length | None = None
    """The longest link. Without it there is no limit."""
    min_elevation: Annotated[Degrees, Field(ge=0, le=90)] = 10.0
    """The lowest that a satellite can be seen (10°, assumed)."""
    delay: Seconds | None = None
    """One-way delay. By default, the distance at the speed of light."""
    radios: Radios | None = None
    """How many transfers a member sends at once, or `each` for a radio for each neighbour. By
    default it is 1 toward satellites from a node that is not one, and otherwise `each`."""

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        if (self.rate is None) == (self.channel is None):
            raise ValueError("needs either a rate, or a channel with bandwidth and power")
        if isinstance(self.channel, FixedChannel | TraceChannel):
            raise KeyProblem(("channel",), "needs a path loss model; give a fixed rate as rate")
        if self.channel and not (self.bandwidth and self.power):
            raise KeyProblem(("channel",), "needs a bandwidth and a power")
        for key in ("bandwidth", "antenna_gain"):
            if self.rate and key in self.model_fields_set:
                raise KeyProblem((key,), "has no effect on a fixed rate")
        return self


class Refresh(Model):
    """How often a moving network is looked at again. A static one never is."""

    links: Interval = 0.1
    """Between updates of the gains of uplinks in use."""
    handover: Interval | None = None
    """Between associations. By default, the same as `links`."""
    routes: Interval = 1.0
    """Between updates of backhaul links, their rates and the routes over them."""
    trajectory: Interval = 1.0
    """Between decisions of a trajectory policy."""
