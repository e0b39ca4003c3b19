"""Finished replications on disk, as Arrow files: they are written as a plain copy of memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from sim.experiment.folder import atomically
from sim.experiment.metrics import Metrics

BATCH_ROWS = 65_536
_SUMMARY = b"summary"


@dataclass(frozen=True)
class Outcome:
    """One replication's results. `tables` has `tasks`, and sometimes `nodes` and pictures."""

    metrics: Metrics
    classes: dict[str, Metrics]
    tables: dict[str, pa.Table] = field(default_factory=dict)


@dataclass(frozen=True)
class Parts:
    folder: Path

    def save(self, point: int, replication: int, outcome: Outcome) -> None:
        summary = json.dumps([outcome.metrics, outcome.classes, list(outcome.tables)])
        # The tasks go last: their file is the sign that the replication is whole.
        for name in sorted(outcome.tables, key=lambda name: name == "tasks"):
            table = outcome.tables[name].unify_dictionaries()
            schema = table.schema.with_metadata({_SUMMARY: summary})
            with (
                atomically(self._path(point, replication, name)) as draft,
                pa.OSFile(str(draft), "wb") as file,
                pa.ipc.new_file(file, schema) as writer,
            ):
                writer.write_table(table, max_chunksize=BATCH_ROWS)

    def has(self, point: int, replication: int) -> bool:
        """Opens the files, because a power cut can leave one empty even after its rename."""
        try:
            self.schemas(point, replication)
        except (FileNotFoundError, pa.ArrowInvalid):
            return False
        return True

    def is_empty(self) -> bool:
        return not any(self.folder.glob("*.tasks.arrow"))

    def outcome(self, point: int, replication: int) -> Outcome:
        """The metrics, without the tables."""
        metrics, classes, _ = json.loads(self._schema(point, replication).metadata[_SUMMARY])
        return Outcome(metrics, classes)

    def schemas(self, point: int, replication: int) -> dict[str, pa.Schema]:
        *_, names = json.loads(self._schema(point, replication).metadata[_SUMMARY])
        return {name: self._schema(point, replication, name).remove_metadata() for name in names}

    def batches(self, point: int, replication: int, name: str) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self._path(point, replication, name))) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            for index in range(reader.num_record_batches):
                yield reader.get_batch(index)

    def _schema(self, point: int, replication: int, name: str = "tasks") -> pa.Schema:
        with pa.OSFile(str(self._path(point, replication, name))) as file:
            return pa.ipc.open_file(file).schema

    def _path(self, point: int, replication: int, name: str) -> Path:
        return self.folder / f"{point}-{replication}.{name}.arrow"
