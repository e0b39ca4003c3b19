"""Energy: over time, by use, and against latency."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from sim.report.charts.bars import stacked_bars
from sim.report.charts.chart import Chart
from sim.report.charts.metrics import intervals_note, spans_decades
from sim.report.charts.style import INK, PAGE_IN, PALETTE, legend_above, new_figure, policy_handles
from sim.report.estimates import estimates
from sim.report.folder import ResultFolder
from sim.report.labels import metric_scale, prefixed, time_scale
from sim.report.sweep import places

MOST_BATTERIES = 12
# Losing tasks lowers latency and energy, so a point that sheds this much more than another is
# not like it.
MOST_SHED = 0.01

_USES = {"compute_j": "Computing", "send_j": "Sending", "flight_j": "Flying", "idle_j": "Idle"}


def pareto_front(costs: np.ndarray) -> list[int]:
    """The rows that no other row beats in one column without losing in the other, left to right."""
    front: list[int] = []
    for row in np.lexsort((costs[:, 1], costs[:, 0])):
        if not front or costs[row, 1] < costs[front[-1], 1]:
            front.append(int(row))
    return front


def pareto_charts(folder: ResultFolder) -> Iterator[Chart]:
    energy, latency = "energy_per_task_j", "latency_mean_s"
    if not (folder.has(energy) and folder.has(latency)):
        return
    sweep, across = folder.sweep, folder.sweep.across
    # A policy's parameter or a weight of the objective traces a trade-off; a heavier load does not.
    traced = []
    if across and (not sweep.line_axes or across.name.startswith(("policies", "objective"))):
        traced = [across]
    columns = [f"{metric}{end}" for metric in (energy, latency) for end in ("", "_low", "_high")]
    table = pd.concat([estimates(folder.summary, metric) for metric in (energy, latency)], axis=1)
    table = table.set_axis(columns, axis=1).assign(lost=folder.not_finished())
    lines = {
        name: table.loc[[sweep.point({**line, **at}) for at in places(traced)]].dropna(
            subset=[energy, latency]
        )
        for name, line in sweep.lines.items()
    }
    shown = pd.concat(lines.values())
    if len(shown) < 2:
        return
    most_lost = shown["lost"].min() + MOST_SHED
    x, y = metric_scale(energy, shown[energy]), metric_scale(latency, shown[latency])
    figure, (axes,) = new_figure(width_in=PAGE_IN if len(lines) > 9 else None, height_in=2.7)
    for name, rows in lines.items():
        style = sweep.styles[name]
        scaled = rows[columns].clip(lower=0) * np.repeat([x.factor, y.factor], 3)
        at_x, left, right, at_y, bottom, top = scaled.to_numpy().T
        axes.hlines(at_y, left, right, style.color, linewidth=0.7)
        axes.vlines(at_x, bottom, top, style.color, linewidth=0.7)
        faces = ["white" if lost > most_lost else style.color for lost in rows["lost"]]
        axes.scatter(at_x, at_y, 22, faces, marker=style.marker, edgecolors=style.color, zorder=3)
    handles = policy_handles(sweep.styles, linestyle="none") if sweep.line_axes else {}
    rivals = shown[shown["lost"] <= most_lost]
    costs = rivals[[energy, latency]].to_numpy() * [x.factor, y.factor]
    front = costs[pareto_front(costs.astype(np.float32))]  # Rounding must not break a tie.
    axes.step(*front.T, where="post", color=INK, linewidth=0.7, linestyle="--")
    axes.plot(*front.T, "o", markersize=9, markerfacecolor="none", color=INK, markeredgewidth=0.6)
    ring: dict[str, Any] = {"marker": "o", "ms": 7, "mfc": "none", "mew": 0.6}
    handles["Pareto front"] = Line2D([], [], color=INK, lw=0.7, ls="--", **ring)
    for metric, scale in ((energy, "xscale"), (latency, "yscale")):
        if spans_decades(shown[metric].to_numpy()):
            axes.set(**{scale: "log"})
    axes.set(xlabel=x.label, ylabel=y.label)
    axes.margins(0.08)
    legend_above(figure, handles, sweep.line_title)

    fixed = [axis for axis in sweep.axes if axis not in [*sweep.line_axes, *traced]]
    settings = sweep.describe({axis.name: sweep.focus[axis.name] for axis in fixed})
    caption = "Latency of finished tasks against the energy to compute and send a task"
    caption += f", for each value of {traced[0].name}" if traced else ""
    caption += f", at {settings}" if settings else ""
    caption += f". No other point beats a ringed one on both. {intervals_note(folder)}"
    if len(rivals) < len(shown):
        caption += " Hollow points finish fewer tasks than another, so they are kept off the front."
    yield Chart("pareto", "Latency against energy", caption, figure)


def energy_use_charts(folder: ResultFolder) -> Iterator[Chart]:
    lineup = folder.sweep.lineup()
    totals = {}
    for name, point in lineup.points.items():
        nodes = folder.nodes.frame(point, ["kind"], optional=list(_USES))
        totals[name] = nodes[list(_USES)].astype(float).sum().rename(_USES)
    parts = pd.DataFrame(totals).T
    if not parts.any(axis=None):
        return
    scale = prefixed("Energy of all nodes", "J", parts.sum(axis=1))
    figure, _ = stacked_bars(parts * scale.factor, PALETTE[: len(_USES)], scale.label, lineup.title)
    caption = f"What the energy went on, in the first replication{lineup.where}."
    yield Chart("energy_by_use", "Energy by use", caption, figure)


def battery_percent(folder: ResultFolder, point: int, tracks: pd.DataFrame) -> "pd.Series[float]":
    """For each row of the tracks. Where the nodes' table gives no size, a battery starts full."""
    nodes = folder.nodes.frame(point, ["node"], optional=["full_battery_j"]).set_index("node")
    full_j = tracks["node"].map(nodes["full_battery_j"]).astype(float)
    first_j = tracks.groupby("node")["battery_j"].transform("first")
    return 100 * tracks["battery_j"] / full_j.fillna(first_j)


def energy_time_charts(folder: ResultFolder) -> Iterator[Chart]:
    if folder.tracks is None:
        return
    lineup = folder.lineup_in(folder.tracks)
    used, left = {}, {}
    for name, point in lineup.points.items():
        tracks = folder.tracks.frame(point, ["time_s", "node"], optional=["energy_j", "battery_j"])
        if tracks["energy_j"].any():
            used[name] = tracks.groupby("time_s")["energy_j"].sum()
        if tracks["battery_j"].any():
            tracks["percent"] = battery_percent(folder, point, tracks)
            left[name] = tracks.pivot_table("percent", "time_s", "node")
    if not used:
        return
    time = time_scale(max(series.index[-1] for series in used.values()))
    scale = prefixed("Energy used by all nodes", "J", [series.max() for series in used.values()])
    figure, grid = new_figure(1, 2 if left else 1, height_in=2.45)
    for rank, (name, series) in enumerate(used.items()):
        style = lineup.styles[name]
        line: dict[str, Any] = style.line | {"markevery": (0.2 * rank / len(used), 0.2)}
        grid[0].plot(series.index * time.factor, series * scale.factor, **line)
        if name in left:
            levels, times = left[name], left[name].index * time.factor
            if levels.shape[1] <= MOST_BATTERIES:
                grid[1].plot(times, levels, color=style.color, linewidth=0.4, alpha=0.5)
            grid[1].plot(times, levels.min(axis=1), **line)
    grid[0].set(ylabel=scale.label, ylim=(0, None))
    for axes in grid:
        axes.set_xlabel(time.label)
        axes.margins(x=0)
    caption = f"Energy used since the start of the first replication{lineup.where}."
    if left:
        grid[1].set(ylabel="Battery left (%)", ylim=(-2, 102))
        caption += " On the right, the emptiest battery; any thin lines are the others."
    if len(lineup.points) > 1:
        legend_above(figure, policy_handles(lineup.styles), lineup.title)
    title = "Energy and battery over time" if left else "Energy over time"
    yield Chart("energy_over_time", title, caption, figure)
