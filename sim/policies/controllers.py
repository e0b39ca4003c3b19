"""Controllers that need neither a model nor training."""

import numpy as np

from sim.policy.views import Action, SlotView


def none(view: SlotView) -> Action:
    """Sets nothing, which leaves every decision to the usual policies."""
    return {}


class RandomControl:
    """Every setting is uniform over its range, afresh in every slot."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def __call__(self, view: SlotView) -> Action:
        from sim.policies.iscc import RandomAction

        return RandomAction(self._rng)(view)
