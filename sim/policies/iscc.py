"""ISCC controllers that need no training. Each sets (b, s, c) for one UAV in every slot.

`act` takes a batch of observations, so the same rule also flies a vectorised environment.
"""

from abc import ABC, abstractmethod
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sim.physics.iscc import LOG10_SNR, REPORTED, Constants, Slot, Values, slot
from sim.policy.codings import IsccCoding
from sim.policy.views import SlotView
from sim.scenario.schema.settings import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]
Actions = NDArray[np.float64]  # (batch, 3)


class Rule(ABC):
    def check(self, settings: Settings) -> None:
        IsccCoding().check(settings)

    @abstractmethod
    def act(self, constants: Constants, observations: Values, previous: Actions | None) -> Actions:
        """`previous` is None in the first slot."""

    def __call__(self, view: SlotView) -> dict[str, list[tuple[float, ...]]]:
        seen = view.iscc
        assert seen is not None
        previous = None if seen.previous is None else np.array([seen.previous])
        (action,) = self.act(seen.constants, seen.observation[None], previous).tolist()
        return {"iscc": [tuple(action)]}


class RandomAction(Rule):
    """Each fraction is uniform on [0, 1], afresh in every slot."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def act(self, constants: Constants, observations: Values, previous: Actions | None) -> Actions:
        return self._rng.random((len(observations), 3))


class Constant(Rule):
    """The same action in every slot: by default the best one for the paper's setting."""

    def __init__(self, b: Fraction = 0.657, s: Fraction = 0.289, c: Fraction = 0.468) -> None:
        self._action = np.array([(b, s, c)])

    def act(self, constants: Constants, observations: Values, previous: Actions | None) -> Actions:
        return self._action.repeat(len(observations), axis=0)


class Greedy(Rule):
    """The action with the highest reward in this slot, were the reported SNR the true one."""

    # Each grid spans a step either side of the last one's best point, and is 4 times finer.
    _GRID = np.linspace(-1, 1, 9)
    _HALF_SPANS = (1 / 2, 1 / 8, 1 / 32)

    def act(self, constants: Constants, observations: Values, previous: Actions | None) -> Actions:
        # Candidates have the shape (b, s, c, batch), and most terms vary along only some of it.
        seen = observations.T.astype(float)
        snr = 10 ** seen[LOG10_SNR]
        queue_bits = constants.bits_per_slot * np.expm1(seen[REPORTED])
        queue_flop = constants.flop_per_slot * np.expm1(seen[REPORTED + 1])
        before = None if previous is None else previous.T
        best = np.full((3, len(observations)), 0.5)
        for half_span in self._HALF_SPANS:
            grids = (best[:, None] + half_span * self._GRID[:, None]).clip(0, 1)
            candidates = grids[0, :, None, None], grids[1, :, None], grids[2]
            outcome = slot(constants, snr, queue_bits, queue_flop, candidates, before)
            scores = self._score(constants, outcome, queue_bits, queue_flop)
            winner = scores.reshape(-1, len(observations)).argmax(axis=0)
            places = np.array(np.unravel_index(winner, scores.shape[:3]))
            best = (best + half_span * self._GRID[places]).clip(0, 1)
        return best.T

    def _score(self, k: Constants, outcome: Slot, queue_bits: Values, queue_flop: Values) -> Values:
        return outcome.reward


class DriftPlusPenalty(Greedy):
    """Lyapunov control: the most of v·reward + Σ queue × service, in slots' worth of arrivals."""

    def __init__(self, v: Annotated[float, Field(gt=0)] = 100.0) -> None:
        self._v = v

    def _score(self, k: Constants, outcome: Slot, queue_bits: Values, queue_flop: Values) -> Values:
        relief = (
            queue_bits / k.bits_per_slot**2 * outcome.served_bits
            + queue_flop / k.flop_per_slot**2 * outcome.served_flop
        )
        return self._v * outcome.reward + relief
