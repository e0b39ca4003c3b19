"""Profiles from a table with a row for each block."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from sim.hardware.profile import Profile, Provenance
from sim.inputs.errors import InputError, KeyProblem, shown
from sim.inputs.header import folded
from sim.inputs.model import checked
from sim.inputs.names import same_name
from sim.inputs.table import Table, read_table
from sim.inputs.units import SIZE, TIME, Kind

MOST_ROWS = 20_000

_ENDINGS = {
    TIME: {"ms": 1e-3, "us": 1e-6, "s": 1.0},
    SIZE: {"bytes": 8.0, "bits": 1.0},
}
_TOTALS = ("total", "sum")
_COUNTED_SIZES = {"B": 8.0, "byte": 8.0, "bit": 1.0, **_ENDINGS[SIZE]}
_BATCH_SIZE = re.compile(r"[1-9]\d{0,5}([.,]00?)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")


def _with_units(kind: Kind, *stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}_{ending}" for stem in stems for ending in _ENDINGS[kind]) + stems


_COLUMNS = {
    "block": ("block", "layer", "name", "block name", "layer name"),
    "time": ("mean", "average", "avg", "mean time", "latency", "time", "average_ms"),
    "std": _with_units(TIME, "std", "stdev", "std dev"),
    "output_elements": ("output_elements", "elements"),
    "output": _with_units(SIZE, "output", "output_size", "size"),
    "last_layer": ("last_layer",),
    "batch": ("batch", "batch size"),
    **{name: (name,) for name in ("model", "device", "kind", "source", "method", "limits")},
}


class BlockTable:
    """The rows of a user's table as profile entries, in which an empty cell is left out."""

    def __init__(self, path: Path, required: tuple[str, ...]) -> None:
        self.table = table = read_table(path, _COLUMNS, ("block", *required))
        if len(table) > MOST_ROWS:
            raise InputError(f"has more than the limit of {MOST_ROWS:,} rows", file=path)
        self.names = table.texts("block")
        self.times_s = _quantities(table, "time", TIME)
        self._stds_s = _quantities(table, "std", TIME)
        self._output_bits = _quantities(table, "output", SIZE)
        self._elements = _quantities(table, "output_elements", None)
        self._batch_texts = table.texts("batch") if "batch" in table else [""] * len(table)

    def input_bits(self, rows: list[int]) -> float | None:
        """The size in the row named `input`, if these rows begin with one."""
        if same_name(self.names[rows[0]]) != "input":
            return None
        bits = self._output_bits[rows[0]]
        if bits is None:
            raise self.table.error(
                rows[0], "block", "give the input's size as stored, in a column output_bytes"
            )
        return bits

    def block_rows(self, rows: list[int]) -> list[int]:
        """Without the input's row, and without a last row that adds up the others."""
        if same_name(self.names[rows[0]]) == "input" and not self.times_s[rows[0]]:
            rows = rows[1:]
        if len(rows) > 1 and folded(self.names[rows[-1]]) in _TOTALS:
            *rows, last = rows
            total_s, stated_s = sum(self.times_s[row] or 0 for row in rows), self.times_s[last]
            if stated_s and not math.isclose(total_s, stated_s, rel_tol=0.01):
                cause = f"the rows above add up to {1e3 * total_s:g} ms, not to this total"
                raise self.table.error(last, "time", cause)
        return rows

    def by_batch(self, rows: list[int]) -> tuple[list[int], list[dict[str, Any]]]:
        """The rows of the blocks at batch size 1, and the entries of the batch curve.

        A larger size has a row for every block, or one named `total`. An empty cell repeats the
        size above. Rows that are all of one size are the blocks, whatever the size.
        """
        texts = self._batch_texts
        if len({texts[row] for row in rows} - {""}) < 2 and not self._adds_a_total(rows):
            return self.block_rows(rows), []
        groups: dict[int, list[int]] = defaultdict(list)
        size = 1
        for row in rows:
            if texts[row] and not _BATCH_SIZE.fullmatch(texts[row]):
                cause = f"expected a whole number from 1, got {shown(texts[row])}"
                raise self.table.error(row, "batch", cause)
            size = int(re.split("[.,]", texts[row])[0] or size)
            groups[size].append(row)
        groups = {size: own for size in sorted(groups) if (own := self.block_rows(groups[size]))}
        if 1 not in groups:
            raise self.table.error(rows[0], "batch", "the blocks are needed at a batch size of 1")
        names = [same_name(self.names[row]) for row in groups[1]]
        for size, own in groups.items():
            is_total = len(own) == 1 and folded(self.names[own[0]]) in _TOTALS
            if not is_total and [same_name(self.names[row]) for row in own] != names:
                cause = f"size {size} needs the same blocks as size 1, or one row named total"
                raise self.table.error(own[0], "batch", cause)
        return groups[1], [
            {"size": size, "time": f"{math.fsum(map(self.time_s, own))} s"}
            for size, own in groups.items()
            if len(groups) > 1
        ]

    def _adds_a_total(self, rows: list[int]) -> bool:
        """Whether the last row is a total at a batch size, below blocks that state none."""
        *blocks, last = (self._batch_texts[row] for row in rows)
        return bool(last) and not any(blocks) and folded(self.names[rows[-1]]) in _TOTALS

    def time_s(self, row: int) -> float:
        seconds = self.times_s[row]
        if seconds is None:
            raise self.table.error(row, "time", "is empty")
        return seconds

    def entry(self, row: int, time_s: float) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": self.names[row], "time": f"{time_s} s"}
        if self._stds_s[row] is not None:
            entry["std"] = f"{self._stds_s[row]} s"
        if self._elements[row] is not None:
            entry["output_elements"] = self._elements[row]
        elif self._output_bits[row] is not None:
            entry["output"] = f"{self._output_bits[row]} bit"
        return entry

    def profile(self, data: dict[str, Any], rows: list[int]) -> Profile:
        """Validate `data`, whose blocks came from `rows`, and blame the right line."""
        try:
            return checked(Profile, data, None, None)
        except KeyProblem as problem:
            match problem.path:
                case ("blocks", int(index), *keys):
                    row, column = rows[index], keys[0] if keys else "block"
                case ("batches", *_):
                    row, column = rows[0], "batch"
                case _:
                    row, column = rows[0] if rows else 0, problem.path[-1]
            column = "block" if column == "name" else str(column)
            raise self.table.error(row, column, problem.cause) from None


def read_table_profiles(
    path: Path, model: str | None = None, device: str | None = None, input_bits: float | None = None
) -> tuple[Profile, ...]:
    """A profile for each model and device. `model` and `device` pick rows, or name them all."""
    blocks = BlockTable(path, required=("time",))
    table = blocks.table
    models, devices = _labels(table, "model", model), _labels(table, "device", device)
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, (row_model, row_device) in enumerate(zip(models, devices, strict=True)):
        groups[same_name(row_model), same_name(row_device)].append(row)
    notes = {key: table.texts(key) for key in Provenance.model_fields if key in table}

    profiles = []
    for (group_model, group_device), rows in groups.items():
        if same_name(model or group_model) != group_model:
            continue
        if same_name(device or group_device) != group_device:
            continue
        which = f"{models[rows[0]]!r} on {devices[rows[0]]!r}"
        own_rows, batches = blocks.by_batch(rows)
        if not own_rows:
            raise table.error(rows[0], "block", f"{which} has an input but no blocks")
        bits = input_bits or blocks.input_bits(rows)
        if bits is None:
            raise table.error(
                rows[0],
                "block",
                f"the size of the input is missing for {which}: begin with a row named input that "
                "has it in a column output_bytes, or use `sagsim profile import --input-size`",
            )
        provenance = {"source": f"The table {path.name}."} | {
            key: texts[row] for key, texts in notes.items() for row in reversed(rows) if texts[row]
        }
        data = {
            "model": models[rows[0]],
            "device": devices[rows[0]],
            "provenance": provenance,
            "input": f"{bits} bit",
            "blocks": [blocks.entry(row, blocks.time_s(row)) for row in own_rows],
            "batches": batches,
        }
        profiles.append(blocks.profile(data, own_rows))
    if not profiles:
        held = ", ".join(" on ".join(key) for key in groups)
        raise InputError(f"has no rows for that model and device, only for {held}", file=path)
    return tuple(profiles)


def headings(path: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of a table of profiles that are used, and those that are not."""
    table = read_table(path, _COLUMNS, ("block", "time"))
    used = tuple(table.header(name) for name in _COLUMNS if name in table)
    return used, tuple(table.other_headers())


def _labels(table: Table, column: str, given: str | None) -> list[str]:
    """A name for each row. An empty cell repeats the one above, as under a merged cell."""
    if column not in table:
        if given is None:
            raise InputError(
                f"has no column {column!r}: add one, or use `sagsim profile import --{column}`",
                file=table.path,
            )
        return [given] * len(table)
    labels: list[str] = []
    for text in table.texts(column):
        if not text and not labels:
            raise table.error(0, column, "is empty")
        labels.append(text or labels[-1])
    return labels


def _quantities(table: Table, column: str, kind: Kind | None) -> list[float | None]:
    """SI values. A time or a size must have its unit in the heading or in each cell."""
    if column not in table:
        return [None] * len(table)
    factor = 1.0
    if kind and not table.unit(column):
        heading = folded(table.header(column))
        endings = [scale for ending, scale in _ENDINGS[kind].items() if heading.endswith(ending)]
        if endings:
            factor, kind = endings[0], None
        else:
            for row, text in enumerate(table.texts(column)):
                if text[-1:].isdigit() and text != "0":
                    example = f"{table.header(column)} ({'ms' if kind is TIME else 'bytes'})"
                    cause = f"{text} needs a unit, in the cell or in the heading: {example}"
                    raise table.error(row, column, cause)
    unit = table.unit(column) or ""
    if kind is SIZE and (bits := _COUNTED_SIZES.get(unit) or _COUNTED_SIZES.get(unit.casefold())):
        values = [count * bits for count in _counts(table, column)]
    elif column.startswith("output") and not kind:
        values = [count * factor for count in _counts(table, column)]
    else:
        values = (table.numbers(column, kind, blank=math.nan) * factor).tolist()
    for row, value in enumerate(values):
        if value < 0:
            raise table.error(row, column, "must not be negative")
    return [None if math.isnan(value) else value for value in values]


def _counts(table: Table, column: str) -> list[float]:
    """Values, bytes or bits. They are whole, so the mark in 150.528 or 150,528 groups digits."""
    texts = table.texts(column)
    grouped = {text for text in texts if _GROUPED.fullmatch(text)}
    only_digits = all(text.isdecimal() for text in set(texts) - grouped - {""})
    if only_digits and not all(text.endswith("000") for text in grouped):  # 512.000 may be 512.
        return [float(re.sub("[.,]", "", text) or "nan") for text in texts]
    counts: list[float] = table.numbers(column, blank=math.nan).tolist()
    for row, count in enumerate(counts):
        if count % 1 > 0:
            raise table.error(row, column, f"expected a whole number, got {texts[row]}")
    return counts
