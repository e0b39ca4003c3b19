"""The table that `sagsim run` prints: which policy won, and whether by more than noise."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.experiment.axes import point_labels, policy_name, typed
from sim.experiment.results import Results
from sim.report.wording import in_sentence, listed, metric_scale

MOST_ROWS = 60
Row = Mapping[str, Any]


def plain_console() -> Console:
    """Prints users' names as they are, and does not squeeze a table that goes to a file."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def print_standings(results: Results) -> None:
    standings = _Standings(results)
    console = plain_console()
    console.print(standings.title(), style="bold", soft_wrap=True)
    console.print(standings.table())
    for sentence in standings.sentences():
        console.print(sentence, soft_wrap=True)


class _Standings:
    def __init__(self, results: Results) -> None:
        self.manifest = results.manifest
        self.columns = results.columns
        self.settings = [column for column in self.columns if not column.is_policy]
        self.summary = results.summary
        self.rows: list[Any] = results.summary.to_dict("records")
        self.metric: str = self.manifest["metric"]
        self.scale = metric_scale(self.metric, self.summary[self.metric])
        self.rivals: dict[int, list[Row]] = defaultdict(list)  # By best point, runner-up first.
        comparisons: list[Any] = results.comparisons.to_dict("records")
        for comparison in comparisons:
            self.rivals[comparison["best_point"]].append(comparison)
        self.leaders = list(self.rivals or range(len(self.rows)))

    def title(self) -> str:
        count = self.manifest["replications"]
        basis = f"mean of {count} replications ± 95 % interval" if count > 1 else "one replication"
        return f"{self.manifest['name']}: {basis}"

    def table(self) -> Table:
        shown = {
            name: metric_scale(name, self.summary[name])
            for name in (self.metric, "latency_mean_s", "drop_rate", "lost_rate", "unfinished_rate")
            if name in (self.metric, "drop_rate") or self.summary[name].any()
        }
        has_policies = len(self.settings) < len(self.columns)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
        for name in _short_names([column.name for column in self.settings]):
            table.add_column(name, overflow="fold")
        if has_policies:
            longest = max(len(policy_name(self.columns, row)) for row in self.rows)
            table.add_column("Policy", overflow="fold", min_width=min(longest, 20))
        for scale in shown.values():
            header = scale.label.replace("Tasks ", "").replace(" ", "\n", 1)
            table.add_column(header[0].upper() + header[1:], justify="right", no_wrap=True)
        table.add_column("")

        for best in self.leaders[:MOST_ROWS]:
            rivals = self.rivals.get(best, [])
            standing = {best: self._lead(best)}
            if len(self.rows) <= MOST_ROWS:
                standing |= {r["other_point"]: self._tie(r) for r in rivals}
            for point, word in standing.items():
                row = self.rows[point]
                labels = point_labels(self.columns, point)
                cells = [typed(one, labels) if point == best else "" for one in self.settings]
                if has_policies:
                    cells.append(policy_name(self.columns, row))
                for name, scale in shown.items():
                    half_width = row[f"{name}_ci"] if name == self.metric else math.nan
                    cells.append(scale.number(row[name], half_width))
                notes = filter(None, (word, "overloaded" if _is_overloaded(row) else ""))
                style = "bold" if word == "wins" else None
                table.add_row(*map(Text, cells), ", ".join(notes), style=style)
            if len(standing) > 1:
                table.add_section()
        return table

    def sentences(self) -> list[str]:
        sentences = []
        if len(self.rows) > MOST_ROWS:
            shown = min(len(self.leaders), MOST_ROWS)
            sentences.append(f"Showing {shown} of {len(self.rows):,} rows; summary.csv has all.")
        if self.rivals:
            sentences.append(self._verdict())
        if overloaded := sum(map(_is_overloaded, self.rows)):
            where = f" at {overloaded} of {len(self.rows)} points" if len(self.rows) > 1 else ""
            sentences.append(
                f"The system is overloaded{where}: work arrives faster than it is served, so "
                "tasks are shed or latency grows with the length of the run."
            )
        return sentences

    def _verdict(self) -> str:
        by = f"By {in_sentence(self.scale.name)}"
        if self.manifest["replications"] == 1:
            return "One replication cannot tell a lead from noise; try --set replications=5."
        wins = Counter(
            rivals[0]["best"] for best, rivals in self.rivals.items() if self._lead(best) == "wins"
        )
        if len(self.rivals) == 1:
            rivals, *_ = self.rivals.values()
            closest = next((rival for rival in rivals if not rival["beyond_noise"]), rivals[0])
            lead = self.scale.number(abs(closest["difference"]), closest["difference_ci"])
            unit = "points" if self.scale.unit == "%" else self.scale.unit
            gap = f"{closest['best']} leads {closest['other']} by {lead} {unit}".strip()
            if wins:
                return f"{by}, {closest['best']} wins beyond noise: {gap}."
            return f"{by}, no policy wins: {gap}, which is within noise."
        if not wins:
            return f"{by}, no policy beats all the others beyond noise at any setting."
        counts = listed([f"{name} at {count}" for name, count in wins.most_common()])
        ties = len(self.rivals) - wins.total()
        rest = f"; at the other {ties} the lead is within noise" if ties else ""
        return f"{by}, the winner beyond noise is {counts} of {len(self.rivals)} settings{rest}."

    def _lead(self, best: int) -> str:
        rivals = self.rivals.get(best)
        if not rivals:
            return ""
        if all(rival["beyond_noise"] for rival in rivals):
            return "wins"
        return "tie" if self.manifest["replications"] > 1 else "leads"

    @staticmethod
    def _tie(comparison: Row) -> str:
        undecided = comparison["beyond_noise"] or math.isnan(comparison["difference_ci"])
        return "" if undecided else "tie"


def _is_overloaded(row: Row) -> bool:
    return bool(row.get("overloaded", 0) >= 0.5)


def _short_names(paths: Sequence[str]) -> list[str]:
    """The last key of each path, unless two paths end alike."""
    ends = [path.rpartition(".")[2] for path in paths]
    return ends if len(set(ends)) == len(ends) else [path.replace(".", "\n") for path in paths]
