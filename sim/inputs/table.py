"""The one reader of tables, however a person, a logger or a spreadsheet saved them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sim.inputs.cells import Cells, Mask, Texts, as_mask, split_cells
from sim.inputs.columns import Column, Wanted
from sim.inputs.errors import InputError, KeyProblem, shown
from sim.inputs.formats import refuse_other_format
from sim.inputs.header import (
    MOST_TITLE_LINES,
    STARTS_AS_NUMBER,
    Header,
    find_header,
    folded,
    split_unit,
)
from sim.inputs.numerals import column_values
from sim.inputs.reading import Skipped
from sim.inputs.text import NOT_UTF8, UNDECODED, read_text
from sim.inputs.units import TIME, Kind

MOST_BYTES = 250_000_000
ROWS_PER_BAD_ONE = 100
"""In a log, up to one row in so many may be bad, and is left out."""

Floats = NDArray[np.float64]

_BLANKS = ["", "-", "na", "n/a", "#n/a", "nan", "none", "null"]
_TOTALS = {"total", "totals", "grandtotal"}
_WITH_UNIT = (
    r"^(?P<numeral>[-+−]?[.,]?\d(?:[\d.,_'’ ]*[\d.,])?(?:[eE][-+−]?\d+)?)\s*(?P<unit>\D.*)?$"
)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,:])(0,\d+|\d+,(\d\d?|\d{4,})|\d{4,},\d+)(?![\d.,])")


@dataclass(eq=False)
class Table:
    """The wanted columns of a file, with at least one row. Rows count from 0."""

    path: Path
    wanted: dict[str, Wanted]
    _header: Header
    _cells: Cells
    form: str = "a table"
    has_decimal_commas: bool = False
    is_log: bool = False
    """Whether a few bad rows are marked as `bad`, where they would else be an error."""
    skipped: list[Skipped] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.lines = self._cells.lines
        self.bad = np.zeros(len(self), dtype=bool)

    def __contains__(self, name: str) -> bool:
        return name in self._header.places

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def header_line(self) -> int:
        return self._header.line

    @property
    def headers(self) -> list[str]:
        return self._header.cells

    def header(self, name: str) -> str:
        """The column's heading as typed."""
        return self.headers[self._header.places[name][0]]

    def other_headers(self) -> list[str]:
        """The headings of the columns that were not asked for."""
        used = {self.header(name) for name in self._header.places}
        return [cell for cell in self.headers if cell not in used]

    def unit(self, name: str) -> str | None:
        """The unit that the scenario gives, else that in the heading, as in `x (km)`."""
        wanted = self.wanted[name]
        return wanted.said.unit or split_unit(self.header(name), wanted.kind)[1]

    def has_unit(self, name: str) -> bool:
        """Whether the scenario, the heading or the first cell says what the numbers count."""
        in_cell = re.search(r"\d\s*[^\W\d]\D*$", self.first(name))
        return bool(self.unit(name) or self.wanted[name].said.is_scaled or in_cell)

    def assume(self, name: str, said: Column) -> None:
        """Take a format's own unit or scale for a column that has none."""
        if name in self and not self.has_unit(name):
            self.wanted[name] = replace(self.wanted[name], said=said)

    def error(self, row: int, name: str, cause: str) -> InputError:
        key = self.header(name) if name in self else name
        return InputError(cause, file=self.path, line=int(self.lines[row]), key=key)

    def reject(self, wrong: Mask, name: str, cause: Callable[[int], str]) -> None:
        """Mark rows as bad if a log has only a few. Else raise, with the first one's `cause`."""
        rows = np.flatnonzero(wrong & ~self.bad)
        if not len(rows):
            return
        error = self.error(rows[0], name, cause(rows[0]))
        if not self.is_log or (len(rows) + self.bad.sum()) * ROWS_PER_BAD_ONE > len(self):
            raise error
        self.bad[rows] = True
        why = ": ".join(filter(None, [error.key, error.cause.partition("; ")[0]]))
        self.note(rows, f"left out as bad, as in {why}")

    def note(self, rows: NDArray[np.intp], what: str) -> None:
        """Record that `rows` were left out or mended."""
        if len(rows):
            self.skipped.append(Skipped(len(rows), what, int(self.lines[rows].min()) or None))

    def only(self, rows: NDArray[np.intp]) -> "Table":
        return replace(self, _cells=self._cells.take(rows), skipped=[])

    def cells(self, name: str) -> Texts:
        return self._cells.columns[self._header.places[name][0]]

    def matching(self, name: str, pattern: str) -> Mask:
        import pyarrow.compute as pc

        return as_mask(pc.match_substring_regex(self.cells(name), pattern))

    def first(self, name: str) -> str:
        """The first cell that has a digit, if any near the top has."""
        top: list[str] = self.cells(name)[:1000].to_pylist()
        return next((cell for cell in top if re.search(r"\d", cell)), top[0])

    def distinct(self, name: str) -> tuple[list[str], NDArray[np.intp]]:
        """The column's distinct texts in order of appearance, and which one each row has."""
        encoded = self.cells(name).dictionary_encode()
        texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.intp)
        if UNDECODED in "".join(texts):
            self.reject(np.array([UNDECODED in t for t in texts])[codes], name, lambda _: NOT_UTF8)
        return texts, codes

    def texts(self, name: str) -> list[str]:
        texts, codes = self.distinct(name)
        return [texts[code] for code in codes.tolist()]

    def numbers(self, name: str, kind: Kind | None = None, blank: float | None = None) -> Floats:
        """The column's finite numbers. An empty cell is `blank`, or else bad. Bad ones are NaN.

        With a `kind`, a unit in the heading or in a cell converts the value to SI, and a number
        with neither is taken as SI. Without one, the heading's unit is left to the caller.
        """
        import pyarrow as pa
        import pyarrow.compute as pc

        cells, scale = self.cells(name), self.wanted[name].said.scale
        empty = pc.is_in(pc.ascii_lower(cells), pa.array(_BLANKS))
        numerals, units = pc.if_else(empty, None, cells), None
        try:
            pc.cast(pc.replace_substring(numerals, ",", "."), pa.float64())
        except pa.ArrowInvalid:
            parts = pc.extract_regex(pc.utf8_normalize(numerals, "NFKC"), _WITH_UNIT)
            numerals, units = parts.flatten()
        try:
            values = column_values(numerals, self.has_decimal_commas) * scale
        except KeyProblem as problem:
            raise self.error(int(problem.path[0]), name, problem.cause) from None

        in_heading = self.unit(name) if kind else None
        encoded = (pa.array([""]) if units is None else units.fill_null("")).dictionary_encode()
        codes = np.broadcast_to(encoded.indices.to_numpy(), len(self))
        for code, unit in enumerate(encoded.dictionary.to_pylist()):
            if unit or in_heading:
                self._convert(values, codes == code, name, kind, unit or in_heading or "")

        is_blank = as_mask(empty) & (blank is not None)
        wrong = ~np.isfinite(values) & ~is_blank
        self.reject(wrong, name, lambda row: _not_a_number(cells[row].as_py(), values[row]))
        values[wrong], values[is_blank] = np.nan, blank
        return values

    def _convert(self, values: Floats, rows: Mask, name: str, kind: Kind | None, unit: str) -> None:
        if kind is None:
            values[rows] = np.nan
            return
        try:
            spelling = kind.spelling(unit)
        except ValueError as error:
            self.reject(rows, name, lambda _, cause=str(error): cause)  # type: ignore[misc]
            values[rows] = np.nan
            return
        if spelling in kind.levels:
            values[rows] = kind.levels[spelling] * 10 ** (values[rows] / 10)
        else:
            values[rows] *= kind.factors[spelling]


def _not_a_number(cell: str, value: float) -> str:
    if np.isinf(value):
        return f"must be finite, got {cell}"
    return f"expected a number, got {shown(cell)}" if cell else "is empty"


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str] = ()
) -> Table:
    """Read the `columns`, each given with the headings that it may have, the likeliest first."""
    wanted = {n: Wanted(usual, TIME if n == "time" else None) for n, usual in columns.items()}
    return parse_table(read_text(Path(path), MOST_BYTES), Path(path), wanted, required)


def top_lines(text: str) -> list[str]:
    """Enough lines to hold the titles, the header and some rows."""
    return text[:2_000_000].split("\n", 2 * MOST_TITLE_LINES)[: 2 * MOST_TITLE_LINES]


def parse_table(
    text: str, path: Path, wanted: dict[str, Wanted], required: Sequence[str], is_log: bool = False
) -> Table:
    """The table in `text`. A log may have a footer, and a few bad rows."""
    refuse_other_format(text, path, "a table, such as CSV")
    top = top_lines(text)
    header = find_header(top, wanted, required, path)
    cells = split_cells(text[sum(len(line) + 1 for line in top[: header.line]) :], header, path)
    end = len(cells.lines)
    if end and folded(cells.columns[0][-1].as_py()) in _TOTALS:
        end -= 1
    footer = range(_footer_start(cells, header, wanted, end) if is_log and end else end, end)
    if not footer.start:
        raise InputError("has no rows below its header", file=path, line=header.line)
    kept = cells.take(np.arange(footer.start))
    commas = header.separator != "," and bool(_DECIMAL_COMMA.search(text[:100_000]))
    table = Table(path, wanted, header, kept, has_decimal_commas=commas, is_log=is_log)
    if footer:
        line = int(cells.lines[footer.start])
        table.skipped.append(Skipped(len(footer), "left out as a footer", line, "line"))
    cause = f"has more cells than the {len(header.cells)} of the header"
    cause += "; a number with a decimal comma needs quotes" * (header.separator == ",")
    table.reject(kept.overlong, "", lambda _: cause)
    return table


def _footer_start(cells: Cells, header: Header, wanted: Mapping[str, Wanted], end: int) -> int:
    """The first of the last rows that are text where the rest have numbers."""
    start = max(1, end - MOST_TITLE_LINES)
    places = [at for name, (at, *_) in header.places.items() if wanted[name].kind]
    has_numbers = []
    for at in places:
        is_number = STARTS_AS_NUMBER.match
        if not is_number(cells.columns[at][0].as_py()):  # As with `Fri, 17 Nov 2023`.
            is_number = re.compile(r"[^\W\d]{3}.*\d|[-+−]?[.,]?\d").match
        has_numbers.append([bool(is_number(c)) for c in cells.columns[at][start:end].to_pylist()])
    footer = end
    for row in reversed(range(start, end)) if places else ():
        if has_numbers[0][row - start]:
            break
        is_text = not any(column[row - start] for column in has_numbers)
        after_gap = cells.lines[row] > cells.lines[row - 1] + 1
        if after_gap or (is_text and footer == row + 1 and (0 in places or "time" in wanted)):
            footer = row
    return footer
