"""Each claim of the D3PG-Light paper, put to the test. Differences are paired by training seed."""

from dataclasses import replace
from typing import Any

import pandas as pd

from sim.experiment.analysis.statistics import interval
from sim.papers.claims import Claim, lead
from sim.papers.d3pg_light.findings import Findings
from sim.papers.d3pg_light.runs import ABLATIONS, BASELINES, LIGHT
from sim.training.d3pg.algorithms import ALGORITHMS, Hyperparameters

P95, ACCURACY, ENERGY = "delay_p95_ms", "accuracy", "energy_j"
UNITS = {P95: "p95 delay, ms", ACCURACY: "accuracy", ENERGY: "energy, J"}

# The paper's Table 3: p95 delay in ms, accuracy, and energy in J.
TABLE_3 = {
    "base": (24.54, 0.8506, 4.084),
    "w_d=0.8": (28.46, 0.8404, 4.628),
    "w_d=1.2": (21.14, 0.8498, 4.764),
    "w_a=0.16": (26.22, 0.8198, 4.134),
    "w_a=0.24": (28.81, 0.8664, 4.666),
    "w_e=0.08": (21.14, 0.8503, 4.478),
    "w_e=0.12": (29.41, 0.7497, 3.913),
}


def claims(found: Findings, complexity: pd.DataFrame) -> list[Claim]:
    return [
        _stated_settings(found),
        *_as_tuned([*_learning(found), *_performance(found)]),
        *_complexity(complexity.set_index("algorithm")),
        *_as_tuned([*_ablations(found), *_sensitivity(found)]),
        Claim("Section 5.1", "Runs in real time on a Jetson Orin Nano", None, None, None, None),
        *_beyond(found),
    ]


def _as_tuned(listed: list[Claim]) -> list[Claim]:
    """These verdicts are on our fast preset, which is far from the paper's settings."""
    ours, stated = (Hyperparameters(**ALGORITHMS[LIGHT].presets[key]) for key in ("fast", "paper"))
    fewer = (stated.episodes * stated.updates / stated.envs) / (
        ours.episodes * ours.updates / ours.envs
    )
    tuned = (
        f"{LIGHT} has our discount of {ours.gamma:g}, not {stated.gamma:g}, "
        f"and 1/{fewer:.0f} of the paper's updates"
    )
    return [replace(claim, note="; ".join(filter(None, (claim.note, tuned)))) for claim in listed]


def _stated_settings(found: Findings) -> Claim:
    """One seed that learns shows that it can. Failing may come of our own choices."""
    gains = found.of("paper_preset", "return") - found.of("constant", "return")
    episodes = found.curves.query("controller == 'paper_preset'")["episodes"].max()
    text = "With the stated settings, return above the best constant action's"
    note = (
        f"{(gains > 0).sum()} of {len(gains)} seeds are above it after {episodes} of the paper's "
        "1,000 episodes; one would settle it, but a failure does not, since the batch, the "
        "sequences, the noise, the starting weights and the channel are our choices"
    )
    return Claim("Figure 5", text, None, *interval(gains), True if gains.max() > 0 else None, note)


def _gap(source: str, text: str, differences: Any, paper: float | None = None) -> Claim:
    return lead(source, text, interval(differences), paper=paper)


def _level(source: str, text: str, values: Any, paper: float) -> Claim:
    mean, half = interval(values)
    note = "tested to within 5 %; rests on constants fitted to this result"
    return Claim(source, text, paper, mean, half, abs(mean / paper - 1) <= 0.05, note)


def _ahead(
    found: Findings, source: str, metric: str, high: str, low: str, paper: float | None = None
) -> Claim:
    text = f"{high} is above {low} in {UNITS.get(metric, metric)}"
    return _gap(source, text, found.of(high, metric) - found.of(low, metric), paper)


def _learning(found: Findings) -> list[Claim]:
    return [
        *(_ahead(found, "Figure 5", "return", LIGHT, name) for name in BASELINES),
        *(_ahead(found, "Figure 5", "fluctuation", name, LIGHT) for name in ("td3", "ddpg")),
    ]


def _performance(found: Findings) -> list[Claim]:
    return [
        _level("Figure 6a", f"{LIGHT}: {UNITS[P95]}", found.of(LIGHT, P95), 23.6),
        _ahead(found, "Figure 6a", P95, "ddpg", LIGHT, 2.7),
        _ahead(found, "Figure 6a", P95, "td3", LIGHT, 33.7),
        _ahead(found, "Figure 6a", P95, "d3pg", LIGHT, 100 - 23.6),
        _level("Table 3", f"{LIGHT}: {UNITS[ENERGY]}", found.of(LIGHT, ENERGY), 4.084),
        _ahead(found, "Figure 6b", ENERGY, "ddpg", LIGHT),
        _ahead(found, "Figure 6b", ENERGY, "td3", LIGHT),
        _ahead(found, "Figure 6b", ENERGY, LIGHT, "d3pg"),
        _level("Figure 6c", f"{LIGHT}: accuracy", found.of(LIGHT, ACCURACY), 0.85),
        *(_ahead(found, "Figure 6c", ACCURACY, LIGHT, name) for name in BASELINES),
    ]


def _complexity(table: pd.DataFrame) -> list[Claim]:
    def count(name: str, column: str, note: str) -> Claim:
        paper, ours = int(table["paper_parameters"][name]), int(table[column][name])
        text = f"{name}: {column.replace('_', ' ')}"
        return Claim("Table 2", text, paper, ours, None, abs(ours / paper - 1) <= 0.05, note)

    counted = "with critics and target networks"
    widths = "rests on our widths: the paper gives none for its encoders or its critics"
    totals, size_mb = table["total_parameters"], float(table["actor_mb"][LIGHT])
    fewer = float(100 * (1 - totals[LIGHT] / totals["d3pg"]))
    fewer_note, small = f"{counted}; {widths}", size_mb < 0.5
    return [
        count("ddpg", "total_parameters", counted),
        count("td3", "total_parameters", counted),
        count("d3pg", "total_parameters", f"{counted}; its width is fitted to this number"),
        count(LIGHT, "actor_parameters", "the encoders' width is fitted to this number"),
        count(LIGHT, "total_parameters", f"counted as the baselines are; {widths}"),
        Claim("Table 2", f"{LIGHT}: actor's weights, MB", 0.4578, size_mb, None, small, widths),
        Claim(
            "Section 1", "Fewer parameters than d3pg, %", 73.05, fewer, None, fewer > 36, fewer_note
        ),
    ]


def _ablations(found: Findings) -> list[Claim]:
    return [
        *(_ahead(found, "Figure 7", "return", LIGHT, name) for name in ABLATIONS),
        _ahead(found, "Figure 7", "fluctuation", "no_ags", LIGHT),
        _ahead(found, "Figure 8a", P95, "no_lstm", LIGHT, 60 - 23.6),
        _ahead(found, "Figure 8b", ACCURACY, LIGHT, "no_iff", 0.85 / 2),
        *(_ahead(found, "Figure 8c", ENERGY, LIGHT, name) for name in ABLATIONS),
    ]


def _sensitivity(found: Findings) -> list[Claim]:
    """The change in the metric that the paper says each weight governs."""
    governed = {"w_d": P95, "w_a": ACCURACY, "w_e": ENERGY}
    listed = []
    for setting in list(TABLE_3)[1:]:
        metric = governed[setting.partition("=")[0]]
        column = list(UNITS).index(metric)
        changed = found.of(LIGHT, metric, setting)
        change = changed - found.of(LIGHT, metric)[: len(changed)]
        paper = TABLE_3[setting][column] - TABLE_3["base"][column]
        listed.append(_gap("Table 3", f"{setting}: change in {UNITS[metric]}", change, paper))
    return listed


def _beyond(found: Findings) -> list[Claim]:
    """Questions that the paper does not ask."""
    constant, greedy = found.of("constant", "return"), found.of("greedy", "return")
    share, half = interval(100 * (found.of(LIGHT, "return") - constant) / (greedy - constant))
    text = f"{LIGHT} takes 85 % or more of greedy's gain over the best constant, %"
    stale = found.of(LIGHT, "return", "stale")
    return [
        Claim("Ours", text, None, share, half, share >= 85),
        *(
            _gap(
                "Ours",
                f"With stale reports, {LIGHT} is above {other} in return",
                stale - found.of(other, "return", "stale"),
            )
            for other in ("no_lstm", "greedy")
        ),
    ]
