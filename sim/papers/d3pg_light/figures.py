"""Figures 5 to 8 of the D3PG-Light paper, and two of our own."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from sim.experiment.analysis.statistics import interval
from sim.papers.d3pg_light.findings import Findings
from sim.papers.d3pg_light.runs import ABLATIONS, BASELINES, LIGHT
from sim.report.charts.bars import policy_dots, rows_height_in
from sim.report.charts.curves import learning_curve
from sim.report.charts.style import new_figure, policy_styles, print_style

YARDSTICKS = ("greedy", "constant")
PANELS = {
    "delay_p95_ms": "95th-percentile delay (ms)",
    "energy_j": "Energy per episode (J)",
    "accuracy": "Sensing accuracy",
}


def figures(found: Findings) -> dict[str, Figure]:
    algorithms, ablations = (LIGHT, *BASELINES), (LIGHT, *ABLATIONS)
    return {
        "figure5_learning": _learning(found, algorithms),
        "figure6_performance": _performance(found, algorithms),
        "figure7_ablation_learning": _learning(found, ablations),
        "figure8_ablation_performance": _performance(found, ablations),
        "paper_preset_learning": _stated_settings(found),
        "stale_learning": _learning(found, (LIGHT, "no_lstm"), "stale"),
    }


def _learning(found: Findings, names: Sequence[str], setting: str = "base") -> Figure:
    curves = found.curves.query("setting == @setting and controller in @names and round > 0")
    levels = {name: found.of(name, "validation_return", setting)[0] for name in YARDSTICKS}
    return learning_curve(
        curves.rename(columns={"controller": "label", "episodes": "step", "return": "value"}),
        x_label="Training episodes",
        y_label="Validation return",
        baselines=levels,
    )


def _stated_settings(found: Findings) -> Figure:
    """A line for each seed, on a log scale: they end too far apart for a mean to describe them."""
    rows = found.curves.query("controller == 'paper_preset'")
    lines = {"label": "seed " + rows["seed"].astype(str), "step": rows["episodes"]}
    figure = learning_curve(
        rows.assign(**lines, value=-rows["return"]),
        x_label="Training episodes",
        y_label="Validation cost (minus return)",
        baselines={"constant": -found.of("constant", "validation_return")[0]},
    )
    figure.axes[0].set_yscale("log")
    return figure


@print_style()
def _performance(found: Findings, learners: Sequence[str]) -> Figure:
    names = [*learners, *YARDSTICKS]
    figure, panels = new_figure(1, 3, height_in=rows_height_in(len(names)), sharey=True)
    for axes, (metric, label) in zip(panels, PANELS.items(), strict=True):
        means, halves = zip(*(interval(found.of(name, metric)) for name in names), strict=True)
        policy_dots(axes, names, means, halves, policy_styles(names))
        axes.set_xlabel(label)
    return figure
