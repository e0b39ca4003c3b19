"""Who won, and whether by more than noise, in the words that the terminal and the page share."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.report.folder import ResultFolder
from sim.report.wording import Scale, few, in_sentence, listed, metric_scale


@dataclass(frozen=True)
class Rival:
    """A policy that was not the best, from the paired differences that the run worked out."""

    name: str
    point: int
    gap: float
    """Behind the best, in the metric's own unit. NaN if the metric is undefined for it."""
    gap_ci: float
    beaten: bool
    """By more than noise."""


@dataclass(frozen=True)
class Contest:
    """The policies at one setting of the other axes."""

    best: str
    best_point: int
    rivals: list[Rival]
    """The runner-up first."""

    @property
    def measured(self) -> list[Rival]:
        return [rival for rival in self.rivals if not math.isnan(rival.gap)]

    @property
    def within_noise(self) -> list[Rival]:
        return [rival for rival in self.measured if not rival.beaten]

    @property
    def tied(self) -> list[str]:
        """The policies with exactly the best's mean."""
        return [rival.name for rival in self.rivals if rival.gap == 0]

    @property
    def is_won(self) -> bool:
        return bool(self.measured) and not self.within_noise


def contests(comparisons: pd.DataFrame) -> list[Contest]:
    rivals: dict[tuple[str, int], list[Rival]] = defaultdict(list)
    rows: list[Any] = comparisons.to_dict("records")
    for row in rows:
        gap = abs(row["difference"]), row["difference_ci"]
        rival = Rival(row["other"], row["other_point"], *gap, row["beyond_noise"])
        rivals[row["best"], row["best_point"]].append(rival)
    return [Contest(*best, own) for best, own in rivals.items()]


def ranking_scale(folder: ResultFolder) -> Scale:
    return metric_scale(folder.metric, folder.summary[folder.metric])


def headline(folder: ResultFolder, results: Sequence[Contest]) -> str:
    """The outcome in a sentence or two."""
    values, scale = folder.summary[folder.metric], ranking_scale(folder)
    name = in_sentence(scale.name)
    if not folder.summary["tasks"].any():
        return "No task arrived, so there is nothing to compare."
    if not folder.has(folder.metric):
        return f"No task finished, so there is no {name} to compare."
    if folder.sweep.size == 1:
        half_width = folder.summary[f"{folder.metric}_ci"].iloc[0]
        return f"The {name} is {scale.quantity(values.iloc[0], half_width)}."
    results = [contest for contest in results if contest.measured]
    if not results:
        lowest, highest = (
            scale.quantity(values[point]) + folder.sweep.where(point).removeprefix(",")
            for point in (int(values.argmin()), int(values.argmax()))
        )
        return f"The {name} ranges from {lowest} to {highest}."
    best = f"the {'highest' if folder.manifest.higher_is_better else 'lowest'} {name}"
    if all(contest.tied for contest in results):
        if len(results) > 1:
            return f"At each of the {len(results)} settings, policies tie for {best}."
        return f"{few([results[0].best, *results[0].tied])} tie for {best}."
    if folder.manifest.replications == 1:
        leaders = _leaders([one for one in results if not one.tied], len(results), best)
        return f"{leaders}. One replication cannot tell a lead from noise; run five or more."
    if len(results) == 1:
        return _one_setting(results[0], best, scale)
    won = [contest for contest in results if contest.is_won]
    if not won:
        beaten = Counter(rival.name for one in results for rival in one.rivals if rival.beaten)
        losers = few([f"{name} at {count:,}" for name, count in beaten.most_common()])
        none = f"No policy has {best} by more than noise at any of the {len(results):,} settings."
        return f"{none} Beaten by more than noise: {losers}." if beaten else none
    rest = len(results) - len(won)
    undecided = f" At the other {rest} the lead is within noise." if rest else ""
    return f"{_leaders(won, len(results), f'{best}, by more than noise,')}.{undecided}"


def overload_warning(folder: ResultFolder) -> str:
    """Empty unless some point is overloaded."""
    count, size = len(folder.overloaded), folder.sweep.size
    if not count:
        return ""
    return (
        f"The system is overloaded{f' at {count:,} of {size:,} sweep points' * (size > 1)}: work "
        "reaches a station faster than it is served, so tasks are shed or latency grows with the "
        "length of the run."
    )


def _one_setting(contest: Contest, best: str, scale: Scale) -> str:
    closest = (contest.within_noise or contest.measured)[0]
    gap = scale.of_differences().quantity(closest.gap, closest.gap_ci)
    lead = f"It leads {closest.name} by {gap}."
    if contest.is_won:
        return f"{contest.best} has {best}, by more than noise. {lead}"
    close = few([rival.name for rival in contest.within_noise])
    return f"{contest.best} has {best}, but cannot be told apart from {close}. {lead}"


def _leaders(led: Sequence[Contest], settings: int, best: str) -> str:
    (leader, count), *others = Counter(contest.best for contest in led).most_common()
    if settings == 1:
        return f"{leader} has {best}"
    first = f"{leader} has {best} at {count:,} of {settings:,} settings"
    parts = [first, *(f"{name} at {count:,}" for name, count in others[:3])]
    if rest := sum(count for _, count in others[3:]):
        parts.append(f"others at {rest:,}")
    return listed(parts)
