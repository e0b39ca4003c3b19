"""Where a model can be cut: the points of its graph that exactly one tensor crosses."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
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
class Stretch:
    """The operations of one block. `end` counts the model's operations up to its cut."""

    name: str
    operations: tuple[Operation, ...]
    end: int
    output: Hashable | None  # None for the last block, whose output is never sent.
    output_elements: int | None


def find_blocks(
    operations: Sequence[Operation],
    inputs: Collection[Hashable],
    outputs: Collection[Hashable],
    elements: Mapping[Hashable, int],
    allowed_ends: Collection[int] | None = None,
) -> list[Stretch]:
    """Divide operations, given in running order, into blocks.

    Only tensors that depend on the input count, since both sides of a cut hold the weights. A
    skip connection is a second tensor in flight, so no cut falls inside a residual block. A
    stretch that is light and keeps the tensor's size stays with the block before it.
    """
    steps = _steps_on_data(operations, inputs)
    last_read = {tensor: end for end, operation in steps for tensor in operation.reads}
    last_read |= dict.fromkeys(outputs, len(operations) + 1)

    pieces: list[tuple[list[Operation], int, Hashable | None]] = []
    live, pending = {tensor for tensor in inputs if tensor in last_read}, []
    for end, operation in steps:
        pending.append(operation)
        live = {tensor for tensor in (*live, *operation.writes) if last_read.get(tensor, 0) > end}
        crossing = next(iter(live)) if len(live) == 1 else None
        if end == steps[-1][0]:
            pieces.append((pending, end, crossing))
        elif elements.get(crossing) and (allowed_ends is None or end in allowed_ends):
            pieces.append((pending, end, crossing))
            pending = []

    joined = pieces[:1]
    for members, end, crossing in pieces[1:]:
        before, _, entering = joined[-1]
        only_light_before = len(joined) == 1 and not any(step.is_heavy for step in before)
        resizes_input = elements.get(entering) != sum(elements.get(tensor, 0) for tensor in inputs)
        if (only_light_before and not resizes_input) or (
            elements.get(entering) == elements.get(crossing)
            and not any(step.is_heavy for step in members)
        ):
            before += members
            joined[-1] = (before, end, crossing)
        else:
            joined.append((members, end, crossing))

    if not joined:
        return []
    joined[-1] = (*joined[-1][:2], None)
    names = _name_blocks([members for members, _, _ in joined])
    return [
        Stretch(name, tuple(members), end, crossing, elements.get(crossing))
        for name, (members, end, crossing) in zip(names, joined, strict=True)
    ]


def _steps_on_data(
    operations: Sequence[Operation], inputs: Collection[Hashable]
) -> list[tuple[int, Operation]]:
    """The operations that depend on the input, each with its position counted from 1."""
    data, steps = set(inputs), []
    for end, operation in enumerate(operations, start=1):
        if not data.isdisjoint(operation.reads):
            data.update(operation.writes)
            steps.append((end, operation))
    return steps


def _name_blocks(blocks: Sequence[Sequence[Operation]]) -> list[str]:
    """Name a block after the widest module that holds its last heavy step and no other block's.

    The block that ends a numbered module takes that name, as it would in a coarser profile.
    """
    anchors = [[step for step in block if step.is_heavy] or block[:1] for block in blocks]
    blocks_in: dict[str, set[int]] = defaultdict(set)
    for index, steps in enumerate(anchors):
        for step in steps:
            for scope in step.scopes:
                blocks_in[scope].add(index)
    names, uses = [], Counter[str]()
    for index, steps in enumerate(anchors):
        ended = [scope for scope in steps[-1].scopes if max(blocks_in[scope]) == index]
        fitting = (
            scope
            for scope in ended
            if len(blocks_in[scope]) == 1 or scope.rpartition(".")[2].isdecimal()
        )
        name = next(fitting, steps[-1].name)
        uses[name.casefold()] += 1
        repeat = uses[name.casefold()]
        names.append(name if repeat == 1 else f"{name}#{repeat}")
    return names
