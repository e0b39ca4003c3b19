"""Deep deterministic policy gradient (Lillicrap et al., 2016), the paper's baseline for shares."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from sim.policy.features import LINK_FEATURES, SHARE_RANGE
from sim.training.a3c_ppo.hyperparameters import ThreeStageSettings
from sim.training.a3c_ppo.networks import PooledCritic, ShareActor
from sim.training.a3c_ppo.rounds import MOST_TERMINALS
from sim.training.a3c_ppo.sharing import Game
from sim.training.descent import Descent, flatten

CAPACITY, BATCH, TAU = 10_000, 64, 0.02
ACTOR_SLOWDOWN = 10  # The paper that introduced DDPG gives its critic ten times the actor's rate.


class Critic(PooledCritic):
    def __init__(self) -> None:
        super().__init__(LINK_FEATURES + 1)

    def judged(self, links: Tensor, sending: Tensor, actions: Tensor) -> Tensor:
        """Adding the same to every action changes no share, so it sees only their differences."""
        mean = (actions * sending).sum(-1, keepdim=True) / sending.sum(-1, keepdim=True)
        return self(torch.cat([links, SHARE_RANGE * (actions - mean)[..., None]], -1), sending)


class Replay(nn.Module):
    """The latest transitions: links, senders, actions, reward, next links and next senders."""

    added: Tensor

    def __init__(self) -> None:
        super().__init__()
        row, links = (MOST_TERMINALS,), (MOST_TERMINALS, LINK_FEATURES)
        self.columns = nn.ParameterList(
            torch.zeros(CAPACITY, *shape) for shape in (links, row, row, (), links, row)
        ).requires_grad_(False)
        self.register_buffer("added", torch.tensor(0))

    def add(self, *transitions: Tensor) -> None:
        places = (self.added + torch.arange(len(transitions[0]))) % CAPACITY
        for column, values in zip(self.columns, transitions, strict=True):
            column[places] = values
        self.added += len(places)

    def sample(self, rng: np.random.Generator) -> list[Tensor]:
        places = torch.from_numpy(rng.integers(min(int(self.added), CAPACITY), size=BATCH))
        return [column[places] for column in self.columns]


class Ddpg:
    """It updates as often as one of A3C's workers: after every `sync_steps` steps."""

    def __init__(self, settings: ThreeStageSettings) -> None:
        self.h = settings
        self.actor, self._critic, self._replay = ShareActor(), Critic(), Replay()
        self._target_actor, self._target_critic = deepcopy((self.actor, self._critic))
        self._descents = Descent(self.actor), Descent(self._critic)
        self._targets = flatten(self._target_actor), flatten(self._target_critic)
        networks = self.actor, self._critic, self._target_actor, self._target_critic, self._replay
        self.parts = {"shares": nn.ModuleList(networks)} | {
            f"shares_adam{index}": descent.adam for index, descent in enumerate(self._descents)
        }

    def train(self, game: Game, seed: list[int], pace: float) -> None:
        h, rng = self.h, np.random.default_rng([*seed, 0])
        for _ in range(h.episodes):
            rounds = game.draw(rng, h.episode_steps + 1, h.envs)
            for start in range(0, h.episode_steps, h.sync_steps):
                rows = rounds[start : start + h.sync_steps + 1]
                now, then = rows[:-1].ravel(), rows[1:].ravel()
                links, sending = game.observe(now)
                with torch.no_grad():
                    noise = torch.from_numpy(rng.standard_normal(sending.shape, "f"))
                    actions = self.actor(links) + h.noise * noise
                rewards = game.rewards(now, actions)
                self._replay.add(links, sending, actions, rewards, *game.observe(then))
                self._learn(rng, pace * h.share_rate)

    def _learn(self, rng: np.random.Generator, rate: float) -> None:
        h, (actor_descent, critic_descent) = self.h, self._descents
        links, sending, actions, rewards, *after = self._replay.sample(rng)
        with torch.no_grad():
            ahead = self._target_critic.judged(after[0], after[1], self._target_actor(after[0]))
            wanted = rewards + h.share_gamma * (ahead - h.baseline)
        values = self._critic.judged(links, sending, actions) - h.baseline
        critic_descent.descend((values - wanted).square().mean(), rate, clip=1.0)
        value = self._critic.judged(links, sending, self.actor(links)).mean()
        actor_descent.descend(-value, rate / ACTOR_SLOWDOWN, clip=1.0)
        for target, descent in zip(self._targets, self._descents, strict=True):
            target.lerp_(descent.vector, TAU)
