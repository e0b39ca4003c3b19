"""Finding a table's header row, its separator, and the columns that a reader wants."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim.inputs.errors import InputError, nearest, shown
from sim.inputs.units import TIME

MOST_TITLE_LINES = 50

# With one column every separator fits, and the first leaves a decimal comma in its cell.
_SEPARATORS = ";\t|,"
_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")
_TIME_SUFFIX = re.compile(rf"(?i)(.+?)[\s_/.-]+(?:in[\s_])?({'|'.join(TIME.factors)})")
_LONGEST_HEADING = 200

Aliases = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    cells: list[str]
    places: dict[str, list[int]]
    """For each wanted column that is there, the cells that name it best: one, if all is well."""


def rows(lines: Iterable[str], separator: str) -> Any:
    """A csv reader of `lines`."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_unit(heading: str, is_time: bool) -> tuple[str, str | None]:
    """`x (km)` as `x` and `km`; for a time, also `time_ms`."""
    match = _BRACKETED.fullmatch(heading) or (is_time and _TIME_SUFFIX.fullmatch(heading))
    return (match[1], match[2].strip()) if match else (heading, None)


def folded(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def find_header(lines: list[str], columns: Aliases, required: Sequence[str], path: Path) -> Header:
    """The first of the lines that name the most wanted columns, the required ones among them."""
    candidates: list[Header] = []
    for separators in (_SEPARATORS, " "):
        candidates += [
            _header(number, line, separator, columns)
            for number, line in enumerate(lines[: MOST_TITLE_LINES + 1], start=1)
            for separator in separators
            if line.strip() and len(line) < csv.field_size_limit()
        ]
        if complete := [h for h in candidates if h.places and set(required) <= set(h.places)]:
            header = max(complete, key=lambda h: (len(h.places), len(h.cells), -h.line))
            break
    else:
        raise _no_header(candidates, columns, required, path)
    for name, places in header.places.items():
        if len(places) > 1:
            twins = " and ".join(shown(header.cells[place]) for place in places[:2])
            raise InputError(f"two columns give {name}: {twins}", file=path, line=header.line)
    return header


def _header(number: int, line: str, separator: str, columns: Aliases) -> Header:
    cells = [cell.strip() for cell in next(rows([line.rstrip("\n")], separator))]
    places = {name: _places(cells, aliases, name == "time") for name, aliases in columns.items()}
    return Header(number, separator, cells, {name: at for name, at in places.items() if at})


def _places(cells: list[str], aliases: Sequence[str], is_time: bool) -> list[int]:
    headings = [cell[:_LONGEST_HEADING] for cell in cells]
    stems = [split_unit(heading, is_time)[0] for heading in headings]
    last_parts = [stem.rpartition(".")[2] for stem in stems]  # As in gps.lat.
    for spellings in (headings, stems, last_parts):
        names = [folded(spelling) for spelling in spellings]
        for alias in map(folded, aliases):
            if alias in names:
                return [place for place, name in enumerate(names) if name == alias]
    return []


def _no_header(
    candidates: list[Header], columns: Aliases, required: Sequence[str], path: Path
) -> InputError:
    candidates = [header for header in candidates if header.separator != " "]
    if not candidates:
        return InputError("is empty", file=path)
    likeliest = max(candidates, key=lambda h: (len(h.places), len(h.cells), -h.line))
    wanted = next((name for name in required if name not in likeliest.places), next(iter(columns)))
    name, *others = columns[wanted]
    cause = f"no column is headed {name!r}" + (f" (or {', '.join(others)})" if others else "")
    if similar := nearest(name, likeliest.cells):
        cause += f"; is {shown(similar)} meant?"
    else:
        cause += f"; this row has {', '.join(map(shown, likeliest.cells[:12]))}"
    return InputError(cause, file=path, line=likeliest.line)
