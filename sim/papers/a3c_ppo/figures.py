"""Figures 3 to 10 of the A3C-PPO paper, and two of our own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from sim.experiment.analysis.statistics import interval
from sim.papers.a3c_ppo.findings import METHODS, RATE_LABELS, Findings
from sim.papers.a3c_ppo.runs import SHARERS
from sim.papers.a3c_ppo.simulating import SHARES_MHZ
from sim.report.charts.bars import policy_dots
from sim.report.charts.curves import learning_curve
from sim.report.charts.style import (
    INK,
    PALETTE,
    legend_above,
    new_figure,
    policy_handles,
    policy_styles,
    print_style,
)

CLOSED = "Gap from equal to optimal closed (%)"


def figures(found: Findings) -> dict[str, Figure]:
    by_cut = pd.DataFrame(found.results["latency_by_cut"])
    narrow, wide = (by_cut[by_cut.share_mhz == share] for share in SHARES_MHZ)
    optimum = {"optimum": found.of("a3c_ppo", "four_terminals_ms", "optimum")[0]}
    return {
        "figure3_cuts_at_20mhz": _cuts(narrow),
        "figure4_cuts_at_40mhz": _cuts(wide),
        "figure5_ppo": _test_rounds(found),
        "figure6_episodes": _learning(found, SHARERS, "episodes", "gap_closed_percent", CLOSED),
        "figure6_samples": _learning(found, SHARERS, "steps", "gap_closed_percent", CLOSED),
        "figure7_only_a3c": _learning(
            found, METHODS, "steps", "four_terminals_ms", "Mean latency (ms)", optimum
        ),
        "figure8_only_ppo": _random_shares(found),
        "figure9_learning_rates": _learning(
            found, RATE_LABELS, "episodes", "gap_closed_percent", CLOSED
        ),
        "figure10_schedulers": _lines(
            found.schedulers, "scheduler", "interval_ms", "on_time_percent"
        ),
        "ppo_queue_learning": _learning(
            found, ["ppo_queue"], "steps", "completion_rate", "Validation completion rate"
        ),
        "ppo_queue_load": _lines(
            found.under_load.query("policy != 'a3c_ppo'"), "policy", "p", "completion_rate"
        ),
    }


@print_style()
def _cuts(rows: pd.DataFrame) -> Figure:
    figure, (axes,) = new_figure()
    handles: dict[str, Artist] = {}
    below = 0.0
    for (stage, label), color in zip(
        {"terminal": "Terminal", "link": "Uplink", "server": "UAV"}.items(), PALETTE, strict=False
    ):
        handles[label] = axes.bar(rows.position, rows[f"{stage}_ms"], bottom=below, color=color)[0]
        below += rows[f"{stage}_ms"]
    best = rows.loc[rows.latency_ms.idxmin()]
    axes.text(
        best.position, best.latency_ms + 0.3, f"best\n{best.latency_ms:.2f}", ha="center", size=8
    )
    title = f"{best.share_mhz:.2f} MHz, {best.rate_mbit_per_s:.1f} Mbit/s"
    axes.set(xticks=rows.position, xlabel="Position (cut + 1)", ylabel="Latency (ms)", title=title)
    axes.xaxis.grid(False)
    legend_above(figure, handles)
    return figure


@print_style()
def _test_rounds(found: Findings) -> Figure:
    names = ["random", "min_latency", "ppo"]
    styles = policy_styles(names)
    figure, (left, right) = new_figure(1, 2)
    latencies_ms = [found.of("a3c_ppo", "test_rounds_ms", name).mean(0) for name in names]
    for name, values in zip(names, latencies_ms, strict=True):
        hollow = {"markerfacecolor": "none", "markersize": 7} if name == "min_latency" else {}
        left.plot(np.arange(len(values)) + 1, values, **styles[name].line, **hollow)  # type: ignore[arg-type]
    left.set(xlabel="Test round", ylabel="Mean latency (ms)")
    means, halves = zip(*map(interval, latencies_ms), strict=True)
    policy_dots(right, names, means, halves, styles)
    for row, mean in enumerate(means):
        right.text(mean, row - 0.15, f"{mean:.4f}", ha="center", size=8)
    right.set(xlabel="Mean over the rounds (ms)", xmargin=0.15)
    legend_above(figure, policy_handles(styles))
    return figure


def _learning(
    found: Findings,
    names: Sequence[str],
    x: str,
    y: str,
    y_label: str,
    baselines: dict[str, float] | None = None,
) -> Figure:
    rows = found.curves[found.curves.label.isin(names)].rename(columns={x: "step", y: "value"})
    x_label = "Episodes of each worker" if x == "episodes" else "Decisions in training"
    figure = learning_curve(rows, x_label=x_label, y_label=y_label, baselines=baselines)
    if y_label == CLOSED:
        figure.axes[0].set_ylim(-5, 105)
    return figure


@print_style()
def _random_shares(found: Findings) -> Figure:
    figure, (axes,) = new_figure(height_in=3)
    far, middle, latency_ms = np.array(found.results["only_ppo-0"]["shares_and_ms"]).T
    dots = axes.scatter(60 * far, 60 * middle, c=latency_ms, s=5, linewidths=0, cmap="viridis")
    figure.colorbar(dots, label="Mean latency (ms)")
    far, middle, _ = found.of("a3c_ppo", "shares_and_ms")[:, 0].T
    (chosen,) = axes.plot(60 * far, 60 * middle, "*", color="white", mec=INK, mew=0.5, ms=8)
    axes.set(xlabel="Terminal at 500 m (MHz)", ylabel="Terminal at 300 m (MHz)")
    legend_above(figure, {"a3c_ppo": chosen})
    return figure


_AXIS_LABELS = {
    "interval_ms": "Interval between tasks (ms)",
    "on_time_percent": "On time (%)",
    "p": "Chance of a task in each 10 ms slot",
    "completion_rate": "Completion rate",
}


@print_style()
def _lines(table: pd.DataFrame, by: str, x: str, y: str) -> Figure:
    figure, (axes,) = new_figure()
    styles = policy_styles(table[by])
    for name, rows in table.groupby(by, sort=False):
        axes.errorbar(rows[x], rows[y], rows[f"{y}_ci"], elinewidth=0.6, **styles[str(name)].line)
    axes.set(xlabel=_AXIS_LABELS[x], ylabel=_AXIS_LABELS[y])
    legend_above(figure, policy_handles(styles))
    return figure
