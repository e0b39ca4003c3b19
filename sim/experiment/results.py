"""A finished experiment, read from its folder."""

from __future__ import annotations

import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sim.experiment.axes import Column
from sim.experiment.folder import MANIFEST, UNFINISHED, Scratch, read_record, require_empty
from sim.inputs.errors import InputError
from sim.inputs.spreadsheet import read_csv

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """The result tables as DataFrames, each read when first used."""

    def __init__(self, folder: Path, scratch: Scratch | None = None) -> None:
        self.folder = folder.absolute()
        self.scratch = scratch  # Keeps a temporary folder alive for as long as the results.
        self.manifest: dict[str, Any] = read_record(folder / MANIFEST)
        self.columns = [Column(**axis) for axis in self.manifest["axes"]]

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Open the folder of an earlier run."""
        folder = Path(folder).expanduser()
        if (folder / MANIFEST).is_file():
            return cls(folder)
        if (folder / UNFINISHED).is_dir():
            raise InputError("this run was interrupted; finish it with --resume", file=folder)
        raise InputError(f"not a result folder: there is no {MANIFEST}", file=folder)

    def save(self, folder: str | Path) -> Self:
        """Copy the results to a new or empty folder, and return them as opened from there."""
        folder = Path(folder).expanduser()
        require_empty(folder)
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return self.open(folder)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per sweep point: each metric over all its replications, with its interval."""
        return self._csv("summary")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per sweep point and replication."""
        return self._csv("runs")

    @cached_property
    def classes(self) -> pd.DataFrame:
        """A row per sweep point and task class."""
        return self._csv("classes")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The best policy against each other one, at each setting, paired by replication."""
        return self._csv("comparisons")

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """A row per task."""
        return self._parquet("tasks")

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row per node, for replication 0 of each sweep point."""
        return self._parquet("nodes")

    @cached_property
    def stations(self) -> pd.DataFrame:
        """A row per sweep point and station, over all replications."""
        if self.manifest["format_version"] == 1:
            cause = "sagsim 0.1.0 kept no table of stations; run this folder's scenario.yaml again"
            raise InputError(cause, file=self.folder)
        return self._parquet("stations")

    def __repr__(self) -> str:
        return f"<Results of {self.manifest['name']} in {self.folder}>"

    def _csv(self, name: str) -> pd.DataFrame:
        text = [column.name for column in self.columns if column.is_text]
        return read_csv(
            self.folder / f"{name}.csv", [*text, "task", "best", "other", "overloaded_station"]
        )

    def _parquet(self, name: str) -> pd.DataFrame:
        import pandas as pd

        return pd.read_parquet(self.folder / f"{name}.parquet")
