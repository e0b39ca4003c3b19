"""Writing files whole or not at all, and saying so when the disk does not allow it."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sim.inputs.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Around code that only writes to `place`, so that any error of the system is about that."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write results here: {cause}", file=place) from None


def is_out_of_room(error: OSError) -> bool:
    return error.errno in _NO_ROOM


@contextmanager
def atomically(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """A draft to write to, beside `path` or in `drafts`. It becomes `path` only once complete.

    A link at `path` is replaced, and what it led to is left alone.
    """
    draft = (drafts or path.parent) / f"{uuid.uuid4().hex}.draft"
    try:
        with writing(path):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
