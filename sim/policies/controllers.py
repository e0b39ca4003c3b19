"""Controllers that need neither a model nor training."""

import numpy as np

from sim.policy.codings import IsccCoding
from sim.policy.slots import SlotCoding
from sim.policy.views import Action, SlotView
from sim.scenario.schema.settings import Settings


def none(view: SlotView) -> Action:
    """Sets nothing, which leaves every decision to the usual policies."""
    return {}


class RandomControl:
    """A uniform draw from the environment's action space, afresh in every slot."""

    def __init__(self, rng: np.random.Generator, settings: Settings) -> None:
        self._rng = rng
        self._coding = SlotCoding(settings) if settings.control else IsccCoding()

    def __call__(self, view: SlotView) -> Action:
        coding = self._coding
        assert coding.action_range
        return coding.decode(view, self._rng.uniform(*coding.action_range, coding.actions))
