"""The error for a decision that the world cannot carry out."""

from sim.inputs.errors import InputError


class PolicyError(InputError):
    """A policy broke its contract."""

    def __init__(self, kind: str, name: str, cause: str) -> None:
        super().__init__(f"{kind} {name!r} {cause}")
