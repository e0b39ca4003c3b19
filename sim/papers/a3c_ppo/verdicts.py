"""Each claim of the A3C-PPO paper, put to the test, and then our own."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sim.experiment.analysis.statistics import interval
from sim.papers.a3c_ppo.findings import (
    CONVERGED_PERCENT,
    RATE_LABELS,
    RIVALS,
    Findings,
    paired_difference,
)
from sim.papers.a3c_ppo.runs import PAPER_RATES
from sim.papers.a3c_ppo.simulating import INTERVALS_MS, SHARES_MHZ
from sim.papers.claims import Claim, lead

FITTED = "rests on values fitted to this claim, so it is no evidence for it"
AREA = "mean gap closed along the curve"
OURS = "Beyond the paper"


def claims(found: Findings) -> list[Claim]:
    papers = _cuts, _ppo, _paper_ppo, _decision_time, _a3c, _rates, _baselines, _schedulers, _leads
    return [claim for part in (*papers, _queue_free_aims, _queue_aims) for claim in part(found)]


def _at_most(
    source: str, text: str, values: Any, limit: float, paper: float | None = None
) -> Claim:
    holds = bool(np.max(values) <= limit)
    return Claim(source, text, paper, *interval(values), holds, f"at most {limit:g} on every seed")


def _cuts(found: Findings) -> Iterator[Claim]:
    table = pd.DataFrame(found.results["latency_by_cut"])
    for figure, share, rate, position in zip(
        (3, 4), SHARES_MHZ, (84.5, 155.6), (6, 5), strict=True
    ):
        rows, source = table[table.share_mhz == share], f"Figure {figure}"
        best = rows.loc[rows.latency_ms.idxmin()]
        ours = float(best.rate_mbit_per_s)
        note = "only at 3,026 m, a distance fitted to it and outside the paper's 500 m area"
        yield Claim(
            source,
            f"Rate on {share:.2f} MHz, Mbit/s",
            rate,
            ours,
            None,
            abs(ours - rate) < 0.1,
            note,
        )
        ours = int(best.position)
        yield Claim(source, "Best position", position, ours, None, ours == position, FITTED)


def _ppo(found: Findings) -> Iterator[Claim]:
    ppo, random = (
        found.of("a3c_ppo", "test_rounds_ms", name).mean(0) for name in ("ppo", "random")
    )
    mean, half = interval(100 * (1 - ppo / random))
    text = "PPO's latency is below random cuts', %"
    yield Claim("Figure 5", text, 25.83, mean, half, abs(mean - 25.83) < 1, FITTED)
    text = "PPO's latency is above exhaustive search's, with our settings, %"
    yield _at_most("Figure 5", text, found.of("a3c_ppo", "cut_gap_percent"), 0.04, 0.04)


def _paper_ppo(found: Findings) -> Iterator[Claim]:
    def reached(name: str) -> str:
        gaps, steps = found.of(name, "cut_gap_percent"), found.of(name, "curve")[0][-1]["steps"]
        return f"{(gaps <= 0.04).sum()} of {len(gaps)} after {steps:,} decisions"

    gaps = found.of("paper_ppo_longer", "cut_gap_percent")
    text = "PPO's latency is above exhaustive search's, with the paper's settings, %"
    note = (
        "the paper reports one run of unstated length, so one seed within 0.04 is enough: "
        f"{reached('paper_ppo_longer')} (shown), and {reached('paper_ppo')}"
    )
    yield Claim("Figure 5", text, 0.04, *interval(gaps), bool(gaps.min() <= 0.04), note)
    paper_s = 0.231598
    ours_s = float(found.of("paper_ppo", "test_rounds_ms", "min_latency").mean()) / 1e3
    note = (
        f"the paper's is {paper_s / ours_s:.0f} times ours, but sums an unstated number of tasks "
        "on layer times that it does not print, so only ratios can be compared"
    )
    yield Claim("Figure 5", "Exhaustive search's latency, s", paper_s, ours_s, None, None, note)


def _decision_time(found: Findings) -> Iterator[Claim]:
    ppo, search = (np.array(found.results["decision_us"][name]) for name in ("ppo", "min_latency"))
    note = f"{ppo.mean():.1f} µs against {search.mean():.1f} µs for 9 cuts; both read them all"
    text = "PPO decides sooner than exhaustive search, by µs"
    yield lead("Section 5.2", text, interval(search - ppo), note)


def _a3c(found: Findings) -> Iterator[Claim]:
    rule = f"stays at {CONVERGED_PERCENT} % of the gap closed"
    at = {
        name: np.array(found.converged_at(name, "episodes"))
        for name in ("a3c", "ac", "ddpg_shares")
    }

    times = np.array(found.study.sizes.tuning_rates) / max(PAPER_RATES)
    tuned = f"at the best of our rates, {times.min():,.0f} to {times.max():,.0f} times the paper's"

    def counted(name: str) -> str:
        return f"{np.isfinite(at[name]).sum()} of {len(at[name])} seeds converge, {tuned}"

    note = f"{rule}; each worker's episodes, of an assumed 30 steps; {counted('a3c')}"
    mean, half = interval(at["a3c"])
    holds = bool(np.isfinite(at["a3c"]).all() and mean <= 2 * 41)
    text = "With a tuned rate, A3C converges by episode"
    yield Claim("Figure 6", text, 41, mean, half, holds, f"within twice; {note}")
    yield _at_the_papers_rate(found)
    mean, half = interval(at["ddpg_shares"])
    note = f"no sooner than half the paper's; {counted('ddpg_shares')}"
    yield Claim("Figure 6", "DDPG converges at episode", 400, mean, half, not mean < 200, note)
    text, holds = "Actor-critic never converges; it does at episode", bool(np.isnan(at["ac"]).all())
    yield Claim("Figure 6", text, None, *interval(at["ac"]), holds, counted("ac"))
    for name in ("ac", "ddpg_shares"):
        text = f"For the same samples, A3C learns sooner than {name}, points"
        yield lead("Figure 6", text, _sooner(found, "a3c", name), f"{AREA}, {tuned}")


def _at_the_papers_rate(found: Findings) -> Claim:
    """Judged as the tuned rate is, with twice the paper's 41 episodes allowed."""
    rows = found.curves[found.curves.label == RATE_LABELS[0]]
    closed = rows.pivot(index="episodes", columns="seed", values="gap_closed_percent")
    closed = closed.rename(index=int)
    allowed = closed.loc[: 2 * 41]
    text = f"At the paper's rate, A3C has converged: gap closed at episode {allowed.index[-1]}, %"
    mean, half = interval(allowed.iloc[-1])
    note = (
        f"needs {CONVERGED_PERCENT} % within twice the paper's 41 episodes; it has "
        f"{closed.iloc[-1].mean():.0f} % at episode {closed.index[-1]}; rests on our network and "
        "our episodes of 30 steps, since the paper states neither"
    )
    return Claim("Figure 6", text, None, mean, half, mean >= CONVERGED_PERCENT, note)


def _sooner(found: Findings, first: str, second: str) -> tuple[float, float]:
    areas = found.curves.groupby(["label", "seed"]).gap_closed_percent.mean()
    return interval(areas[first] - areas[second])


def _rates(found: Findings) -> Iterator[Claim]:
    for faster, slower in pairwise(RATE_LABELS):
        text = f"A3C learns sooner at {faster} than at {slower}, points".replace("rate_", "")
        yield lead("Figure 9", text, _sooner(found, faster, slower), AREA)


def _baselines(found: Findings) -> Iterator[Claim]:
    for source, name, problem in (
        ("Figure 7", "only_a3c", "four_terminals"),
        ("Figure 8", "only_ppo", "three_distances"),
    ):
        ours, theirs = (found.of(each, f"{problem}_ms", "learned") for each in ("a3c_ppo", name))
        text = f"A3C-PPO's latency is below {name}'s, %"
        yield lead(source, text, interval(100 * (1 - ours / theirs)), "fitted layer times")


def _schedulers(found: Findings) -> Iterator[Claim]:
    table = found.schedulers.query("scheduler != 'triage'").set_index(["scheduler", "interval_ms"])
    percent = table.on_time_percent.unstack(0)
    least = float(percent.loc[34:].min().min())
    text = "The worst scheduler at 34 ms or more, % on time"
    yield Claim(
        "Figure 10", text, 100, least, None, least >= 99.5, f"to the nearest point; {FITTED}"
    )
    note = 'cannot be tested: "3 ms" seems a misprint, and the loss depends on an unstated task mix'
    yield Claim("Figure 10", 'FCFS loses at "3 ms", points', 7.4, None, None, None, note)
    most = float(percent.loc[:24].max().max())
    text = "Below 26 ms even the best misses some, % on time"
    yield Claim("Figure 10", text, None, most, None, most < 100, FITTED)
    mean, half = table.loc["weighted_priority", 20]
    text, note = "Eq. 16 at the heaviest load, % on time", f"taken to be 20 ms; {FITTED}"
    yield Claim("Figure 10", text, 80.6, mean, half, bool(abs(mean - 80.6) < half), note)


def _leads(found: Findings) -> Iterator[Claim]:
    def ahead(first: str, second: str, interval_ms: int) -> tuple[float, float]:
        row = INTERVALS_MS.index(interval_ms)
        return interval(100 * np.subtract(found.results[first][row], found.results[second][row]))

    fitted = "at the one interval that the mix was fitted to, so it is no evidence for the lead"
    for rival in ("fcfs", "wrt", "wrt_wt"):
        text = f"Eq. 16 beats {rival} at 20 ms, points"
        yield lead("Figure 10", text, ahead("weighted_priority", rival, 20), fitted)
    assumed = "rests on our mix, and on our reading of wrt, which the paper does not define"
    for interval_ms in range(22, 32, 2):
        text = f"Eq. 16 beats wrt at {interval_ms} ms, points"
        yield lead("Figure 10", text, ahead("weighted_priority", "wrt", interval_ms), assumed)
    yield lead(
        OURS, "triage beats Eq. 16 at 20 ms, points", ahead("triage", "weighted_priority", 20)
    )


def _queue_free_aims(found: Findings) -> Iterator[Claim]:
    seeds = found.seeds
    yield _at_most(OURS, "PPO above exhaustive search, %", seeds.cut_gap_percent, 0.02)
    text = "The same on the worst of ten unseen models and devices, %"
    yield _at_most(OURS, text, seeds.worst_unseen_gap_percent, 0.5)
    closed, text = seeds.gap_closed_percent, "A3C closes the gap from equal to optimal shares, %"
    yield Claim(
        OURS, text, None, *interval(closed), bool(closed.min() >= 90), "at least 90 on every seed"
    )
    for problem in ("mixed_models", "four_terminals"):
        ours = found.above_optimum("a3c_ppo", problem)
        equal = found.above_optimum("a3c_ppo", problem, "equal")[0]
        text = f"A3C-PPO above the joint optimum on {problem}, %"
        note = f"holds if below min_latency with equal shares, which is {equal:.3g} % above"
        yield Claim(OURS, text, None, *interval(ours), bool(ours.max() < equal), note)


def _queue_aims(found: Findings) -> Iterator[Claim]:
    held = found.under_load.query("policy == 'a3c_ppo' and completion_rate >= 0.99").p.max()
    text = "The highest p tried at which the paper's method keeps 99 % on time"
    yield Claim(OURS, text, None, float(held), None, bool(held < 0.15), "under half of 0.3")
    for rival in RIVALS[::-1]:
        for row in found.under_load[found.under_load.policy == rival].itertuples():
            points = 100 * row.ppo_queue_lead, 100 * row.ppo_queue_lead_ci
            yield lead(OURS, f"ppo_queue beats {rival} at p = {row.p}, points", points)
    rates = 100 * found.of("random_ppo_queue"), 100 * np.array(found.results["random_queue_aware"])
    text = "ppo_queue beats queue_aware on new random networks, points"
    yield lead(OURS, text, paired_difference(*rates))
