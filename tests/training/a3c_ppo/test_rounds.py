from itertools import product

import numpy as np
import pytest

import sim
from sim.papers.a3c_ppo import problems
from sim.policies import allocators
from sim.policy.features import link_features, shares_of
from sim.training.a3c_ppo.rounds import read_rounds
from sim.training.a3c_ppo.yardsticks import joint_optimum, optimal_shares, quickest_cuts
from sim.world.world import World

SIZES = [{"upload": f"{bits} bit"} for bits in (1e4, 1.6e5, 2e6)]


@pytest.mark.parametrize("count", [3, 11])
def test_a_rounds_latency_is_the_worlds_also_in_a_cell_taken_in_parts(count):
    settings = problems.cell(np.linspace(50, 3000, count), [problems.TABLE_3], 20)
    world, cuts = World(settings, external=["partitioner"]), np.arange(16) % 9
    for cut in cuts[:count].tolist():
        world.advance()
        world.answer(cut)
    latency_s = world.run().tasks["latency_s"].to_numpy()
    rounds = read_rounds([settings])
    means_s = rounds.latency_s(cuts.reshape(2, 8)[: len(rounds)], rounds.equal)
    assert means_s @ rounds.present.sum(1) == pytest.approx(latency_s.sum(), rel=1e-4)


def test_arrays_and_views_give_the_same_features_and_shares():
    settings = problems.cell([50, 700, 3000], SIZES, 30)
    cell = World(settings, external=["allocator"]).advance().view
    rounds = read_rounds([settings])
    uploads = rounds.uploads(quickest_cuts(rounds))
    np.testing.assert_allclose(uploads.features()[0, :3], link_features(cell), atol=3e-4)

    actions = [-3, 0.2, 0.9, 0, 0, 0, 0, 0]
    expected = [*shares_of(cell.senders, actions).values(), *[0] * 5]
    np.testing.assert_allclose(uploads.shares(np.array([actions]))[0], expected)
    best = list(allocators.optimal(cell).values())
    np.testing.assert_allclose(optimal_shares(uploads)[0, :3], best, rtol=5e-3)


def test_with_rates_in_proportion_to_bandwidth_the_best_shares_follow_square_roots():
    settings = problems.cell([50] * 2, [{"upload": "1 Mbit"}, {"upload": "16 Mbit"}], 20)
    radio = sim.load("a3c_ppo_paper", ["sweep={}", "radio.noise=-100 dBm"]).base.radio
    rounds = read_rounds([settings.model_copy(update={"radio": radio})])
    shares = optimal_shares(rounds.uploads(quickest_cuts(rounds)))
    np.testing.assert_allclose(shares[0, :2], [0.2, 0.8], rtol=1e-3)


def test_the_joint_optimum_is_the_best_of_all_combinations_of_cuts():
    drawn = problems.three_distances().draw(np.random.default_rng(0), 60, variety=1)
    rounds = drawn.take(drawn.present.sum(1) == 2)
    every = np.pad(list(product(range(9), repeat=2)), ((0, 0), (0, 6)))
    found_s = rounds.latency_s(*joint_optimum(rounds))
    for row, latency_s in enumerate(found_s):
        copies = rounds.take(np.full(len(every), row))
        enumerated_s = copies.latency_s(every, optimal_shares(copies.uploads(every)))
        assert latency_s == pytest.approx(enumerated_s.min(), rel=1e-6)
    assert (found_s < 0.99 * rounds.latency_s(quickest_cuts(rounds), rounds.equal)).any()


def test_the_unequal_sizes_are_as_claimed():
    rounds = problems.unequal_sizes(20)
    bits = np.ma.masked_equal(rounds.uploads(quickest_cuts(rounds)).bits, 0)
    assert (bits.max(1) / bits.min(1)).min() >= 16
    assert {2, 8} <= set(rounds.present.sum(1)) <= set(range(2, 9))
