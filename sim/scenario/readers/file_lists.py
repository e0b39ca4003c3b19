"""A key that names several files, as a list or by a pattern such as `plans/*.plan`."""

import glob
import os
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from sim.inputs.errors import KeyProblem
from sim.inputs.model import input_file
from sim.inputs.names import natural_order

_MOST_MATCHES = 10_000
_MATCH = "\0"  # Parts a pattern from the number of a match, in the record of a scenario's files.


def _input_files(value: object, info: ValidationInfo) -> tuple[Path, ...]:
    if not isinstance(value, list | tuple):
        return _matches(value, info)
    if not value:
        raise ValueError("needs at least one file")
    paths: list[Path] = []
    for index, item in enumerate(value):
        try:
            paths += _input_files(item, info)
        except ValueError as error:
            raise KeyProblem((index,), str(error)) from None
    return tuple(paths)


def _matches(typed: object, info: ValidationInfo) -> tuple[Path, ...]:
    try:
        return (input_file(typed, info),)
    except ValueError:
        if not (isinstance(typed, str) and re.search(r"[*?[]", typed)):
            raise
    context = info.context or {}
    folder = Path(context.get("folder") or ".").absolute()
    pattern = os.path.expanduser(typed.replace("\\", "/"))  # noqa: PTH111
    found = (folder / name for name in glob.iglob(pattern, root_dir=folder))  # noqa: PTH207
    paths = list(islice(filter(Path.is_file, found), _MOST_MATCHES + 1))
    if not paths:
        raise ValueError(f"no file matches {folder / pattern}")
    if len(paths) > _MOST_MATCHES:
        raise ValueError(f"matches more than the limit of {_MOST_MATCHES:,} files")
    paths.sort(key=lambda path: natural_order(str(path)))
    record = {} if context.get("files") is None else context["files"]
    if f"{typed}{_MATCH}0" not in record:  # Every sweep point keeps the files that first matched.
        record |= {f"{typed}{_MATCH}{index}": path for index, path in enumerate(paths)}
    return tuple(with_patterns(record)[typed])


def with_patterns(record: Mapping[str, Any]) -> dict[str, Any]:
    """What each typed name in a record of files stands for: a list, if it is a pattern."""
    names: dict[str, Any] = {}
    for key, file in record.items():
        typed, is_match, _ = key.partition(_MATCH)
        if is_match:
            names.setdefault(typed, []).append(file)
        else:
            names[typed] = file
    return names


_FILE = {"type": "string", "x-quantity": "a file or a pattern"}

InputFiles = Annotated[
    tuple[Path, ...],
    PlainValidator(_input_files),
    WithJsonSchema({"anyOf": [_FILE, {"type": "array", "items": _FILE}]}),
]
"""Files that must exist. Those that match a pattern are in the order of their names."""
