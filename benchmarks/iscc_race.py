"""CPU time for d3pg_light and Stable-Baselines3's TD3 to pass the best constant action.

Both get one thread, the same vectorised environment with rewards times 10, and the same tuning
trials on one seed. The best trial of each is then timed on fresh seeds. Validation is off the
clock, and comes after every 20 gradient updates.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time
from statistics import median

import numpy as np
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecEnv

from sim.envs.iscc import IsccVectorEnv
from sim.policies.iscc import Constant
from sim.reproduction.d3pg_light.runs import rule_pilot
from sim.training.d3pg.evaluation import VALIDATION_SEED, fly
from sim.training.recipe import Recipe

ENVS, LIMIT_S, CHECK_EVERY = 50, 15.0, 20
TUNING_SEED, SEEDS = 100, range(5)
# Discount, the critics' learning rate, and the exploration noise on [0, 1].
TRIALS = [(0.5, 3e-3, 0.1), (0.2, 3e-3, 0.1), (0.5, 1e-3, 0.1), (0.2, 3e-3, 0.2)]

VALIDATION = IsccVectorEnv(50)
TO_BEAT = fly(VALIDATION, rule_pilot(Constant(), VALIDATION), VALIDATION_SEED)["return"].mean()


class Finished(Exception):
    pass


class Referee:
    """Times a learner until it passes the best constant, or runs out of time."""

    def __init__(self, limit_s: float) -> None:
        self.limit_s, self.spent_s, self.updates = limit_s, 0.0, 0
        self.since = time.process_time()

    def updated(self, new_pilot) -> None:
        self.updates += 1
        if self.updates % CHECK_EVERY:
            return
        self.spent_s += time.process_time() - self.since
        if self.spent_s > self.limit_s:
            raise Finished
        if fly(VALIDATION, new_pilot(), VALIDATION_SEED)["return"].mean() > TO_BEAT:
            raise Finished
        self.since = time.process_time()


def ours(gamma: float, rate: float, noise: float, seed: int, limit_s: float) -> float:
    hyper = [f"gamma={gamma}", f"critic_rate={rate}", f"noise={noise}"]
    learner = Recipe("d3pg_light", "iscc_single_uav", seed=seed, hyper=hyper).learner()
    learn, referee = learner.learn, Referee(limit_s)

    def learn_and_check(*arguments, **options):
        learn(*arguments, **options)
        referee.updated(lambda: learner.pilot(VALIDATION.num_envs))

    learner.learn = learn_and_check
    try:
        for index in range(learner.rounds):
            learner.train_round(index)
    except Finished:
        pass
    return referee.spent_s


class Adapter(VecEnv):
    """Our vector environment under Stable-Baselines3's interface."""

    def __init__(self, seed: int) -> None:
        self.env, self.first_seed = IsccVectorEnv(ENVS), VALIDATION_SEED + 1 + seed
        super().__init__(ENVS, self.env.single_observation_space, self.env.single_action_space)

    def reset(self):
        return self.env.reset(seed=self.first_seed)[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, _, truncated, info = self.env.step(self.actions)
        infos = [{} for _ in range(ENVS)]
        for one, last in zip(infos, info.get("final_obs", ()), strict=False):
            one.update({"terminal_observation": last, "TimeLimit.truncated": True})
        return observations, 10 * rewards, truncated, infos

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.env, attr_name)] * ENVS

    close = set_attr = env_method = env_is_wrapped = lambda *_: None


def theirs(gamma: float, rate: float, noise: float, seed: int, limit_s: float) -> float:
    # Small layers, a fast target and little smoothing, as for ours: all three speed it up here.
    model = TD3(
        "MlpPolicy",
        Adapter(seed),
        learning_rate=rate,
        buffer_size=100_000,
        learning_starts=4 * ENVS,
        batch_size=128,
        tau=0.05,
        gamma=gamma,
        action_noise=NormalActionNoise(np.zeros(3), np.full(3, 2 * noise)),  # It acts in [-1, 1].
        target_policy_noise=0.04,
        policy_kwargs={"net_arch": [64, 128]},
        seed=seed,
    )
    referee = Referee(limit_s)

    class Check(BaseCallback):
        def _on_step(self) -> bool:  # There is an update for each step.
            referee.updated(lambda: lambda seen: model.predict(seen, deterministic=True)[0])
            return True

    try:
        model.learn(10**9, Check())
    except Finished:
        pass
    return referee.spent_s


def main() -> None:
    torch.set_num_threads(1)
    print(f"The best constant's validation return is {TO_BEAT:.2f}; a run ends at {LIMIT_S:g} s.")
    medians = []
    for name, run in (("d3pg_light", ours), ("Stable-Baselines3 TD3", theirs)):
        run(*TRIALS[0], TUNING_SEED, 0)  # Lazy imports happen off the clock.
        trials = {trial: run(*trial, TUNING_SEED, LIMIT_S) for trial in TRIALS}
        best = min(trials, key=trials.get)
        times = [run(*best, seed, LIMIT_S) for seed in SEEDS]
        medians.append(median(times))
        print(f"{name}: trials {np.round([*trials.values()], 2)} s; best {best}")
        print(f"  seeds {np.round(times, 2)} s; median {medians[-1]:.2f} s of CPU", flush=True)
    print(f"d3pg_light takes {medians[0] / medians[1]:.2f} of the time")


if __name__ == "__main__":
    main()
