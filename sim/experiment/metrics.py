"""The metrics of one run, from its task records. NumPy only: this is paid for on every run."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Metrics = dict[str, float]

STAGES = ("terminal_wait_s", "terminal_s", "link_wait_s", "link_s", "server_wait_s", "server_s")
RATE_OF_STATUS = {
    "on_time": "completion_rate",
    "dropped": "drop_rate",
    "late": "late_rate",
    "lost": "lost_rate",
    "unfinished": "unfinished_rate",
}
_LATENCIES = ("latency_mean_s", "latency_p50_s", "latency_p95_s", "latency_p99_s")
TASK_METRICS = (
    "tasks",
    "completion_rate",
    *_LATENCIES,
    "drop_rate",
    "late_rate",
    "lost_rate",
    "unfinished_rate",
    "fairness",
    *STAGES,
)
CLASS_METRICS = ("tasks", "completion_rate", "latency_mean_s", "latency_p95_s", "drop_rate")


def task_metrics(tasks: pa.Table) -> tuple[Metrics, dict[str, Metrics]]:
    """TASK_METRICS over all tasks, and CLASS_METRICS for each task class that occurs."""
    status, statuses = _codes(tasks["status"])
    latency_s = tasks["latency_s"].to_numpy()
    overall = _outcomes(status, statuses, latency_s)

    finished = ~np.isnan(latency_s)
    rows = slice(None) if finished.all() else finished
    for stage in STAGES:
        overall[stage] = _mean(tasks[stage].to_numpy()[rows])
    on_time = status == (statuses.index("on_time") if "on_time" in statuses else -1)
    overall["fairness"] = _fairness(_codes(tasks["terminal"])[0], on_time)

    classes = {}
    task, names = _codes(tasks["task"])
    for code, name in enumerate(names):
        members = task == code
        if members.any():
            whole = members.all()
            own = overall if whole else _outcomes(status[members], statuses, latency_s[members])
            classes[name] = {metric: own[metric] for metric in CLASS_METRICS}
    return {metric: overall[metric] for metric in TASK_METRICS}, classes


def _codes(column: pa.ChunkedArray) -> tuple[NDArray[np.integer], list[str]]:
    array = column.combine_chunks()
    return array.indices.to_numpy(), array.dictionary.to_pylist()


def _outcomes(
    status: NDArray[np.integer], statuses: list[str], latency_s: NDArray[np.float64]
) -> Metrics:
    total = len(status)
    metrics: Metrics = {"tasks": total}
    counts = dict(zip(statuses, np.bincount(status).tolist(), strict=False))
    for name, rate in RATE_OF_STATUS.items():
        metrics[rate] = counts.get(name, 0) / total if total else math.nan
    finished_s = latency_s[~np.isnan(latency_s)]
    mean_s = _mean(finished_s)
    quantiles_s = [math.nan] * 3
    if len(finished_s):
        finished_s.sort()  # Vectorised, and faster than the selection that np.quantile would do.
        ranks = np.array([0.5, 0.95, 0.99]) * (len(finished_s) - 1)
        below, above = finished_s[ranks.astype(int)], finished_s[np.ceil(ranks).astype(int)]
        quantiles_s = (below + (above - below) * (ranks % 1)).tolist()
    return metrics | dict(zip(_LATENCIES, [mean_s, *quantiles_s], strict=True))


def _mean(values: NDArray[np.float64]) -> float:
    return float(values.mean()) if len(values) else math.nan


def _fairness(terminal: NDArray[np.integer], on_time: NDArray[np.bool_]) -> float:
    """Jain's index of the completion rates of the terminals that had tasks."""
    totals = np.bincount(terminal)
    rates = np.bincount(terminal, weights=on_time)[totals > 0] / totals[totals > 0]
    if not rates.any():
        return math.nan
    return float(rates.sum() ** 2 / (len(rates) * np.square(rates).sum()))
