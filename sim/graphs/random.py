"""Random task graphs, in layers as DAGGEN makes them."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from sim.graphs.graph import MOST_EDGES, MOST_STEPS, Graph


def check_size(steps: int, width: float, density: float) -> None:
    """Raise ValueError if graphs drawn so would be past the limits, on average."""
    if not 1 <= steps <= MOST_STEPS:
        raise ValueError(f"a graph has 1 to {MOST_STEPS:,} steps, not {steps:,}")
    edges = steps * min(steps**width, steps / 4) * density
    if edges > MOST_EDGES:
        raise ValueError(
            f"such graphs have up to about {edges:,.0f} edges, and the limit is {MOST_EDGES:,}; "
            "lower the steps, the width or the density"
        )


def draw(
    rng: np.random.Generator, steps: int, width: float, density: float, cycles: float, bits: float
) -> Graph:
    """A graph with about `steps**width` steps to a layer: a chain at width 0.

    Two steps in neighbouring layers are joined with probability `density`, and a step that this
    leaves without a predecessor gets one. Each layer's size, each step's cycles, each edge's
    bits and each first step's input are uniform within half of their means.
    """
    check_size(steps, width, density)
    spreads, picks, weights = rng.random((3, steps)).tolist()
    starts, mean_size = [0], steps**width
    while starts[-1] < steps:
        size = max(1, round(mean_size * (0.5 + spreads[len(starts) - 1])))
        starts.append(min(steps, starts[-1] + size))
    layers = [range(*ends) for ends in pairwise(starts)]

    # The pairs that could be joined are numbered in a row, so a sparse graph costs only its edges.
    possible = sum(len(upper) * len(lower) for upper, lower in pairwise(layers))
    joined = rng.choice(possible, rng.binomial(possible, density), replace=False, shuffle=False)
    waiting = [possible, *sorted(joined.tolist(), reverse=True)]
    pairs, passed = [], 0
    for upper, lower in pairwise(layers):
        for step in lower:
            first = upper.start - passed
            passed += len(upper)
            if waiting[-1] >= passed:
                pairs.append((upper[int(picks[step] * len(upper))], step))
            while waiting[-1] < passed:
                pairs.append((first + waiting.pop(), step))

    roots = len(layers[0])
    sizes = (bits * (0.5 + rng.random(len(pairs) + roots))).tolist()
    return Graph(
        names=_names(steps),
        cycles=tuple([cycles * (0.5 + weight) for weight in weights]),
        edges=tuple([(before, after, sizes.pop()) for before, after in pairs]),
        inputs=(*sizes, *(0.0,) * (steps - roots)),
        results=(0.0,) * steps,
    )


@lru_cache(maxsize=128)
def _names(steps: int) -> tuple[str, ...]:
    return tuple(f"step-{step}" for step in range(steps))
