"""The Python API, which joins experiments to their figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.experiment import api, results
from sim.scenario.loading import Scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(results.Results):
    """The result tables as DataFrames, and the figures that are drawn from them."""

    def figures(self) -> "dict[str, Figure]":
        """The report's figures by name. In a notebook each shows inline."""
        from sim.report.build import figures

        return figures(self.folder)

    def report(self) -> Path:
        """Write figures/ and report.html into the folder, and return the page's path."""
        from sim.report.build import build_report

        return build_report(self.folder)


def simulate(
    scenario: Scenario | str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    plugins: Sequence[str | Path] = (),
    resume: bool = False,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Run every replication of every point of `scenario`.

    `out` is a new or empty folder to keep the results in. Without it they lie in a temporary
    folder, which is removed with the returned object. `resume` finishes the run in `out`.
    `workers` defaults to one for each core. `plugins` are files that register policies.
    `cluster` is the address of a Dask scheduler, or `local`.
    """
    done = api.simulate(
        scenario,
        out=out,
        workers=workers,
        plugins=plugins,
        resume=resume,
        cluster=cluster,
        progress=progress,
    )
    return Results(done.folder, done.scratch)


open_results = Results.open
