"""Control by slots as a PettingZoo Parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from sim.envs.control import Observe, Reward, Slots, Vector, ended_in
from sim.envs.episodes import Source
from sim.world.outcome import Run

ByAgent = dict[str, Any]


class ControlParallelEnv(ParallelEnv):  # type: ignore[type-arg]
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
        self.slots = Slots(scenario, observation, reward)
        self.possible_agents = self.slots.agents
        self.agents: list[str] = []
        self.exported_as = self.slots.exported_as
        self._spaces: dict[str, tuple[Box, Box]] = {
            agent: self.slots.spaces(1) for agent in self.possible_agents
        }
        self._entropy = np.random.default_rng()

    def observation_space(self, agent: str) -> Box:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Box:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        slots = self.slots
        views = slots.begin(seed, self._entropy)
        self.agents = list(self.possible_agents)
        infos = {agent: {"replication": slots.episodes.replication} for agent in self.agents}
        return {view.agent: slots.observe(view) for view in views}, infos

    def step(
        self, actions: Mapping[str, Vector]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        slots, agents = self.slots, self.agents
        try:
            vectors = [actions[agent] for agent in agents]
        except KeyError as idle:
            raise ValueError(f"every agent acts in every step, but {idle} has no action") from None
        views, over = slots.step(vectors)
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        for agent, view in zip(agents, views):  # noqa: B905
            observations[agent], rewards[agent] = slots.observe(view), float(slots.reward(view))
            terminated[agent], truncated[agent] = False, over
            infos[agent] = {"ended": ended_in(view)}
        if over:
            self.agents = []
        return observations, rewards, terminated, truncated, infos

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.slots.episodes.result()
