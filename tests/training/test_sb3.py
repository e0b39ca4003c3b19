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
from sim.world.validation import check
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


def test_sampling_spreads_agents_that_would_act_alike(tmp_path):
    env = SharedAgents(ControlParallelEnv(load("edge_deadlines", SMALL)))
    model = PPO("MlpPolicy", env, n_steps=32, seed=0, policy_kwargs={"log_std_init": -1})
    model.policy.action_net.weight.data.zero_()
    model.policy.action_net.bias.data[0] = -np.exp(-1)  # One deviation below keeping the task.
    export(model, env, tmp_path / "agent.onnx", sample=True)
    named = {"policies.controller": {"name": "agent", "weights": str(tmp_path / "agent.onnx")}}
    settings = load("edge_deadlines", {"duration": "4 s", "sweep": {}} | named).base
    tasks = World(settings).run().tasks.to_pandas()
    assert tasks.cut.mean() == pytest.approx(0.159, abs=0.045)
    assert tasks.server.value_counts(normalize=True).min() > 0.14


@pytest.mark.parametrize("name", ["uav_offloading", "edge_deadlines"])
def test_a_shipped_agent_beats_the_naive_policies(name):
    rivals = [{"partitioner": "local"}, {"controller": "random"}]
    if name == "uav_offloading":  # In edge_deadlines its lead over this one is within noise.
        rivals.append({"partitioner": "offload"})
    ours, *theirs = (
        World(load(name, {"policies": policies, "sweep": {}}).base).run().metrics["cost"]
        for policies in ({"controller": {"name": "agent", "weights": name}}, *rivals)
    )
    assert ours < min(theirs)


def test_an_observation_of_ones_own_is_not_exported(tmp_path):
    env = ControlEnv("uav_offloading", observation=lambda view: [view.slot])
    with pytest.raises(ValueError, match="observation of your own"):
        export(PPO("MlpPolicy", env), env, tmp_path / "agent.onnx")
