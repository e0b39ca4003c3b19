"""One replication of one sweep point, as it is sent to a worker and run there."""

import pickle
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sim.experiment.metrics import task_metrics
from sim.experiment.parts import Outcome, Parts
from sim.policy.errors import PolicyError
from sim.policy.registry import metric_plugins
from sim.scenario.loading import load
from sim.scenario.schema import Settings


@dataclass(frozen=True)
class Job:
    point: int
    replication: int
    data: bytes
    """The point's scenario as pickled plain data, with its files named as in the snapshot."""
    where: str
    """The point in the user's words, for error messages."""
    records: bool = True
    pictures: bool = False


def execute(job: Job, snapshot: Path, parts: Parts | None = None) -> Outcome:
    """Run `job`. With `parts`, its tables are saved there instead of being returned."""
    from sim.world.world import World  # A process that only hands out jobs can do without it.

    run = World(_settings(job.data, snapshot), job.replication, pictures=job.pictures).run()
    metrics, classes = task_metrics(run.tasks)
    metrics |= {name: float(value) for name, value in run.metrics.items()}
    for name, measure in metric_plugins().items():
        value = measure(run.tasks.to_pandas())
        try:
            metrics[name] = float(value)
        except (TypeError, ValueError):
            raise PolicyError(
                "metric", name, f"must return one number, not {type(value).__name__}"
            ) from None
    if not job.records:
        return Outcome(metrics, classes)

    tables = {"tasks": run.tasks}
    if job.replication == 0:
        tables |= {"nodes": run.nodes, **run.pictures}
    if parts is None:
        return Outcome(metrics, classes, tables)
    parts.save(job.point, job.replication, Outcome(metrics, classes, tables))
    return Outcome(metrics, classes)


@lru_cache(maxsize=1)  # A point's replications come one after another.
def _settings(data: bytes, snapshot: Path) -> Settings:
    return load(pickle.loads(data), folder=snapshot).base
