"""Controllers that need neither a model nor training."""

import numpy as np

from sim.policy.slots import ActionCoding
from sim.policy.views import Action, SlotView
from sim.scenario.schema import Settings


def none(view: SlotView) -> Action:
    """Sets nothing, which leaves every decision to the usual policies."""
    return {}


class RandomControl:
    """A uniform draw from the environment's action space, afresh in every slot."""

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        self._rng = rng
        self._coding = ActionCoding(settings) if settings.control else None

    def __call__(self, view: SlotView) -> Action:
        if self._coding is None:
            return {"iscc": [tuple(self._rng.random(3).tolist())]}
        return self._coding.decode(view, self._rng.uniform(-1, 1, self._coding.size))
