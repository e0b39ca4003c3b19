"""Steps per CPU-second of the two control environments, under random actions."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time

import gymnasium
import numpy as np

from sim.envs.control_parallel import ControlParallelEnv


def speed(env, actions, is_over, steps: int) -> float:
    """The median of five timings of whole episodes, so that resets are counted."""
    env.reset(seed=0)
    speeds = []
    for _ in range(5):
        began = time.process_time()
        for step in range(steps):
            if is_over(env.step(actions[step % len(actions)])):
                env.reset()
        speeds.append(steps / (time.process_time() - began))
    return float(np.median(speeds))


def main() -> None:
    rng = np.random.default_rng(0)

    def draw(space):
        # Halved, so that the battery lasts: a UAV that is down is cheaper to simulate.
        return rng.uniform(-0.5, 0.5, space.shape).astype(np.float32)

    for scenario, steps in (("uav_offloading", 3600), ("edge_deadlines", 110)):
        single = gymnasium.make("sim.envs:sagsim/Control-v0", scenario=scenario)
        actions = [draw(single.action_space) for _ in range(101)]
        alone = speed(single, actions, lambda step: step[3], steps)
        print(f"{scenario}, Gymnasium: {alone:,.0f} steps/CPU-s")

        parallel = ControlParallelEnv(scenario)
        agents = parallel.possible_agents
        actions = [{a: draw(parallel.action_space(a)) for a in agents} for _ in range(101)]
        together = speed(parallel, actions, lambda step: any(step[3].values()), steps)
        each = f"{together * len(agents):,.0f} agent-steps/CPU-s"
        print(f"{scenario}, PettingZoo: {together:,.0f} steps/CPU-s, {each}")


if __name__ == "__main__":
    main()
