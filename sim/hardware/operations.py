"""A model's steps as torch and ONNX both describe them, and the tensors in flight between them."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

_HEAVY_KIND = re.compile(
    r"conv|pool|gemm|matmul|attention|einsum|embedding|lstm|gru|rnn|transformer|^(add|b)?mm$"
    r"|^(bi)?linear$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Operation:
    """One step of a model, from torch or ONNX."""

    name: str
    kind: str
    reads: tuple[Hashable, ...]
    writes: tuple[Hashable, ...]
    scopes: tuple[str, ...]  # The modules that hold it, outermost first.

    @property
    def is_heavy(self) -> bool:
        """Unlike an activation, a normalisation or a reshape, it is worth a block of its own."""
        return bool(_HEAVY_KIND.search(self.kind))


@dataclass(frozen=True)
class Point:
    """The moment after an operation that depends on the input."""

    operation: Operation
    end: int  # The model's operations up to here, those on weights alone included.
    needed: tuple[Hashable, ...]  # Tensors that depend on the input, and are read later.
    finished: tuple[Hashable, ...]  # The model's outputs so far that are not.


def points_of(
    operations: Sequence[Operation], inputs: Sequence[Hashable], outputs: Collection[Hashable]
) -> list[Point]:
    """Only tensors that depend on the input count, since both sides of a cut hold the weights."""
    data, steps = set(inputs), []
    for end, operation in enumerate(operations, start=1):
        if not data.isdisjoint(operation.reads):
            data.update(operation.writes)
            steps.append((end, operation))
    last_read = {tensor: end for end, operation in steps for tensor in operation.reads}
    points, live, returned = [], tuple(inputs), set(outputs)
    for end, operation in steps:
        held = dict.fromkeys((*live, *operation.writes))
        needed = tuple(tensor for tensor in held if last_read.get(tensor, 0) > end)
        finished = tuple(one for one in held if one in returned and last_read.get(one, 0) <= end)
        points.append(Point(operation, end, needed, finished))
        live = needed + finished
    return points
