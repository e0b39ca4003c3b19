"""D3PG-Light and its three baselines: one learner, with different settings."""

from typing import Annotated, Any

from pydantic import Field

from sim.inputs.model import Model
from sim.inputs.units import BelowOne, Count, Fraction, Number, Positive
from sim.training.algorithm import Algorithm, Size

Total = Annotated[Count, Field(ge=1, le=10_000_000)]


class Hyperparameters(Model):
    """The defaults are the fast preset of `d3pg_light`."""

    iff: bool = True
    """Encode the channel and the queues apart, then join them."""
    lstm: bool = True
    """Carry a memory from slot to slot."""
    ags: bool = True
    """Clip gradients at norm 1, and pass from Ornstein-Uhlenbeck to Gaussian and Beta noise."""
    hidden: tuple[Size, Size] = (64, 128)
    """Widths of the last two hidden layers."""
    action_encoder: bool = True
    """Encode the action before a critic joins it to the state."""
    critics: Annotated[Count, Field(ge=1, le=2)] = 2
    """With two, the target is the lower of their values."""
    small_critic_start: bool = True
    """Start the critics' last layer within ±0.003, as DDPG does, or else as torch would."""
    huber: bool = True
    """The critics' loss: Huber, or else squared error."""
    policy_delay: Size = 2
    """Critic updates for each update of the actor and the targets."""
    target_noise: Fraction = 0.02
    """Standard deviation of target policy smoothing, clipped at 2.5 times this."""

    episodes: Total = 1000
    """Training episodes in all."""
    envs: Size = 100
    """Episodes flown at once. The learning curve has a point for each such batch."""
    updates: Total = 200
    """Gradient updates during each batch of episodes."""
    batch: Size = 32
    """Sequences in an update."""
    sequence: Size = 2
    """Slots in a sequence, over which the LSTM's gradient flows."""
    buffer: Total = 100_000
    """Slots kept for replay."""
    gamma: BelowOne = 0.2
    """Discount."""
    actor_rate: Positive = 1e-3
    """Adam's learning rate for the actor."""
    critic_rate: Positive = 1e-3
    """And for the critics."""
    actor_momentum: BelowOne = 0.0
    """Adam's β1 for the actor. With momentum it overshoots critics that are still changing."""
    critic_momentum: BelowOne = 0.5
    """And for the critics."""
    anneal: bool = True
    """Lower both rates in a straight line to 0."""
    tau: Annotated[Number, Field(gt=0, le=1)] = 0.05
    """Soft-update rate of the target networks."""
    reward_scale: Positive = 10.0
    """Multiplies rewards for learning only."""
    noise: Annotated[Number, Field(gt=0, le=0.5)] = 0.1
    """Standard deviation of exploration. Under AGS it falls to half of this."""
    validation_episodes: Size = 50
    """Flown without noise for each point of the learning curve."""


# The paper states these, but for Adam's usual momentum.
_PAPER = {
    "envs": 1,
    "updates": 200,
    "gamma": 0.99,
    "actor_rate": 1e-5,
    "critic_rate": 1e-6,
    "actor_momentum": 0.9,
    "critic_momentum": 0.9,
    "anneal": False,
    "tau": 0.005,
    "reward_scale": 1.0,
}
# The paper uses torch and names no start. The fast presets were tuned with the small one.
_PAPER_UNSTATED = {"batch": 16, "sequence": 4, "small_critic_start": False}
_QUICK = {"episodes": 8, "envs": 4, "updates": 4, "validation_episodes": 4}

_TD3 = {
    **dict.fromkeys(("iff", "lstm", "ags", "action_encoder", "huber"), False),
    "hidden": (256, 256),
    "batch": 128,
    "sequence": 1,
    "gamma": 0.5,
    "critic_rate": 3e-3,
    "noise": 0.05,  # More clips actions to 0, and the huge delays there swamp a squared error.
}
_DDPG = _TD3 | {"critics": 1, "policy_delay": 1, "target_noise": 0.0}


def _algorithm(summary: str, settings: dict[str, Any]) -> Algorithm:
    paper = _PAPER_UNSTATED | settings | _PAPER
    presets = {"fast": settings, "paper": paper, "quick": settings | _QUICK}
    learner = "sim.training.d3pg.learner:Learner"
    return Algorithm(summary, learner, Hyperparameters, presets, score="return")


ALGORITHMS = {
    "d3pg_light": _algorithm("ISCC controller: TD3 with feature fusion, an LSTM and AGS", {}),
    "d3pg": _algorithm("ISCC controller: a 202-202 DDPG", _DDPG | {"hidden": (202, 202)}),
    "td3": _algorithm("ISCC controller: a 256-256 TD3", _TD3),
    "ddpg": _algorithm("ISCC controller: a 256-256 DDPG", _DDPG),
}
