"""The learners of the A3C-PPO paper, its baselines, and `ppo_queue`."""

from typing import Any

from sim.training.a3c_ppo.hyperparameters import QueueSettings, ThreeStageSettings
from sim.training.algorithm import Algorithm

_PAPER_PPO = {
    "gamma": 0.9,
    "gae_lambda": 0.95,
    "clip": 0.2,
    "epochs": 8,
    "batch": 32,
    "rate": 1e-4,
    "entropy": 0.02,
    "value_weight": 0.5,
    "anneal": False,
}
# The paper does not say how long it trains, so the second line is assumed.
_PAPER = _PAPER_PPO | {
    **{"share_gamma": 0.9, "share_rate": 1e-5, "sync_steps": 3, "envs": 1},
    **{"updates": 4, "decisions": 512, "episodes": 100},
}
_QUICK = {
    **dict.fromkeys(("cut_rounds", "share_rounds", "joint_rounds", "updates", "episodes"), 1),
    **{"decisions": 64, "episode_steps": 6, "networks": 1, "validation_rounds": 8},
}

_CUTS_ONLY = {"shares": "equal", "share_rounds": 0, "joint_rounds": 0}
_SHARES_ONLY = {"cuts": "min_latency", "cut_rounds": 0, "joint_rounds": 0}
_ONE_WORKER = _SHARES_ONLY | {"workers": 1}


def _stages(summary: str, score: str, settings: dict[str, Any], **fast: Any) -> Algorithm:
    presets = {"fast": settings | fast, "paper": _PAPER | settings, "quick": _QUICK | settings}
    learner = "sim.training.a3c_ppo.three_stage:ThreeStageLearner"
    return Algorithm(summary, learner, ThreeStageSettings, presets, score)


ALGORITHMS = {
    "a3c_ppo": _stages("Cuts by PPO and shares by A3C, in three stages", "latency_ms", {}),
    "ppo": _stages("Cuts by PPO, blind to queues", "cut_gap_percent", _CUTS_ONLY),
    "a3c": _stages("Shares by A3C, for the quickest cuts", "share_gap_percent", _SHARES_ONLY),
    "ac": _stages(
        "Shares by actor-critic with one worker", "share_gap_percent", _ONE_WORKER, episodes=12
    ),
    "ddpg_shares": _stages(
        "Shares by DDPG",
        "share_gap_percent",
        _ONE_WORKER | {"shares": "ddpg"},
        episodes=12,
        share_rate=1e-2,
    ),
    "only_a3c": _stages(
        "Shares by A3C, with everything offloaded", "latency_ms", _SHARES_ONLY | {"cuts": "offload"}
    ),
    "only_ppo": _stages(
        "Cuts by PPO, on random shares", "latency_ms", _CUTS_ONLY | {"shares": "random"}
    ),
    "ppo_queue": Algorithm(
        "Cuts by PPO that sees the queues, for completion rate",
        "sim.training.a3c_ppo.queue_learner:QueueLearner",
        QueueSettings,
        {
            "fast": {},
            "paper": _PAPER_PPO,
            "quick": {"rounds": 2, "updates": 1, "worlds": 2, "steps": 25, "validation_runs": 1},
        },
        "completion_rate",
    ),
}
