"""A satellite of a file of orbital elements, and which of a file's entries are the same one."""

from collections.abc import Iterable
from math import dist
from typing import Any, NamedTuple

from sim.inputs.names import same_name

# 70,000 and up is lent out before a satellite is catalogued; 0 and 99,999 are common stand-ins.
_CATALOGUE_NUMBERS = range(1, 70_000), range(100_000, 10**9)
_SAME_PLACE_KM = 100.0


class Satellite(NamedTuple):
    name: str
    number: int
    line: int | None
    elements: Any
    """An `sgp4.api.Satrec`."""

    @property
    def epoch_jd(self) -> tuple[float, float]:
        return self.elements.jdsatepoch, self.elements.jdsatepochF


def distinct(entries: Iterable[Satellite]) -> list[Satellite]:
    """The satellites in the order of their first entries, each with its latest elements."""
    satellites: list[Satellite] = []
    by_name: dict[tuple[int, str], int] = {}
    by_number: dict[int, int] = {}
    for entry in entries:
        key = entry.number, same_name(entry.name)
        index = by_name.get(key, by_number.get(entry.number))
        if index is None or not _are_one(satellites[index], entry, named_alike=key in by_name):
            index = len(satellites)
            satellites.append(entry)
        elif entry.epoch_jd > satellites[index].epoch_jd:
            satellites[index] = entry
        by_name.setdefault(key, index)
        by_number.setdefault(entry.number, index)
    return satellites


def _are_one(known: Satellite, entry: Satellite, *, named_alike: bool) -> bool:
    """Whether two entries with one number are one satellite, perhaps renamed."""
    apart_km = dist(*(one.elements.sgp4(*entry.epoch_jd)[1] for one in (known, entry)))
    at_once = known.epoch_jd == entry.epoch_jd
    if named_alike or known.name.isdecimal() or entry.name.isdecimal():  # Or one has no name.
        return not (at_once and apart_km > _SAME_PLACE_KM)
    catalogued = any(entry.number in numbers for numbers in _CATALOGUE_NUMBERS)
    return catalogued and apart_km < (0.01 if at_once else _SAME_PLACE_KM)
