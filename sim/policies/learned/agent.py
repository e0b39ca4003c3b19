"""A controller trained in `sagsim/Control-v0` or its parallel form."""

from pathlib import Path

import numpy as np

from sim.policies.learned.weights import open_weights
from sim.policy.slots import WEIGHTS_KIND, ActionCoding, Observer
from sim.policy.views import Action, SlotView
from sim.scenario.schema import Settings


class Agent:
    """Runs a network from `sim.training.sb3.export` on the default observation."""

    def __init__(self, rng: np.random.Generator, settings: Settings, weights: Path) -> None:
        self._rng = rng
        self._coding, self._observe = ActionCoding(settings), Observer(settings)
        self._session = open_weights(weights, WEIGHTS_KIND)

    def check(self, settings: Settings) -> None:
        (given,), (answer, *_) = self._session.get_inputs(), self._session.get_outputs()
        trained = answer.name, given.shape[-1], answer.shape[-1]
        needed = self._coding.name, self._observe.size, self._coding.size
        if trained != needed:
            have, need = (
                "{} from {} observed numbers with {}".format(*n) for n in (trained, needed)
            )
            raise ValueError(
                f"its weights set {have}, but each agent here sets {need}; train with the same "
                "control section and as many nodes (one agent, unless in the parallel environment)"
            )

    def __call__(self, view: SlotView) -> Action:
        action, *spread = self._session.run(None, {"observation": self._observe(view)[None]})
        if spread:  # Exported with sample=True.
            action = action + spread[0] * self._rng.standard_normal(action.shape)
        return self._coding.decode(view, action[0])
