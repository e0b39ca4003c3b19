"""Trained ISCC controllers. Each runs an exported actor, and carries its memory between slots."""

from pathlib import Path
from typing import ClassVar

from sim.policies.learned.network import NetworkPolicy
from sim.policies.learned.weights import open_weights
from sim.policy.codings import IsccCoding

KIND = IsccCoding().kind


class TrainedActor(NetworkPolicy):
    shipped: ClassVar[str]

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__(open_weights(weights or self.shipped, KIND), IsccCoding())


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
