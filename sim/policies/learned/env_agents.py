"""Agents trained in `sagsim/Partition-v0` and `sagsim/Bandwidth-v0`, as policies."""

from pathlib import Path

from sim.policies.learned.weights import open_weights
from sim.policy.codings import CutCoding, ShareCoding, most_cuts, most_senders
from sim.policy.features import QUEUE_FEATURES
from sim.policy.views import CellView, LinkView, TaskView
from sim.scenario.schema import Settings


class CutAgent:
    """Runs a network from `sim.training.sb3.export` on the default observation."""

    def __init__(self, settings: Settings, weights: Path) -> None:
        self._session = open_weights(weights, CutCoding.KIND)
        (given,), (answer,) = self._session.get_inputs(), self._session.get_outputs()
        queue_free = answer.name == CutCoding.NAMES[True]
        cuts = (given.shape[-1] - (0 if queue_free else QUEUE_FEATURES)) // 3
        self._coding = CutCoding(settings, queue_free, cuts)

    def check(self, settings: Settings) -> None:
        if (needed := most_cuts(settings)) > self._coding.cuts:
            have = self._coding.cuts
            raise ValueError(f"its weights choose among {have} cuts, but a task here has {needed}")

    def __call__(self, task: TaskView) -> float:
        (action,) = self._session.run(None, {"observation": self._coding.observe(task)[None]})
        return self._coding.decode(task, min(action[0], self._coding.actions - 1))


class ShareAgent:
    """Runs a network from `sim.training.sb3.export` on the default observation."""

    def __init__(self, weights: Path) -> None:
        self._session = open_weights(weights, ShareCoding.KIND)
        self._coding = ShareCoding(self._session.get_inputs()[0].shape[-1] // ShareCoding.COLUMNS)

    def check(self, settings: Settings) -> None:
        if (needed := most_senders(settings)) > self._coding.places:
            have = self._coding.places
            raise ValueError(
                f"its weights serve {have} terminals, but {needed} may share a band here"
            )

    def __call__(self, cell: CellView) -> dict[LinkView, float]:
        (action,) = self._session.run(None, {"observation": self._coding.observe(cell)[None]})
        return self._coding.decode(cell, action[0])
