"""Exploration noise for a batch of episodes."""

import numpy as np
from numpy.typing import NDArray

PULL = 0.15  # The Ornstein-Uhlenbeck process's θ, as in DDPG.


class Exploration:
    """Gaussian noise, or the schedule of adaptive gradient stabilisation (AGS).

    Under AGS the noise starts as Ornstein-Uhlenbeck, is white by half-way, and ends at half its
    size. Within that size of a bound it is Beta, which piles no actions onto the bound itself.
    """

    def __init__(self, std: float, scheduled: bool, envs: int, rng: np.random.Generator) -> None:
        self._std, self._scheduled, self._rng = std, scheduled, rng
        self._drift = rng.standard_normal((envs, 3))

    def perturb(self, actions: NDArray[np.float32], progress: float) -> NDArray[np.float32]:
        """`progress` runs from 0 to 1 over training."""
        white, kick = self._rng.standard_normal((2, *actions.shape))
        if not self._scheduled:
            return np.asarray(np.clip(actions + self._std * white, 0, 1), np.float32)

        std = self._std * (1 - progress / 2)
        self._drift = (1 - PULL) * self._drift + np.sqrt(1 - (1 - PULL) ** 2) * kick
        coloured = max(1 - 2 * progress, 0)
        noisy = actions + std * (coloured**0.5 * self._drift + (1 - coloured) ** 0.5 * white)
        near = np.minimum(actions, 1 - actions) < std
        modes = actions[near]
        noisy[near] = self._rng.beta(1 + modes / std, 1 + (1 - modes) / std)
        return np.asarray(np.clip(noisy, 0, 1), np.float32)
