import numpy as np
import pytest
import torch

import sim
from sim.papers.a3c_ppo import problems
from sim.policies.learned.a3c_ppo import A3c, Ppo, PpoQueue
from sim.policy.features import QueueObserver, split_queue_observation
from sim.train import main
from sim.training.a3c_ppo import a3c
from sim.training.a3c_ppo.algorithms import ALGORITHMS
from sim.training.a3c_ppo.ppo import clipped_objective
from sim.training.a3c_ppo.returns import gae, n_step_returns
from sim.training.a3c_ppo.variety import at_load, random_network
from sim.training.a3c_ppo.yardsticks import quickest_cuts
from sim.training.recipe import Recipe
from sim.world.world import World

torch.set_num_threads(1)


def learner_of(name, scenario, **changes):
    algorithm = ALGORITHMS[name]
    hyperparameters = algorithm.hyperparameters(**(algorithm.presets["quick"] | changes))
    return algorithm.build(sim.load(scenario), hyperparameters, 0)


def trained(learner):
    for index in range(learner.rounds):
        learner.train_round(index)
    return learner


def toy(arrivals, **tasks):
    """A terminal of 1 GHz for each task class, a UAV of 4 GHz, and 1 Mbit/s to share."""
    terminal = {"count": 1, "device": {"frequency": "1 GHz"}, "arrivals": arrivals}
    return {
        "duration": "100 s",
        "on_late": "drop",
        "radio": {"channel": {"type": "fixed", "efficiency": 1}},
        "uavs": {"u": {"count": 1, "bandwidth": "1 MHz", "device": {"frequency": "4 GHz"}}},
        "terminals": {name: terminal | {"mix": {name: 1}} for name in tasks},
        "tasks": tasks,
    }


SELDOM = {"type": "periodic", "interval": "50 s"}


def test_gae_matches_values_worked_by_hand():
    # The deltas are 1 + 0.5·4 − 2 = 1 and 2 + 0.5·8 − 4 = 2; the last step only lends its value.
    assert gae([1, 2, 99], [2, 4, 8], [1, 2, -1], 0.5, 0.5) == [1 + 0.25 * 2, 2, 0]
    # With λ = 1, the discounted return less the value: 1 + 0.5·2 + 0.25·8 − 2.
    assert gae([1, 2, 99], [2, 4, 8], [1, 2, -1], 0.5, 1)[0] == 2
    # The same, interleaved with a trajectory whose one delta is 3 + 0.5·6 − 1.
    assert gae([1, 3, 2, 0, 0], [2, 1, 4, 8, 6], [2, 4, 3, -1, -1], 0.5, 0.5) == [1.5, 5, 2, 0, 0]


def test_n_step_returns_match_values_worked_by_hand():
    rewards = torch.tensor([[1.0, 0], [2, 0], [3, 1]])
    returns = n_step_returns(rewards, torch.tensor([10.0, 0]), 0.9)
    np.testing.assert_allclose(returns, [[12.52, 0.81], [12.8, 0.9], [12, 1]], rtol=1e-6)


def test_clipping_stops_gains_but_not_losses():
    ratio = torch.tensor([1.5, 0.5, 1.5, 0.5], requires_grad=True)
    objective = clipped_objective(ratio, torch.tensor([1.0, 1, -1, -1]), 0.2)
    objective.backward()
    assert objective.item() == pytest.approx((1.2 + 0.5 - 1.5 - 0.8) / 4)
    assert ratio.grad.tolist() == [0, 0.25, -0.25, 0]


def test_a_push_is_a_step_of_adam():
    table, weights = torch.zeros(4, 5), torch.zeros(5)
    adam = torch.optim.Adam([weights], lr=0.1)
    for weights.grad in torch.randn(4, 5, generator=torch.manual_seed(0)):
        a3c.push(table, weights.grad, 0.1)
        adam.step()
    torch.testing.assert_close(table[0], weights)


@pytest.mark.parametrize("name", ["ppo", "only_ppo"])
def test_ppo_learns_to_offload_the_small_input_and_keep_the_large(name):
    tasks = {"small": {"input": "1 kbit"}, "large": {"input": "9 Mbit"}}
    scenario = toy(SELDOM, **{key: task | {"cycles": 1e9} for key, task in tasks.items()})
    learner = trained(learner_of(name, scenario, updates=8, decisions=128, variety=0))
    rounds = learner.watched["latency_ms"]
    assert learner.cuts(rounds, rounds.equal)[:, :2].tolist() == [[0, 1]] * len(rounds)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("a3c", {"workers": 2, "episodes": 5}),
        ("ac", {"episodes": 10}),
        ("only_a3c", {"workers": 1, "episodes": 10}),
        ("ddpg_shares", {"episodes": 25, "share_rate": 1e-2}),
    ],
)
def test_a_sharer_learns_the_square_root_rule(name, changes):
    scenario = toy(SELDOM, small={"upload": "1 kbit"}, large={"upload": "16 kbit"})
    learner = trained(learner_of(name, scenario, episode_steps=30, variety=0, **changes))
    rounds = learner.watched["latency_ms"]
    shares = learner.shares(rounds.uploads(quickest_cuts(rounds)))
    np.testing.assert_allclose(shares[0, :2], [0.2, 0.8], atol=0.05)
    if name == "a3c":  # Both workers' 50 pushes reached the global network, bar a rare collision.
        assert 90 <= learner.state()["shares_adam/rows"][2, 0] <= 100


def test_ppo_queue_learns_to_leave_the_server_to_the_urgent_tasks():
    # The patient task would finish sooner on the server, but would make urgent ones late there.
    scenario = toy(
        {"type": "poisson", "rate": "0.5/s"},
        urgent={"input": "1 bit", "cycles": 1e8, "deadline": "60 ms"},
        patient={"input": "1 bit", "cycles": 6e8, "deadline": "5 s"},
    )
    scenario["terminals"]["urgent"]["arrivals"] = {"type": "periodic", "interval": "100 ms"}
    sizes = {"rounds": 1, "updates": 8, "worlds": 8, "steps": 150}
    learner = learner_of("ppo_queue", scenario, variety=0, rate=1e-2, batch=128, **sizes)
    assert learner.measure()["completion_rate"] < 0.97
    assert trained(learner).measure()["completion_rate"] > 0.995


@pytest.mark.parametrize(
    ("name", "scenario", "changes"),
    [
        ("a3c_ppo", "a3c_ppo_paper", {"workers": 1}),
        ("ddpg_shares", "a3c_ppo_paper", {"share_rounds": 2}),
        ("ppo_queue", "sagsin_3uav", {}),
    ],
)
def test_a_resumed_training_equals_an_unbroken_one(name, scenario, changes):
    scenario = sim.load(scenario, ["sweep={}"]).data
    unbroken, resumed = (learner_of(name, scenario, **changes) for _ in range(2))
    for index in range(unbroken.rounds - 1):
        unbroken.train_round(index)
    resumed.restore({key: tensor.clone() for key, tensor in unbroken.state().items()})
    for learner in (unbroken, resumed):
        learner.train_round(learner.rounds - 1)
    torch.testing.assert_close(resumed.state(), unbroken.state(), rtol=0, atol=0)


def test_onnx_and_torch_agree_on_cuts_and_shares_of_any_number(tmp_path):
    learner = trained(learner_of("a3c_ppo", "a3c_ppo_paper", workers=1, episodes=5))
    cuts, shares = learner.export(tmp_path, "a test")
    rng = np.random.default_rng(0)
    for count in (1, 2, 23):
        times, links = (rng.random((1, count, width), np.float32) for width in (3, 4))
        expected = learner.ppo.network(torch.from_numpy(times)).detach()
        np.testing.assert_allclose(
            Ppo(cuts)._session.run(None, {"cuts": times})[0], expected, atol=1e-4
        )
        expected = learner.sharer.actor(torch.from_numpy(links)).detach()[0]
        np.testing.assert_allclose(A3c(shares).act(links[0]), expected, atol=1e-5)


def test_onnx_and_torch_agree_along_a_run_of_ppo_queue(tmp_path):
    scenario = sim.load("sagsin_3uav", ["sweep={}", "duration=0.5 s", "warmup=0 s"])
    learner = trained(learner_of("ppo_queue", scenario.data, rate=0.03))
    policy = PpoQueue(scenario.base, *learner.export(tmp_path, "a test"))
    world, observe = World(scenario.base, external=["partitioner"]), QueueObserver(scenario.base)
    while decision := world.advance():
        queues, cuts = split_queue_observation(observe(decision.view)[None])
        expected = learner.ppo.network(torch.from_numpy(queues), torch.from_numpy(cuts)).detach()
        (scores,) = policy._session.run(None, {"queues": queues, "cuts": cuts})
        np.testing.assert_allclose(scores, expected, atol=1e-4)
        world.answer(int(scores.argmax()))


def test_training_networks_differ_and_loads_scale():
    base, rng = sim.load("sagsin_3uav", ["sweep={}"]).base, np.random.default_rng(0)
    assert at_load(base, 1.5).expected_tasks == pytest.approx(1.5 * base.expected_tasks)
    periodic = problems.one_terminal(20, "fcfs")
    assert at_load(periodic, 2).expected_tasks == pytest.approx(216, abs=1)
    networks = [random_network(base, 100, rng) for _ in range(20)]
    assert len({network.terminals["terminal"].size for network in networks}) > 4
    assert {network.policies.scheduler.name for network in networks} == {"weighted_priority"}


def test_the_paper_preset_is_the_papers():
    h = Recipe("a3c_ppo", "a3c_ppo_paper", "paper").hyperparameters
    assert (h.gamma, h.gae_lambda, h.clip, h.epochs, h.batch) == (0.9, 0.95, 0.2, 8, 32)
    assert (h.rate, h.entropy, h.value_weight) == (1e-4, 0.02, 0.5)
    assert (h.share_gamma, h.share_rate, h.sync_steps) == (0.9, 1e-5, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ppo_queue", "a3c_ppo_paper"], "no task has one; train ppo instead"),
        (["ppo_queue", "iscc_single_uav"], "no task has one"),
        (
            [
                "ppo",
                "uav_offloading",
                "--set",
                "control=null",
                "--set",
                "policies={}",
                "--set",
                "sweep={}",
            ],
            "cuts between blocks",
        ),
        (["a3c", "iscc_single_uav"], "no task that a terminal could send"),
        (["ppo", "a3c_ppo_paper", "--hyper", "share_rounds=3"], "must be 0 with"),
        (["ppo", "a3c_ppo_paper", "--hyper", "cut_rounds=0"], "nothing would be trained"),
        (["ddpg_shares", "a3c_ppo_paper", "--hyper", "workers=2"], "DDPG has one"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, tmp_path, capsys):
    assert main([*arguments, "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
