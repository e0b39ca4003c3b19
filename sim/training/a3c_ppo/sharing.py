"""What the learners of bandwidth shares have in common."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sim.training.a3c_ppo.networks import ShareActor
from sim.training.a3c_ppo.rounds import Uploads


class Game:
    """Each step is a round drawn from a pool, and its reward is minus its transmission time.

    The paper normalises that without saying how. Here equal shares get -1.
    """

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self._equal_s = uploads.total_s(uploads.equal)
        self._features = uploads.features()

    def draw(self, rng: np.random.Generator, *shape: int) -> NDArray[np.int64]:
        return rng.integers(len(self._uploads), size=shape)

    def observe(self, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        """The links' features, and which of them send."""
        sending = torch.from_numpy(self._uploads.present[rows]).float()
        return torch.from_numpy(self._features[rows]), sending

    def rewards(self, rows: NDArray[np.int64], actions: Tensor) -> Tensor:
        uploads = self._uploads.take(rows.ravel())
        shares = uploads.shares(actions.flatten(0, -2).numpy())
        ratios = uploads.total_s(shares).reshape(rows.shape) / self._equal_s[rows]
        return torch.from_numpy(-ratios).float()


class Sharer(Protocol):
    actor: ShareActor
    parts: dict[str, Any]  # For checkpoints.

    def train(self, game: Game, seed: list[int], pace: float) -> None:
        """`episodes` episodes in each worker. `pace` multiplies the learning rate."""
