"""A file of task arrivals, parsed once in each process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.inputs.errors import InputError, unknown
from sim.inputs.table import Table, read_table
from sim.inputs.units import SIZE, TIME
from sim.scenario.parsed import parsed_once

_HEADERS = {
    "time": ("time", "t", "timestamp", "arrival", "arrival time", "datetime", "seconds"),
    "task": ("task", "task name", "task class", "task type"),
    "terminal": ("terminal", "terminal name", "terminal id"),
    **{key: (key,) for key in ("terminal_time", "upload", "server_time", "deadline")},
}
_LATEST_S = 9e9  # The clock's 64 bits end here.
WORK = {
    "stages": ("terminal_time", "upload", "server_time"),
    "cycles": ("input", "cycles_per_bit", "cycles"),
}
"""For each form of task class, the keys that a row can give, in the order of a task's draws."""


class Replayed(NamedTuple):
    """One member's rows."""

    times_ns: NDArray[np.int64]
    tasks: list[str] | None
    given: Mapping[str, NDArray[np.float64]]
    """Work and deadlines in SI, by the key of a task class. NaN leaves the class's own."""


def put_work(
    draws: NDArray[np.float64], forms: NDArray[np.str_], given: Mapping[str, NDArray[np.float64]]
) -> None:
    """Write what rows say of their tasks over `draws`. `forms` are those of their classes."""
    for form, keys in WORK.items():
        for place, key in enumerate(keys):
            if key in given:
                said = (forms == form) & ~np.isnan(given[key])
                if key.startswith("cycles"):  # Either way of giving cycles replaces the other.
                    draws[said, 1:] = 0.0
                draws[said, place] = given[key][said]


@dataclass(frozen=True)
class NameColumn:
    """A column of terminals or task classes: its distinct names, and which one each row has."""

    what: str
    names: list[str]
    codes: NDArray[np.intp]
    file: Path
    first_lines: list[int]

    def places(self, choices: Sequence[str], numbered: int = 0) -> NDArray[np.intp]:
        """Each name's index in `choices`, or -1. The first `numbered` also go by that index."""
        index = {str(number): number for number in range(numbered)}
        index |= {choice.casefold(): place for place, choice in enumerate(choices)}
        index |= {choice: place for place, choice in enumerate(choices)}
        return np.array([index.get(name, index.get(name.casefold(), -1)) for name in self.names])

    def check(self, choices: Sequence[str], numbered: int = 0) -> None:
        for code in np.flatnonzero(self.places(choices, numbered) < 0):
            cause = unknown(self.what, self.names[code], choices)
            raise InputError(cause, file=self.file, line=self.first_lines[code], key=self.what)

    def spelt_as(self, choices: Sequence[str]) -> NDArray[np.object_]:
        """Each row's name, in the letter case that it has in `choices`."""
        spellings = [
            choices[place] if place >= 0 else name
            for name, place in zip(self.names, self.places(choices), strict=True)
        ]
        return np.array(spellings, dtype=object)[self.codes]


@dataclass(frozen=True)
class Trace:
    """Rows in order of time; those at one time keep the file's order."""

    times_ns: NDArray[np.int64]
    tasks: NameColumn | None
    terminals: NameColumn | None
    given: Mapping[str, NDArray[np.float64]]


@parsed_once
def read_trace(path: Path, *headers: str | None) -> Trace:
    """The trace in `path`. `headers` name its time, task and terminal columns, or are None."""
    given = {name: (header,) for name, header in zip(_HEADERS, headers, strict=False) if header}
    table = read_table(path, columns=_HEADERS | given, required=("time", *given))
    times_s = table.times_s("time")
    if times_s.min() < 0:
        row = int((times_s < 0).argmax())
        raise table.error(row, "time", f"must not be negative, got {times_s[row]:g} s")
    order = times_s.argsort(kind="stable")
    times_ns = np.rint(np.minimum(times_s[order], _LATEST_S) * 1e9).astype(np.int64)
    times_ns.flags.writeable = False  # Every member and run shares it.
    kinds = {"terminal_time": TIME, "upload": SIZE, "server_time": TIME, "deadline": TIME}
    work = {k: table.numbers(k, kind, np.nan)[order] for k, kind in kinds.items() if k in table}
    return Trace(times_ns, _names(table, "task", order), _names(table, "terminal", order), work)


def _names(table: Table, what: str, order: NDArray[np.intp]) -> NameColumn | None:
    if what not in table:
        for header in table.other_headers():
            # Ignoring a misspelt column would quietly give another result.
            if SequenceMatcher(None, what, header.casefold()).quick_ratio() > 0.85:
                cause = f"{unknown('column', header, [what])} If not, give it a less similar name"
                raise InputError(cause, file=table.path, line=table.header_line)
        return None
    seen: dict[str, int] = {}
    codes = np.array([seen.setdefault(text, len(seen)) for text in table.texts(what)])
    first_rows = np.unique(codes, return_index=True)[1]
    if "" in seen:
        raise table.error(int(first_rows[seen[""]]), what, "is empty")
    lines = [table.lines[row] for row in first_rows]
    return NameColumn(what, list(seen), codes[order], table.path, lines)
