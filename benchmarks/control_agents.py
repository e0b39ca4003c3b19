"""Train Stable-Baselines3's PPO through the control environments, and export the agent.

This made the shipped agents. docs/control.md has the commands and what they reach.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import time

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from sim.envs.control_parallel import ControlParallelEnv
from sim.training.sb3 import SharedAgents, export

# A run's seed 1 is the test. Training draws from seeds that no scenario here uses.
FIRST_SEED = 10_000
COPIES = 16


def one_agent(scenario: str) -> DummyVecEnv:
    return DummyVecEnv(
        [lambda: gymnasium.make("sim.envs:sagsim/Control-v0", scenario=scenario)] * COPIES
    )


def many_agents(scenario: str) -> SharedAgents:
    return SharedAgents(ControlParallelEnv(scenario))


RECIPES = {
    "uav_offloading": (one_agent, 400_000, {"n_steps": 256, "gamma": 0.9, "gae_lambda": 0.9}),
    "edge_deadlines": (many_agents, 400_000, {"n_steps": 100, "gamma": 0.9, "gae_lambda": 0.9}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=RECIPES, nargs="?", default="uav_offloading")
    parser.add_argument("out", nargs="?", help="the .onnx file to write; by default none")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    make, steps, options = RECIPES[given.scenario]
    env = VecNormalize(make(given.scenario), norm_obs=False, gamma=options["gamma"])
    model = PPO(
        "MlpPolicy",
        env,
        batch_size=env.num_envs * options["n_steps"] // 8,
        n_epochs=6,
        learning_rate=lambda left: 2e-3 * left,
        policy_kwargs={"log_std_init": -0.7},
        seed=FIRST_SEED + COPIES * given.seed,
        **options,
    )
    began = time.process_time(), time.perf_counter()
    model.learn(steps)
    cpu_s, wall_s = time.process_time() - began[0], time.perf_counter() - began[1]
    print(f"{model.num_timesteps:,} steps in {cpu_s:.0f} CPU-s, {wall_s:.0f} s on the clock")
    command = f"python benchmarks/control_agents.py {given.scenario} agent.onnx --seed {given.seed}"
    if given.out:
        export(model, env, given.out, command)


if __name__ == "__main__":
    main()
