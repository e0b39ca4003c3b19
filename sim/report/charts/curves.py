"""Learning curves."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy.special import stdtrit

from sim.report.charts.style import (
    legend_above,
    new_figure,
    policy_handles,
    policy_styles,
    print_style,
)


@print_style()
def learning_curve(
    curves: pd.DataFrame,
    *,
    x_label: str = "Environment steps",
    y_label: str = "Return",
    baselines: dict[str, float] | None = None,
    window: int = 1,
) -> Figure:
    """A metric against steps: for each label the mean over seeds, in its 95 % t interval.

    `curves` has the columns `label`, `seed`, `step` and `value`. Each seed is first smoothed by a
    trailing mean of `window` rows. Seeds that were logged at different steps are interpolated,
    and the line covers the steps that all of them reached. `baselines` are drawn as level lines.
    """
    baselines = baselines or {}
    styles = policy_styles([*map(str, curves["label"].unique()), *baselines])
    figure, (axes,) = new_figure()
    for label, rows in curves.dropna(subset="value").groupby("label", sort=False):
        seeds = [
            seed.groupby("step")["value"].mean().rolling(window, min_periods=1).mean()
            for _, seed in rows.groupby("seed")
        ]
        steps = np.unique(rows["step"])
        steps = steps[steps >= max(seed.index[0] for seed in seeds)]
        steps = steps[steps <= min(seed.index[-1] for seed in seeds)]
        values = np.array([np.interp(steps, seed.index, seed) for seed in seeds])
        mean, style = values.mean(axis=0), styles[str(label)]
        axes.plot(steps, mean, markevery=max(1, len(steps) // 8), **style.line)
        if len(seeds) > 1:
            half = stdtrit(len(seeds) - 1, 0.975) * values.std(axis=0, ddof=1) / len(seeds) ** 0.5
            axes.fill_between(steps, mean - half, mean + half, color=style.color, alpha=0.18, lw=0)
    handles = policy_handles(styles)
    for name, level in baselines.items():
        handles[name] = axes.axhline(level, color=styles[name].color, linestyle="--")
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend_above(figure, handles)
    return figure
