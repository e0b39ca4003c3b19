"""The runs' results as tables, which are written out and from which figures and claims follow."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.experiment.analysis.statistics import Kind, Sample, interval
from sim.papers.a3c_ppo.learning import JOINT_SETS
from sim.papers.a3c_ppo.problems import BATCH_TASKS
from sim.papers.a3c_ppo.runs import PAPER_PPO, PAPER_RATES, SHARERS, Study
from sim.papers.a3c_ppo.simulating import INTERVALS_MS, SCHEDULERS

METHODS = ("a3c_ppo", "only_a3c", "only_ppo")
RIVALS = ("queue_aware", "fixed_per_class", "fixed")
RATE_LABELS = tuple(f"rate_{rate:g}" for rate in PAPER_RATES)
CONVERGED_PERCENT = 90
"""A learner of shares has converged once it stays at this much of the gap closed."""


def paired_difference(by_seed: Any, rival: Any) -> tuple[float, float]:
    """A learner's mean lead, from its results by seed and replication and a rival's by replication.

    Luck in training and luck in the replications are independent, so their variances add.
    """
    differences = np.asarray(by_seed) - np.asarray(rival)
    (mean, seeds), (_, replications) = (interval(differences.mean(axis)) for axis in (1, 0))
    return mean, float(np.hypot(seeds, replications))


def on_time_percent(rates: list[float]) -> tuple[float, float]:
    """Over Figure 10's batches, with an interval that stays open when no batch had a miss."""
    tasks = np.full(len(rates), float(BATCH_TASKS))
    share = Sample.of_ratio(Kind.SHARE, tasks * rates, tasks, len(rates)).estimate()
    return 100 * share.value, 100 * share.half_width


class Findings:
    def __init__(self, study: Study) -> None:
        self.study, self.results, self.loads = study, study.results, study.sizes.loads

    def of(self, name: str, *path: str) -> np.ndarray:
        """One value of a learner's results, for each training seed."""
        values = self.study.by_seed(name)
        for key in path:
            values = [value[key] for value in values]
        return np.array(values)

    @cached_property
    def curves(self) -> pd.DataFrame:
        names = (*METHODS, *PAPER_PPO, "ppo_queue", *SHARERS, *RATE_LABELS)
        rows = pd.DataFrame(
            {"label": name, "seed": seed, **row}
            for name in names
            for seed, run in enumerate(self.study.by_seed(name))
            for row in run["curve"]
        )
        rows["gap_closed_percent"] = 100 - 100 * rows.share_gap_percent / rows.equal_gap_percent
        return rows.drop(columns=["share_gap_percent", "equal_gap_percent", "cpu_s", "wall_s"])

    def converged_at(self, name: str, column: str) -> list[float]:
        """By seed; NaN for one that had not converged by its end."""
        found = []
        for _, rows in self.curves[self.curves.label == name].groupby("seed"):
            stays = rows.gap_closed_percent[::-1].cummin() >= CONVERGED_PERCENT
            found.append(float(rows[column][stays[::-1]].min()))
        return found

    def completion(self, policy: str, load: float) -> np.ndarray:
        """By replication, and for `ppo_queue` first by training seed."""
        if policy.startswith("fixed"):
            return np.array(self.results[f"load_{policy}_{load}"][0])
        index = list(self.loads).index(load)
        if policy == "ppo_queue":
            return self.of("load_ppo_queue")[:, index]
        return np.array(self.results[f"load_{policy}"][index])

    @cached_property
    def under_load(self) -> pd.DataFrame:
        rows: list[tuple[Any, ...]] = []
        for p in self.loads:
            ours = self.completion("ppo_queue", p)
            rows.append(("ppo_queue", p, None, *paired_difference(ours, 0.0), None, None))
            for name in RIVALS:
                theirs, cut = self.completion(name, p), self.results[f"cuts_{p}"].get(name)
                cut = "/".join(map(str, cut.values())) if isinstance(cut, dict) else cut
                rows.append((name, p, cut, *interval(theirs), *paired_difference(ours, theirs)))
        paper = zip(self.study.sizes.paper_loads, self.results["load_a3c_ppo"], strict=True)
        rows += [("a3c_ppo", p, None, *interval(rates), None, None) for p, rates in paper]
        numbers = ["completion_rate", "completion_rate_ci", "ppo_queue_lead", "ppo_queue_lead_ci"]
        return pd.DataFrame(rows, columns=["policy", "p", "cut", *numbers])

    @cached_property
    def schedulers(self) -> pd.DataFrame:
        rows = [
            (name, interval_ms, *on_time_percent(rates))
            for name in SCHEDULERS
            for interval_ms, rates in zip(INTERVALS_MS, self.results[name], strict=True)
        ]
        columns = ["scheduler", "interval_ms", "on_time_percent", "on_time_percent_ci"]
        return pd.DataFrame(rows, columns=columns)

    def above_optimum(self, method: str, problem: str, what: str = "learned") -> np.ndarray:
        """In per cent, by seed."""
        own, best = (self.of(method, f"{problem}_ms", key) for key in (what, "optimum"))
        return 100 * (own / best - 1)

    @cached_property
    def joint(self) -> pd.DataFrame:
        compared = {name: (name, "learned") for name in METHODS}
        compared |= {
            "a3c_ppo twice": ("a3c_ppo", "twice"),
            "min_latency + equal": ("a3c_ppo", "equal"),
        }
        rows = [
            (problem, label, *interval(self.above_optimum(method, problem, what)))
            for problem in JOINT_SETS
            for label, (method, what) in compared.items()
        ]
        columns = ["problem", "policy", "above_optimum_percent", "above_optimum_percent_ci"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """What each training seed reached, and which is the median on validation."""
        study, scores = self.study, ("cut_gap_percent", "gap_closed_percent")
        table = pd.DataFrame({score: self.of("a3c_ppo", score) for score in scores})
        unseen = pd.DataFrame(self.of("a3c_ppo", "unseen_gap_percent").tolist())
        table["unseen_gap_percent"], table["worst_unseen_gap_percent"] = (
            unseen.mean(axis=1),
            unseen.max(axis=1),
        )
        for p in self.loads:
            table[f"ppo_queue_at_{p}"] = self.completion("ppo_queue", p).mean(1)
        table["median_of"] = [
            " ".join(
                k for k in ("ppo", "a3c", "ppo_queue") if study.weights(k, s) == study.weights(k)
            )
            for s in study.seeds
        ]
        return table.rename_axis("seed").reset_index()
