"""The reproduction's results as tables, and comparisons between their rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.experiment.analysis.statistics import interval
from sim.papers.d3pg_light.runs import Variant

KEYS = ["setting", "controller"]


class Findings:
    """`runs` has a row for each training seed, and `curves` one for each of its rounds."""

    def __init__(self, results: Iterable[tuple[Variant, int, dict[str, Any]]]) -> None:
        runs, curves = [], []
        for variant, seed, result in results:
            row = {"setting": variant.setting, "controller": variant.controller, "seed": seed}
            curves += [row | point for point in result["curve"]]
            runs.append(row | result["test"] | _training(result["curve"]))
        self.runs, self.curves = _in_ms(runs), _in_ms(curves)

    def of(self, controller: str, metric: str, setting: str = "base") -> NDArray[np.float64]:
        """A value for each seed in order, or a single one for a heuristic."""
        chosen = (self.runs["setting"] == setting) & (self.runs["controller"] == controller)
        return np.asarray(self.runs.loc[chosen, metric], dtype=float)

    def summary(self) -> pd.DataFrame:
        """Means over training seeds, each with the half-width of its 95 % interval."""
        rows = []
        for names, runs in self.runs.groupby(KEYS, sort=False):
            row = dict(zip(KEYS, names, strict=True)) | {"seeds": len(runs)}
            for metric in runs.columns.drop([*KEYS, "seed"]):
                row[metric], row[f"{metric}_ci"] = interval(runs[metric])
            rows.append(row)
        return pd.DataFrame(rows)


def _training(curve: list[dict[str, float]]) -> dict[str, float]:
    if not curve:
        return {}
    returns = np.array([point["return"] for point in curve])
    return {
        "validation_return": returns[-1],
        # The mean jump in validation return between rounds, in the second half of training.
        "fluctuation": float(np.abs(np.diff(returns[len(returns) // 2 :])).mean()),
        "training_cpu_s": curve[-1]["cpu_s"],
    }


def _in_ms(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Delays in the paper's unit."""
    table = pd.DataFrame(rows)
    delays = ["delay_p95_s", "pooled_p95_s", "pooled_p99_s"]
    table[delays] *= 1e3
    return table.rename(columns={name: name.removesuffix("s") + "ms" for name in delays})
