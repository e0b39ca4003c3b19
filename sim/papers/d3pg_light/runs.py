"""Every run of the D3PG-Light reproduction. The longest comes first, to overlap the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sim.envs.iscc import IsccVectorEnv, Observation
from sim.papers.jobs import Job
from sim.policies.iscc import Actions, Constant, DriftPlusPenalty, Greedy, RandomAction, Rule
from sim.scenario.loading import load
from sim.training.d3pg.algorithms import Hyperparameters
from sim.training.d3pg.evaluation import VALIDATION_SEED, Pilot, fly, summarise
from sim.training.recipe import Recipe

PAPER_SCENARIO, STALE_SCENARIO = "iscc_single_uav", "iscc_stale_channel"
LIGHT = "d3pg_light"
BASELINES = ("d3pg", "td3", "ddpg")
ABLATIONS = {
    "no_ags": ["ags=false", "noise=0.05"],  # Plain Gaussian noise, as tuned for the baselines.
    "no_iff": ["iff=false"],
    "no_lstm": ["lstm=false"],
}
# Learning to filter reports takes a gradient through more slots than they are late by.
LONG_SEQUENCES = ("sequence=8", "batch=16")
HEURISTICS = ("greedy", "drift_plus_penalty", "constant", "random")
WEIGHTS = {
    "w_d=0.8": "delay=0.8",
    "w_d=1.2": "delay=1.2",
    "w_a=0.16": "accuracy=0.16",
    "w_a=0.24": "accuracy=0.24",
    "w_e=0.08": "efficiency=0.08",
    "w_e=0.12": "efficiency=0.12",
    "lambda_E=4.88": "energy=4.88/J",
    "lambda_E=7.32": "energy=7.32/J",
}


@dataclass(frozen=True)
class Variant:
    """A controller in a setting. Results are tabled under these two names."""

    setting: str
    controller: str
    seeds: int = 1
    algorithm: str = LIGHT
    scenario: str = PAPER_SCENARIO
    preset: str = "fast"
    hyper: Sequence[str] = ()
    settings: Sequence[str] = ()
    stop_after: int | None = None  # Rounds, where the whole of the preset would take too long.


def variants() -> list[Variant]:
    return [
        Variant("base", "paper_preset", 3, preset="paper", stop_after=300),
        *(Variant("base", name, algorithm=name) for name in HEURISTICS),
        *(Variant("base", name, 5, name) for name in (LIGHT, *BASELINES)),
        *(Variant("stale", name, 1, name, STALE_SCENARIO) for name in HEURISTICS[:3]),
        Variant("stale", LIGHT, 5, scenario=STALE_SCENARIO, hyper=LONG_SEQUENCES),
        Variant("stale", "no_lstm", 5, scenario=STALE_SCENARIO, hyper=["lstm=false", "batch=64"]),
        *(Variant("base", name, 5, hyper=changes) for name, changes in ABLATIONS.items()),
        *(
            Variant(setting, name, seeds, name, settings=[f"iscc.reward.{change}"])
            for setting, change in WEIGHTS.items()
            for name, seeds in (("greedy", 1), (LIGHT, 3))
        ),
    ]


def jobs(quick: bool) -> list[tuple[Variant, int, Job]]:
    listed = []
    for variant in variants():
        settings = [*variant.settings, *(["duration=80 ms"] if quick else [])]
        for seed in range(min(variant.seeds, 2) if quick else variant.seeds):
            arguments: dict[str, Any] = {
                "name": variant.algorithm,
                "scenario": variant.scenario,
                "settings": settings,
                "episodes": 4 if quick else 500,
            }
            function: Any = score_heuristic
            if variant.algorithm not in HEURISTICS:
                preset = "quick" if quick else variant.preset
                recipe = Recipe(variant.algorithm, variant.scenario, preset, seed, variant.hyper)
                # Spelt out, so that a changed preset is not answered from an old result.
                hyper = [f"{name}={value}" for name, value in recipe.hyperparameters]
                function = train_and_score
                arguments |= {"seed": seed, "hyper": hyper, "stop_after": variant.stop_after}
            name = f"{variant.setting}-{variant.controller}-{seed}"
            listed.append((variant, seed, Job(name, function, arguments)))
    return listed


def rule_pilot(rule: Rule, env: IsccVectorEnv) -> Pilot:
    """`rule`, remembering its previous actions, for one batch of episodes."""
    previous: Actions | None = None

    def act(observations: Observation) -> Actions:
        nonlocal previous
        previous = rule.act(env.constants, observations, previous)
        return previous

    return act


def score_heuristic(
    checkpoint: Path, name: str, scenario: str, settings: list[str], episodes: int
) -> dict[str, Any]:
    loaded = load(scenario, settings)
    random = RandomAction(np.random.default_rng(loaded.base.seed))
    rule = (Greedy(), DriftPlusPenalty(), Constant(), random)[HEURISTICS.index(name)]

    def score(episodes: int, seed: int) -> dict[str, float]:
        env = IsccVectorEnv(episodes, loaded)
        return summarise(fly(env, rule_pilot(rule, env), seed))

    validation = score(Hyperparameters().validation_episodes, VALIDATION_SEED)["return"]
    test = score(episodes, loaded.base.seed)
    return {"test": test | {"validation_return": validation}, "curve": []}


def train_and_score(
    checkpoint: Path,
    name: str,
    scenario: str,
    settings: list[str],
    episodes: int,
    seed: int,
    hyper: list[str],
    stop_after: int | None,
) -> dict[str, Any]:
    """The test episodes are the first replications of the scenario, which training never sees."""
    from sim.training.d3pg.learner import Learner
    from sim.training.fitting import fit

    recipe = Recipe(name, scenario, seed=seed, hyper=hyper, settings=settings)
    learner = recipe.learner()
    assert isinstance(learner, Learner)
    for curve in fit(learner, checkpoint):
        if curve[-1]["round"] == stop_after:
            break
    env = IsccVectorEnv(episodes, recipe.scenario)
    test = summarise(fly(env, learner.pilot(episodes), recipe.scenario.base.seed))
    return {"test": test, "curve": curve}
