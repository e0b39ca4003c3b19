"""The actor and the critics.

Networks this small cost by the operator, not by the weight, so twin critics are held as one
network whose tensors have a first axis of `members`. The actor has one member. Layers see
(members, rows, features), where the rows are a sequence's slots, each with its whole batch.
"""

import torch
from torch import Tensor, nn

from sim.physics.iscc import OBSERVATION, REPORTED
from sim.training.d3pg.algorithms import Hyperparameters

ENCODING = 32
MEMORY = 64


class Linear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, bound: float | None = None) -> None:
        super().__init__()
        bound = bound or inputs**-0.5
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs).uniform_(-bound, bound))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows, self.weight)


class Layer(Linear):
    """Linear, LayerNorm and ReLU."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__(members, inputs, outputs)
        self.gain = nn.Parameter(torch.ones(members, 1, outputs))
        self.shift = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        rows = super().forward(rows)
        if not self.training and len(self.gain) == 1:  # As exported: one operator, not three.
            return torch.layer_norm(rows, rows.shape[-1:], self.gain[0, 0], self.shift[0, 0]).relu()
        return torch.addcmul(self.shift, torch.layer_norm(rows, rows.shape[-1:]), self.gain).relu_()


class Lstm(nn.Module):
    """As `nn.LSTM`, but with the gates in the order input, forget, output, candidate."""

    def __init__(self, members: int, inputs: int) -> None:
        super().__init__()
        self.present = Linear(members, inputs, 4 * MEMORY)
        self.past = Linear(members, MEMORY, 4 * MEMORY)

    def forward(self, rows: Tensor, memory: Tensor, slots: int) -> tuple[Tensor, Tensor]:
        h, c = memory.split(MEMORY, -1)
        driven = torch.baddbmm(self.present.bias + self.past.bias, rows, self.present.weight)
        outputs = []
        for drive in driven.unflatten(1, (slots, -1)).unbind(1) if slots > 1 else [driven]:
            gates, candidate = torch.baddbmm(drive, h, self.past.weight).split(3 * MEMORY, -1)
            admit, keep, emit = gates.sigmoid().split(MEMORY, -1)
            c = torch.addcmul(keep * c, admit, candidate.tanh())
            h = emit * c.tanh()
            outputs.append(h)
        return torch.cat(outputs, 1), torch.cat([h, c], -1)


def _head(
    members: int, inputs: int, hidden: tuple[int, int], outputs: int, small_start: bool
) -> nn.Sequential:
    # Small, as in DDPG, puts the first actions near 0.5 and the first values near 0.
    last = Linear(members, hidden[1], outputs, bound=3e-3 if small_start else None)
    return nn.Sequential(Layer(members, inputs, hidden[0]), Layer(members, *hidden), last)


def centred(values: Tensor) -> Tensor:
    """Observations and actions lie mostly in [0, 1], and first layers learn best around 0."""
    return (values - 0.5) * 3


class Trunk(nn.Module):
    """Feature fusion (IFF) and then the LSTM; either can be left out.

    A memory is the LSTM's h and c side by side, and has no columns if there is no LSTM.
    """

    def __init__(self, members: int, hyper: Hyperparameters) -> None:
        super().__init__()
        self.members, self.fuses = members, hyper.iff
        if hyper.iff:
            self.channel = Layer(members, REPORTED, ENCODING)
            self.queues = Layer(members, len(OBSERVATION) - REPORTED, ENCODING)
        fused = 2 * ENCODING if hyper.iff else len(OBSERVATION)
        self.lstm = Lstm(members, fused) if hyper.lstm else None
        self.width = MEMORY if hyper.lstm else fused
        self.memory_width = 2 * MEMORY if hyper.lstm else 0

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Rows of features for (slots, batch, 9) observations, and the memory after them."""
        rows = centred(observations.flatten(0, 1)).expand(self.members, -1, -1)
        if self.fuses:
            channel, queues = rows.split(REPORTED, -1)
            rows = torch.cat([self.channel(channel), self.queues(queues)], -1)
        return self.lstm(rows, memory, len(observations)) if self.lstm else (rows, memory)


class Actor(nn.Module):
    def __init__(self, hyper: Hyperparameters) -> None:
        super().__init__()
        self.trunk = Trunk(1, hyper)
        self.head = _head(1, self.trunk.width, hyper.hidden, 3, small_start=True)
        self.head.append(nn.Sigmoid())

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One slot's (batch, 3) actions, and the (batch, width) memory for the next slot."""
        features, memory = self.trunk(observation[None], memory[None])
        return self.head(features)[0], memory[0]

    def along(self, observations: Tensor, memory: Tensor) -> Tensor:
        """The (slots, batch, 3) actions over a sequence."""
        actions: Tensor = self.head(self.trunk(observations, memory[None])[0])
        return actions.view(len(observations), -1, 3)


class Critics(nn.Module):
    """The action joins after the trunk, so one pass of the trunk serves any number of actions."""

    def __init__(self, hyper: Hyperparameters) -> None:
        super().__init__()
        members = hyper.critics
        self.trunk = Trunk(members, hyper)
        self.encode = Layer(members, 3, ENCODING) if hyper.action_encoder else nn.Identity()
        joined = self.trunk.width + (ENCODING if hyper.action_encoder else 3)
        self.head = _head(members, joined, hyper.hidden, 1, hyper.small_critic_start)
        # The paper clamps values to no stated range; this is that of rewards within ±10.
        self.limit = 10 * hyper.reward_scale / (1 - hyper.gamma)

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        """The (members, slots, batch) values of (slots, batch, 3) actions."""
        rows = centred(actions.flatten(0, 1)).expand(len(features), -1, -1)
        values: Tensor = self.head(torch.cat([features, self.encode(rows)], -1))
        return values.view(-1, *actions.shape[:2]).clamp(-self.limit, self.limit)


def parameter_counts(hyper: Hyperparameters) -> tuple[int, int]:
    """Of the actor alone, and of everything that training holds, target networks included."""
    actor, critics = (
        sum(weights.numel() for weights in network(hyper).parameters())
        for network in (Actor, Critics)
    )
    return actor, 2 * (actor + critics)
