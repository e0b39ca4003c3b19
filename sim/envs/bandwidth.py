"""`sagsim/Bandwidth-v0`: one step shares one server's band among the terminals that send."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium

from sim.envs.episodes import Source, TaskReward, Vary, WorldEnv
from sim.policy.codings import ShareCoding, most_senders
from sim.policy.features import BOUND
from sim.policy.views import CellView, LinkView


def transmission_s(cell: CellView, shares: Mapping[LinkView, float]) -> float:
    """The time to send what is left if the shares never changed, summed over usable links."""
    rates = ((link, link.rate_bps(share * cell.bandwidth_hz)) for link, share in shares.items())
    return sum(link.demand_bits / rate for link, rate in rates if rate)


class BandwidthEnv(WorldEnv):
    """`observation` is a function of the `CellView`, and `reward` of each task that has ended.

    With `queue_free`, the default reward is the A3C-PPO paper's.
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
        self._coding = coding = ShareCoding(most_senders(self.episodes.settings))
        self.action_space = gymnasium.spaces.Box(-1, 1, (coding.places,))
        if observation:
            self.observe_with(observation, observation_space)
        else:
            space = gymnasium.spaces.Box(-BOUND, BOUND, (coding.places * coding.COLUMNS,))
            self.observe_with(coding.observe, space)
            self.exported_as = coding.KIND, "shares"

    def begun(self) -> None:
        if most_senders(self.episodes.settings) > self._coding.places:
            raise ValueError(
                f"vary put more than {self._coding.places} terminals on one band: "
                "give the scenario itself the largest number"
            )

    def to_answer(self, view: CellView, action: Any) -> dict[LinkView, float]:
        return self._coding.decode(view, action)

    def queue_free_reward(self, view: CellView, answer: Any) -> float:
        equal_s = transmission_s(view, dict.fromkeys(view.senders, 1 / len(view.senders)))
        return -transmission_s(view, answer) / equal_s if equal_s else -1.0
