"""Every run of the A3C-PPO reproduction. Tuning and training come first, and then the tests."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from sim.papers.a3c_ppo import learning, simulating
from sim.papers.a3c_ppo.problems import MAIN_SCENARIO, PAPER_SCENARIO, TUNING_SEED
from sim.papers.jobs import Job, run_jobs
from sim.training.recipe import Recipe

SHARERS = ("a3c", "ac", "ddpg_shares")
PAPER_RATES = (1e-5, 5e-6, 1e-6)
# The paper does not say how long PPO trains, so its preset also runs for ten times as long.
PAPER_PPO = {"paper_ppo": (), "paper_ppo_longer": ("updates=40",)}
SCORES = {"ppo": "cut_gap_percent", "a3c": "share_gap_percent", "ppo_queue": "completion_rate"}


@dataclass(frozen=True)
class Sizes:
    seeds: int = 5
    problems: int = 200
    tuning_rates: Sequence[float] = (1e-2, 3e-3, 1e-3, 3e-4)
    loads: Sequence[float] = (0.3, 0.32, 0.36, 0.4, 0.45)
    paper_loads: Sequence[float] = (0.12, 0.13, 0.14, 0.15, 0.3)
    duration_s: float = 16
    replications: int = 10
    networks: int = 30
    passes: int = 4


QUICK = Sizes(1, 4, (1e-3,), (0.3,), (0.12,), 1.1, 2, 2, 0)


class Study:
    """Results by job name. Those of training seed s are named `NAME-s`."""

    def __init__(self, out: Path, quick: bool, workers: int | None) -> None:
        self.quick, self.sizes = quick, QUICK if quick else Sizes()
        self.seeds = range(self.sizes.seeds)
        self.results = run_jobs(self.first_jobs(), out, workers)
        self.results |= run_jobs(self._second_jobs(), out, workers)

    def by_seed(self, name: str) -> list[Any]:
        return [self.results[key] for s in self.seeds if (key := f"{name}-{s}") in self.results]

    def weights(self, kind: str, seed: int | None = None) -> str:
        """A file under `runs/`. Without a seed, that with the median validation result."""
        runs = self.by_seed("ppo_queue" if kind == "ppo_queue" else "a3c_ppo")
        ranked = sorted(runs, key=lambda run: run["curve"][-1][SCORES[kind]])
        return str((ranked[len(runs) // 2] if seed is None else runs[seed])["weights"][kind])

    def tuned_rate(self, sharer: str) -> float:
        """The one with the least mean gap over its whole curve, which rewards speed too."""

        def mean_gap(rate: float) -> float:
            curve = self.results[f"tune_{sharer}_{rate:g}-{TUNING_SEED}"]["curve"]
            return fmean(row["share_gap_percent"] for row in curve)

        return min(self.sizes.tuning_rates, key=mean_gap)

    def _training(self, label: str, recipe: Recipe, tested: bool = True) -> Job:
        if self.quick:
            recipe = Recipe(recipe.name, recipe.source, "quick", recipe.seed, (), recipe.settings)
        arguments = {
            "recipe": asdict(recipe),
            "count": self.sizes.problems * tested,
            "key": recipe.hyperparameters.model_dump_json(),
        }
        return Job(f"{label}-{recipe.seed}", learning.train, arguments)

    def _sharing(self, label: str, name: str, seed: int, rate: float, episodes: int) -> Job:
        """The paper's settings, with `episodes` for each point of the curve among all workers."""
        each = episodes // 3 if name == "a3c" else episodes
        hyper = [f"share_rate={rate}", f"episodes={each}", "share_rounds=25"]
        return self._training(label, Recipe(name, PAPER_SCENARIO, "paper", seed, hyper), False)

    def first_jobs(self) -> list[Job]:
        sizes, triage = self.sizes, ["policies.scheduler=triage"]
        search = {"duration_s": sizes.duration_s / 2 + 0.5, "passes": sizes.passes}
        return [
            *(
                self._training(
                    "ppo_queue", Recipe("ppo_queue", MAIN_SCENARIO, seed=s, settings=triage)
                )
                for s in self.seeds
            ),
            *(
                self._training(name, Recipe(name, PAPER_SCENARIO, seed=seed))
                for name in ("a3c_ppo", "only_a3c", "only_ppo")
                for seed in self.seeds
            ),
            *(
                self._training(label, Recipe("ppo", PAPER_SCENARIO, "paper", seed, hyper))
                for label, hyper in PAPER_PPO.items()
                for seed in self.seeds
            ),
            *(
                self._sharing(f"tune_{name}_{rate:g}", name, TUNING_SEED, rate, 12)
                for name in SHARERS
                for rate in sizes.tuning_rates
            ),
            *(
                self._sharing(f"rate_{rate:g}", "a3c", seed, rate, 36)
                for rate in PAPER_RATES
                for seed in self.seeds[:3]
            ),
            *(Job(f"cuts_{p}", simulating.best_fixed_cuts, search | {"p": p}) for p in sizes.loads),
            *(
                Job(
                    name,
                    simulating.schedule,
                    {"scheduler": name, "replications": 5 * sizes.replications},
                )
                for name in simulating.SCHEDULERS
            ),
            Job("latency_by_cut", simulating.latency_by_cut, {}),
        ]

    def _second_jobs(self) -> list[Job]:
        sizes = self.sizes

        def loaded(name: str, loads: Sequence[float], **policies: Any) -> Job:
            size = {"duration_s": sizes.duration_s, "runs": sizes.replications}
            return Job(name, simulating.under_load, size | {"policies": policies, "loads": loads})

        def trained(kind: str, seed: int | None = None) -> dict[str, str]:
            return {"name": kind, "weights": self.weights(kind, seed)}

        cutters: dict[str, Any] = {"queue_aware": "queue_aware"}
        cutters |= {f"ppo_queue-{seed}": trained("ppo_queue", seed) for seed in self.seeds}
        networks = {"networks": sizes.networks, "tasks": 10 * sizes.problems}
        paper = {"partitioner": trained("ppo"), "allocator": trained("a3c")}
        timing = {"weights": self.weights("ppo"), "repeats": 10 * sizes.problems}
        return [
            *(loaded(f"load_{name}", sizes.loads, partitioner=c) for name, c in cutters.items()),
            *(
                Job(
                    f"random_{name}",
                    simulating.on_random_networks,
                    networks | {"policies": {"partitioner": c}},
                )
                for name, c in cutters.items()
            ),
            *(
                loaded(f"load_{name}_{p}", [p], partitioner={"name": "fixed", "cut": cut})
                for p in sizes.loads
                for name, cut in self.results[f"cuts_{p}"].items()
            ),
            loaded("load_a3c_ppo", sizes.paper_loads, scheduler="weighted_priority", **paper),
            *(
                self._sharing(name, name, seed, self.tuned_rate(name), 12)
                for name in SHARERS
                for seed in self.seeds
            ),
            Job("decision_us", learning.time_decisions, timing),
        ]
