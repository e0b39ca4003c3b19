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
        self.agents = []
        self._spaces = {agent: self.slots.spaces(1) for agent in self.possible_agents}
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
        if idle := [agent for agent in agents if agent not in actions]:
            raise ValueError(f"every agent acts in every step, but {idle[0]!r} has no action")
        views, over = slots.step([actions[agent] for agent in agents])
        if over:
            self.agents = []
        return (
            {view.agent: slots.observe(view) for view in views},
            {view.agent: float(slots.reward(view)) for view in views},
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, over),
            {view.agent: {"ended": ended_in([view])} for view in views},
        )

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.slots.episodes.result()
