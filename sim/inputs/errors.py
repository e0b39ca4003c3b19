"""The error that bad input raises, and the wording shared by its messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

KeyPath = tuple[str | int, ...]

_MOST_LISTED = 24
_LONGEST_SHOWN = 60


class InputError(Exception):
    """Something that the user gave is wrong. Reads as `file:line: key: cause`."""

    def __init__(
        self,
        cause: str,
        *,
        file: str | Path | None = None,
        line: int | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.key = key

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(str(part) for part in (place, self.key, self.cause) if part)

    def __reduce__(self) -> tuple[object, ...]:
        # Skips __init__, so that subclasses with other arguments cross processes too.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class KeyProblem(ValueError):
    """Raised in a validator to blame a key below the model being validated."""

    def __init__(self, path: KeyPath, cause: str) -> None:
        super().__init__(path, cause)
        self.path = tuple(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{dotted(self.path)}: {self.cause}" if self.path else self.cause


@contextmanager
def below(*path: str | int) -> Iterator[None]:
    """Take the key of a KeyProblem to lie below `path`."""
    try:
        yield
    except KeyProblem as problem:
        raise KeyProblem((*path, *problem.path), problem.cause) from None


def dotted(path: KeyPath) -> str:
    """A key path as users write it in a sweep or after --set."""
    return ".".join(map(str, path))


def shown(value: object) -> str:
    """A user's value, short enough to quote in a message."""
    if value is None:
        return "nothing"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def nearest(word: object, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, if any is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(word)[: 2 * _LONGEST_SHOWN].casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else None


def unknown(what: str, word: object, choices: Iterable[str]) -> str:
    """Say that `word` is no known `what`, with the nearest spelling or else the choices."""
    names = list(choices)
    start = f"unknown {what} {shown(word)}"
    if similar := nearest(word, names):
        return f"{start}; did you mean {similar!r}?"
    if not names:
        return f"{start}; there are none to choose from"
    rest = ", ..." if len(names) > _MOST_LISTED else ""
    return f"{start}; choose from {', '.join(names[:_MOST_LISTED])}{rest}"
