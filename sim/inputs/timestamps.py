"""A column of dates and times, as seconds from the earliest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from sim.inputs.errors import KeyProblem, shown

_STAMP = re.compile(
    r"(?i)(?P<date>.*?)(?:(?:^|[t\s,_]+)"
    r"(?P<hour>\d+):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?)?"
)
_DATE_NOISE = re.compile(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_DATE_ORDERS = [
    order.replace("M", month).replace("Y", year)
    for order in ("Y M %d", "%d M Y", "M %d Y")
    for month in ("%m", "%b", "%B")
    for year in ("%Y", "%y")
] + ["%Y%m%d"]
_DAY_S = 86_400
_LONGEST_STAMP = 80
_EXPECTED = "expected seconds or a timestamp such as 2025-03-27 11:50:08.5"


def elapsed_s(texts: Sequence[str]) -> NDArray[np.float64]:
    """Raises a KeyProblem whose path is the row at fault."""
    import pyarrow as pa

    for zone in (None, "UTC"):  # ISO 8601 throughout is the usual case, and ten times faster.
        with suppress(pa.ArrowInvalid):
            stamps = pa.array(texts).cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
            whole, part = np.divmod(stamps, 10**9)
            return _from_earliest(whole, part)
    dates, seconds, nanoseconds, zoned = zip(*map(_split, range(len(texts)), texts), strict=True)
    for name, has in (("a time zone", zoned), ("a date", list(map(bool, dates)))):
        if len(set(has)) > 1:
            row = has.index(not has[0])
            raise KeyProblem((row,), f"some rows have {name} and some do not: {shown(texts[row])}")
    whole = np.array(seconds, dtype=np.int64)
    if dates[0]:
        whole += _DAY_S * _days(dates)
    else:
        _check_clock_times(texts, whole)
    return _from_earliest(whole, np.array(nanoseconds))


def _from_earliest(seconds: NDArray[np.int64], parts_ns: NDArray[np.int64]) -> NDArray[np.float64]:
    first = np.lexsort((parts_ns, seconds))[0]
    elapsed_ns: NDArray[np.float64] = (seconds - seconds[first]) * 1e9 + parts_ns - parts_ns[first]
    return elapsed_ns / 1e9


def _split(row: int, text: str) -> tuple[str, int, int, bool]:
    """The date as typed, the time of day in UTC seconds and nanoseconds, and if it had a zone."""
    match = _STAMP.fullmatch(text) if 0 < len(text) <= _LONGEST_STAMP else None
    if not match or int(match["hour"] or 0) > (24 if match["date"] else 1e6):
        raise KeyProblem((row,), f"{_EXPECTED}, got {shown(text)}")
    if match["hour"] and not (match["date"] or match["second"] or match["half"]):
        raise KeyProblem((row,), f"{text!r} could be hours or minutes; write hh:mm:ss")
    hour, minute, second, zone_hours, zone_minutes = (
        int(part or 0)
        for part in match.group("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    zone_s = (3600 * zone_hours + 60 * zone_minutes) * (-1 if match["sign"] == "-" else 1)
    nanoseconds = int((match["fraction"] or "")[:9].ljust(9, "0"))
    seconds = 3600 * hour + 60 * minute + second - zone_s
    return match["date"], seconds, nanoseconds, bool(match["zone"] or match["sign"])


def _check_clock_times(texts: Sequence[str], seconds: NDArray[np.int64]) -> None:
    for row in np.flatnonzero(np.abs(np.diff(seconds)) > _DAY_S / 2).tolist():
        cause = f"{texts[row + 1]!r} may be on another day than {texts[row]!r}; add the dates"
        raise KeyProblem((row + 1,), cause)


def _days(dates: Sequence[str]) -> NDArray[np.int64]:
    """Each date's day number, under the order of day, month and year that fits them all."""
    readings: dict[str, dict[str, int]] = {order: {} for order in _DATE_ORDERS}
    for date in dict.fromkeys(dates):
        words = " ".join(re.findall(r"[^\W_]+", _DATE_NOISE.sub("", date)))
        for order in list(readings):
            try:
                readings[order][date] = datetime.strptime(words, order).toordinal()
            except ValueError:
                del readings[order]
        if re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", date):  # Nobody puts the month first with dots.
            readings.pop("%m %d %Y", None)
        if not readings or re.fullmatch(r"\d{1,7}", date):
            raise KeyProblem((dates.index(date),), f"{_EXPECTED}, got {shown(date)}")
    days, *rivals = readings.values()
    for date in days:
        # Only differences matter, so a trace within one day reads the same in any order.
        if any(r[date] - r[dates[0]] != days[date] - days[dates[0]] for r in rivals):
            cause = f"day and month could be either way round in {date!r}; write year-month-day"
            raise KeyProblem((dates.index(date),), cause)
    return np.array([days[date] for date in dates])
