"""`sagsim/Bandwidth-v0`: one step shares one server's band among the terminals that send."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from sim.envs.episodes import Source, TaskReward, Vary, WorldEnv
from sim.policy.features import BOUND, LINK_FEATURES, Features, cell_features, shares_of
from sim.policy.views import CellView, LinkView
from sim.scenario.schema import Settings

COLUMNS = LINK_FEATURES + 2


def most_senders(settings: Settings) -> int:
    """How many terminals can share one band."""
    terminals = sum(group.size for group in settings.terminals.values())
    limits = [group.max_terminals or terminals for group in settings.uavs.values()]
    if any(map(settings.is_direct, settings.servers)):
        limits.append(terminals)
    return max(1, min(terminals, max(limits, default=1)))


def transmission_s(cell: CellView, shares: Mapping[LinkView, float]) -> float:
    """The time to send what is left if the shares never changed, summed over usable links."""
    rates = ((link, link.rate_bps(share * cell.bandwidth_hz)) for link, share in shares.items())
    return sum(link.demand_bits / rate for link, rate in rates if rate)


class BandwidthEnv(WorldEnv):
    """An action has a number from -1 to 1 for each sender, in the order of `view.senders`.

    `observation` is a function of the `CellView`, and `reward` of each task that has ended. With
    `queue_free`, the default reward is the A3C-PPO paper's.
    """

    def __init__(
        self,
        scenario: Source = "sagsin_3uav",
        observation: Callable[[CellView], Any] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        reward: TaskReward | None = None,
        queue_free: bool = False,
        vary: Vary | None = None,
    ) -> None:
        super().__init__(scenario, "allocator", reward, queue_free, vary)
        self._places = most_senders(self.episodes.settings)
        self.action_space = gymnasium.spaces.Box(-1, 1, (self._places,))
        if observation:
            self.observe_with(observation, observation_space)
        else:
            space = gymnasium.spaces.Box(-BOUND, BOUND, (self._places * COLUMNS,))
            self.observe_with(self._senders, space)

    def begun(self) -> None:
        if self.episodes.vary and (count := most_senders(self.episodes.settings)) > self._places:
            raise ValueError(
                f"vary put up to {count} terminals on one band, but the spaces hold "
                f"{self._places}: give the scenario itself the largest number"
            )

    def _senders(self, cell: CellView) -> Features:
        rows = np.zeros((self._places, COLUMNS), np.float32)
        rows[: len(cell.senders), :LINK_FEATURES] = cell_features(cell)
        now_s = self.episodes.world.now_s
        for row, link in enumerate(cell.senders):
            uplink = link.terminal.uplink
            task = next(iter(uplink.serving))
            spent = (now_s - task.arrival_s) / (task.deadline_s - task.arrival_s or math.inf)
            rows[row, LINK_FEATURES:] = min(spent, BOUND), min(uplink.queue_length / 4, BOUND)
        return rows.ravel()

    def to_answer(self, view: CellView, action: Any) -> dict[LinkView, float]:
        numbers = np.asarray(action, np.float64)
        if numbers.shape != (self._places,) or math.isnan(numbers.sum()):
            raise ValueError(f"an action is {self._places} numbers from -1 to 1, not {action!r}")
        return shares_of(view.senders, numbers)

    def queue_free_reward(self, view: CellView, answer: Any) -> float:
        equal_s = transmission_s(view, dict.fromkeys(view.senders, 1 / len(view.senders)))
        return -transmission_s(view, answer) / equal_s if equal_s else -1.0
