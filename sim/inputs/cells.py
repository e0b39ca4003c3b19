"""The rows under a header, split into columns of text by Arrow."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.inputs.errors import InputError
from sim.inputs.header import Header, rows

Texts = Any  # An Arrow array of strings.
Mask = NDArray[np.bool_]

_BLOCK_BYTES = 1 << 22
_OPEN_QUOTE = "is a quote left open?"


@dataclass(frozen=True)
class Cells:
    """A column of trimmed texts for each heading."""

    columns: list[Texts]
    lines: NDArray[np.int64]
    """The line of the file that each row starts on."""
    overlong: Mask
    """The rows that have more cells than the header."""

    def take(self, kept: NDArray[np.intp]) -> "Cells":
        if len(kept) == len(self.lines):
            return self
        return Cells([c.take(kept) for c in self.columns], self.lines[kept], self.overlong[kept])


def as_mask(flags: Any) -> Mask:
    """Arrow's booleans as NumPy's."""
    return np.array(flags.fill_null(False).to_numpy(zero_copy_only=False))


def split_cells(body: str, header: Header, path: Path) -> Cells:
    """The rows of `body` that hold data: not blank ones, comments or the header again."""
    import pyarrow as pa
    import pyarrow.compute as pc

    body = _without_padding(body, header.separator)
    width = len(header.cells)
    columns, overlong = _read(body, header, path)
    lines = header.line + _first_lines(body, len(overlong), header, path)
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    for extra in columns[width:]:
        overlong |= as_mask(pc.not_equal(extra, ""))
    columns = columns[:width] + [pa.repeat("", len(lines))] * (width - len(columns))

    filled, is_header = overlong.copy(), np.ones(len(lines), dtype=bool)
    for column, heading in zip(columns, header.cells, strict=True):
        if not filled.all():
            filled |= as_mask(pc.not_equal(column, ""))
        if is_header.any():
            is_header &= as_mask(pc.equal(column, heading))
    comment = as_mask(pc.starts_with(columns[0], "#"))
    if comment.any():  # A spreadsheet's #REF! is none.
        comment &= ~as_mask(pc.match_substring_regex(columns[0], "^#[A-Z/0]+[!?]?$"))
    kept = np.flatnonzero(filled & ~is_header & ~comment)
    for at, *_ in header.places.values():
        if lines[-1] - header.line > len(lines) or '"' in body[-_BLOCK_BYTES:]:
            for row in kept[as_mask(pc.match_substring(columns[at], "\n"))[kept]]:
                cause = f"a cell runs over several lines; {_OPEN_QUOTE}"
                raise InputError(cause, file=path, line=int(lines[row]))
    return Cells(columns, lines, overlong).take(kept)


def _without_padding(body: str, separator: str) -> str:
    """Arrow takes each space for a separator, and a quote only at the very start of a cell."""
    body = body.rstrip("\n") + "\n"
    if separator == " ":
        while "  " in body:
            body = body.replace("  ", " ")
        return body.replace("\n ", "\n").lstrip(" ")
    return re.sub(f'(?<=[{separator}]) +"', '"', body) if f"{separator} " in body else body


def _read(body: str, header: Header, path: Path) -> tuple[list[Texts], Mask]:
    """The columns, and the rows that have cells beyond them."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    try:
        sample = rows(body[:20_000].splitlines(), header.separator)
        usual = Counter(map(len, filter(None, sample))).most_common(1) or [(1, 0)]
        names = list(map(str, range(usual[0][0])))
        table = arrow_csv.read_csv(
            pa.py_buffer(body.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        others: list[list[str]] = [
            next(rows([text], header.separator), []) for text in odd.values()
        ]
    except (pa.ArrowInvalid, csv.Error):
        _first_lines(body, -1, header, path)
        raise InputError(f"has a row that is too long; {_OPEN_QUOTE}", file=path) from None
    columns = [column.combine_chunks() for column in table.columns]
    overlong = np.zeros(len(table) + len(odd), dtype=bool)
    if not odd:
        return columns, overlong
    # Rows of another width go back to their places, cut or padded.
    width, is_odd = max(len(names), len(header.cells)), overlong.copy()
    is_odd[list(odd)] = True
    overlong[list(odd)] = [any(map(str.strip, row[width:])) for row in others]
    order = np.where(is_odd, len(table) + is_odd.cumsum(), (~is_odd).cumsum()) - 1
    columns += [pa.repeat("", len(table))] * (width - len(columns))
    for at, column in enumerate(columns):
        rest = pa.array([row[at] if at < len(row) else "" for row in others], pa.string())
        columns[at] = pa.concat_arrays([column, rest]).take(order)
    return columns, overlong


def _first_lines(body: str, count: int, header: Header, path: Path) -> NDArray[np.int64]:
    """The line of `body` on which each of its `count` rows starts."""
    if count == body.count("\n"):
        return np.arange(1, count + 1)
    reader, starts = rows(io.StringIO(body), header.separator, strict=True), [1]
    try:
        starts.extend(reader.line_num + 1 for _ in reader)
    except csv.Error as error:
        line = header.line + starts[-1]
        raise InputError(f"{error}; {_OPEN_QUOTE}", file=path, line=line) from None
    return np.resize(starts, max(count, 0))
