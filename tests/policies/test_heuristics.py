"""Allocators, association and partitioners against brute force and closed forms."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from worlds import on_time, tasks, trace

import sim
from sim.policies.allocators import optimal
from sim.policies.association import min_cost, nearest
from sim.policy.views import AssociationView
from sim.world.world import World


class Link:
    def __init__(self, demand_bits, rate_bps):
        self.demand_bits, self.rate_bps = demand_bits, rate_bps


def shares_for(links):
    return np.array([*optimal(SimpleNamespace(senders=links, bandwidth_hz=1.0)).values()])


def test_optimal_shares_go_as_the_root_of_demand_where_rate_is_linear():
    assert shares_for([Link(bits, lambda hz: hz) for bits in (1, 4, 49)]) == approx([0.1, 0.2, 0.7])


@pytest.mark.parametrize("seed", range(5))
def test_optimal_shares_match_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    links = [
        Link(rng.uniform(1, 30), lambda hz, snr=snr: hz * np.log2(1 + snr / hz))
        for snr in 10 ** rng.uniform(-1, 5, 5)
    ]

    def total_s(shares):
        return sum(
            link.demand_bits / link.rate_bps(hz) for link, hz in zip(links, shares, strict=True)
        )

    best = minimize(lambda x: total_s(np.exp(x) / np.exp(x).sum()), np.zeros(5)).fun
    assert total_s(shares_for(links)) == approx(best, rel=1e-6)


def random_views(count):
    rng = np.random.default_rng(1)
    for _ in range(count):
        distances_m = np.where(rng.random((5, 3)) < 0.2, np.inf, rng.random((5, 3)))
        yield AssociationView(distances_m, rng.integers(0, 4, 3), np.full(5, -1))


def test_min_cost_is_the_best_assignment():
    def cost(view, assigned):
        fits = all(list(assigned).count(uav) <= view.places[uav] for uav in range(3))
        lengths = [
            view.distances_m[row, uav] if uav >= 0 else 100 for row, uav in enumerate(assigned)
        ]
        return sum(lengths) if fits else np.inf

    for view in random_views(25):
        best = min(cost(view, assigned) for assigned in product(range(-1, 3), repeat=5))
        assert cost(view, min_cost(view)) == approx(best)


def test_nearest_joins_the_closest_pairs_first():
    for view in random_views(200):
        expected, room = [-1] * 5, view.places.copy()
        for row, uav in sorted(
            np.argwhere(view.distances_m < np.inf).tolist(),
            key=lambda pair: view.distances_m[*pair],
        ):
            if expected[row] < 0 and room[uav]:
                expected[row] = uav
                room[uav] -= 1
        assert nearest(view).tolist() == expected


@pytest.mark.parametrize("partitioner, cuts", [("min_latency", "00000"), ("queue_aware", "00100")])
def test_only_queue_aware_counts_the_queue(tmp_path, partitioner, cuts):
    """A task takes 1 s on the server, or 2.5 s on the terminal."""
    table = tasks(
        rate="1e12 bit/s",
        terminal={"device": {"frequency": "0.4 GHz"}, "arrivals": trace(tmp_path, [0] * 5)},
        uav={"device": {"frequency": "1 GHz"}},
        task={"input": "1 kbit", "cycles": 1e9},
        policies={"partitioner": partitioner},
    )
    assert "".join(map(str, table["cut"])) == cuts


def completion(p, scheduler, partitioner="queue_aware"):
    policies = {"policies.scheduler": scheduler, "policies.partitioner": partitioner}
    scenario = sim.load("sagsin_3uav", {"sweep": None, "terminals.camera.arrivals.p": p} | policies)
    return on_time(World(scenario.point(0).settings).run().tasks.to_pandas())


@pytest.mark.parametrize("p", [0.35, 0.4])
def test_triage_misses_at_most_half_as_many_deadlines_as_equation_16(p):
    assert 1 - completion(p, "triage") <= (1 - completion(p, "weighted_priority")) / 2


def test_queue_aware_holds_over_twice_the_load_of_the_papers_method():
    assert completion(0.3, "triage") >= 0.99 > completion(0.15, "weighted_priority", "min_latency")
