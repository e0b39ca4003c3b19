"""Agents that were trained in an environment, and written by `sim.training.sb3.export`."""

from pathlib import Path

import numpy as np

from sim.policies.learned.network import NetworkPolicy
from sim.policies.learned.weights import open_weights
from sim.policy.codings import SENDER_FEATURES, CutCoding, ShareCoding
from sim.policy.features import QUEUE_FEATURES
from sim.policy.slots import SlotCoding
from sim.scenario.schema.settings import Settings


class CutAgent(NetworkPolicy):
    """Runs a network from `sagsim/Partition-v0` on the default observation."""

    def __init__(self, settings: Settings, weights: Path) -> None:
        session = open_weights(weights, "cut_agent")
        queue_free = session.get_outputs()[0].name == "queue_free_cut"
        cuts = (session.get_inputs()[0].shape[-1] - (0 if queue_free else QUEUE_FEATURES)) // 3
        super().__init__(session, CutCoding(settings, queue_free, cuts))


class ShareAgent(NetworkPolicy):
    """Runs a network from `sagsim/Bandwidth-v0` on the default observation."""

    def __init__(self, rng: np.random.Generator, weights: Path) -> None:
        session = open_weights(weights, "share_agent")
        places = session.get_inputs()[0].shape[-1] // SENDER_FEATURES
        super().__init__(session, ShareCoding(places), rng)


class SlotAgent(NetworkPolicy):
    """Runs a network from `sagsim/Control-v0`, or its parallel form, on the default observation."""

    def __init__(self, rng: np.random.Generator, settings: Settings, weights: Path) -> None:
        coding = SlotCoding(settings)
        super().__init__(open_weights(weights, coding.kind), coding, rng)

    def check(self, settings: Settings) -> None:
        (given,), (answer, *_) = self._session.get_inputs(), self._session.get_outputs()
        trained = answer.name, given.shape[-1], answer.shape[-1]
        needed = self.coding.name, self.coding.observed, self.coding.actions
        if trained != needed:
            have, need = (
                "{} from {} observed numbers with {}".format(*n) for n in (trained, needed)
            )
            raise ValueError(
                f"its weights set {have}, but each agent here sets {need}; train with the same "
                "control section and as many nodes (one agent, unless in the parallel environment)"
            )
