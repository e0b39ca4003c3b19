"""Running the values that a plan's searches ask for, and tabulating what they found."""

import math
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from sim.experiment.analysis.axes import Column, describe, point_labels, sweep_columns, typed
from sim.experiment.analysis.comparisons import ONE_POINT
from sim.experiment.analysis.metrics import PERCENTILES
from sim.experiment.analysis.pooling import PointPool
from sim.experiment.capacity.grid import Grid
from sim.experiment.capacity.search import Reading, Search, Wanted
from sim.experiment.running.jobs import Job
from sim.experiment.running.workers import RunJobs
from sim.experiment.storage.replications import Outcome
from sim.experiment.storage.snapshot import Snapshot
from sim.scenario.loading import load

_BESIDE = ("drop_rate", "lost_rate", "unfinished_rate", "overloaded")


class Prober:
    """Serves all the searches together, a round at a time, so that they share the workers."""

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
        self.pools: dict[tuple[int, int], PointPool] = {}  # By point and place.

    def run(self, run_jobs: RunJobs, advance: Callable[[], None]) -> None:
        active = {point: search.run() for point, search in enumerate(self.searches)}
        while wanted := {p: asked for p, steps in active.items() if (asked := next(steps, None))}:
            # Runs end in any order, and are pooled in one so that sums round the same way.
            early: dict[tuple[int, int], Outcome] = {}
            for job, outcome in run_jobs(self._jobs(wanted)):
                point, place = divmod(job.point, self.grid.steps + 1)
                pool = self.pools[point, place]
                early[job.point, job.replication] = outcome
                while due := early.pop((job.point, pool.runs), None):
                    pool.take(pool.runs, due)
                advance()
            for point, places in wanted.items():
                for place in places:
                    self.searches[point].samples[place] = self._reading(point, place)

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
                if (point, place) not in self.pools:
                    most = self.searches[point].max_replications
                    self.pools[point, place] = PointPool(
                        most, percentiles=self.metric in PERCENTILES
                    )
                for replication in range(self.pools[point, place].runs, count):
                    yield Job(key, replication, pickle.dumps(probe.data), where, records=False)

    def _reading(self, point: int, place: int) -> Reading:
        """A task that did not finish counts against a target that losing it could help to meet."""
        pool = self.pools[point, place]
        if self.searches[point].sign > 0 or not pool.loss_pays(self.metric):
            return Reading(pool.sample(self.metric))
        share = PERCENTILES.get(self.metric)
        most_lost = 1 - share + 1e-12 if share else ONE_POINT
        sample = pool.sample(self.metric, with_unfinished=True)
        return Reading(sample, pool.not_finished(), most_lost)

    def _keys(self, point: int) -> dict[str, object]:
        labels = point_labels(self.columns, point)
        name = ", ".join(
            ("" if column.is_text else f"{column.name.rpartition('.')[2]} ") + typed(column, labels)
            for column in self.columns
        )
        return {**labels, "point": point, "policy": name or self.snapshot.scenario.name}

    def _measured(self, point: int, place: int) -> dict[str, float]:
        reading, pool = self.searches[point].samples[place], self.pools[point, place]
        found = reading.metric.estimate()
        lost = reading.not_finished.estimate().value if reading.not_finished else 0
        return {
            "mean": found.value,
            "ci": found.half_width,
            "mean_low": found.low,
            "mean_high": found.high,
            "replications": pool.runs,
            **{name: pool.sample(name).estimate().value for name in _BESIDE},
            "too_many_lost": lost > reading.most_lost,
        }

    def probes(self) -> Iterator[dict[str, object]]:
        for point, place in sorted(self.pools):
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
