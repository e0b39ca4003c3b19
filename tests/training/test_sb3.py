"""An exported Stable-Baselines3 agent acts in a plain run as it did in the environment."""

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from sim.envs.control import ControlEnv
from sim.envs.control_parallel import ControlParallelEnv
from sim.inputs.errors import KeyProblem
from sim.scenario.loading import load
from sim.training.sb3 import SharedAgents, export
from sim.world.check import check
from sim.world.world import World

SMALL = {"duration": "1 s", "terminals.user.count": 6, "sweep": {}}


def test_one_network_for_all_agents_with_scaled_observations(tmp_path):
    parallel = ControlParallelEnv(load("edge_deadlines", SMALL))
    env = VecNormalize(SharedAgents(parallel))
    model = PPO("MlpPolicy", env, n_steps=16, batch_size=96, n_epochs=1, seed=0).learn(96)
    export(model, env, tmp_path / "agent.onnx")

    observations, _ = parallel.reset(seed=1)
    while parallel.agents:
        seen = env.normalize_obs(np.stack(list(observations.values())))
        actions, _ = model.predict(seen, deterministic=True)
        observations, *_ = parallel.step(dict(zip(parallel.agents, actions, strict=True)))
    named = {"policies.controller": {"name": "agent", "weights": str(tmp_path / "agent.onnx")}}
    plain = World(load("edge_deadlines", SMALL | named).base).run()
    assert plain.tasks.equals(parallel.result().tasks)
    assert len(set(plain.tasks["server"].to_pylist())) > 2

    with pytest.raises(KeyProblem, match=r"its weights set cut\+server"):
        check(load("uav_offloading", named | {"sweep": {}}).base)


def test_an_observation_of_ones_own_is_not_exported(tmp_path):
    env = ControlEnv("uav_offloading", observation=lambda view: [view.slot])
    with pytest.raises(ValueError, match="observation of your own"):
        export(PPO("MlpPolicy", env), env, tmp_path / "agent.onnx")
