"""Running a checked sweep into its folder: only the runs that are missing, then the tables."""

import pickle
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sim.experiment.axes import Column, central_points, describe, point_labels, sweep_columns
from sim.experiment.folder import MANIFEST, UNFINISHED, claim, reclaim, write_json
from sim.experiment.jobs import Job
from sim.experiment.manifest import manifest
from sim.experiment.parts import Parts
from sim.experiment.preflight import Workload
from sim.experiment.progress import progress_bar
from sim.experiment.records import write_records
from sim.experiment.snapshot import INPUTS, PLUGINS, Snapshot
from sim.experiment.tables import write_tables
from sim.experiment.workers import start_workers, worker_count

_POINTS_WITH_PICTURES = 24


class Runner:
    def __init__(
        self,
        snapshot: Snapshot,
        workload: Workload,
        workers: int | None,
        cluster: str | None,
        progress: bool,
    ) -> None:
        self.snapshot = snapshot
        self.workload = workload
        self.workers = workers
        self.cluster = cluster
        self.progress = progress
        self.columns: list[Column] = sweep_columns(snapshot.scenario)

    def run_in(self, folder: Path, resume: bool, resumable: bool = True) -> Path:
        fingerprint = self.snapshot.fingerprint()
        resumed = resume and reclaim(folder, fingerprint)
        made = [] if resumed else claim(folder, fingerprint)
        parts = Parts(folder.absolute() / UNFINISHED)
        if not (folder / MANIFEST).exists():
            try:
                self.snapshot.write(folder)
                self._simulate(folder.absolute(), parts, resumed)
                self._gather(folder, parts, fingerprint)
            except BaseException as error:
                if not resumed and parts.is_empty():
                    _withdraw(folder, made)
                elif resumable:
                    error.add_note(
                        f"The finished runs are kept; go on with --out {folder} --resume"
                    )
                raise
        shutil.rmtree(parts.folder, ignore_errors=True)
        return folder

    def _simulate(self, folder: Path, parts: Parts, resumed: bool) -> None:
        left: list[Sequence[int]] = [
            [r for r in range(count) if not parts.has(point, r)] if resumed else range(count)
            for point, count in enumerate(self.workload.replications)
        ]
        runs, runs_left = self.workload.runs, sum(map(len, left))
        count = worker_count(self.workers, runs_left, self.workload.tasks * runs_left / runs)
        name = self.snapshot.scenario.name
        with (
            start_workers(count, self.cluster, self.snapshot, folder, parts) as run_jobs,
            progress_bar(name, runs, runs - runs_left, self.progress) as advance,
        ):
            for job, outcome in run_jobs(self._jobs(left)):
                if outcome.tables:  # From a worker that cannot reach this disk.
                    parts.save(job.point, job.replication, outcome)
                advance()

    def _jobs(self, left: Sequence[Sequence[int]]) -> Iterator[Job]:
        pictured = central_points(self.columns, _POINTS_WITH_PICTURES)
        for point, replications in enumerate(left):
            data = pickle.dumps(self.snapshot.point_data(point)) if replications else b""
            where = describe(self.columns, point_labels(self.columns, point))
            for replication in replications:
                pictures = replication == 0 and point in pictured
                yield Job(point, replication, data, where, pictures=pictures)

    def _gather(self, folder: Path, parts: Parts, fingerprint: Mapping[str, str]) -> None:
        replications, ranking = self.workload.replications, self.workload.ranking
        write_records(folder, parts, self.columns, replications)
        write_tables(
            folder, parts, self.columns, replications, ranking.metric, ranking.higher_is_better
        )
        content = manifest(self.snapshot.scenario, self.workload, self.columns, fingerprint)
        write_json(folder / MANIFEST, content)


def _withdraw(folder: Path, made: Sequence[Path]) -> None:
    """Take back what a run wrote before its first replication ended, so that it can start again."""
    for name in (INPUTS, PLUGINS, UNFINISHED):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "scenario.yaml").unlink(missing_ok=True)
    with suppress(OSError):  # Another run has put something there since.
        for path in made:
            path.rmdir()
