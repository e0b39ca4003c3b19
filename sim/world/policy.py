"""A policy as the world holds it."""

from __future__ import annotations

import math
from typing import Any, Generic, TypeVar

from librt.vecs import vec

from sim.policy.errors import PolicyError

P = TypeVar("P")


class Policy(Generic[P]):
    """A policy of the protocol P, ready to call, with the name by which errors blame it."""

    def __init__(self, kind: str, name: str, decide: P, class_ranks: list[float]) -> None:
        self.kind = kind
        self.name = name
        self.decide = decide
        self.class_ranks = vec[float](class_ranks)  # A scheduler serves the lower ones first.

    def error(self, cause: str) -> PolicyError:
        return PolicyError(self.kind, self.name, cause)

    def number(self, answer: Any, what: str, most: float = math.inf) -> float:
        """An answer that must be a finite number from 0 to `most`."""
        try:
            # The slack admits what single precision makes of the limit itself.
            if 0.0 <= answer <= most * (1 + 1e-6) and answer != math.inf:
                return min(float(answer), most)
        except (TypeError, ValueError):
            pass
        span = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
        raise self.error(f"must give {what} {span}, not {answer!r}")

    def whole_number(self, answer: Any, what: str, most: float) -> int:
        number = self.number(answer, what, most)
        if number != float(int(number)):
            raise self.error(f"must give {what} as a whole number, not {answer!r}")
        return int(number)
