"""The CSV files of a result: runs, summary, classes and comparisons."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sim.experiment.axes import Column, point_labels
from sim.experiment.comparisons import COMPARISON_COLUMNS, compare
from sim.experiment.folder import atomically
from sim.experiment.metrics import CLASS_METRICS, Metrics
from sim.experiment.parts import Parts
from sim.experiment.statistics import interval
from sim.inputs.spreadsheet import write_csv

Row = Mapping[str, object]
Samples = dict[str, NDArray[np.float64]]  # A metric's value in each replication.


def write_tables(
    folder: Path,
    parts: Parts,
    columns: Sequence[Column],
    replications: Sequence[int],
    metric: str,
    higher_is_better: bool,
) -> None:
    def write(name: str, header: Sequence[str], rows: Iterable[Row]) -> None:
        with atomically(folder / f"{name}.csv", parts.folder) as draft:
            write_csv(draft, header, rows)

    def keys(point: int) -> dict[str, object]:
        return {**point_labels(columns, point), "point": point}

    samples: list[Samples] = []

    def class_rows() -> Iterator[Row]:
        """Reads each replication once, filling `samples` on the way."""
        for point, count in enumerate(replications):
            overall, classes = _read_point(parts, point, count)
            samples.append(overall)
            for task, own in classes.items():
                yield keys(point) | {"task": task} | _summarise(own)

    key_names = list(keys(0))
    write("classes", [*key_names, "task", *_with_intervals(CLASS_METRICS)], class_rows())

    metrics = list(dict.fromkeys(name for own in samples for name in own))
    runs = (
        keys(point) | {"replication": replication} | _one_run(own, replication)
        for point, own in enumerate(samples)
        for replication in range(replications[point])
    )
    write("runs", [*key_names, "replication", *metrics], runs)

    summaries = (
        keys(point) | _summarise(own) | {"replications": replications[point]}
        for point, own in enumerate(samples)
    )
    write("summary", [*key_names, *_with_intervals(metrics), "replications"], summaries)

    settings = [column.name for column in columns if not column.is_policy]
    ranked = [own.get(metric, np.empty(0)) for own in samples]
    rows = compare(columns, ranked, metric, higher_is_better)
    write("comparisons", [*settings, *COMPARISON_COLUMNS], rows)


def _read_point(parts: Parts, point: int, count: int) -> tuple[Samples, dict[str, Samples]]:
    def blank() -> Samples:
        return defaultdict(lambda: np.full(count, math.nan))

    def fill(samples: Samples, replication: int, metrics: Metrics) -> None:
        for name, value in metrics.items():
            samples[name][replication] = value

    overall = blank()
    classes: dict[str, Samples] = defaultdict(blank)
    for replication in range(count):
        outcome = parts.outcome(point, replication)
        fill(overall, replication, outcome.metrics)
        for task, metrics in outcome.classes.items():
            fill(classes[task], replication, metrics)
    return overall, classes


def _one_run(samples: Samples, replication: int) -> dict[str, object]:
    row = {name: float(values[replication]) for name, values in samples.items()}
    return {**row, "tasks": int(row["tasks"])}


def _summarise(samples: Samples) -> dict[str, object]:
    row: dict[str, object] = {}
    for name, values in samples.items():
        row[name], row[f"{name}_ci"] = interval(values)
    return row | {"tasks": int(np.nansum(samples["tasks"]))}


def _with_intervals(metrics: Iterable[str]) -> list[str]:
    rest = (metric for metric in metrics if metric != "tasks")
    return ["tasks", *(name for metric in rest for name in (metric, f"{metric}_ci"))]
