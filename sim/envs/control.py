"""`sagsim/Control-v0`: one step is one slot of a scenario with a `control` section."""

from gymnasium.utils import EzPickle

from sim.envs.episodes import Observe, Reward, Source
from sim.envs.joint import JointEnv


class ControlEnv(JointEnv):
    """`observation` and `reward` are functions of an agent's `SlotView` at the end of the step."""

    def __init__(
        self,
        scenario: Source = "uav_offloading",
        observation: Observe | None = None,
        reward: Reward | None = None,
    ) -> None:
        EzPickle.__init__(self, scenario, observation, reward)
        super().__init__("controller", scenario, observation, None, reward)
