"""How tasks fare over the course of a run, in a network that moves, fails or runs down."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from sim.report.charts.chart import Chart
from sim.report.charts.style import PAGE_IN, legend_above, new_figure, policy_handles
from sim.report.folder import PointTable, ResultFolder
from sim.report.labels import in_sentence, metric_scale, time_scale

MOST_STEPS = 40
_TASKS_IN_A_STEP = 50


def course_charts(folder: ResultFolder) -> Iterator[Chart]:
    manifest, lineup = folder.manifest, folder.sweep.lineup()
    if folder.tracks is None or folder.sweeps("duration") or folder.sweeps("warmup"):
        return
    tasks = folder.summary["tasks"][list(lineup.points.values())].min()
    steps = min(MOST_STEPS, tasks // _TASKS_IN_A_STEP)
    if steps < 4:
        return
    edges_s = np.linspace(manifest.warmup_s, manifest.duration_s, steps + 1)
    metric = "completion_rate" if folder.metric == "completion_rate" else "latency_mean_s"
    means = {
        name: _by_arrival(folder.tasks, point, metric, edges_s)
        for name, point in lineup.points.items()
    }
    scale, time = metric_scale(metric, list(means.values())), time_scale(manifest.duration_s)
    figure, (axes,) = new_figure(width_in=PAGE_IN if len(means) > 9 else None)
    middles = (edges_s[:-1] + edges_s[1:]) / 2 * time.factor
    every = math.ceil(steps / 10)
    for rank, (name, values) in enumerate(means.items()):
        line = lineup.styles[name].line
        axes.plot(middles, values * scale.factor, markevery=(rank % every, every), **line)
    axes.set(xlabel=f"Time of arrival ({time.unit})", ylabel=scale.label)
    axes.set_xlim(edges_s[0] * time.factor, edges_s[-1] * time.factor)
    if len(means) > 1:
        legend_above(figure, policy_handles(lineup.styles), lineup.title)
    caption = (
        f"The {in_sentence(scale.name)} of the tasks that arrived in each "
        f"{edges_s[1] - edges_s[0]:.3g} s, pooled over the replications{lineup.where}."
    )
    yield Chart("over_time", f"{scale.name} over time", caption, figure)


def _by_arrival(tasks: PointTable, point: int, metric: str, edges_s: np.ndarray) -> np.ndarray:
    """The metric in each step, or NaN where no task counts towards it."""
    totals, counts = np.zeros((2, len(edges_s) - 1))
    for batch in tasks.batches(point, ["arrival_s", "status", "latency_s"]):
        on_time = pc.equal(batch["status"], "on_time")
        values = np.asarray(on_time if metric == "completion_rate" else batch["latency_s"], float)
        known = ~np.isnan(values)
        arrival_s = batch["arrival_s"].to_numpy()[known]
        bins = len(counts), (edges_s[0], edges_s[-1])
        totals += np.histogram(arrival_s, *bins, weights=values[known])[0]
        counts += np.histogram(arrival_s, *bins)[0]
    return np.asarray(totals / np.where(counts, counts, np.nan))
