"""How inference is served: a group's `batch` and `cache`, and a class's `exits` and `needs`."""

from typing import Annotated, Literal

from pydantic import Field

from sim.inputs.model import Model
from sim.inputs.units import Bits, Count, Fraction, NonNegative, Seconds
from sim.scenario.schema.choices import Choice, Named


class Batch(Model):
    """A worker serves several steps of one class and cut at once, and they end together."""

    max: Annotated[Count, Field(ge=1, le=4096)]
    """The most steps in a batch. A free worker starts one as soon as so many wait."""
    wait: Seconds | None = None
    """How long the oldest waits for others. By default 0, or under `deadline`, while it can."""
    setup: Seconds | None = None
    """A batch takes this plus its steps' own times. Without it, the profile's batch curve holds."""
    policy: Literal["timeout", "deadline"] = "timeout"
    """With `deadline`, a batch also closes before waiting would make one of its tasks late."""


class Cache(Model):
    """Where a member keeps the items that tasks need. It starts empty."""

    size: Bits
    """How much it holds."""
    policy: Named = Choice("lru")
    """What it keeps: `lru`, `lfu`, `popular` or a plugin's."""


class Needs(Model):
    """Each task needs one item, such as a model or a video, where it ends its computing."""

    items: Annotated[Count, Field(ge=1, le=1_000_000)] = 1
    """How many there are."""
    zipf: Annotated[NonNegative, Field(le=20)] = 0.0
    """The kth most popular is asked for in proportion to 1/k^zipf. With 0, all alike."""
    size: Annotated[Bits, Field(gt=0)]
    """Of each."""
    origin: str = Field(alias="from")
    """The group that has them all."""


class Exit(Model):
    """A point at which some tasks stop early. Which do is drawn at arrival, and hidden."""

    after: str
    """A block of the model's profile."""
    share: Fraction
    """Of the tasks that reach it, those that take it."""
    accuracy: Fraction | None = None
    """Of the tasks that take it."""
    time: Seconds = 0.0
    """What its classifier adds for every task that reaches it, on any node."""
