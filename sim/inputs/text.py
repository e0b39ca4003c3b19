"""Reading a user's file as text."""

import json
from pathlib import Path

from sim.inputs.errors import InputError, nearest

UNDECODED = "\ufffd"
NOT_UTF8 = "has characters that are not UTF-8; save the file as UTF-8"


def read_text(path: Path, most_bytes: int) -> str:
    """The file's text, with UNDECODED for bad bytes, which do no harm in a comment."""
    try:
        with path.open("rb") as file:
            too_long = path.stat().st_size > most_bytes
            raw = b"" if too_long else file.read(most_bytes + 1)  # A pipe has no size.
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(missing_file(path)) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    if too_long or len(raw) > most_bytes:
        raise InputError(f"is larger than the limit of {most_bytes / 1e6:g} MB", file=path)
    text = raw.decode(json.detect_encoding(raw), errors="replace")
    if "\0" in text:
        raise InputError("is not a text file; save it as text (UTF-8)", file=path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def missing_file(path: Path) -> str:
    """Say that there is no file at `path`, with the nearest name beside it."""
    try:
        if path.is_dir():
            return f"{path} is a folder, not a file"
        similar = nearest(path.name, (entry.name for entry in path.parent.iterdir()))
    except (OSError, ValueError):
        similar = None
    return f"no such file: {path}" + (f"; did you mean {similar!r}?" if similar else "")
