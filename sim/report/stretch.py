"""The steps of a short stretch of one run, and the part of them that a timeline shows."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sim.report.folder import PointTable, ResultFolder, as_frame
from sim.report.labels import STAGES

MOST_SOURCES = 4
MOST_LANES = 14
TASKS_SHOWN = 60
STEPS_SHOWN = 180
TASKS_READ = 100_000

TIMES = ["queued_s", "start_s", "end_s"]
_OF_TASKS = ["terminal", "task", "arrival_s"]
_COLUMNS = ["id", *_OF_TASKS, "node", "station", *TIMES, "fails"]


def read_steps(folder: ResultFolder, point: int) -> pd.DataFrame:
    """A row for each stay at a station. A folder without a stretch gives them from its stages."""
    if folder.timeline is None:
        return _from_stages(folder.tasks, point)
    steps = folder.timeline.frame(point, _COLUMNS)
    return steps[steps["station"] != "propagation"]


def busiest(steps: pd.DataFrame) -> tuple[str | None, list[str]]:
    """The node that computes most steps for others, if any does, and who sends it most."""
    hosted = steps[(steps["station"] == "processor") & (steps["node"] != steps["terminal"])]
    server = str(hosted["node"].mode()[0]) if len(hosted) else None
    senders = hosted[hosted["node"] == server] if server else steps
    most = senders["terminal"].value_counts().index[:MOST_SOURCES]
    return server, sorted(most, key=lambda name: (len(name), name))  # camera-2, then camera-10.


def span_s(steps: pd.DataFrame) -> tuple[float, float]:
    """From when to when to draw these steps: the time of a few dozen tasks in their middle."""
    first_s, last_s = steps["queued_s"].min(), steps["end_s"].max()
    whole = steps[steps["arrival_s"] >= first_s]
    tasks = whole.assign(served_s=whole["end_s"] - whole["start_s"]).groupby("id")
    per_task = len(whole) / len(tasks) if len(tasks) else 1
    count = min(TASKS_SHOWN, math.ceil(STEPS_SHOWN / per_task))
    if len(tasks) <= count:
        return first_s, last_s
    first = (len(tasks) - count) // 2
    shown = tasks["arrival_s"].first().sort_values().iloc[first : first + count]
    served_s = tasks["served_s"].sum()[shown.index].mean()
    # A burst needs room to be served, and among rare arrivals brief steps would be too thin to see.
    longest_s = served_s * min(50, 100 / per_task)
    length_s = max(min(shown.max() - shown.min(), longest_s), 3 * served_s)
    if not length_s:
        return first_s, first_s
    round_s = 10.0 ** math.floor(math.log10(length_s / 6))  # Start at a round time, for the label.
    return max(shown.min() // round_s * round_s, first_s), min(shown.min() + length_s, last_s)


def stations(steps: pd.DataFrame, sources: list[str], server: str | None) -> list[tuple[str, str]]:
    """Where these steps were, node by node: the sources, then the others along a task's way."""
    turns = steps.assign(turn=steps.groupby("id")["queued_s"].rank(method="first"))
    turns = turns[turns["station"] != "fetch"]  # Only a place to wait, with nothing to draw.
    found = turns.groupby(["node", "station"])["turn"].agg(["mean", "size"]).reset_index()
    is_main = (found["node"] == server) | found["node"].isin(sources)
    found = found.assign(
        is_main=is_main,
        source=[sources.index(node) if node in sources else len(sources) for node in found["node"]],
        reached=found.groupby("node")["mean"].transform("min"),
        sends=found["station"] != "processor",
    )
    found = found.sort_values(["is_main", "size"], ascending=False).head(MOST_LANES)
    found = found.sort_values(["source", "reached", "node", "sends", "mean"])
    return list(zip(found["node"], found["station"], strict=True))


def queue_length(joined: pd.Series, left: pd.Series) -> pd.Series:
    """The number waiting from each instant at which it changes."""
    waited = left > joined
    changes = pd.concat([pd.Series(1, joined[waited]), pd.Series(-1, left[waited])])
    # Rounding merges a departure and an arrival that sums of floats put a hair apart.
    return changes.groupby(np.round(changes.index.to_numpy(float), 7)).sum().cumsum()


def _from_stages(table: PointTable, point: int) -> pd.DataFrame:
    """In format 1 every task is computed on its terminal, sent, and computed on its server."""
    batches: list[pa.RecordBatch] = []
    for batch in table.batches(point, ["replication", *_OF_TASKS, "server", "status", *STAGES]):
        batches.append(batch.filter(pc.equal(batch["replication"], 0)))
        if len(batches[-1]) < len(batch) or sum(map(len, batches)) >= TASKS_READ:
            break
    if not batches:
        return pd.DataFrame(columns=_COLUMNS)
    tasks = as_frame(batches)
    instants = tasks[["arrival_s", *STAGES]].fillna(0).cumsum(axis=1).to_numpy().T
    places = [("terminal", "processor"), ("terminal", "uplink"), ("server", "processor")]
    steps = pd.concat(
        tasks[_OF_TASKS].assign(
            id=tasks.index,
            node=tasks[node],
            station=station,
            **dict(zip(TIMES, instants[2 * turn :], strict=False)),
            fails=tasks["status"].isin(["dropped", "lost"])
            & (instants[2 * turn + 2] == instants[-1]),
        )
        for turn, (node, station) in enumerate(places)
    )
    return steps[steps["end_s"] > steps["queued_s"]].dropna(subset="node").reset_index(drop=True)
