"""report.html: one page that needs no other file and no network."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from sim.report.animation import animation
from sim.report.cautions import (
    accuracy_note,
    coverage_warning,
    overload_warning,
    overloaded_stations,
)
from sim.report.charts.chart import Chart
from sim.report.charts.style import COLUMN_IN
from sim.report.estimates import estimates
from sim.report.folder import ResultFolder
from sim.report.labels import SERVING, few, metric_scale
from sim.report.verdict import Contest, contests, headline, lead_over, ranking_scale

MOST_ROWS = 1000

_ALWAYS = ("completion_rate", "latency_mean_s", "latency_p95_s", "latency_p99_s")
_ISCC = ("return", "delay_p95_s", "accuracy", "energy_j", "latency_p95_s", "completion_rate")
_UNLESS_ZERO = (
    "drop_rate",
    "lost_rate",
    "unfinished_rate",
    "no_server_rate",
    "coverage_wait_s",
    "throughput_per_s",
    "peak_utilisation",
    "energy_per_task_j",
    "cost",
    "handovers",
)


@dataclass(frozen=True)
class Table:
    """Cells as text. The first `text_columns` hold names, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int
    total_rows: int


def render_page(folder: ResultFolder, charts: Sequence[Chart]) -> str:
    """The page, with the PNG files that are already in `figures/` inside it."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    results = [contest for contest in contests(folder.comparisons) if contest.measured]
    metrics = _ISCC if folder.is_iscc else _ALWAYS
    extras = [name for name in _UNLESS_ZERO if folder.ever(name)]
    summary = folder.summary.reset_index()
    return environment.get_template("report.html.j2").render(
        manifest=folder.manifest,
        points=folder.sweep.size,
        tasks=int(summary["tasks"].sum()),
        headline=headline(folder, results),
        warning=overload_warning(folder),
        overloaded=[
            ": ".join(filter(None, (folder.sweep.describe(folder.sweep.place(point)), station)))
            for point, station in overloaded_stations(folder).items()
        ],
        accuracy=accuracy_note(folder),
        coverage=coverage_warning(folder),
        winners=_winners(folder, results) if results else None,
        figures=[
            {
                "chart": chart,
                "is_wide": chart.figure.get_figwidth() > COLUMN_IN,
                "png": base64.b64encode(
                    (folder.path / "figures" / f"{chart.name}.png").read_bytes()
                ).decode(),
            }
            for chart in charts
        ],
        animation=None if folder.is_iscc else animation(folder),
        summary=_estimates(
            folder, summary, [*metrics, *SERVING, *([] if folder.is_iscc else extras)]
        ),
        classes=_estimates(folder, folder.classes, [*_ALWAYS, "drop_rate"], by="task")
        if len(folder.class_names) > 1
        else None,
        scenario=folder.scenario_text,
    )


def _winners(folder: ResultFolder, results: Sequence[Contest]) -> Table:
    axes = [axis for axis in folder.sweep.axes if not axis.is_policy]
    values = estimates(folder.summary, folder.metric).to_numpy()
    scale = ranking_scale(folder)
    lead = scale.of_differences()

    def row(contest: Contest) -> list[str]:
        runner_up, close = contest.measured[0], [rival.name for rival in contest.within_noise]
        beyond_noise = f"not against {few(close)}" if close else "yes"
        if contest.is_won and contest.is_negligible:
            beyond_noise += ", but negligible"
        return [
            *folder.sweep.texts(contest.best_point, axes),
            f"{contest.best} (tie)" if contest.tied else contest.best,
            f"{runner_up.name} (finishes fewer)" if runner_up.finishes_fewer else runner_up.name,
            beyond_noise if folder.manifest.replications > 1 else "cannot tell",
            scale.bounded(*values[contest.best_point]),
            lead.number(lead_over(folder, runner_up), runner_up.difference_ci),
        ]

    header = [*(axis.name for axis in axes), "Best", "Runner-up", "More than noise?"]
    rows = [row(contest) for contest in results[:MOST_ROWS]]
    return Table([*header, scale.label, lead.label], rows, len(header), len(results))


def _estimates(
    folder: ResultFolder, table: pd.DataFrame, metrics: Sequence[str], by: str | None = None
) -> Table:
    """Rows of a result table with each value beside its interval, the ranking metric first."""
    axes, shown = folder.sweep.axes, table.head(MOST_ROWS)
    names = [folder.sweep.texts(point, axes) for point in shown["point"]]
    columns = {by.capitalize(): [str(name) for name in shown[by]]} if by else {}
    columns["Tasks"] = [f"{count:,.0f}" for count in shown["tasks"]]
    for metric in dict.fromkeys([folder.metric, *metrics]):
        if metric in shown and table[metric].notna().any():
            scale = metric_scale(metric, [table[metric].median()])
            columns[scale.label] = [
                scale.bounded(*row) for row in estimates(shown, metric).to_numpy()
            ]
    rows = [[*own, *cells] for own, *cells in zip(names, *columns.values(), strict=True)]
    header = [*(axis.name for axis in axes), *columns]
    return Table(header, rows, len(axes) + bool(by), len(table))
