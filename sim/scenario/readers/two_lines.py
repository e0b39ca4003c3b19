"""Read two-line element sets."""

import re
from collections.abc import Iterator
from pathlib import Path

from sim.inputs.errors import InputError, shown
from sim.scenario.readers.satellite import Satellite

_LINE_LENGTH = 69
_ANGLE, _POWER = r"[ \d]{3}\.\d{4}", r"[-+ ][ \d]{5}[-+ ]\d"
_LAYOUTS = {
    "1": rf"1 [ \w]{{6}} .{{8}} [ \d]{{5}}\.\d{{8}} [-+ 0]\.\d{{8}} {_POWER} {_POWER} [ \d]+",
    "2": rf"2 [ \w]{{5}} {_ANGLE} {_ANGLE} [ \d]{{7}} {_ANGLE} {_ANGLE} [ \d]{{2}}\.[ \d]+",
}


def read_two_lines(path: Path, text: str) -> Iterator[Satellite]:
    from sgp4.api import Satrec

    lines = iter(
        (number, line.strip())
        for number, line in enumerate(text.splitlines(), 1)
        if line.strip() and not line.lstrip().startswith("#")
    )
    name, name_at, begun = "", 0, False
    for at, first in lines:
        if not _is_elements(first):
            if name and begun:  # Any text may stand above the first satellite.
                break
            name, name_at = first.removeprefix("0 "), at
            continue
        second_at, second = next(lines, (at, ""))
        _check(path, at, first, "1")
        _check(path, second_at, second, "2")
        if first[2:7] != second[2:7]:
            cause = f"is for satellite {second[2:7]}, but the line before is for {first[2:7]}"
            raise InputError(cause, file=path, line=second_at)
        if first[62] == "4":
            raise InputError("is for SGP4-XP, and only SGP4 is modelled", file=path, line=at)
        try:
            elements = Satrec.twoline2rv(first, second)
        except ValueError as error:
            raise InputError(str(error), file=path, line=at) from None
        yield Satellite(name or first[2:7].strip(), elements.satnum, at, elements)
        name, begun = "", True
    if name and begun:
        raise InputError(f"{shown(name)} has no elements below it", file=path, line=name_at)


def _is_elements(line: str) -> bool:
    """Tell a line of elements, even a damaged one, from a name, which has up to 24 characters."""
    return line[:1] in ("1", "2") and line[1:2].isspace() and len(line) > 24


def _check(path: Path, at: int, line: str, which: str) -> None:
    """Refuse a damaged line, which sgp4's fast parser would misread in silence."""
    from sgp4.io import compute_checksum

    if not line.startswith(which) or not _is_elements(line):
        cause = f"expected line {which} of an element set"
    elif len(line) != _LINE_LENGTH:
        cause = f"has {len(line)} characters, not {_LINE_LENGTH}; its spacing must be kept as it is"
    elif not line.isascii() or not re.fullmatch(_LAYOUTS[which], line):
        cause = "has fields out of their columns, or characters that do not belong in it"
    elif line[-1] != str(checksum := compute_checksum(line)):
        cause = f"ends in the checksum {line[-1]}, but adds up to {checksum}"
    else:
        return
    raise InputError(cause, file=path, line=at)
