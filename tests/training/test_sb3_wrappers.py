"""An export includes the wrappers that its model was trained under, or is refused."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env

import sim
from sim.training import sb3
from sim.training.sb3_wrappers import scaling_wrappers

SMALL = {"duration": "0.3 s", "warmup": "0 s", "replications": 1, "sweep": {}}
OFFLOADING = SMALL | {"policies.partitioner": "offload"}


def bare(name="Partition", changes=SMALL):
    return gymnasium.make(f"sim.envs:sagsim/{name}-v0", scenario=sim.load("sagsin_3uav", changes))


def trained(env):
    model = PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0, policy_kwargs={"net_arch": [8]})
    model.learn(64)
    for weights in model.policy.parameters():  # Large, so that actions follow the observation.
        torch.nn.init.normal_(weights, std=0.5)
    return model


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.zip")
    return type(model).load(tmp_path / "model.zip")


def assert_acts_alike(model, env, tmp_path, kind, changes, scale=lambda seen: seen, given=None):
    """A plain run with the exported weights has the tasks of an episode played by `predict`."""
    sb3.export(model, given or env, tmp_path / "agent.onnx")
    observation, _ = env.reset(seed=1)
    over, actions = False, []
    while not over:
        actions.append(model.predict(scale(observation), deterministic=True)[0])
        observation, _, _, over, _ = env.step(actions[-1])
    assert len(np.unique(actions)) > 2
    named = {f"policies.{kind}": {"name": "agent", "weights": str(tmp_path / "agent.onnx")}}
    tasks = sim.simulate(sim.load("sagsin_3uav", changes | named), workers=1).tasks
    played = env.unwrapped.result().tasks.to_pandas()
    assert tasks["cut"].tolist() == played["cut"].tolist()
    np.testing.assert_allclose(tasks["link_s"], played["link_s"], rtol=1e-3)


def test_a_loaded_model_takes_its_statistics_from_the_loaded_vecnormalize(tmp_path):
    env = vec_env.VecNormalize(make_vec_env(bare))
    model = reloaded(trained(env), tmp_path)
    env.save(tmp_path / "statistics.pkl")
    loaded = vec_env.VecNormalize.load(tmp_path / "statistics.pkl", make_vec_env(bare))
    assert_acts_alike(model, bare(), tmp_path, "partitioner", SMALL, env.normalize_obs, loaded)

    with pytest.raises(ValueError, match="with all its wrappers"):
        sb3.export(model, bare(), tmp_path / "other.onnx")
    with pytest.raises(ValueError, match="too few observations"):
        sb3.export(model, vec_env.VecNormalize(make_vec_env(bare)), tmp_path / "other.onnx")
    assert not (tmp_path / "other.onnx").exists()


class Shaping(gymnasium.Wrapper):
    def step(self, action):
        observation, _, *rest = self.env.step(action)
        return observation, -len(self.unwrapped.ended), *rest


def test_gymnasiums_wrappers_become_part_of_the_network(tmp_path):
    normalised = wrappers.NormalizeObservation(bare("Bandwidth", OFFLOADING))
    env = wrappers.RescaleAction(Shaping(normalised), np.float32(-1), np.float32(3))
    model = trained(env)
    count = normalised.obs_rms.count
    scaling_wrappers(model, env)
    assert normalised.obs_rms.count == count
    normalised.update_running_mean = False
    assert_acts_alike(model, env, tmp_path, "allocator", OFFLOADING)
    with pytest.raises(ValueError, match="with all its wrappers"):
        sb3.export(reloaded(model, tmp_path), env.unwrapped, tmp_path / "other.onnx")


class Reversed(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(self.action_space.n - 1 - action)


class Halved(vec_env.VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations / 2, *rest


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: wrappers.TransformObservation(env, np.sqrt, env.observation_space),
        lambda env: wrappers.FrameStackObservation(env, 2),
        lambda env: wrappers.StickyAction(env, 0.2),
        Reversed,
        lambda env: vec_env.VecFrameStack(make_vec_env(lambda: env), 2),
        lambda env: Halved(make_vec_env(lambda: env)),
    ],
)
def test_a_wrapper_that_changes_anything_else_is_named(wrap, tmp_path):
    env = bare()
    model = PPO("MlpPolicy", wrapped := wrap(env))
    for given in (wrapped, env):
        with pytest.raises(ValueError, match=f"{type(wrapped).__name__} changes observations"):
            sb3.export(model, given, tmp_path / "agent.onnx")


def test_the_statistics_are_those_of_training_or_it_is_refused():
    env = vec_env.VecNormalize(make_vec_env(bare))
    model, other = trained(env), vec_env.VecNormalize(make_vec_env(bare))
    assert scaling_wrappers(model, bare()) == scaling_wrappers(model, other) == [env]
    other.reset()
    with pytest.raises(ValueError, match="otherwise than the model's own"):
        scaling_wrappers(model, other)

    copies = make_vec_env(bare, 2, wrapper_class=wrappers.NormalizeObservation)
    model = trained(copies)
    with pytest.raises(ValueError, match="each scale observations in their own way"):
        scaling_wrappers(model, copies)
    assert scaling_wrappers(model, copies.envs[1]) == [copies.envs[1]]


def test_wrappers_in_other_processes_are_not_taken_on_trust():
    options = {"vec_env_cls": vec_env.SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
    plain, shaped = (make_vec_env(bare, wrapper_class=w, **options) for w in (None, Shaping))
    try:
        assert scaling_wrappers(PPO("MlpPolicy", plain), plain) == []
        model = PPO("MlpPolicy", shaped)
        with pytest.raises(ValueError, match="cannot see into Shaping in another process"):
            scaling_wrappers(model, shaped)
        assert scaling_wrappers(model, Shaping(bare())) == []
    finally:
        plain.close()
        shaped.close()


def test_a_model_that_predicts_otherwise_is_not_written(tmp_path):
    class Contrary(SAC):
        def predict(self, *arguments, **options):
            return -super().predict(*arguments, **options)[0], None

    env = bare("Bandwidth", OFFLOADING)
    model = Contrary("MlpPolicy", env, buffer_size=1, policy_kwargs={"net_arch": [8]})
    with pytest.raises(ValueError, match=r"agrees with model\.predict on only 0%"):
        sb3.export(model, env, tmp_path / "agent.onnx")
    assert not any(tmp_path.iterdir())


def test_a_model_that_needs_masks_is_refused(tmp_path):
    class Masked(PPO):
        def predict(self, observation, deterministic=False, action_masks=None):
            raise NotImplementedError

    env = bare()
    with pytest.raises(ValueError, match="takes no action masks"):
        sb3.export(Masked("MlpPolicy", env), env, tmp_path / "agent.onnx")
