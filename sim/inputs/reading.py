"""How a file was read, for `sagsim check` to show and for a run to say what it left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

Range = tuple[float, float]

_MOST_LISTED = 12


@dataclass(frozen=True)
class Skipped:
    """Rows that were left out or mended, all for one reason."""

    count: int
    what: str
    """Follows "3 rows", as in "left out for having no fix"."""
    line: int | None = None
    """Of the first."""
    noun: str = "row"

    def __str__(self) -> str:
        first = f" ({'first on ' * (self.count > 1)}line {self.line})" if self.line else ""
        return f"{_counted(self.count, self.noun)} {self.what}{first}"


@dataclass(frozen=True)
class Reading:
    """What a section of a scenario made of one file. Whatever does not apply is left out."""

    path: Path
    form: str
    """The file's format, as in "GPX"."""
    rows: int
    """How many are used."""
    noun: str = "row"
    span_s: Range | None = None
    """The first and the last time, on the run's clock."""
    east_m: Range | None = None
    north_m: Range | None = None
    heights_m: Range | None = None
    used: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    details: Mapping[str, str] = field(default_factory=dict)
    """Anything else worth a line, by its label."""
    skipped: tuple[Skipped, ...] = ()

    def skipping(self, skip_s: float, scale: float = 1.0) -> "Reading":
        """For a run that starts at the file's time `skip_s`, and scales its times."""
        if not self.span_s:
            return self
        first, last = ((time_s - skip_s) * scale for time_s in self.span_s)
        return replace(self, span_s=(first, last))

    def lines(self) -> Iterator[tuple[str, str]]:
        """Labels and their texts."""
        yield "read as", f"{self.form}, {_counted(self.rows, self.noun)}"
        if self.span_s:
            first, last = self.span_s
            yield "time", f"{_plain(last - first)} s long, starting at {_plain(first)} s of the run"
        if self.east_m and self.north_m:
            yield "extent", f"{_metres(self.east_m)} east, {_metres(self.north_m)} north"
        if self.heights_m:
            yield "heights", _metres(self.heights_m)
        yield from self.details.items()
        if self.used:
            yield "columns used", ", ".join(self.used)
        if self.ignored:
            yield "columns ignored", listed(self.ignored)
        if self.skipped:
            yield "note", "; ".join(map(str, self.skipped))


def listed(names: tuple[str, ...] | list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _plain(number: float, decimals: int = 3) -> str:
    return f"{round(number, decimals) + 0.0:,.{decimals}f}".rstrip("0").rstrip(".")


def _metres(span: Range) -> str:
    return f"{_plain(span[0], 1)} to {_plain(span[1], 1)} m"
