"""The `radio:` and `refresh:` sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.inputs.errors import KeyProblem
from sim.inputs.model import Model
from sim.inputs.units import (
    BelowOne,
    BitRate,
    Decibels,
    Fraction,
    Hertz,
    Noise,
    Number,
    Seconds,
    Watts,
)
from sim.scenario.schema.channels import Channel, FixedChannel, TraceChannel
from sim.scenario.schema.choices import Interval, Named
from sim.scenario.schema.fading import Fading, Shadowing
from sim.scenario.schema.shorthand import bare_name

Band = Annotated[Hertz, Field(gt=0)]
Loss = Annotated[Decibels, Field(ge=0, le=300)]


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


class Reports(Model):
    """What policies are told of the radio."""

    delay: Seconds = 0.0
    """How old the gains and rates are that they see."""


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
    user_bandwidth: Band | None = None
    """A band of this width for each sender, however many there are, in place of a share."""
    access: Literal["orthogonal", "noma"] = "orthogonal"
    """With `noma`, a cell's senders all use its whole band, and the strongest is decoded first."""
    interference: Annotated[bool, Field(strict=True)] = False
    """Whether senders in other cells on the same `band` add to the noise."""
    tolerance: Annotated[Number, Field(ge=0, le=0.2)] | None = None
    """How far interference may move a rate before it is set again. By default 0 on a band of up
    to 16 cells, and 2 % on a larger one."""
    rates: Named | None = None
    """A plugin that gives the uplink rates of all who send on a band."""
    max_rate: Annotated[BitRate, Field(gt=0)] | None = None
    """The most that a link carries, however good its signal."""
    packet_loss: BelowOne = 0.0
    """The part of the packets that must be sent again: each rate is multiplied by 1 − this."""
    delay: Seconds = 0.0
    """One way, after the last bit is sent. It does not hold the link."""
    reports: Reports = Reports()
    """What policies are told."""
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

    @model_validator(mode="after")
    def _has_one_law(self) -> Self:
        is_noma = self.access == "noma"
        for key, given in (("interference", self.interference), ("access", is_noma)):
            if given and not self.has_path_loss:
                cause = "needs a path loss model as the channel, not a given rate or SNR"
                raise KeyProblem((key,), cause)
        widths = {"subchannel": self.subchannel, "user_bandwidth": self.user_bandwidth}
        keys = [key for key, width in widths.items() if width] + ["access: noma"] * is_noma
        if len(keys) > 1:
            raise KeyProblem((keys[0],), f"does not go with {keys[1]}: each divides the band")
        return self

    @property
    def has_path_loss(self) -> bool:
        return not isinstance(self.channel, FixedChannel | TraceChannel)

    @property
    def is_coupled(self) -> bool:
        """Whether a link's rate depends on the signals of others."""
        return self.interference or self.access == "noma" or self.rates is not None

    @property
    def has_shares(self) -> bool:
        """Whether an allocator divides each cell's band."""
        return self.access != "noma" and not self.user_bandwidth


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
