"""Trained ISCC controllers. Each runs an exported actor, and carries its memory between slots."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from sim.policies.iscc import IsccController
from sim.policies.learned.weights import open_weights
from sim.policy.views import SlotView

KIND = "iscc_actor"


class TrainedActor(IsccController):
    shipped: ClassVar[str]

    def __init__(self, weights: Path | None = None) -> None:
        self._session = open_weights(weights or self.shipped, KIND)
        self._memory = np.zeros((1, self._session.get_inputs()[1].shape[1]), np.float32)

    def __call__(self, view: SlotView) -> dict[str, list[tuple[float, ...]]]:
        assert view.iscc is not None
        inputs = {"observation": view.iscc.observation[None], "memory": self._memory}
        action, self._memory = self._session.run(("action", "next_memory"), inputs)
        # onnxruntime's sigmoid is an approximation that can pass 0 or 1 by a rounding error.
        return {"iscc": [tuple(min(max(share, 0.0), 1.0) for share in action[0].tolist())]}


class D3pgLight(TrainedActor):
    """The paper's method: feature fusion, an LSTM and two small layers."""

    shipped = "d3pg_light"


class D3pg(TrainedActor):
    """The paper's "original D3PG", taken to be a 202-202 DDPG."""

    shipped = "d3pg"


class Td3(TrainedActor):
    """A 256-256 actor trained by TD3."""

    shipped = "td3"


class Ddpg(TrainedActor):
    """A 256-256 actor trained by DDPG."""

    shipped = "ddpg"
