"""Control by slots as a PettingZoo Parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from sim.envs.control import ControlEnv
from sim.envs.episodes import Observe, Reward, Source
from sim.world.measure.run import Run

ByAgent = dict[str, Any]


class ControlParallelEnv(ParallelEnv, EzPickle):  # type: ignore[type-arg]
    """The scenario's `control.agents`, named after their nodes. All act until the episode ends.

    `observation` and `reward` are functions of an agent's `SlotView` at the end of the step.
    """

    metadata = {"name": "sagsim_control_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        scenario: Source = "edge_deadlines",
        observation: Observe | None = None,
        reward: Reward | None = None,
    ) -> None:
        EzPickle.__init__(self, scenario, observation, reward)
        joint = ControlEnv(scenario, observation, reward)
        self.episodes, self.exported_as = joint.episodes, joint.exported_as
        self.possible_agents = joint.agents
        self.agents: list[str] = []
        self._spaces: dict[str, tuple[Box, Box]] = {a: joint.spaces(1) for a in joint.agents}
        self._entropy = np.random.default_rng()

    def observation_space(self, agent: str) -> Box:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Box:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        episodes = self.episodes
        episodes.begin(seed, self._entropy)
        self.agents = list(self.possible_agents)
        infos = {agent: {"replication": episodes.replications.latest} for agent in self.agents}
        return episodes.observations(), infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        outcome = self.episodes.step_apart(actions)
        if self.episodes.over:
            self.agents = []
        return outcome

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.episodes.result()
