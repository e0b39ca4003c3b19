"""What the readers of tracks and traces share: named columns, units, and interleaved series."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sim.inputs.errors import InputError, KeyProblem, shown, unknown
from sim.inputs.model import Model
from sim.inputs.table import Table, read_table
from sim.inputs.units import Kind

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

TIME_NAMES = ("time", "t", "timestamp", "datetime", "BaseDateTime", "seconds", "time_utc", "utc")
_MOST_CLASHES = 0.1  # More of the rows than this is no glitch, but several series read as one.
_LATEST_START_S = 10_000.0  # A file that starts later is on another clock, such as GPS's.


class Columns(Model):
    """A file's own column names. One left out is found by its usual names; null is not read."""

    def table(self, path: Path, usual: Mapping[str, tuple[str, ...]]) -> Table:
        wanted = {
            column: (name,) if name else usual[column] for column, name in self if name is not None
        }
        return read_table(path, wanted, [key for key, name in self if name or key == "time"])


def missing_columns(table: Table, wanted: str, example: str) -> InputError:
    others = ", ".join(map(shown, table.other_headers()[:12]))
    hint = f"; name one of {others} with `columns: {{{example}: ...}}`" if others else ""
    return InputError(f"needs {wanted}{hint}", file=table.path)


def heading_unit(table: Table, name: str, kind: Kind) -> str | None:
    """Return the unit that a column's heading gives, as in `x (km)` or `rate_mbps`."""
    _, *suffixes = re.split(r"[\s_]+", table.header(name))
    if table.unit(name) or not suffixes:
        return table.unit(name)
    try:
        # In a heading that is all capitals, MBPS says nothing of bytes.
        return kind.spelling(suffixes[-1].lower() if suffixes[-1].isupper() else suffixes[-1])
    except ValueError:
        return None


def measured(table: Table, name: str, kind: Kind, unit: str | None = None) -> Floats:
    """Return a column in SI, NaN where empty. `unit` is that of numbers with no other."""
    values = table.numbers(name, kind, blank=np.nan)
    unit = heading_unit(table, name, kind) or unit
    if unit and not table.unit(name) and kind.factors[unit] != 1:
        bare = np.array([not cell[-1:].isalpha() for cell in table.texts(name)])
        values[bare] *= kind.factors[unit]
    return values


@dataclass(frozen=True, eq=False)
class Series:
    """Rows of a table, in order of series and then of increasing time."""

    path: Path
    rows: Rows
    times_s: Floats
    spans: list[slice]
    names: list[str]
    earliest_s: float
    """Of the whole file."""

    def check_skip(self, skip_s: float) -> None:
        if self.earliest_s - skip_s > _LATEST_START_S:
            raise InputError(
                f"its times start at {self.earliest_s:.0f} s, and nothing changes before that; add "
                f"`skip: {self.earliest_s:.0f} s` to start there",
                file=self.path,
            )
        last_s = self.times_s.max()
        if skip_s and skip_s > last_s:
            raise KeyProblem(("skip",), f"is past the end of {self.path.name}, at {last_s:g} s")


def split(
    table: Table,
    column: str,
    usable: Mask,
    differ: Callable[[Rows, Rows], Mask],
    chosen: Sequence[str] | None = None,
) -> Series:
    """Split the usable rows by the names in `column`: those `chosen`, else all in natural order.

    Of rows with the same name and time the last counts, unless many such pairs `differ`.
    """
    rows = np.flatnonzero(usable)
    if not len(rows):
        raise InputError("has no row with values", file=table.path)
    codes = _codes(table, column, rows, chosen)
    rows, codes = rows[codes >= 0], codes[codes >= 0]
    all_times_s = table.times_s("time")
    times_s = all_times_s[rows]
    order = np.lexsort((times_s, codes))
    rows, codes, times_s = rows[order], codes[order], times_s[order]
    repeated = (np.diff(times_s) == 0) & (np.diff(codes) == 0)
    earlier, later = rows[:-1][repeated], rows[1:][repeated]
    clashes = np.flatnonzero(differ(earlier, later))
    if len(clashes) > _MOST_CLASHES * len(rows):
        raise table.error(
            int(later[clashes[0]]),
            "time",
            f"line {table.lines[earlier[clashes[0]]]} has the same time and other values; if the "
            f"file holds several {column}s, name their column with `columns: {{{column}: ...}}`",
        )
    kept = np.append(~repeated, True)
    ends = np.bincount(codes[kept]).cumsum().tolist()
    spans = [slice(begin, end) for begin, end in zip([0, *ends], ends, strict=False)]
    rows = rows[kept]
    texts = table.texts(column) if column in table else None
    names = [texts[rows[span.start]] if texts else "" for span in spans]
    return Series(table.path, rows, times_s[kept], spans, names, float(all_times_s.min()))


def _codes(table: Table, column: str, rows: Rows, chosen: Sequence[str] | None) -> Rows:
    """Return the number of each row's series, or -1 if it is not chosen."""
    if column not in table:
        if chosen:
            raise KeyProblem((f"{column}s",), f"{table.path.name} has no {column} column")
        return np.zeros(len(rows), dtype=np.intp)
    names = list(map(table.texts(column).__getitem__, rows.tolist()))
    present = sorted(set(names), key=_natural)
    if len(present) > 1 and "" in present:
        raise table.error(int(rows[names.index("")]), column, "is empty")
    if len(present) == len(names) > 1:
        raise table.error(
            int(rows[1]),
            column,
            f"differs in every row, so each would be a {column} of its own; name another column, "
            f"or none with `columns: {{{column}: null}}`",
        )
    code_of = dict.fromkeys(present, -1)
    for code, name in enumerate(chosen or present):
        if name not in code_of:
            raise KeyProblem((f"{column}s", code), unknown(column, name, present))
        if code_of[name] >= 0:
            raise KeyProblem((f"{column}s", code), f"{shown(name)} is given twice")
        code_of[name] = code
    return np.fromiter(map(code_of.__getitem__, names), np.intp, len(names))


def _natural(name: str) -> tuple[str, str]:
    """Sort `uav-2` before `uav-10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name
