import numpy as np
import pytest

from sim.graphs.graph import MOST_STEPS, in_order
from sim.graphs.random import draw


def depths(graph):
    depth = [0] * len(graph.names)
    for before, after, _ in sorted(graph.edges):
        depth[after] = max(depth[after], depth[before] + 1)
    return depth


def test_the_written_order_is_kept_where_it_can_be():
    assert in_order("abcd", [(0, 1), (1, 2)]) == [0, 1, 2, 3]
    assert in_order("abcd", [(2, 0)]) == [1, 2, 0, 3]


def test_a_cycle_is_named_in_its_direction():
    with pytest.raises(ValueError, match=r"cycle: b -> c -> d -> b$"):
        in_order("abcd", [(0, 1), (1, 2), (2, 3), (3, 1)])
    with pytest.raises(ValueError, match=r"0 -> 1 .* -> \.\.\. -> 999 -> 0$"):
        in_order([str(n) for n in range(1000)], [(n, (n + 1) % 1000) for n in range(1000)])


def test_drawn_graphs_are_layered_and_within_half_of_the_means():
    rng = np.random.default_rng(1)
    for _ in range(300):
        steps = int(rng.integers(1, 40))
        graph = draw(rng, steps, rng.random(), rng.choice([0, rng.random(), 1]), 100, 10)
        depth = depths(graph)
        assert len(set(graph.names)) == len(graph.cycles) == len(graph.results) == steps
        assert len({edge[:2] for edge in graph.edges}) == len(graph.edges)
        assert all(depth[b] == depth[a] + 1 and 5 <= bits <= 15 for a, b, bits in graph.edges)
        assert depth == sorted(depth)
        assert all(50 <= cycles <= 150 for cycles in graph.cycles)
        for level, bits in zip(depth, graph.inputs, strict=True):
            assert bits == 0 if level else 5 <= bits <= 15


def test_width_and_density_mean_what_they_say():
    rng = np.random.default_rng(2)
    assert [edge[:2] for edge in draw(rng, 4, 0, 0, 1, 1).edges] == [(0, 1), (1, 2), (2, 3)]
    graph = draw(rng, 2500, 0.5, 0.3, 100, 10)
    sizes = np.bincount(depths(graph))
    assert sizes[:-1].mean() == pytest.approx(50, rel=0.1)
    assert len(graph.edges) / (sizes[:-1] @ sizes[1:]) == pytest.approx(0.3, rel=0.02)
    assert np.mean(graph.cycles) == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize(("steps", "width"), [(MOST_STEPS + 1, 0), (MOST_STEPS, 0.9)])
def test_oversized_graphs_are_refused(steps, width):
    with pytest.raises(ValueError, match=r"10,000 steps|the limit is"):
        draw(np.random.default_rng(0), steps, width, 0.5, 1, 1)
