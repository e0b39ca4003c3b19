"""Replay of short sequences, each with the memories that the networks had as it began."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sim.physics.iscc import OBSERVATION


class Sequences(NamedTuple):
    """The second axis is the batch."""

    observations: Tensor  # (slots + 1, batch, 9)
    actions: Tensor  # (slots, batch, 3)
    rewards: Tensor  # (slots, batch)
    memories: Tensor  # (networks, batch, width): the actor's, then each critic's.


class Replay(nn.Module):
    """A ring of sequences. It is a module so that it is checkpointed with the networks."""

    added: Tensor

    def __init__(self, capacity: int, slots: int, networks: int, memory_width: int) -> None:
        super().__init__()
        self.capacity = capacity
        self._stored = Sequences(
            torch.zeros(slots + 1, capacity, len(OBSERVATION)),
            torch.zeros(slots, capacity, 3),
            torch.zeros(slots, capacity),
            torch.zeros(networks, capacity, memory_width),
        )
        for name, stored in self._stored._asdict().items():
            self.register_buffer(name, stored)
        self.register_buffer("added", torch.tensor(0))

    def add(self, sequences: Sequences) -> None:
        count = sequences.rewards.shape[1]
        places = (self.added + torch.arange(count)) % self.capacity
        for stored, new in zip(self._stored, sequences, strict=True):
            stored.index_copy_(1, places, new)
        self.added += count

    def sample(self, count: int, generator: torch.Generator) -> Sequences:
        places = torch.randint(min(int(self.added), self.capacity), (count,), generator=generator)
        return Sequences(*(stored.index_select(1, places) for stored in self._stored))
