"""Networks that score each cut or each link with the same weights, however many there are."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from sim.policy.features import LINK_FEATURES, QUEUE_FEATURES, SHARE_RANGE

WIDTH = 32


def mlp(*sizes: int, last_gain: float = 1.0) -> nn.Sequential:
    layers: list[nn.Module] = []
    for place, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
        layer = nn.Linear(inputs, outputs)
        nn.init.orthogonal_(layer.weight, last_gain if place == len(sizes) else 1.0)
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.Tanh()]
    return nn.Sequential(*layers[:-1])


class RowScorer(nn.Module):
    """A number for each row: a straight line, which extrapolates, plus a small network."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.line = nn.Linear(features, 1, bias=False)
        nn.init.zeros_(self.line.weight)
        self.curve = mlp(features, WIDTH, 1, last_gain=0.01)

    def forward(self, rows: Tensor) -> Tensor:
        return (self.line(rows) + self.curve(rows)).squeeze(-1)


class CutPolicy(nn.Module):
    """What PPO trains. `forward` gives the cuts' scores from the observation, and is exported."""

    def prepare(self, *observation: Tensor) -> tuple[Tensor, ...]:
        """The part of `forward` that has no weights, which an update does only once."""
        return observation

    def scores(self, *prepared: Tensor) -> Tensor:
        raise NotImplementedError

    def value(self, probabilities: Tensor, *prepared: Tensor) -> Tensor:
        raise NotImplementedError


class CutNetwork(CutPolicy):
    """The paper's PPO. A cut is scored from its own three times; their sum is not given."""

    SHARPNESS = 20.0  # Good cuts differ by a few per cent, and must still be told apart.

    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = RowScorer(3), RowScorer(3)

    def forward(self, cuts: Tensor) -> Tensor:
        return self.scores(cuts)

    def scores(self, *prepared: Tensor) -> Tensor:
        return self.SHARPNESS * self.actor(*prepared)

    def value(self, probabilities: Tensor, *prepared: Tensor) -> Tensor:
        return (probabilities * self.critic(*prepared)).sum(-1)


class QueueNetwork(CutPolicy):
    """The queues set a price for each trait of a cut, and a cut's score is what it comes to."""

    TRAITS, LATENESS = 10, 5  # The place of the trait that `queue_aware` goes by.

    def __init__(self, prior: float) -> None:
        super().__init__()
        self.prices = mlp(QUEUE_FEATURES, 2 * WIDTH, 2 * WIDTH, self.TRAITS, last_gain=0.01)
        self.prices.get_parameter("4.bias").data[self.LATENESS] = -prior
        self.critic = mlp(QUEUE_FEATURES, 2 * WIDTH, 2 * WIDTH, 1)

    def forward(self, queues: Tensor, cuts: Tensor) -> Tensor:
        return self.scores(*self.prepare(queues, cuts))

    def prepare(self, *observation: Tensor) -> tuple[Tensor, ...]:
        queues, cuts = observation
        uses = (cuts > 0).float()
        finish = (cuts + uses * queues[:, None, :3]).sum(-1, keepdim=True)
        terminal, link, server = cuts[..., :1], cuts[..., 1:2], cuts[..., 2:]
        traits = (
            terminal / (terminal[:, -1:] + 1e-9),
            server / (server[:, :1] + 1e-9),
            (link / (queues[:, None, 11:] + 1e-9)).clamp(max=2),
            uses[..., :1],
            uses[..., 2:],
            (finish - finish.amin(1, keepdim=True)).clamp(max=2),
            torch.sigmoid(8 * (finish - 1)),
            torch.sigmoid(8 * (finish - 0.6)),
            # A stage that is not preempted holds up the most urgent class for this long.
            (terminal / queues[:, None, 7:8]).clamp(max=2).square() / 2,
            (server / queues[:, None, 7:8]).clamp(max=2).square() / 2,
        )
        return 3 * (queues.clamp(max=2.5) + 0.01).sqrt() - 2, torch.cat(traits, -1)

    def scores(self, *prepared: Tensor) -> Tensor:
        queues, traits = prepared
        return 4 * (traits @ self.prices(queues)[..., None]).squeeze(-1)

    def value(self, probabilities: Tensor, *prepared: Tensor) -> Tensor:
        return 4 * self.critic(prepared[0]).squeeze(-1)


class PooledCritic(nn.Module):
    """A value for a whole cell, from the mean of its senders' encodings."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.encode = mlp(features, WIDTH, WIDTH)
        self.judge = mlp(WIDTH, WIDTH, 1, last_gain=0.1)

    def forward(self, rows: Tensor, sending: Tensor) -> Tensor:
        total = (self.encode(rows) * sending[..., None]).sum(-2)
        return self.judge(total / sending.sum(-1, keepdim=True).clamp(min=1)).squeeze(-1)


class ShareActor(RowScorer):
    """An action for each link, as `shares_of` reads them."""

    def __init__(self) -> None:
        super().__init__(LINK_FEATURES)

    def forward(self, links: Tensor) -> Tensor:
        return super().forward(links) / SHARE_RANGE
