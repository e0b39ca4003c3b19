"""Each task's variant, accuracy, cache hit and cuts across tiers, where a scenario has them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sim.world.measure.serving_names import column_names

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sim.scenario.schema.settings import Settings
    from sim.world.workload.task import Task


def _variant(task: Task) -> str | None:
    return task.kind.variant if task.cut_taken >= 0 else None


def _cuts(task: Task) -> str | None:
    tiers = task.options.tiers if task.cut_taken >= 0 else None
    return tiers and " ".join(f"{cut:g}" for cut in tiers.taken)


_COLUMNS: dict[str, tuple[Callable[[Task], Any], pa.DataType]] = {
    "variant": (_variant, pa.string()),
    "accuracy": (lambda task: task.accuracy, pa.float64()),
    "cache_hit": (lambda task: task.cache_hit, pa.bool_()),
    "cuts": (_cuts, pa.string()),
}


class ServingColumns:
    def __init__(self, names: list[str]) -> None:
        self._numbers: list[int] = []
        self._values: dict[str, list[Any]] = {name: [] for name in names}
        self._readers = [(self._values[name].append, _COLUMNS[name][0]) for name in names]

    @classmethod
    def of(cls, settings: Settings) -> ServingColumns | None:
        return cls(names) if (names := column_names(settings)) else None

    def task_ended(self, task: Task) -> None:
        self._numbers.append(task.number)
        for keep, read in self._readers:
            keep(read(task))

    def columns(self, numbers: NDArray[np.intp]) -> dict[str, pa.Array]:
        rows = pc.index_in(numbers, pa.array(self._numbers, pa.int64()))
        return {
            name: pa.array(values, _COLUMNS[name][1], from_pandas=True).take(rows)
            for name, values in self._values.items()
        }


def serving_metrics(settings: Settings, tasks: pa.Table) -> dict[str, float]:
    """Accuracy is over the tasks of the classes that state one, with 0 for any not on time."""
    means = {}
    if "accuracy" in tasks.column_names:
        classes = pa.array([name for name, task in settings.tasks.items() if task.has_accuracy])
        rated = tasks.filter(pc.is_in(tasks["task"], classes))
        scores = pc.if_else(pc.equal(rated["status"], "on_time"), rated["accuracy"], 0.0)
        means["accuracy_on_time"] = pc.mean(scores).as_py()
    if "cache_hit" in tasks.column_names:
        means["hit_rate"] = pc.mean(tasks["cache_hit"]).as_py()
    return {name: math.nan if mean is None else mean for name, mean in means.items()}
