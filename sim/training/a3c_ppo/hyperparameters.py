"""The settings of the A3C-PPO family. The defaults are the fast presets."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.inputs.errors import KeyProblem
from sim.inputs.model import Model
from sim.inputs.units import BelowOne, Count, Fraction, NonNegative, Number, Positive
from sim.training.algorithm import Size

Total = Annotated[Count, Field(ge=1, le=1_000_000)]
Rounds = Annotated[Count, Field(le=100_000)]

VALIDATION_SEED = 2**40
"""Training's worlds have the seeds above this and validation's those below, far from a user's."""


class PpoSettings(Model):
    gamma: BelowOne = 0.0
    """PPO's discount."""
    gae_lambda: Fraction = 0.95
    """GAE's λ."""
    clip: Positive = 0.2
    """How far the ratio of new to old probability counts."""
    epochs: Size = 2
    """Passes over each batch of experience."""
    batch: Total = 256
    """Decisions in one of PPO's gradient steps."""
    rate: Positive = 1e-2
    """PPO's learning rate, for Adam."""
    entropy: NonNegative = 0.02
    """Weight of PPO's entropy bonus."""
    value_weight: NonNegative = 0.5
    """Weight of the critic's loss."""
    anneal: bool = True
    """Lower learning rates and the entropy bonus in a straight line to 0."""


class ThreeStageSettings(PpoSettings):
    cuts: Literal["ppo", "min_latency", "offload"] = "ppo"
    """Who cuts."""
    shares: Literal["a3c", "ddpg", "equal", "random"] = "a3c"
    """Who shares the band."""
    cut_rounds: Rounds = 10
    """Points of the learning curve in stage 1: PPO alone."""
    share_rounds: Rounds = 10
    """In stage 2: the shares, with the cuts' policy frozen."""
    joint_rounds: Rounds = 2
    """In stage 3: both, at a tenth of the learning rates."""
    updates: Size = 8
    """PPO's batches of experience in a round."""
    decisions: Annotated[Count, Field(ge=4, le=100_000)] = 1024
    """Cuts in one such batch."""

    workers: Annotated[Count, Field(ge=1, le=64)] = 3
    """A3C's worker processes."""
    episodes: Size = 4
    """Each worker's episodes in a round."""
    episode_steps: Size = 30
    """Steps in an episode."""
    sync_steps: Size = 3
    """Steps between a worker's updates of the global network."""
    envs: Size = 16
    """Episodes that a worker plays side by side."""
    share_gamma: BelowOne = 0.0
    """The discount for shares."""
    share_rate: Positive = 3e-3
    """The learning rate for shares, for Adam."""
    share_entropy: NonNegative = 0.01
    """Weight of A3C's entropy bonus."""
    noise: Annotated[Number, Field(gt=0, le=1)] = 0.15
    """Standard deviation of an action for shares. A3C starts with it, and DDPG keeps it."""

    networks: Size = 16
    """Runs of the scenario from which tasks and links are read."""
    band_spread: BelowOne = 0.5
    """Each round's bandwidth is drawn evenly within this fraction of the scenario's."""
    variety: Fraction = 0.75
    """The share of rounds with 2 to 8 terminals whose times, sizes and rates are stretched."""
    validation_rounds: Total = 300
    """For each point of the learning curve."""

    @model_validator(mode="after")
    def _stages_have_learners(self) -> Self:
        cuts, shares = self.cuts == "ppo", self.shares in ("a3c", "ddpg")
        needs = {"cut_rounds": cuts, "share_rounds": shares, "joint_rounds": cuts and shares}
        for name, met in needs.items():
            if getattr(self, name) and not met:
                cause = f"must be 0 with cuts={self.cuts} and shares={self.shares}"
                raise KeyProblem((name,), cause)
        if not (self.cut_rounds or self.share_rounds or self.joint_rounds):
            raise ValueError("every stage has 0 rounds, so nothing would be trained")
        if self.shares == "ddpg" and self.workers > 1:
            raise KeyProblem(("workers",), "DDPG has one")
        return self

    @property
    def baseline(self) -> float:
        """Minus the value of equal shares, which a critic of shares starts from."""
        return 1 / (1 - self.share_gamma)


class QueueSettings(PpoSettings):
    gamma: BelowOne = 0.95
    """Discount, from one decision to the next for the same server."""
    gae_lambda: Fraction = 1.0
    """GAE's λ."""
    epochs: Size = 1
    """Passes over each batch of experience."""
    batch: Total = 2048
    """Decisions in one gradient step."""
    rate: Positive = 6e-3
    """Adam's learning rate."""
    entropy: NonNegative = 0.0
    """Weight of the entropy bonus."""
    prior: NonNegative = 3.0
    """How strongly the untrained policy prefers the earliest finish. With 0 it starts at random."""
    rounds: Total = 12
    """Points on the learning curve."""
    updates: Size = 3
    """Batches of experience in a round."""
    worlds: Size = 8
    """Different worlds in a batch."""
    copies: Annotated[Count, Field(ge=2, le=1024)] = 3
    """Copies of each, which meet the same tasks and are compared with one another."""
    steps: Annotated[Count, Field(ge=2, le=100_000)] = 1200
    """Decisions in each copy. They must span several deadlines, or long queues look free."""
    variety: Fraction = 0.5
    """The share of worlds that are random networks. The rest are the scenario at varied loads."""
    validation_runs: Size = 3
    """Runs of the scenario, at rising loads, for each point of the curve."""
