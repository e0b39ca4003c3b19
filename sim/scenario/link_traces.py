"""Read SNR and rate traces."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sim.inputs.errors import InputError, KeyProblem
from sim.inputs.table import Table
from sim.inputs.units import BIT_RATE, LEVEL
from sim.scenario.parsed import parsed_once
from sim.scenario.series import (
    TIME_NAMES,
    Columns,
    Floats,
    Series,
    heading_unit,
    measured,
    missing_columns,
    split,
)

RateUnit = Literal["bit/s", "kbit/s", "Mbit/s", "Gbit/s"]

_USUAL = {
    "time": TIME_NAMES,
    "snr": ("snr", "snr_db", "sinr", "sinr_db"),
    "rate": tuple(
        name + unit
        for name in ("rate", "bitrate", "throughput", "capacity")
        for unit in ("", "_bps", "_kbps", "_mbps", "_gbps")
    ),
    "link": ("link", "terminal", "node", "device", "identity", "id"),
}
_SNR_LIMIT_DB = 150.0
_LEAST_BARE_RATE = 10_000.0  # A file whose rates all lie below this is hardly in bit/s.


class TraceColumns(Columns):
    """The column names of a trace."""

    time: str = ""
    """The column of seconds or timestamps."""
    snr: str | None = ""
    """The column of SNRs, in dB."""
    rate: str | None = ""
    """The column of rates."""
    link: str | None = ""
    """The column that tells several series apart."""


@dataclass(frozen=True, eq=False)
class LinkTrace:
    quantity: Literal["snr", "rate"]
    series: Series
    values: Floats

    def value(self, group: str, member: int, time_s: float, held_s: float) -> float:
        spans, names = self.series.spans, self.series.names
        name = f"{group}-{member}"
        span = spans[names.index(name) if name in names else member % len(spans)]
        after = bisect_right(self.series.times_s.data, time_s, span.start + 1, span.stop)
        return float(self.values[after - 1])


@parsed_once
def read_link_trace(path: Path, columns: TraceColumns, unit: RateUnit | None) -> LinkTrace:
    table = columns.table(path, _USUAL)
    both: tuple[Literal["snr", "rate"], ...] = ("snr", "rate")
    found = [name for name in both if getattr(columns, name)] or [
        name for name in both if name in table
    ]
    if not found:
        raise missing_columns(table, "a column snr (in dB) or rate", "snr")
    if len(found) > 1:
        raise InputError(
            "has both SNRs and rates; choose one, as with `columns: {snr: null}`", file=path
        )
    if unit and found[0] == "snr":
        raise KeyProblem(("unit",), f"is for rates, but {path.name} gives SNRs")
    values = _snrs(table) if found[0] == "snr" else _rates(table, unit)
    series = split(table, "link", ~np.isnan(values), lambda a, b: values[a] != values[b])
    return LinkTrace(found[0], series, values[series.rows])


def _snrs(table: Table) -> Floats:
    snrs_db = measured(table, "snr", LEVEL)
    for row in np.flatnonzero(np.abs(snrs_db) > _SNR_LIMIT_DB).tolist():
        cause = f"{snrs_db[row]:g} is no SNR in dB, which lies within ±{_SNR_LIMIT_DB:g}"
        raise table.error(row, "snr", cause)
    return 10 ** (snrs_db / 10)


def _rates(table: Table, unit: RateUnit | None) -> Floats:
    rates = measured(table, "rate", BIT_RATE, unit)
    own = heading_unit(table, "rate", BIT_RATE)
    if unit and own and BIT_RATE.factors[BIT_RATE.spelling(own)] != BIT_RATE.factors[unit]:
        raise KeyProblem(("unit",), f"is not that of the column {table.header('rate')!r}")
    for row in np.flatnonzero(rates < 0).tolist():
        raise table.error(row, "rate", f"must not be negative, got {rates[row]:g} bit/s")
    if not (unit or own) and 0 < np.nan_to_num(rates).max() < _LEAST_BARE_RATE:
        raise InputError(
            f"its rates are all below {_LEAST_BARE_RATE:,.0f} and have no unit; give the channel "
            "one, such as `unit: Mbit/s`",
            file=table.path,
        )
    return rates
