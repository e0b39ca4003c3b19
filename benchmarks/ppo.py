"""Decisions per CPU-second in the environments, and our PPO against Stable-Baselines3's.

In the race both get one thread, the same network, the same copies of `sagsim/Partition-v0` in the
A3C-PPO paper's setting, and the same tuning trials on two seeds. The best trial of each is then
timed on fresh seeds, until it is within 0.1 % of exhaustive search. Validation is off the clock,
and follows every update.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import itertools
import sys
import time
from contextlib import suppress
from functools import partial
from statistics import median

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv
from support.race import Finished, Referee, race

import sim
from sim.policies.partitioners import queue_aware
from sim.training.a3c_ppo.hyperparameters import PpoSettings
from sim.training.a3c_ppo.networks import CutNetwork
from sim.training.a3c_ppo.ppo import Experience, Ppo

ENVS, GAP, BATCH = 16, 0.001, 128
# The learning rate, the decisions between updates, the entropy bonus, and the epochs.
TRIALS = list(itertools.product((3e-3, 1e-2, 3e-2), (64, 128), (0.02, 0.2), (4, 16)))


def decisions_per_cpu_s(name: str, act) -> float:
    """Whole episodes of the main scenario through `gymnasium.make`, with their resets."""
    env = gymnasium.make(f"sim.envs:sagsim/{name}")
    rates = []
    for seed in range(5):
        start_s, count, truncated = time.process_time(), 0, False
        env.reset(seed=seed)
        while not truncated:
            truncated = env.step(act(env.unwrapped))[3]
            count += 1
        rates.append(count / (time.process_time() - start_s))
    return median(rates)


def throughput() -> None:
    rng, even = np.random.default_rng(0), np.zeros(4, np.float32)
    cuts = iter(rng.integers(21, size=10**6).tolist())
    for label, name, act in (
        ("the cuts of queue_aware", "Partition-v0", lambda env: queue_aware(env.view)),
        ("random cuts", "Partition-v0", lambda _: next(cuts)),
        ("equal shares", "Bandwidth-v0", lambda _: even),
    ):
        print(f"{name}, {label}: {decisions_per_cpu_s(name, act):,.0f} decisions per CPU-second")


PAPER = sim.load("a3c_ppo_paper", ["sweep={}", "duration=300 ms"])


def paper_env() -> gymnasium.Env:
    def vary(rng):
        return {"uavs.relay.bandwidth": f"{rng.uniform(20, 60)} MHz"}

    return gymnasium.make(
        "sim.envs:sagsim/Partition-v0", scenario=PAPER, queue_free=True, vary=vary
    )


def ours(rate, steps, entropy, epochs, seed, referee: Referee) -> None:
    torch.manual_seed(seed)
    rng, envs = np.random.default_rng(seed), [paper_env() for _ in range(ENVS)]
    ppo = Ppo(CutNetwork(), PpoSettings(rate=rate, entropy=entropy, epochs=epochs, batch=BATCH))
    seen = [env.reset(seed=ENVS * seed + index)[0] for index, env in enumerate(envs)]

    def choose(observations, rng=None):
        return ppo.choose([np.reshape(observations, (-1, 9, 3))], True, rng)

    while True:
        observations, actions, rewards = [], [], []
        for _ in range(steps // ENVS):
            observations += seen
            actions += choose(seen, rng).tolist()
            for index, env in enumerate(envs):
                observation, reward, _, truncated, _ = env.step(actions[index - ENVS])
                seen[index] = env.reset()[0] if truncated else observation
                rewards.append(reward)
        following = np.append(np.arange(ENVS, steps), np.full(ENVS, -1))
        times, allowed = np.reshape(observations, (steps, 9, 3)), np.ones((steps, 9), bool)
        ppo.learn(
            Experience([times], allowed, np.array(actions), np.array(rewards), following), rng
        )
        referee.updated(choose)


class CutExtractor(CutNetwork):
    """Our network as Stable-Baselines3's `mlp_extractor`, from flat observations."""

    def forward(self, observations):
        cuts = observations.unflatten(1, (-1, 3))
        scores = self.scores(cuts)
        return scores, self.value(scores.detach().softmax(1), cuts)[:, None]

    def forward_actor(self, observations):
        return self.scores(observations.unflatten(1, (-1, 3)))

    def forward_critic(self, observations):
        return self(observations)[1]


class SameNetwork(ActorCriticPolicy):
    """With no layers of Stable-Baselines3's on top of ours, and the same Adam."""

    def _build(self, lr_schedule) -> None:
        self.mlp_extractor = CutExtractor()
        self.action_net = self.value_net = torch.nn.Identity()
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), fused=True)


def theirs(rate, steps, entropy, epochs, seed, referee: Referee) -> None:
    # No discount and the same clip on gradients, as for ours.
    model = PPO(
        SameNetwork,
        DummyVecEnv([paper_env] * ENVS),
        learning_rate=rate,
        n_steps=steps // ENVS,
        batch_size=min(BATCH, steps),
        n_epochs=epochs,
        gamma=0.0,
        ent_coef=entropy,
        max_grad_norm=1.0,
        seed=ENVS * seed,
        device="cpu",
    )

    class Check(BaseCallback):
        def _on_rollout_start(self) -> None:
            referee.updated(lambda seen: model.predict(seen, deterministic=True)[0])

        def _on_step(self) -> bool:
            return True

    model.learn(10**9, Check())


def ppo_race() -> None:
    env = paper_env()
    validation = np.array([env.reset(seed=10**6 + seed)[0] for seed in range(500)])
    latency = validation.reshape(len(validation), -1, 3).sum(-1)

    def passes(best_cuts) -> bool:
        chosen = latency[np.arange(len(latency)), best_cuts(validation)]
        return (chosen / latency.min(1)).mean() <= 1 + GAP

    def timed(run, trial, seed, limit_s) -> float:
        referee = Referee(passes, limit_s)
        with suppress(Finished):
            run(*trial, seed, referee)
        return referee.spent_s

    race({"Our PPO": partial(timed, ours), "Stable-Baselines3's": partial(timed, theirs)}, TRIALS)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)  # Ours has no such checks.
    for part in sys.argv[1:] or ("throughput", "race"):
        {"throughput": throughput, "race": ppo_race}[part]()
