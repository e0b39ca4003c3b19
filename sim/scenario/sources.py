"""The sections of a scenario that read files, and how they read them."""

import logging
import multiprocessing
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel

from sim.hardware.catalogue import profiles_reading
from sim.inputs.errors import KeyPath, dotted
from sim.inputs.reading import Reading
from sim.scenario.constellations import TleOrbits
from sim.scenario.schema import Settings


def file_sections(section: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each section that has `readings(origin) -> Iterable[Reading]`, with its keys."""
    if hasattr(section, "readings"):
        yield path, section
        return
    for key, inner in (section if isinstance(section, dict) else section.__dict__).items():
        if isinstance(inner, BaseModel | dict):
            yield from file_sections(inner, (*path, key))


def readings(settings: Settings) -> list[tuple[str, Reading]]:
    """How each file is read, with the key of the section that reads it."""
    origin = settings.find_origin()
    found = [
        (dotted(path), reading)
        for path, section in file_sections(settings)
        for reading in section.readings(origin)
    ]
    found += [
        (f"satellites.{name}.orbits", group.orbits.reading(settings.duration))
        for name, group in settings.satellites.items()
        if isinstance(group.orbits, TleOrbits)
    ]
    return found + [("profiles", profiles_reading(path)) for path in settings.profiles]


def tell_of_skipped_rows(found: Iterable[tuple[str, Reading]]) -> None:
    if multiprocessing.parent_process() is None:  # A worker only reads the same files again.
        for _, reading in found:
            for skipped in reading.skipped:
                _tell_once(f"note: {reading.path.name}: {skipped}")


@cache
def _tell_once(message: str) -> None:
    logging.getLogger("sim").warning(message)
