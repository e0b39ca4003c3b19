"""What every command does with bad input, a full disk and Ctrl-C."""

import sys
from collections.abc import Callable

from sim.inputs.errors import InputError
from sim.inputs.writing import is_out_of_room

BAD_INPUT = 2
INTERRUPTED = 130


def run_command(main: Callable[[], int | None]) -> int:
    """Call `main` and return its exit status. Other exceptions keep their traceback."""
    try:
        return main() or 0
    except InputError as error:
        _explain(f"error: {error}", error)
        return BAD_INPUT
    except OSError as error:
        if not is_out_of_room(error):
            raise
        _explain(f"error: cannot write {error.filename or 'results'}: {error.strerror}", error)
        return BAD_INPUT
    except KeyboardInterrupt as interrupt:
        _explain("Interrupted.", interrupt)
        return INTERRUPTED


def _explain(message: str, error: BaseException) -> None:
    print(message, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
