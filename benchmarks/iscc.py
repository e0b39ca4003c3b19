"""The ISCC environment's speed, and the shipped actor's size and time to decide."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time

import gymnasium
import numpy as np

from sim.policies.learned.actors import KIND
from sim.policies.learned.weights import TRAINED, open_weights

ENV = "sim.envs:sagsim/ISCC-v0"


def steps_per_cpu_s(env, envs: int, steps: int) -> float:
    """Whole episodes, so that drawing them is counted."""
    env.reset(seed=0)
    action = np.full(env.action_space.shape, 0.5, np.float32)
    began = time.process_time()
    for _ in range(steps):
        truncated = env.step(action)[3]
        if truncated is True:  # Vector environments restart by themselves.
            env.reset()
    return envs * steps / (time.process_time() - began)


def decision_us(name: str, decisions: int = 20_000) -> float:
    session = open_weights(name, KIND)
    observation = np.full((1, 9), 0.5, np.float32)
    memory = np.zeros((1, session.get_inputs()[1].shape[1]), np.float32)
    began = time.process_time()
    for _ in range(decisions):
        inputs = {"observation": observation, "memory": memory}
        _, memory = session.run(("action", "next_memory"), inputs)
    return (time.process_time() - began) / decisions * 1e6


def main() -> None:
    print(f"one environment: {steps_per_cpu_s(gymnasium.make(ENV), 1, 10_000):,.0f} steps/CPU-s")
    for envs in (64, 256, 1024, 4096):
        speed = steps_per_cpu_s(gymnasium.make_vec(ENV, envs), envs, 600)
        print(f"{envs} vectorised: {speed:,.0f} steps/CPU-s")
    for name in ("d3pg_light", "d3pg", "td3", "ddpg"):
        size_mb = (TRAINED / f"{name}.onnx").stat().st_size / 1e6
        print(f"{name}: {size_mb:.3f} MB, {decision_us(name):.1f} µs of CPU per decision")


if __name__ == "__main__":
    main()
