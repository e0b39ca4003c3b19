import math

import numpy as np
import pyarrow as pa
import pytest

from sim.experiment.analysis.metrics import STAGES, task_metrics


def table(terminal, task, status, latency_s, cause=None):
    texts = {
        "terminal": terminal,
        "task": task,
        "status": status,
        "cause": cause or [None] * len(task),
    }
    columns = {name: pa.array(v, pa.string()).dictionary_encode() for name, v in texts.items()}
    stage = pa.array([99.0 if s is None else s / 6 for s in latency_s], pa.float64())
    latency = {"latency_s": pa.array(latency_s, pa.float64())}
    return pa.table(columns | latency | dict.fromkeys(STAGES, stage))


def test_worked_case():
    status = ["on_time", "on_time", "late", "dropped", "lost", "on_time"]
    cause = [None, None, None, "no_server", "outage", None]
    (overall, _), classes = task_metrics(
        table([*"aabbbb"], [*"xyxyyx"], status, [1, 2, 9, None, None, 4], cause)
    )
    assert overall["tasks"] == 6
    assert overall["completion_rate"] == 0.5
    assert overall["late_rate"] == overall["drop_rate"] == overall["lost_rate"] == 1 / 6
    assert (overall["unfinished_rate"], overall["no_server_rate"]) == (0, 1 / 6)
    assert (overall["latency_mean_s"], overall["latency_p50_s"]) == (4, 3)
    assert sum(overall[stage] for stage in STAGES) == pytest.approx(4)
    assert overall["fairness"] == pytest.approx(1.25**2 / (2 * (1 + 0.25**2)))
    assert classes["x"].metrics["completion_rate"] == 2 / 3
    assert classes["y"].metrics == {
        "tasks": 3,
        "completion_rate": 1 / 3,
        "latency_mean_s": 2,
        "latency_p95_s": 2,
        "drop_rate": 1 / 3,
    }


@pytest.mark.parametrize("count", [1, 2, 101, 777])
def test_percentiles_match_numpy(count):
    latency_s = np.random.default_rng(count).exponential(size=count)
    (overall, _), _ = task_metrics(
        table(["a"] * count, ["x"] * count, ["on_time"] * count, latency_s)
    )
    found = [overall[f"latency_p{p}_s"] for p in (50, 95, 99)]
    assert found == pytest.approx(np.percentile(latency_s, [50, 95, 99]))


def test_no_tasks_leave_everything_undefined():
    (overall, _), classes = task_metrics(table([], [], [], []))
    assert overall.pop("tasks") == 0
    assert all(map(math.isnan, overall.values()))
    assert not classes
