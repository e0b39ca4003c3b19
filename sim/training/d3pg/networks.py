"""The actor and the critic. Sequences are (slots, batch, features)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sim.physics.iscc import OBSERVATION, REPORTED
from sim.training.d3pg.algorithms import Hyperparameters

ENCODING = 32
MEMORY = 64


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU(inplace=True)]


def _head(inputs: int, hidden: tuple[int, int], outputs: int) -> nn.Sequential:
    last = nn.Linear(hidden[1], outputs)
    # Small, as in DDPG, so that the first actions are near 0.5 and the first values near 0.
    nn.init.uniform_(last.weight, -3e-3, 3e-3)
    nn.init.zeros_(last.bias)
    return nn.Sequential(*_layer(inputs, hidden[0]), *_layer(*hidden), last)


class Trunk(nn.Module):
    """Feature fusion (IFF) and then the LSTM; either can be left out.

    A memory is the LSTM's h and c side by side, and has no columns if there is no LSTM.
    """

    def __init__(self, hyper: Hyperparameters) -> None:
        super().__init__()
        self.fuses = hyper.iff
        if hyper.iff:
            self.channel = nn.Sequential(*_layer(REPORTED, ENCODING))
            self.queues = nn.Sequential(*_layer(len(OBSERVATION) - REPORTED, ENCODING))
        fused = 2 * ENCODING if hyper.iff else len(OBSERVATION)
        self.lstm = nn.LSTM(fused, MEMORY) if hyper.lstm else None
        self.width = MEMORY if hyper.lstm else fused
        self.memory_width = 2 * MEMORY if hyper.lstm else 0

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Features for each slot of a sequence, and the memory after it."""
        fused = self._fuse(observations)
        if self.lstm is None:
            return fused, memory
        h, c = (half.contiguous() for half in memory[None].chunk(2, -1))
        features, (h, c) = self.lstm(fused, (h, c))
        return features, torch.cat([h[0], c[0]], -1)

    def step(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The same for a single slot, in plain operators: faster, and simple to export."""
        fused, lstm = self._fuse(observation), self.lstm
        if lstm is None:
            return fused, memory
        gates = functional.linear(fused, lstm.weight_ih_l0, lstm.bias_ih_l0)
        gates = gates + functional.linear(memory[:, :MEMORY], lstm.weight_hh_l0, lstm.bias_hh_l0)
        admit, keep, candidate, emit = gates.chunk(4, -1)
        c = keep.sigmoid() * memory[:, MEMORY:] + admit.sigmoid() * candidate.tanh()
        h = emit.sigmoid() * c.tanh()
        return h, torch.cat([h, c], -1)

    def _fuse(self, observations: Tensor) -> Tensor:
        if not self.fuses:
            return observations
        channel, queues = observations[..., :REPORTED], observations[..., REPORTED:]
        return torch.cat([self.channel(channel), self.queues(queues)], -1)


class Actor(nn.Module):
    def __init__(self, hyper: Hyperparameters) -> None:
        super().__init__()
        self.trunk = Trunk(hyper)
        self.head = _head(self.trunk.width, hyper.hidden, 3).append(nn.Sigmoid())

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One slot's action, and the memory for the next slot."""
        features, memory = self.trunk.step(observation, memory)
        return self.head(features), memory

    def along(self, observations: Tensor, memory: Tensor) -> Tensor:
        """The action in each slot of a sequence."""
        actions: Tensor = self.head(self.trunk(observations, memory)[0])
        return actions


class Critic(nn.Module):
    """The action joins after the trunk, so one pass of the trunk serves any number of actions."""

    def __init__(self, hyper: Hyperparameters) -> None:
        super().__init__()
        self.trunk = Trunk(hyper)
        self.encode = nn.Sequential(*(_layer(3, ENCODING) if hyper.action_encoder else []))
        joined = self.trunk.width + (ENCODING if hyper.action_encoder else 3)
        self.head = _head(joined, hyper.hidden, 1)
        # The paper clamps values to no stated range; this is that of rewards within ±10.
        self.limit = 10 * hyper.reward_scale / (1 - hyper.gamma)

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        joined = torch.cat([features, self.encode(2 * actions - 1)], -1)
        values: Tensor = self.head(joined)
        return values.squeeze(-1).clamp(-self.limit, self.limit)


def parameter_counts(hyper: Hyperparameters) -> tuple[int, int]:
    """Of the actor alone, and of everything that training holds, target networks included."""
    actor, critic = (
        sum(weights.numel() for weights in network(hyper).parameters())
        for network in (Actor, Critic)
    )
    return actor, 2 * (actor + hyper.critics * critic)
