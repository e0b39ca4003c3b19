"""Who won, and whether by more than noise, from the paired differences that the run worked out."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from sim.report.folder import ResultFolder
from sim.report.wording import in_sentence, listed, metric_scale


@dataclass(frozen=True)
class Contest:
    """The policies at one setting of the other axes."""

    best_point: int
    best: str
    runner_up: str
    lead: float
    """Over the runner-up, in the metric's own unit and never negative."""
    lead_ci: float
    within_noise: list[str]
    """The policies from which the best cannot be told apart."""
    tied: list[str]
    """The policies with exactly the best's mean."""


def contests(comparisons: pd.DataFrame) -> list[Contest]:
    found = []
    for _, rows in comparisons.dropna(subset="difference").groupby("best_point", sort=False):
        nearest = rows.iloc[int(rows["difference"].abs().argmin())]
        found.append(
            Contest(
                best_point=int(nearest["best_point"]),
                best=nearest["best"],
                runner_up=nearest["other"],
                lead=abs(nearest["difference"]),
                lead_ci=nearest["difference_ci"],
                within_noise=list(rows["other"][~rows["beyond_noise"].astype(bool)]),
                tied=list(rows["other"][rows["difference"] == 0]),
            )
        )
    return found


def headline(folder: ResultFolder, results: list[Contest]) -> str:
    """The outcome in a sentence or two."""
    values = folder.summary[folder.metric]
    scale = metric_scale(folder.metric, values)
    name, unit = in_sentence(scale.name), f" {scale.unit}".rstrip()
    if not folder.summary["tasks"].any():
        return "No task arrived, so there is nothing to compare."
    if not folder.has(folder.metric):
        return f"No task finished, so there is no {name} to compare."
    if folder.sweep.size == 1:
        half_width = folder.summary[f"{folder.metric}_ci"].iloc[0]
        return f"The {name} is {scale.number(values.iloc[0], half_width)}{unit}."
    if not results:
        lowest, highest = (
            f"{scale.number(values[point])}{unit}{folder.sweep.where(point).removeprefix(',')}"
            for point in (int(values.argmin()), int(values.argmax()))
        )
        return f"The {name} ranges from {lowest} to {highest}."
    best = f"the {'highest' if folder.manifest.higher_is_better else 'lowest'} {name}"
    outcome = _one_setting(results[0], best) if len(results) == 1 else _many_settings(results, best)
    if folder.manifest.replications == 1:
        return f"{outcome[0]} With one replication, this cannot be told from noise."
    return " ".join(outcome).strip()


def _one_setting(contest: Contest, best: str) -> tuple[str, str]:
    who = f"{contest.best} has {best}."
    if contest.tied:
        return f"{few([contest.best, *contest.tied])} tie for {best}.", ""
    if not contest.within_noise:
        return who, "Its lead over every other policy is more than noise."
    return who, f"It cannot be told apart from {few(contest.within_noise)}."


def _many_settings(results: list[Contest], best: str) -> tuple[str, str]:
    wins = Counter(contest.best for contest in results if not contest.tied).most_common()
    clear = Counter(contest.best for contest in results if not contest.within_noise).most_common()
    if not wins:
        return f"At each of the {len(results)} settings, policies tie for {best}.", ""
    (leader, count), *others = wins
    parts = [f"{leader} has {best} at {count} of {len(results)} settings"]
    parts += [f"{name} at {count}" for name, count in others[:3]]
    if rest := sum(count for _, count in others[3:]):
        parts.append(f"others at {rest}")
    if ties := sum(bool(contest.tied) for contest in results):
        parts.append(f"policies tie at {ties}")
    if not clear:
        return f"{listed(parts)}.", "Nowhere is the lead over all the others more than noise."
    leads = [f"for {name} at {count}" for name, count in clear]
    leads[0] += " setting" if clear[0][1] == 1 else " settings"
    return f"{listed(parts)}.", f"The lead over all the others is more than noise {few(leads)}."


def few(names: list[str], most: int = 4) -> str:
    """The first names, and how many more there are."""
    return listed([*names[:most], f"{len(names) - most} more"] if len(names) > most else names)
