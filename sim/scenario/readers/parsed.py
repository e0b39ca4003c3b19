"""Parse a file once for all the sweep points and replications of a process."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def parsed_once(read: Callable[Concatenate[Path, P], T]) -> Callable[Concatenate[Path, P], T]:
    """Remember what `read(path, *options)` returns until the file's size or time changes."""

    @lru_cache(maxsize=256)
    def remembered(_stamp: Hashable, path: Path, *args: Any, **kwargs: Any) -> T:
        return read(path, *args, **kwargs)

    @wraps(read)
    def current(path: Path, /, *args: P.args, **kwargs: P.kwargs) -> T:
        status = path.stat()
        stamp = status.st_size, status.st_mtime_ns
        return remembered(stamp, path, *args, **kwargs)  # type: ignore[arg-type]

    return current
