"""The one reader of CSV files, however a person or a spreadsheet saved them."""

import csv
import io
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sim.inputs.errors import InputError, KeyProblem, shown
from sim.inputs.header import (
    MOST_TITLE_LINES,
    Aliases,
    Header,
    find_header,
    folded,
    rows,
    split_unit,
)
from sim.inputs.numerals import NUMERAL, plain_numeral, two_readings
from sim.inputs.text import NOT_UTF8, UNDECODED, read_text
from sim.inputs.timestamps import elapsed_s
from sim.inputs.units import TIME, Kind

MOST_BYTES = 250_000_000

Floats = NDArray[np.float64]

_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_FOOTERS = {"total", "totals", "grandtotal"}
_WITH_UNIT = re.compile(rf"({NUMERAL})\s*(\D.*)?")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,:])(0,\d+|\d+,(\d\d?|\d{4,})|\d{4,},\d+)(?![\d.,])")
_STAMP = re.compile(r"\d:\d|\d[-/. ]+\w+[-/. ]+\d|\w \d+,? \d{4}")
_CLOCK = re.compile(r"\d+:")
_UNIX_TIME_S = 1e9  # September 2001.
_SPREADSHEET_DAYS = (40_000, 55_000)  # The years 2009 to 2050.
_DATE = "the date"  # A column read beside `time`, for logs that keep the two apart.


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, with at least one row. Rows count from 0."""

    path: Path
    lines: Sequence[int]
    """The line of the file that each row is on."""
    _header: Header
    _cells: dict[str, list[str]]
    _has_decimal_commas: bool

    def __contains__(self, name: str) -> bool:
        return name in self._cells

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def header_line(self) -> int:
        return self._header.line

    def header(self, name: str) -> str:
        """The column's heading as typed."""
        return self._header.cells[self._header.places[name][0]]

    def unit(self, name: str) -> str | None:
        """The unit in the column's heading, as in `x (km)`."""
        return split_unit(self.header(name), name == "time")[1]

    def other_headers(self) -> list[str]:
        """The headings of the columns that were not asked for."""
        used = {self.header(name) for name in self._cells}
        return [cell for cell in self._header.cells if cell not in used]

    def error(self, row: int, name: str, cause: str) -> InputError:
        key = self.header(name) if name in self else name
        return InputError(cause, file=self.path, line=self.lines[row], key=key)

    def texts(self, name: str) -> list[str]:
        cells = list(map(str.strip, self._cells[name]))
        if UNDECODED in "".join(cells):
            raise self.error([UNDECODED in cell for cell in cells].index(True), name, NOT_UTF8)
        return cells

    def numbers(self, name: str, kind: Kind | None = None, blank: float | None = None) -> Floats:
        """The column's finite numbers. An empty cell is `blank`, or else an error.

        With a `kind`, a unit in the heading or in a cell converts the value to SI, and a number
        with neither is taken as SI. Without one, the heading's unit is left to the caller.
        """
        cells = self._cells[name]
        values = None
        with suppress(ValueError):
            if not self._has_decimal_commas:
                values = np.array(cells, dtype=np.float64)
            elif "." not in "".join(cells):
                values = np.array([cell.replace(",", ".") for cell in cells], dtype=np.float64)
        if values is not None and np.isfinite(values).all():
            return self._in_si(values, 0, name, kind, self.unit(name))
        return self._typed_numbers(name, kind, blank)

    def _typed_numbers(self, name: str, kind: Kind | None, blank: float | None) -> Floats:
        numerals: dict[int, str] = {}
        rows_by_unit: dict[str | None, list[int]] = {}
        heading_unit = self.unit(name)
        for row, cell in enumerate(self.texts(name)):
            if blank is not None and cell.casefold() in _BLANKS:
                continue
            match = _WITH_UNIT.fullmatch(cell)
            if not match or (match[2] and not kind):
                raise self._not_a_number(row, name, cell)
            numerals[row] = match[1]
            rows_by_unit.setdefault(match[2] or heading_unit, []).append(row)
        values = np.full(len(self), np.nan if blank is None else blank, dtype=np.float64)
        values[list(numerals)] = np.array(self._with_one_mark(name, numerals), dtype=np.float64)
        for unit, at in rows_by_unit.items():
            values[at] = self._in_si(values[at], at[0], name, kind, unit)
            for place in np.flatnonzero(~np.isfinite(values[at])):
                raise self.error(at[place], name, f"must be finite, got {numerals[at[place]]}")
        return values

    def _not_a_number(self, row: int, name: str, cell: str) -> InputError:
        return self.error(
            row, name, f"expected a number, got {shown(cell)}" if cell else "is empty"
        )

    def _with_one_mark(self, name: str, numerals: dict[int, str]) -> list[str | None]:
        """The numerals under the decimal mark that fits the whole column."""
        points = [plain_numeral(text, ".") for text in numerals.values()]
        commas = [plain_numeral(text, ",") for text in numerals.values()]
        if all(commas) and (self._has_decimal_commas or not all(points)):
            return commas
        for (row, text), point, comma in zip(numerals.items(), points, commas, strict=True):
            if not point and comma:
                raise self.error(row, name, f"{text!r} has a decimal comma, unlike other rows")
            if not point:
                raise self._not_a_number(row, name, text)
        if all(commas):
            for (row, text), point, comma in zip(numerals.items(), points, commas, strict=True):
                if "," in text:
                    raise self.error(row, name, two_readings(text, str(point), str(comma)))
        return points

    def _in_si(
        self, values: Floats, row: int, name: str, kind: Kind | None, unit: str | None
    ) -> Floats:
        if not (kind and unit):
            return values
        try:
            spelling = kind.spelling(unit)
        except ValueError as error:
            raise self.error(row, name, str(error)) from None
        if spelling in kind.levels:
            return kind.levels[spelling] * 10 ** (values / 10)
        return values * kind.factors[spelling]

    def times_s(self, name: str) -> Floats:
        """Seconds as given, or timestamps (Unix times too) counted from the earliest."""
        first = self._cells[name][0].strip()
        if plain_numeral(first, ".") or plain_numeral(first, ",") or not _STAMP.search(first):
            return self._seconds(name)
        texts = self.texts(name)
        if _DATE in self and _CLOCK.match(first):
            texts = [f"{day} {time}" for day, time in zip(self.texts(_DATE), texts, strict=True)]
        try:
            return elapsed_s(texts)
        except KeyProblem as problem:
            raise self.error(int(problem.path[0]), name, problem.cause) from None

    def _seconds(self, name: str) -> Floats:
        seconds = self.numbers(name, TIME)
        earliest = seconds.min()
        low, high = _SPREADSHEET_DAYS
        has_unit = self.unit(name) or self._cells[name][0].strip()[-1].isalpha()
        if low < earliest and seconds.max() < high and not has_unit:
            cause = "could be seconds or a spreadsheet's dates; add (s) or (days) to the heading"
            raise self.error(0, name, cause)
        if earliest < _UNIX_TIME_S:
            return seconds
        per_second = next(
            (scale for scale in (1e9, 1e6, 1e3) if earliest / scale > _UNIX_TIME_S), 1
        )
        # A float holds a Unix time to a quarter of a microsecond: the digits below are noise.
        elapsed: Floats = np.round((seconds - earliest) / per_second, 6)
        return elapsed


def read_table(path: Path, columns: Aliases, required: Sequence[str] = ()) -> Table:
    """Read the `columns`, each given with the headings that it may have, the likeliest first."""
    path = Path(path)
    text = read_text(path, MOST_BYTES)
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # StringIO takes 4 B a letter.
    top = list(islice(stream, MOST_TITLE_LINES + 1))
    header = find_header(top, columns, required, path)
    if "time" in header.places and "date" in (names := list(map(folded, header.cells))):
        header.places[_DATE] = [names.index("date")]
    cells: dict[str, list[str]] = {name: [] for name in header.places}
    wanted = [(cells[name].append, places[0]) for name, places in header.places.items()]
    lines = array("l")
    width, first_heading = len(header.cells), header.cells[0]
    reader = rows(chain(top[header.line :], stream), header.separator)
    line, first_cell = header.line, ""
    try:
        for row in reader:
            start, line = line + 1, header.line + reader.line_num
            if len(row) != width or row[0][:1] in "#\u00a0\t" or row[0] == first_heading:
                row = _tidied(row, header, path, start)
                if not row:
                    continue
            first_cell = row[0]
            if start != line and any("\n" in row[place] for _, place in wanted):
                cause = "a cell runs over several lines; is a quote left open?"
                raise InputError(cause, file=path, line=start)
            for append, place in wanted:
                append(row[place])
            lines.append(start)
    except csv.Error as error:
        raise InputError(f"{error}; is a quote left open?", file=path, line=line + 1) from None
    if folded(first_cell) in _FOOTERS:
        lines.pop()
        for column in cells.values():
            column.pop()
    if not lines:
        raise InputError("has no rows below its header", file=path, line=header.line)
    has_commas = header.separator != "," and bool(_DECIMAL_COMMA.search(text[:100_000]))
    return Table(path, lines, header, cells, has_commas)


def _tidied(row: list[str], header: Header, path: Path, line: int) -> list[str]:
    """An odd-looking row at the header's width, or nothing if it holds no data."""
    cells = [cell.strip() for cell in row]
    width = len(header.cells)
    if not any(cells) or re.match("#(?![A-Z/0]+[!?]?$)", cells[0]) or cells == header.cells:
        return []  # Empty, a comment (a spreadsheet's #REF! is none), or the header again.
    if any(cells[width:]):
        cause = f"has {len(cells)} cells, but the header on line {header.line} has {width}"
        if header.separator == ",":
            cause += "; a number with a decimal comma needs quotes"
        raise InputError(cause, file=path, line=line)
    return cells + [""] * (width - len(cells))
