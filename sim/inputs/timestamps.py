"""A column of dates and times, in whatever spelling.

Cells that differ only in their digits have their fields in the same places. So one cell of each
such shape is parsed, and NumPy reads the digits of all the others.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from sim.inputs.cells import Mask, Texts
from sim.inputs.errors import KeyProblem, shown

Integers = NDArray[np.int64]

DAY_S = 86_400

_ZONE = r"(?P<zone>[a-z]{3,4}|z)??\s*(?:(?P<sign>[-+])(?P<zone_h>\d\d?):?(?P<zone_min>\d\d)?)?"
_HALF = r"(?P<half>[ap])\.?m\.?"
_SPELLINGS = [
    re.compile(rf"(?i){clock}\s*(?:{_HALF})?\s*{_ZONE}(?P<year> \d{{4}})?")
    for clock in (
        r"(?P<date>.*?)(?:^|[t\s,_]+|(?<=/\d{4}):|(?<=\d\d)-)(?P<hour>\d+):(?P<minute>\d\d)"
        r"(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?",
        r"(?P<date>\d{8}|\d+[-./_][^\W_]+[-./_]\d\d(?:\d\d)?)[t\s_-]*(?P<hour>\d\d)[-._h]?"
        r"(?P<minute>\d\d)[-._m]?(?P<second>\d\d)s?(?:[.,_]?(?P<fraction>\d+))?",
    )
] + [re.compile(r"(?P<date>[^:]+)")]
_CODES = {
    "H": r"(?P<hour>\d\d?)",
    "I": r"(?P<hour>\d\d?)",
    "M": r"(?P<minute>\d\d?)",
    "S": r"(?P<second>\d\d?)",
    "f": r"(?P<fraction>\d+)",
    "p": _HALF,
    "z": _ZONE,
    "Z": _ZONE,
    "Y": r"(?P<dateY>\d{4})",
    "j": r"(?P<datej>\d{3})",
    "%": "%",
    **{code: rf"(?P<date{code}>\d\d?)" for code in "ymd"},
    **{code: rf"(?P<date{code}>[a-z]+)" for code in "bBaA"},
}
_DATE_NOISE = re.compile(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_DATE_ORDERS = [
    order.replace("M", month).replace("Y", year)
    for order in ("Y M %d", "%d M Y", "M %d Y")
    for month in ("%m", "%b", "%B")
    for year in ("%Y", "%y")
] + ["%Y%m%d"]
_UTC = ("z", "utc", "gmt")
_FIRST_DAY = date(1970, 1, 1).toordinal()
_LONGEST_STAMP = 80
_MOST_SHAPES = 20_000
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


@dataclass(frozen=True)
class Stamps:
    """Unix times. Without dates they lie on the first day of 1970."""

    seconds: Integers
    nanoseconds: Integers
    unread: Mask
    other_days: tuple[int, ...]
    """By how many days they would all shift under each other order of day, month and year."""


def read_stamps(texts: Texts, format: str | None = None) -> Stamps:
    """Raises a KeyProblem whose path is the row at fault, if the column is ambiguous."""
    spellings = [_spelling(format)] if format else _SPELLINGS
    seconds, nanoseconds = np.zeros((2, len(texts)), dtype=np.int64)
    date_codes = np.full(len(texts), -1)
    dates: dict[str, int] = {}
    kinds: dict[tuple[bool, bool, str], int] = {}
    order = None
    for rows, digits in _shapes(texts):
        text = texts[rows[0]].as_py()
        match = next(filter(None, (spelling.fullmatch(text) for spelling in spellings)), None)
        if not match:
            continue
        found = {name: part for name, part in match.groupdict().items() if part}
        date_fields = [name for name in found if name.startswith(("date", "year"))]
        if "hour" in found and not (format or date_fields or {"second", "half"} & set(found)):
            cause = f"{text!r} could be hours or minutes; write hh:mm:ss, or give its `format`"
            raise KeyProblem((rows[0],), cause)
        order = format and " ".join(f"%{name[-1]}" for name in date_fields)
        seconds[rows], nanoseconds[rows], valid = _time_of_day(match, digits, bool(date_fields))
        zone = found.get("zone", "").lower()
        is_zoned = zone in _UTC or "sign" in found
        kinds.setdefault((is_zoned, bool(date_fields), "" if is_zoned else zone), rows[0])
        key = _number(digits, [at for name in date_fields for at in _bytes(match, name)])
        _, firsts, which = np.unique(key, return_index=True, return_inverse=True)
        cells = texts.take(rows[firsts]).to_pylist()
        typed = (" ".join(cell[slice(*match.span(f))] for f in date_fields) for cell in cells)
        codes = np.array([dates.setdefault(day, len(dates)) for day in typed])
        date_codes[rows] = np.where(valid, codes[which], -1)

    days, other_days = _days(list(dates), date_codes, order)
    unread = np.isnan(days)
    _check_alike({kind: row for kind, row in kinds.items() if not unread[row]}, texts)
    if set(dates) == {""}:
        rows = np.flatnonzero(~unread)
        for at in np.flatnonzero(np.abs(np.diff(seconds[rows])) > DAY_S / 2):
            earlier, later = texts.take(rows[at : at + 2]).to_pylist()
            cause = f"{later!r} may be on another day than {earlier!r}; add the dates"
            raise KeyProblem((rows[at + 1],), cause)
    seconds += DAY_S * np.nan_to_num(days).astype(np.int64)
    return Stamps(seconds, nanoseconds, unread, other_days)


def _spelling(format: str) -> re.Pattern[str]:
    def pattern(part: re.Match[str]) -> str:
        return _CODES[part[1]] if part[1] else r"\s+" if part[0].isspace() else re.escape(part[0])

    try:
        return re.compile(re.sub(r"%(.)|\s+|.", pattern, format), re.IGNORECASE)
    except (KeyError, re.error):
        codes = " ".join(f"%{code}" for code in _CODES)
        raise KeyProblem((0,), f"the format {format!r} may use each of {codes} once") from None


def _shapes(texts: Texts) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint8]]]:
    """The rows of each shape, and their bytes as a matrix in which anything but a digit is 10."""
    import pyarrow as pa

    _, offsets, data = texts.buffers()
    raw = data.to_pybytes()
    zeroed = pa.py_buffer(raw.translate(_AS_ZEROS))
    shapes = pa.Array.from_buffers(
        pa.string(), len(texts), [None, offsets, zeroed], offset=texts.offset
    )
    starts = np.frombuffer(offsets, np.int32)[texts.offset :]
    digits = np.minimum(np.frombuffer(raw, np.uint8) - np.uint8(ord("0")), 10)
    codes = shapes.dictionary_encode().indices.to_numpy()
    counts = np.bincount(codes)[:_MOST_SHAPES]
    for rows in np.split(codes.argsort(kind="stable"), counts.cumsum())[:-1]:
        if 0 < (length := starts[rows[0] + 1] - starts[rows[0]]) <= _LONGEST_STAMP:
            yield rows, np.lib.stride_tricks.sliding_window_view(digits, length)[starts[rows]]


def _bytes(match: re.Match[str], name: str) -> range:
    """Where a field lies in the cell's UTF-8."""
    if not match.groupdict().get(name):
        return range(0)
    return range(*(len(match.string[:end].encode()) for end in match.span(name)))


def _number(digits: NDArray[np.uint8], places: Sequence[int]) -> Integers:
    number = np.zeros(len(digits), dtype=np.int64)
    for at in places:
        if digits[0, at] < 10:
            number *= 10
            number += digits[:, at]
    return number


def _time_of_day(
    match: re.Match[str], digits: NDArray[np.uint8], is_dated: bool
) -> tuple[Integers, Integers, Mask]:
    """Seconds in UTC, nanoseconds, and whether the fields are in range."""
    hour, minute, second, zone_h, zone_min = (
        _number(digits, _bytes(match, name))
        for name in ("hour", "minute", "second", "zone_h", "zone_min")
    )
    fields = match.groupdict()
    valid = (hour <= (24 if is_dated else 1e6)) & (minute < 60) & (second <= 60)
    if half := fields.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "p")
    zone_s = (3600 * zone_h + 60 * zone_min) * (-1 if fields.get("sign") == "-" else 1)
    fraction = _bytes(match, "fraction")[:9]
    nanoseconds = _number(digits, fraction) * 10 ** (9 - len(fraction))
    return 3600 * hour + 60 * minute + second - zone_s, nanoseconds, valid


def _check_alike(kinds: dict[tuple[bool, bool, str], int], texts: Texts) -> None:
    for at, what in enumerate(("a time zone", "a date", "one name of a time zone")):
        for kind, row in kinds.items():
            if kind[at] != next(iter(kinds))[at]:
                cause = f"some rows have {what} and some do not: {shown(texts[row].as_py())}"
                raise KeyProblem((row,), cause)


def _days(
    dates: list[str], codes: Integers, order: str | None
) -> tuple[NDArray[np.float64], tuple[int, ...]]:
    """Each row's day since 1970, or NaN, under the order of its parts that fits most rows."""
    orders = [order] if order else _DATE_ORDERS
    readings = np.full((len(orders), len(dates) + 1), np.nan)  # The last is for the code -1.
    for code, typed in enumerate(dates):
        words = " ".join(
            re.findall(r"[0-9a-zA-Z]+", typed if order else _DATE_NOISE.sub("", typed))
        )
        if not typed:
            readings[:, code] = 0
        elif order or not re.fullmatch(r"\d{1,7}", typed):
            dotted = re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", typed)  # Never with the month first.
            for at, one in enumerate(orders):
                with suppress(ValueError):
                    if order or not (dotted and one.startswith("%m")):
                        readings[at, code] = datetime.strptime(words, one).toordinal() - _FIRST_DAY
    fitted = ~np.isnan(readings[:, :-1]) @ np.bincount(codes[codes >= 0], minlength=len(dates))
    days, *rivals = readings[fitted == fitted.max()]
    shifts = []
    for rival in rivals if fitted.max() else ():
        # Only differences matter, so a trace within one day reads the same in any order.
        shift = (rival - days)[codes]
        first = shift[np.isfinite(shift).argmax()]
        for row in np.flatnonzero((shift != first) & np.isfinite(np.fmax(rival, days))[codes]):
            cause = (
                f"day and month could be either way round in {dates[codes[row]]!r}; write "
                "year-month-day, or give the column's `format`, such as '%d/%m/%Y %H:%M:%S'"
            )
            raise KeyProblem((int(row),), cause)
        shifts.append(int(first))
    return days[codes], tuple(dict.fromkeys(filter(None, shifts)))
