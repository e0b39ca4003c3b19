"""A short stretch of one server's queues, rebuilt from the stage columns of the task records."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sim.report.charts.bars import name_rows
from sim.report.charts.chart import Chart
from sim.report.charts.style import INK, PAGE_IN, PALETTE, legend_above, new_figure, shorten
from sim.report.charts.tasks import STAGE_COLORS
from sim.report.folder import ResultFolder, as_frame
from sim.report.labels import STAGES, prefixed

MOST_TERMINALS = 4
MOST_CLASSES = 6
MOST_SUBLANES = 4
TASKS_SHOWN = 60
# The stretch is in the middle of this many of the first tasks, so the rest is never read.
TASKS_READ = 100_000

_COLUMNS = ["replication", "terminal", "server", "task", "status", "arrival_s", *STAGES]
_PLACES = ("terminal", "link", "server")


def timeline_charts(folder: ResultFolder) -> Iterator[Chart]:
    point = folder.sweep.featured(folder.sweep.lineup())
    tasks = _first_tasks(folder, point)
    if len(tasks) < 2:
        return
    server = str(tasks["server"].mode()[0]) if tasks["server"].notna().any() else None
    senders = tasks[tasks["server"] == server] if server else tasks
    terminals = sorted(senders["terminal"].value_counts().index[:MOST_TERMINALS], key=_natural)
    tasks = with_instants(tasks[tasks["terminal"].isin(terminals) | (tasks["server"] == server)])
    start_s, end_s = _stretch(tasks[tasks["terminal"].isin(terminals)])
    if end_s <= start_s:
        return
    tasks = tasks[(tasks["arrival_s"] <= end_s) & (tasks["server_end_s"] >= start_s)].copy()
    scale = prefixed(f"Time from {start_s:.6g} s into the run", "s", [end_s - start_s])
    instants = [
        name for name in tasks.columns if name.endswith(("_queued_s", "_start_s", "_end_s"))
    ]
    tasks[instants] = (tasks[instants] - start_s) * scale.factor

    lanes = {
        f"{shorten(terminal, 18)} {work}": (place, tasks[tasks["terminal"] == terminal])
        for terminal in terminals
        for place, work in (("terminal", "compute"), ("link", "sending"))
    }
    if server:
        lanes[f"{shorten(server, 18)} compute"] = ("server", tasks[tasks["server"] == server])
    lanes = {name: lane for name, lane in lanes.items() if lane[1][f"{lane[0]}_s"].any()}
    if not lanes:
        return
    lanes_in = 0.1 + 0.19 * len(lanes)
    figure, (busy, waiting) = new_figure(
        2, width_in=PAGE_IN, height_in=lanes_in + 1.75, height_ratios=[lanes_in, 0.95], sharex=True
    )
    classes = [name for name in folder.class_names if name in set(tasks["task"])]
    length = (end_s - start_s) * scale.factor
    handles = _draw_service(busy, list(lanes.values()), classes, length)
    name_rows(busy, list(lanes))
    busy.yaxis.grid(False)
    own = tasks[tasks["terminal"].isin(terminals)]
    _draw_queues(waiting, [own, own, tasks[tasks["server"] == server]], length)
    waiting.set(xlabel=scale.label, xlim=(0, length))
    legend_above(figure, handles)
    subject = f"{server} and the terminals that send it most" if server else "The busiest terminals"
    caption = (
        f"{subject}, in the first replication{folder.sweep.where(point)}. Each bar is a task being "
        "served; below are the tasks waiting at these stations. A relayed task's hops are drawn as "
        "one, and of a divided task only the part that ended later."
    )
    yield Chart("timeline", "Timeline of the queues", caption, figure)


def with_instants(tasks: pd.DataFrame) -> pd.DataFrame:
    """Add when each task joined each queue, began to be served there, and left."""
    elapsed_s = tasks[list(STAGES)].fillna(0).cumsum(axis=1).add(tasks["arrival_s"], axis=0)
    queued_s, instants = tasks["arrival_s"], {}
    for place in _PLACES:
        instants[f"{place}_queued_s"] = queued_s
        instants[f"{place}_start_s"] = elapsed_s[f"{place}_wait_s"]
        instants[f"{place}_end_s"] = queued_s = elapsed_s[f"{place}_s"]
    return tasks.assign(**instants)


def queue_length(joined: pd.Series, left: pd.Series) -> pd.Series:
    """The number waiting from each instant at which it changes."""
    waited = left > joined
    changes = pd.concat([pd.Series(1, joined[waited]), pd.Series(-1, left[waited])])
    # Rounding merges a departure and an arrival that sums of floats put a hair apart.
    return changes.groupby(np.round(changes.index.to_numpy(float), 7)).sum().cumsum()


def _first_tasks(folder: ResultFolder, point: int) -> pd.DataFrame:
    batches: list[pa.RecordBatch] = []
    for batch in folder.tasks.batches(point, _COLUMNS):
        batches.append(batch.filter(pc.equal(batch["replication"], 0)))
        if len(batches[-1]) < len(batch) or sum(map(len, batches)) >= TASKS_READ:
            break
    return as_frame(batches) if batches else pd.DataFrame()


def _stretch(tasks: pd.DataFrame) -> tuple[float, float]:
    if len(tasks) <= TASKS_SHOWN:
        return tasks["arrival_s"].min(), tasks["server_end_s"].max()
    first = (len(tasks) - TASKS_SHOWN) // 2
    shown = tasks.iloc[first : first + TASKS_SHOWN]
    start_s, end_s = shown["arrival_s"].min(), shown["arrival_s"].max()
    served_s = shown[[f"{place}_s" for place in _PLACES]].sum(axis=1).mean()
    # A burst needs room to be served, and among rare arrivals brief tasks would be too thin to see.
    length_s = np.clip(end_s - start_s, 4 * served_s, 50 * served_s)
    if not length_s:
        return start_s, start_s
    step_s = 10.0 ** math.floor(math.log10(length_s / 6))  # Start at a round time, for the label.
    return max(start_s // step_s * step_s, tasks["arrival_s"].min()), start_s + length_s


def _draw_service(
    axes: Axes, lanes: Sequence[tuple[str, pd.DataFrame]], classes: Sequence[str], length: float
) -> dict[str, Artist]:
    colors = dict(zip(classes[:MOST_CLASSES], PALETTE, strict=False))
    handles: dict[str, Artist] = {name: Patch(color=color) for name, color in colors.items()}
    if len(classes) > len(colors):
        handles["other classes"] = Patch(color=INK)
    for lane, (place, tasks) in enumerate(lanes):
        served = tasks[tasks[f"{place}_s"] > 0].sort_values(f"{place}_start_s")
        starts, ends = served[f"{place}_start_s"], served[f"{place}_end_s"]
        sublanes = _sublanes(starts, ends)
        height = 0.72 / (max(sublanes, default=0) + 1)
        tops = [lane - 0.36 + height * sublane for sublane in sublanes]
        boxes = [
            [(start, top), (end, top), (end, top + height), (start, top + height)]
            for start, end, top in zip(starts, ends, tops, strict=True)
        ]
        faces = [colors.get(task, INK) for task in served["task"]]
        # A white edge parts neighbours, but would wipe out a brief task.
        edges = np.where(ends - starts > length / 300, "white", faces)
        axes.axhspan(lane - 0.36, lane + 0.36, color="#f4f4f4", linewidth=0, zorder=0)
        axes.add_collection(PolyCollection(boxes, facecolors=faces, edgecolors=edges, lw=0.3))
        failed = tasks[tasks["status"].isin(["dropped", "lost"]) & (_last_place(tasks) == place)]
        if len(failed):
            cross: dict[str, Any] = {"color": INK, "marker": "x", "ls": "none", "mew": 0.8}
            axes.plot(failed["server_end_s"], [lane] * len(failed), **cross)
            handles["dropped or lost"] = Line2D([], [], **cross)
    return handles


def _sublanes(starts: pd.Series, ends: pd.Series) -> list[int]:
    """Put tasks that are served at once one under another, as far as there is room."""
    free_from = [-np.inf] * MOST_SUBLANES
    chosen = []
    for start, end in zip(starts, ends, strict=True):
        free = [index for index, since in enumerate(free_from) if since <= start + 1e-6]
        chosen.append(free[0] if free else int(np.argmin(free_from)))
        free_from[chosen[-1]] = end
    return chosen


def _last_place(tasks: pd.DataFrame) -> np.ndarray:
    spent = [tasks[f"{place}_end_s"] > tasks[f"{place}_queued_s"] for place in _PLACES[::-1]]
    return np.select(spent, _PLACES[::-1], default=_PLACES[0])


def _draw_queues(axes: Axes, tasks: Sequence[pd.DataFrame], end: float) -> None:
    """Stack the three kinds of queue, in the shades that they have in the figure of stages."""
    lengths = {
        STAGES[f"{place}_wait_s"]: queue_length(own[f"{place}_queued_s"], own[f"{place}_start_s"])
        for place, own in zip(_PLACES, tasks, strict=True)
    }
    table = pd.DataFrame(lengths)
    table = table.reindex(np.union1d(table.index, [0, end])).ffill().fillna(0)
    table = table[(table.index >= 0) & (table.index <= end)]
    axes.stackplot(
        table.index,
        table.T,
        labels=[name if table[name].any() else "" for name in lengths],
        colors=STAGE_COLORS[::2],
        step="post",
        linewidth=0,
    )
    axes.set(ylabel="Tasks waiting", ylim=(0, 1.05 * max(table.sum(axis=1).max(), 1)))
    axes.locator_params(axis="y", integer=True, nbins=4)
    if table.any(axis=None):
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0)


def _natural(name: str) -> tuple[int, str]:
    """Puts camera-2 before camera-10."""
    return len(name), name
