"""A task as steps that depend on one another."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

MOST_STEPS = 10_000
MOST_EDGES = 200_000

_NAMED_IN_A_CYCLE = 10


@dataclass(frozen=True)
class Graph:
    """Steps are numbered so that every edge leads from a lower number to a higher one."""

    names: tuple[str, ...]
    cycles: tuple[float, ...]
    edges: tuple[tuple[int, int, float], ...]
    """The step before, the step after, and the bits that pass between them."""
    inputs: tuple[float, ...]
    """Bits that each step needs from the task's source."""
    results: tuple[float, ...]
    """Bits that each step returns; 0 for any but a last step."""


def in_order(names: Sequence[str], pairs: Iterable[tuple[int, int]]) -> list[int]:
    """The indices of `names`, each after those that `pairs` (before, after) put before it.

    Of the steps that could come next, the one written first does. A cycle is a ValueError.
    """
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(names)), ()))
    for before, after in pairs:
        sorter.add(after, before)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = [names[step] for step in error.args[1]]
        if len(cycle) > _NAMED_IN_A_CYCLE:
            cycle[_NAMED_IN_A_CYCLE - 2 : -2] = ["..."]
        raise ValueError(f"the steps form a cycle: {' -> '.join(cycle)}") from None
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for step in sorter.get_ready():
            heapq.heappush(ready, step)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order


def ordered(
    names: Sequence[str],
    cycles: Sequence[float],
    edges: Mapping[tuple[int, int], float],
    inputs: Sequence[float],
    results: Sequence[float],
) -> Graph:
    """The Graph of steps given in any order. A cycle is a ValueError."""
    order = in_order(names, edges)
    place = {step: index for index, step in enumerate(order)}
    return Graph(
        names=tuple(names[step] for step in order),
        cycles=tuple(cycles[step] for step in order),
        edges=tuple(sorted((place[a], place[b], bits) for (a, b), bits in edges.items())),
        inputs=tuple(inputs[step] for step in order),
        results=tuple(results[step] for step in order),
    )


def check_limits(steps: int, edges: int) -> None:
    for count, most, noun in ((steps, MOST_STEPS, "steps"), (edges, MOST_EDGES, "edges")):
        if count > most:
            raise ValueError(f"the graph has more than the limit of {most:,} {noun}")
