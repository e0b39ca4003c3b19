"""Jobs that run the event world."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sim.papers.a3c_ppo import problems
from sim.scenario.loading import load
from sim.scenario.schema.settings import Settings
from sim.training.a3c_ppo.variety import random_network
from sim.world.world import World

SCHEDULERS = ("fcfs", "wrt", "wrt_wt", "weighted_priority", "triage")
INTERVALS_MS = range(20, 40, 2)
SHARES_MHZ = (6.668743, 13.330940)  # Of Figures 3 and 4.
_LAST_CUTS = {"alert": 12, "survey": 12, "inspect": 20}


def completion_rates(settings: Settings, replications: int) -> list[float]:
    runs = (World(settings, replication).run() for replication in range(replications))
    statuses = (run.tasks["status"].to_pylist() for run in runs)
    return [status.count("on_time") / len(status) for status in statuses]


def latency_by_cut(checkpoint: Path) -> list[dict[str, float]]:
    """Figures 3 and 4: one task through the world at each cut, 3,026 m away."""
    rows = []
    for share_mhz, cut in product(SHARES_MHZ, range(9)):
        world = World(
            problems.cell([3026], [problems.TABLE_3], share_mhz), external=["partitioner"]
        )
        decision = world.advance()
        assert decision
        row = {"share_mhz": share_mhz, "rate_mbit_per_s": decision.view.terminal.rate_bps() / 1e6}
        world.answer(cut)
        (task,) = world.run().tasks.to_pylist()
        stages = ("terminal", "link", "server", "latency")
        rows.append(row | {"position": cut + 1} | {f"{s}_ms": 1e3 * task[f"{s}_s"] for s in stages})
    return rows


def schedule(checkpoint: Path, scheduler: str, replications: int) -> list[list[float]]:
    """Figure 10: completion rates by interval and replication."""
    worlds = (problems.one_terminal(interval_ms, scheduler) for interval_ms in INTERVALS_MS)
    return [completion_rates(settings, replications) for settings in worlds]


def _main(
    policies: dict[str, Any], p: float, duration_s: float, seed: int, folder: Path
) -> Settings:
    changes = {
        "sweep": {},
        "seed": seed,
        "duration": f"{duration_s} s",
        "terminals.camera.arrivals.p": p,
        "policies": {"scheduler": "triage"} | policies,
    }
    return load(problems.MAIN_SCENARIO, changes, folder=folder).base


def under_load(
    checkpoint: Path, policies: dict[str, Any], loads: list[float], duration_s: float, runs: int
) -> list[list[float]]:
    """Completion rates in the main scenario, by load and replication."""
    worlds = (_main(policies, p, duration_s, problems.TEST_SEED, checkpoint.parent) for p in loads)
    return [completion_rates(settings, runs) for settings in worlds]


def on_random_networks(
    checkpoint: Path, policies: dict[str, Any], networks: int, tasks: int
) -> list[float]:
    """Completion rates on new networks of the kind that `ppo_queue` trains on."""
    like = _main(policies, 0.3, 16, problems.TEST_SEED, checkpoint.parent)
    rng = np.random.default_rng(problems.TEST_SEED)
    drawn = (random_network(like, tasks, rng) for _ in range(networks))
    worlds = (settings.model_copy(update={"policies": like.policies}) for settings in drawn)
    return [completion_rates(settings, 1)[0] for settings in worlds]


def best_fixed_cuts(checkpoint: Path, p: float, duration_s: float, passes: int) -> dict[str, Any]:
    """The best single cut, and by hill climbing the best cut for each class, on a tuning seed."""

    @cache
    def score(*cuts: int) -> float:
        fixed = {"name": "fixed", "cut": dict(zip(_LAST_CUTS, cuts, strict=True))}
        settings = _main({"partitioner": fixed}, p, duration_s, problems.TUNING_SEED, Path())
        return completion_rates(settings, 1)[0]

    def neighbours(alert: int, survey: int, inspect: int) -> Iterable[tuple[int, ...]]:
        # Two classes move at once, since one can only give up the server's time to another.
        near = product([alert], range(survey - 1, survey + 2), range(inspect - 2, inspect + 3))
        for cuts in (*near, (alert + 1, survey, inspect), (alert - 1, survey, inspect)):
            if all(0 <= cut <= last for cut, last in zip(cuts, _LAST_CUTS.values(), strict=True)):
                yield cuts

    single = max(range(13), key=lambda cut: score(cut, cut, cut))
    starts = [(0, 9, 12), (0, 12, 0), (0, 5, 20), (0, 7, 20), (single,) * 3]
    best: tuple[int, ...] = max(starts, key=lambda cuts: score(*cuts))
    for _ in range(passes):
        best = max((best, *neighbours(*best)), key=lambda cuts: score(*cuts))
    return {"fixed": single, "fixed_per_class": dict(zip(_LAST_CUTS, best, strict=True))}
