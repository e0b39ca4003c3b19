import numpy as np
import pytest
from scipy.optimize import minimize

from sim.envs.iscc import IsccVectorEnv
from sim.papers.d3pg_light.runs import rule_pilot
from sim.physics.iscc import slot
from sim.policies.iscc import Constant, DriftPlusPenalty, Greedy, RandomAction
from sim.scenario.schema.iscc import Iscc
from sim.training.d3pg.evaluation import fly

K = Iscc().constants


def observed(snr, bits, flop):
    queues = np.log1p([bits / K.bits_per_slot, flop / K.flop_per_slot])
    return np.array([[0, 0, 0, 0, np.log10(snr), 0, 0, *queues]], np.float32)


def returns(rule, episodes):
    env = IsccVectorEnv(episodes)
    return fly(env, rule_pilot(rule, env), seed=1)["return"]


@pytest.mark.parametrize("seed", range(6))
def test_greedy_finds_what_a_general_optimiser_finds(seed):
    rng = np.random.default_rng(seed)
    state, previous = rng.exponential([3, 3e4, 2e7]) + 0.3, rng.random(3)

    def loss(action):
        return -slot(K, *state, action, previous).reward

    best = minimize(loss, [0.5] * 3, method="Nelder-Mead", bounds=[(0, 1)] * 3)
    assert loss(Greedy().act(K, observed(*state), previous[None])[0]) <= best.fun + 3e-4


def test_drift_plus_penalty_spends_more_on_a_backlog_and_tends_to_greedy():
    seen = observed(10, 8e4, 4e7)
    greedy = Greedy().act(K, seen, None)[0]
    eager = DriftPlusPenalty(v=1).act(K, seen, None)[0]
    assert eager[2] > greedy[2] + 0.1
    np.testing.assert_array_equal(DriftPlusPenalty(v=1e9).act(K, seen, None)[0], greedy)


def test_no_nearby_constant_beats_the_default():
    default = returns(Constant(), 300).mean()
    for change in (*np.eye(3) * 0.04, *np.eye(3) * -0.04):
        assert returns(Constant(*np.array([0.657, 0.289, 0.468]) + change), 300).mean() < default


def test_returns_match_a_separate_implementation():
    """Its returns: -76.98 for random, and -10.10 for greedy against -14.04 for the constant."""
    assert returns(RandomAction(np.random.default_rng(0)), 500).mean() == pytest.approx(-77, abs=2)
    assert (returns(Greedy(), 60) - returns(Constant(), 60)).mean() == pytest.approx(3.94, abs=0.4)
