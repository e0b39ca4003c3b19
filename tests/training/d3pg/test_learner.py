import numpy as np
import pytest
import torch

from sim.envs.iscc import IsccVectorEnv
from sim.training.d3pg.algorithms import ALGORITHMS
from sim.training.d3pg.evaluation import fly
from sim.training.d3pg.exploration import Exploration
from sim.training.d3pg.networks import MEMORY, Critics, Layer, Lstm, parameter_counts
from sim.training.d3pg.replay import Replay, Sequences
from sim.training.descent import Descent
from sim.training.fitting import fit
from sim.training.recipe import Recipe


def recipe(name="d3pg_light", *hyper, seed=0, duration="120 ms", settings=()):
    return Recipe(
        name, "iscc_single_uav", "quick", seed, hyper, [f"duration={duration}", *settings]
    )


def test_parameter_counts_are_those_of_the_paper_or_worked_by_hand():
    counts = {name: parameter_counts(recipe(name).hyperparameters) for name in ALGORITHMS}
    assert counts["ddpg"][1] == 281_096
    assert counts["td3"][1] == 421_898
    assert counts["d3pg"][1] == 178_172
    assert counts["d3pg_light"][0] == 320 + 160 + 33_280 + 4_288 + 8_576 + 387


@torch.no_grad()
def test_each_member_computes_what_torchs_own_layers_do():
    torch.manual_seed(0)
    layer, lstm = Layer(2, 5, 7), Lstm(2, 7)
    layer.gain.normal_(), layer.shift.normal_()
    inputs, memory = torch.randn(2, 4 * 3, 5), torch.randn(2, 3, 2 * MEMORY)
    outputs, after = lstm(layer(inputs), memory, slots=4)

    def reordered(gates):
        admit, keep, emit, candidate = gates.T.chunk(4)
        return torch.cat([admit, keep, candidate, emit]).squeeze()

    for n in range(2):
        theirs = torch.nn.LSTM(7, MEMORY)
        ours = lstm.present.weight, lstm.past.weight, lstm.present.bias, lstm.past.bias
        for to, source in zip(theirs.parameters(), ours, strict=True):
            to.copy_(reordered(source[n]))
        linear = inputs[n] @ layer.weight[n] + layer.bias[n]
        rows = torch.layer_norm(linear, [7], layer.gain[n, 0], layer.shift[n, 0]).relu()
        expected, ends = theirs(rows.view(4, 3, 7), memory[n, None].chunk(2, -1))
        torch.testing.assert_close(outputs[n], expected.flatten(0, 1))
        torch.testing.assert_close(after[n], torch.cat(ends, -1)[0])


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize(("preset", "bound"), [("fast", 0.003), ("paper", None)])
def test_the_critics_last_layer_starts_small_only_in_the_tuned_preset(name, preset, bound):
    torch.manual_seed(0)
    hyper = Recipe(name, "iscc_single_uav", preset).hyperparameters
    bound = bound or torch.nn.Linear(hyper.hidden[1], 1).weight.abs().max().item()
    assert Critics(hyper).head[-1].weight.abs().max().item() == pytest.approx(bound, rel=0.05)


def test_twin_critics_differ_and_share_no_weight():
    critics = Critics(recipe().hyperparameters)
    features, _ = critics.trunk(torch.rand(2, 3, 9), torch.zeros(2, 3, 2 * MEMORY))
    values = critics(features, torch.rand(2, 3, 3))
    assert (values[0] != values[1]).all()
    for gradient in torch.autograd.grad(values[0].sum(), list(critics.parameters())):
        assert gradient[0].any() and not gradient[1].any()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_learns_a_toy_task(name, tmp_path):
    """Sensing is all that pays and bandwidth only costs, so the best action has b = 0, s = 1."""
    reward = "iscc.reward={delay: 0, accuracy: 1, efficiency: 0, resources: 0.3, energy: 0/J}"
    toy = [reward, "iscc.max_snr=0.01", "iscc.data_rate=1 bit/s", "iscc.work_rate=1 FLOP/s"]
    toy += ["iscc.packet=1 bit", "iscc.job=1 FLOP"]
    hyper = "episodes=64", "envs=16", "updates=40", "batch=16", "hidden=32,32", "anneal=false"
    learner = recipe(
        name, *hyper, "noise=0.2", "actor_rate=0.003", "gamma=0", duration="160 ms", settings=toy
    ).learner()
    list(fit(learner, tmp_path / "checkpoint"))
    b, s, c = learner.pilot(4)(learner.validation.reset(seed=0)[0]).mean(axis=0)
    assert max(b, c) < 0.3 and s > 0.6


@pytest.mark.parametrize("hyper", ["iff=true", "iff=false", "lstm=false"])
def test_replayed_sequences_give_the_actions_that_were_chosen_in_flight(hyper):
    """One convention for the LSTM: each stored memory continues the episode exactly."""
    learner = recipe("d3pg_light", hyper, "actor_rate=1e-30", "noise=1e-9", "ags=false").learner()
    torch.nn.init.normal_(learner.actor.head[-2].weight, std=0.2)
    learner.train_round(0)
    batch = learner.replay.sample(64, torch.Generator().manual_seed(0))
    replayed = learner.actor.along(batch.observations[:-1], batch.memories[0])
    assert batch.actions.std() > 0.05
    torch.testing.assert_close(replayed, batch.actions, atol=1e-5, rtol=0)


def test_targets_take_the_lower_critic_and_bootstrap_through_the_time_limit():
    learner = recipe("d3pg_light", "gamma=0.9", duration="40 ms").learner()
    learner.train_round(0)
    learner.target_critics.head[-1].weight.zero_()
    learner.target_critics.head[-1].bias.copy_(torch.tensor([5.0, 3.0]).view(2, 1, 1))
    batch = learner.replay.sample(8, torch.Generator())
    torch.testing.assert_close(learner.targets(batch), batch.rewards + 0.9 * 3)
    # The last observation is this episode's, in which the UAV has hardly moved, not the next one's.
    assert (batch.observations[-1, :, 5] - batch.observations[-2, :, 5]).abs().max() < 0.002


def test_a_seed_fixes_the_result_even_across_a_resume(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.training.fitting.CHECKPOINT_EVERY_S", -1)

    def weights(name, seed=0, stop_after=None):
        learner = recipe(seed=seed).learner()
        for curve in fit(learner, tmp_path / name):
            if len(curve) - 1 == stop_after:
                break
        return learner.actor_weights.vector

    whole, half = weights("whole"), weights("broken", stop_after=1)
    assert not torch.equal(whole, half)
    assert torch.equal(whole, weights("broken"))
    assert not torch.equal(whole, weights("other", seed=1))


def test_training_never_flies_the_test_or_validation_episodes():
    learner = recipe(seed=1).learner()
    learner.train_round(0)
    flown = set(learner.replay.observations[0, :4, 5].tolist())
    for seed in (1, 2**31):
        assert flown.isdisjoint(IsccVectorEnv(50).reset(seed=seed)[0][:, 5].tolist())


def test_evaluation_has_no_noise():
    learner = recipe().learner()
    first, second = (fly(learner.validation, learner.pilot(4), 3)["return"] for _ in range(2))
    assert (first == second).all()


def test_ags_noise_passes_from_correlated_to_white_and_keeps_off_the_bounds():
    noise = Exploration(0.1, True, 5000, np.random.default_rng(0))
    middle = np.full((5000, 3), 0.5, np.float32)
    for progress, correlation, std in ((0, 0.85, 0.1), (1, 0, 0.05)):
        first, second = (noise.perturb(middle, progress).ravel() for _ in range(2))
        assert np.corrcoef(first, second)[0, 1] == pytest.approx(correlation, abs=0.03)
        assert first.std() == pytest.approx(std, rel=0.03)
    assert noise.perturb(middle * 0, 0).min() > 0
    plain = Exploration(0.1, False, 5000, np.random.default_rng(0))
    assert np.mean(plain.perturb(middle * 0, 0) == 0) == pytest.approx(0.5, abs=0.02)


def test_replay_forgets_the_oldest():
    replay = Replay(capacity=3, slots=1, networks=1, memory_width=0)
    for rewards in ([1.0, 2.0], [3.0, 4.0]):
        empty = torch.zeros(2, 2, 9), torch.zeros(1, 2, 3)
        replay.add(Sequences(*empty, torch.tensor([rewards]), torch.zeros(1, 2, 0)))
    assert set(replay.sample(100, torch.Generator()).rewards[0].tolist()) == {2, 3, 4}


def test_flat_descent_is_torchs_adam_with_clipping():
    torch.manual_seed(0)
    ours, theirs, x = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2), torch.randn(8, 3)
    theirs.load_state_dict(ours.state_dict())
    descent, adam = Descent(ours), torch.optim.Adam(theirs.parameters(), lr=0.1)
    for scale in (100, 0.01, 10):
        descent.descend(scale * ours(x).square().mean(), 0.1, clip=1.0)
        adam.zero_grad()
        (scale * theirs(x).square().mean()).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
