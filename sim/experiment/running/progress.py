"""The progress bar, shown in a terminal, or in a notebook that has widgets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)


@contextmanager
def progress_bar(
    title: str, total: int | None, done: int, wanted: bool
) -> Iterator[Callable[[], None]]:
    """Yields the function to call as each run ends. `total` is None where it is not known."""
    console = Console(stderr=True)
    possible = find_spec("ipywidgets") is not None if console.is_jupyter else console.is_terminal
    if not (wanted and possible):
        yield lambda: None
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("runs"),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda: bar.advance(task)
