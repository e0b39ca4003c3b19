"""Jobs that train a learner and test it on the paper's queue-free problems."""

import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sim.papers.a3c_ppo import problems
from sim.policies.learned.a3c_ppo import Ppo
from sim.policy.features import Floats
from sim.training.a3c_ppo.rounds import Rounds
from sim.training.a3c_ppo.three_stage import ThreeStageLearner
from sim.training.a3c_ppo.yardsticks import (
    excess_percent,
    joint_optimum,
    optimal_shares,
    quickest_cuts,
)
from sim.training.fitting import fit
from sim.training.recipe import Recipe
from sim.world.world import World

JOINT_SETS = ("mixed_models", "four_terminals", "three_distances")


def train(checkpoint: Path, recipe: dict[str, Any], count: int, key: str) -> dict[str, Any]:
    """`count` sizes the tests, and 0 skips them. `key` only tells kept results apart."""
    spec = Recipe(**recipe)
    learner = spec.learner()
    if isinstance(learner, ThreeStageLearner) and count:
        learner.watched["four_terminals_ms"] = problems.four_terminals(count)
    *_, curve = fit(learner, checkpoint)
    found: dict[str, Any] = {"curve": curve}
    if spec.name in ("a3c_ppo", "ppo_queue"):
        folder = checkpoint.with_suffix("")
        folder.mkdir(exist_ok=True)
        paths = learner.export(folder, spec.command)
        found["weights"] = {path.stem: f"{folder.name}/{path.name}" for path in paths}
    if isinstance(learner, ThreeStageLearner) and count:
        found |= _test_cuts(learner, count) if learner.h.cuts == "ppo" else {}
        found |= _test_shares(learner, count) if learner.sharer else {}
        found |= _test_together(learner, count) if spec.name != "ppo" else {}
    return found


def _test_cuts(learner: ThreeStageLearner, count: int) -> dict[str, Any]:
    def latencies_s(rounds: Rounds) -> list[Floats]:
        chosen = learner.cuts(rounds, rounds.equal), quickest_cuts(rounds)
        return [rounds.latency_s(cuts, rounds.equal) for cuts in chosen]

    paper = problems.paper_tasks(5 * count)
    # A round's three terminals are alike and get the same cut, so that it stands for one task.
    drawn = np.random.default_rng(problems.TEST_SEED).integers(9, size=(len(paper), 1))
    random_s = paper.latency_s(np.broadcast_to(drawn, paper.present.shape), paper.equal)
    compared = dict(zip(("ppo", "min_latency"), latencies_s(paper), strict=True))
    unseen = problems.unseen_hardware(count)
    return {
        "cut_gap_percent": excess_percent(*compared.values()),
        "test_rounds_ms": {
            name: (1e3 * values.reshape(problems.TEST_ROUNDS, -1).mean(1)).tolist()
            for name, values in (compared | {"random": random_s}).items()
        },
        "unseen_gap_percent": {name: excess_percent(*latencies_s(r)) for name, r in unseen.items()},
    }


def _test_shares(learner: ThreeStageLearner, count: int) -> dict[str, Any]:
    rounds = problems.unequal_sizes(count)
    uploads = rounds.uploads(quickest_cuts(rounds))
    shares = uploads.equal, learner.shares(uploads), optimal_shares(uploads)
    equal_s, own_s, best_s = map(uploads.total_s, shares)
    return {
        "gap_closed_percent": 100 * float((equal_s - own_s).sum() / (equal_s - best_s).sum()),
        "worst_gap_closed_percent": 100 * float(((equal_s - own_s) / (equal_s - best_s)).min()),
        "equal_gap_percent": excess_percent(equal_s, best_s),
    }


@cache
def _with_optimum(name: str, count: int) -> tuple[Rounds, Floats]:
    if name == "three_distances":  # One problem, repeated for the sake of random shares.
        rounds, repeats = problems.three_distances(), np.zeros(5 * count, int)
        return rounds.take(repeats), rounds.latency_s(*joint_optimum(rounds))[repeats]
    rounds = getattr(problems, name)(count)
    return rounds, rounds.latency_s(*joint_optimum(rounds))


def _test_together(learner: ThreeStageLearner, count: int) -> dict[str, Any]:
    rng, found = np.random.default_rng(problems.TEST_SEED), dict[str, Any]()
    for name in JOINT_SETS:
        rounds, best_s = _with_optimum(name, count)
        cuts, shares = learner.decide(rounds, rng)
        quickest = quickest_cuts(rounds)
        latencies_s = {
            "learned": rounds.latency_s(cuts, shares),
            "equal": rounds.latency_s(quickest, rounds.equal),
            "optimum": best_s,
        }
        if learner.h.joint_rounds:  # The loop of the third stage, once more.
            again = learner.cuts(rounds, shares)
            latencies_s["twice"] = rounds.latency_s(again, learner.shares(rounds.uploads(again)))
        found[f"{name}_ms"] = {key: 1e3 * float(s.mean()) for key, s in latencies_s.items()}
    shown = len(rounds) if learner.h.shares == "random" and not learner.seed else 1
    points = np.column_stack([shares[:, :2], 1e3 * latencies_s["learned"]])
    return found | {"shares_and_ms": points[:shown].round(5).tolist()}


def time_decisions(checkpoint: Path, weights: str, repeats: int) -> dict[str, list[float]]:
    """Microseconds of CPU for one cut, in five trials. Both start from the three times."""
    world = World(problems.cell([3026], [problems.TABLE_3], 20), external=["partitioner"])
    decision = world.advance()
    assert decision
    options, ppo = decision.view.options, Ppo(checkpoint.parent / weights)

    def search(options: Any) -> int:
        stages = options.terminal_s, options.upload_s, options.server_s
        total_s = list(map(sum, zip(*stages, strict=True)))
        return total_s.index(min(total_s))

    def timed(decide: Any) -> float:
        start_s = time.process_time()
        for _ in range(repeats):
            decide(options)
        return 1e6 * (time.process_time() - start_s) / repeats

    deciders = {"ppo": ppo.best_cut, "min_latency": search}
    return {name: [timed(decide) for _ in range(5)] for name, decide in deciders.items()}
