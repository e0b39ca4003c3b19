"""Asynchronous advantage actor-critic (Mnih et al., 2016), for bandwidth shares.

Worker processes map one file that holds the global network and Adam's statistics. Each reads the
weights, plays a few steps and applies its gradient, without a lock and without waiting for others.
"""

import math
import signal
import tempfile
from pathlib import Path

import numpy as np
import torch
from loky import get_reusable_executor
from torch import Tensor, nn

from sim.policy.features import LINK_FEATURES
from sim.training.a3c_ppo.hyperparameters import ThreeStageSettings
from sim.training.a3c_ppo.networks import PooledCritic, ShareActor
from sim.training.a3c_ppo.returns import n_step_returns
from sim.training.a3c_ppo.sharing import Game
from sim.training.descent import flatten

_BETAS = 0.9, 0.999


class ActorCritic(nn.Module):
    def __init__(self, noise: float) -> None:
        super().__init__()
        self.actor, self.critic = ShareActor(), PooledCritic(LINK_FEATURES)
        self.log_std = nn.Parameter(torch.tensor(math.log(noise)))


def work(table: Tensor, game: Game, h: ThreeStageSettings, seed: list[int], rate: float) -> None:
    """The paper's Algorithm 1. The rows of `table` are the global weights and their statistics."""
    rng = np.random.default_rng(seed)
    local = ActorCritic(h.noise)
    weights, parameters = flatten(local), list(local.parameters())
    for _ in range(h.episodes):
        rounds = game.draw(rng, h.episode_steps + 1, h.envs)
        for start in range(0, h.episode_steps, h.sync_steps):
            weights.copy_(table[0])
            # No action changes the next state, so the steps until the next push run as a batch.
            rows = rounds[start : start + h.sync_steps + 1]
            links, sending = game.observe(rows)
            means, values = local.actor(links[:-1]), local.critic(links, sending) - h.baseline
            std = local.log_std.exp()
            actions = (
                means + std * torch.from_numpy(rng.standard_normal(means.shape, "f"))
            ).detach()

            rewards = game.rewards(rows[:-1], actions)
            advantages = n_step_returns(rewards, values[-1].detach(), h.share_gamma) - values[:-1]
            log_density = -((actions - means) / std).square() / 2 - local.log_std
            loss = (
                -((log_density * sending[:-1]).sum(-1) * advantages.detach()).mean()
                + h.value_weight * advantages.square().mean()
                - h.share_entropy * local.log_std
            )
            gradient = nn.utils.parameters_to_vector(torch.autograd.grad(loss, parameters))
            push(table, gradient / gradient.norm().clamp(min=1), rate)


def push(table: Tensor, gradient: Tensor, rate: float) -> None:
    """One step of Adam on the global weights."""
    weights, mean, square, count = table
    count[0] += 1
    mean_debias, square_debias = (1 - beta ** float(count[0]) for beta in _BETAS)
    mean.lerp_(gradient, 1 - _BETAS[0])
    square.lerp_(gradient.square(), 1 - _BETAS[1])
    weights.addcdiv_(mean, (square / square_debias).sqrt_().add_(1e-8), value=-rate / mean_debias)


class A3c:
    """With one worker it is the paper's baseline, actor-critic, and needs no other process."""

    def __init__(self, settings: ThreeStageSettings) -> None:
        self.h = settings
        network = ActorCritic(settings.noise)
        self.actor, self._weights = network.actor, flatten(network)
        self._adam = nn.ParameterDict({"rows": torch.zeros(3, len(self._weights))})
        self.parts = {"shares": network, "shares_adam": self._adam}

    def train(self, game: Game, seed: list[int], pace: float) -> None:
        h, statistics = self.h, self._adam["rows"].detach()
        table, rate = torch.cat([self._weights[None], statistics]), pace * h.share_rate
        if h.workers == 1:
            work(table, game, h, [*seed, 0], rate)
        else:
            # Kept between rounds, since importing torch takes seconds. They end when left idle.
            pool = get_reusable_executor(h.workers, timeout=30, initializer=_start_worker)
            with tempfile.TemporaryDirectory(prefix="sagsim-") as folder:
                path = Path(folder, "global.npy")
                np.save(path, table.numpy())
                jobs = [
                    pool.submit(_work_on_file, path, game, h, [*seed, worker], rate)
                    for worker in range(h.workers)
                ]
                for job in jobs:
                    job.result()
                table = torch.from_numpy(np.load(path))
        self._weights.copy_(table[0])
        statistics.copy_(table[1:])


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report.
    torch.set_num_threads(1)


def _work_on_file(
    path: Path, game: Game, h: ThreeStageSettings, seed: list[int], rate: float
) -> None:
    work(torch.from_numpy(np.load(path, mmap_mode="r+")), game, h, seed, rate)
