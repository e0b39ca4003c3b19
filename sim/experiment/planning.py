"""`plan`: the largest load or the least resource at which each policy meets a target."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sim.experiment.axes import Column, describe, point_labels, sweep_columns, typed
from sim.experiment.folder import FORMAT_VERSION, Scratch, write_json
from sim.experiment.grid import Grid, Typed, as_setting, parse_target
from sim.experiment.jobs import Job
from sim.experiment.metrics import Metrics
from sim.experiment.preflight import Workload, preflight
from sim.experiment.progress import progress_bar
from sim.experiment.search import FIRST_REPLICATIONS, Search, Wanted
from sim.experiment.snapshot import Snapshot
from sim.experiment.statistics import interval
from sim.experiment.user_code import UserCode
from sim.experiment.workers import RunJobs, start_workers, worker_count
from sim.inputs.errors import InputError
from sim.inputs.spreadsheet import write_csv
from sim.scenario.loading import Scenario, load
from sim.scenario.overrides import OVERRIDE

MAX_REPLICATIONS = 80
_RUNS_IN_A_QUICK_SEARCH = 50


@dataclass(frozen=True)
class Plan:
    """`answers` has a row per sweep point, and `probes` a row per value tried there."""

    answers: pd.DataFrame
    probes: pd.DataFrame
    varied: str
    grid: Grid
    metric: str
    higher_is_better: bool
    target: float
    snapshot: Snapshot

    def write(self, folder: Path) -> None:
        """Write both tables, the question and the scenario into an existing folder."""
        for name, table in {"answers": self.answers, "probes": self.probes}.items():
            rows: list[Any] = table.to_dict("records")
            write_csv(folder / f"{name}.csv", list(table.columns), rows)
        question = {
            "format_version": FORMAT_VERSION,
            "varied": self.varied,
            "grid": asdict(self.grid),
            "metric": self.metric,
            "higher_is_better": self.higher_is_better,
            "target": self.target,
        }
        write_json(folder / "plan.json", question)
        self.snapshot.write(folder)


def plan(
    scenario: Scenario | str | Path | Mapping[str, Any],
    vary: str,
    between: tuple[Typed, Typed],
    target: Typed,
    *,
    precision: Typed | None = None,
    max_replications: int = MAX_REPLICATIONS,
    workers: int | None = None,
    plugins: Sequence[str | Path] = (),
    cluster: str | None = None,
    progress: bool = True,
) -> Plan:
    """Find where the scenario's metric crosses `target` as the key `vary` goes `between` two ends.

    Each point of the rest of the sweep gets its own answer. `precision` is the step between the
    values that may be tried. The other arguments are those of `simulate`.
    """
    if max_replications < FIRST_REPLICATIONS:
        raise InputError(f"must be at least {FIRST_REPLICATIONS}", key="--max-replications")
    code = UserCode.load(plugins)
    if not isinstance(scenario, Scenario):
        scenario = load(scenario)
    grid = Grid.between(*between)
    ends = [as_setting(end) for end in between]
    workloads = [_checked_at(scenario, vary, end) for end in ends]
    if _takes_only_whole_numbers(scenario, vary, grid):
        grid = grid.of_whole_numbers()
    if precision is not None:
        grid = grid.with_precision(precision)
    ranking = workloads[0].ranking
    goal = parse_target(target, ranking.metric)

    snapshot = Snapshot(scenario.with_overrides({vary: grid.setting(0)}), code)
    # A probe that falls right on the crossing is never clear, so its neighbours may bound it.
    width = 1 if grid.whole else 2
    searches = [
        Search(grid.steps, width, goal, ranking.higher_is_better, max_replications)
        for _ in range(len(snapshot.scenario))
    ]
    scratch = Scratch()
    prober = _Prober(snapshot, scratch.path, vary, grid, ranking.metric, searches)
    try:
        snapshot.write(scratch.path)
        with (
            start_workers(
                _count(workers, workloads), cluster, snapshot, scratch.path, None
            ) as run_jobs,
            progress_bar(scenario.name, None, 0, progress) as advance,
        ):
            prober.run(run_jobs, advance)
    finally:
        scratch.remove()
    answers, probes = pd.DataFrame(prober.answers()), pd.DataFrame(prober.probes())
    return Plan(
        answers, probes, vary, grid, ranking.metric, ranking.higher_is_better, goal, snapshot
    )


def _checked_at(scenario: Scenario, vary: str, value: Typed) -> Workload:
    try:
        return preflight(scenario.with_overrides({vary: value}))
    except InputError as error:
        if error.file == OVERRIDE:
            error.file = "--vary"
        error.add_note(f"With {vary} = {value}.")
        raise


def _takes_only_whole_numbers(scenario: Scenario, vary: str, grid: Grid) -> bool:
    if grid.unit or grid.low % 1 or grid.high % 1:
        return False
    try:
        _checked_at(scenario, vary, grid.low + 0.5)
    except InputError:
        return True
    return False


def _count(workers: int | None, workloads: Sequence[Workload]) -> int:
    points = len(workloads[0].replications)
    tasks_in_a_run = max(workload.tasks / workload.runs for workload in workloads)
    tasks = points * _RUNS_IN_A_QUICK_SEARCH * tasks_in_a_run
    return worker_count(workers, points * MAX_REPLICATIONS, tasks)


class _Prober:
    """Runs what the searches ask for, a round at a time, and tabulates what they found."""

    def __init__(
        self,
        snapshot: Snapshot,
        folder: Path,
        vary: str,
        grid: Grid,
        metric: str,
        searches: Sequence[Search],
    ) -> None:
        self.snapshot = snapshot
        self.folder = folder
        self.vary = vary
        self.grid = grid
        self.metric = metric
        self.searches = searches
        self.columns: list[Column] = sweep_columns(snapshot.scenario)
        self.runs: dict[tuple[int, int], dict[int, Metrics]] = {}  # By point and place.

    def run(self, run_jobs: RunJobs, advance: Callable[[], None]) -> None:
        active = {point: search.run() for point, search in enumerate(self.searches)}
        while wanted := {p: asked for p, steps in active.items() if (asked := next(steps, None))}:
            for job, outcome in run_jobs(self._jobs(wanted)):
                point, place = divmod(job.point, self.grid.steps + 1)
                self.runs.setdefault((point, place), {})[job.replication] = outcome.metrics
                advance()
            for point, places in wanted.items():
                for place in places:
                    self.searches[point].samples[place] = self._values(point, place, self.metric)

    def _jobs(self, wanted: Mapping[int, Wanted]) -> Iterator[Job]:
        for point, places in wanted.items():
            data = self.snapshot.point_data(point)
            at = describe(self.columns, point_labels(self.columns, point))
            for place, count in places.items():
                setting = self.grid.setting(place)
                # Set after the sweep's own values, so that no axis can set it back.
                probe = load(data, {self.vary: setting}, folder=self.folder)
                where = ", ".join(filter(None, (at, f"{self.vary} = {setting}")))
                key = point * (self.grid.steps + 1) + place
                for replication in range(len(self.runs.get((point, place), ())), count):
                    yield Job(key, replication, pickle.dumps(probe.data), where, records=False)

    def _values(self, point: int, place: int, metric: str) -> list[float]:
        runs = self.runs[point, place]
        return [runs[replication].get(metric, math.nan) for replication in range(len(runs))]

    def _keys(self, point: int) -> dict[str, object]:
        labels = point_labels(self.columns, point)
        name = ", ".join(
            ("" if column.is_text else f"{column.name.rpartition('.')[2]} ") + typed(column, labels)
            for column in self.columns
        )
        return {**labels, "point": point, "policy": name or self.snapshot.scenario.name}

    def _measured(self, point: int, place: int) -> dict[str, float]:
        mean, ci = interval(self._values(point, place, self.metric))
        beside = {
            name: interval(self._values(point, place, name))[0]
            for name in ("drop_rate", "lost_rate", "unfinished_rate", "overloaded")
        }
        return {"mean": mean, "ci": ci, "replications": len(self.runs[point, place]), **beside}

    def probes(self) -> Iterator[dict[str, object]]:
        for point, place in sorted(self.runs):
            value = {"value": self.grid.value(place), "unit": self.grid.unit}
            verdict = {"verdict": self.searches[point].verdict(place).value}
            yield {**self._keys(point), **value, **verdict, **self._measured(point, place)}

    def answers(self) -> Iterator[dict[str, object]]:
        for point, search in enumerate(self.searches):
            crossing = search.crossing()
            value = low = high = math.nan
            measured, noise_limited = {}, False
            if crossing.meets is not None and crossing.fails is not None:
                value = self.grid.value(crossing.meets)
                low, high = sorted((value, self.grid.value(crossing.fails)))
                measured = self._measured(point, crossing.meets)
                noise_limited = abs(crossing.meets - crossing.fails) > search.width
            counts = [len(sample) for sample in search.samples.values()]
            yield self._keys(point) | {
                "status": crossing.status.value,
                "value": value,
                "low": low,
                "high": high,
                "unit": self.grid.unit,
                "monotonic": crossing.monotonic,
                "noise_limited": noise_limited,
                "runs": sum(counts),
                "grid_runs": (self.grid.steps + 1) * max(counts),
                **measured,
            }
