"""Any kind of decision as a Gymnasium environment, in which its agents act as one."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle

from sim.envs.episodes import Episodes, Observe, Reward, Source, Vary
from sim.policy.views import TaskView
from sim.world.measure.run import Run
from sim.world.world import DecisionKind

_MOST = float(np.finfo(np.float32).max)


class JointEnv(gymnasium.Env[Any, Any], EzPickle):
    """Several agents' vectors are joined in order, and their rewards added.

    Without an `observation_space`, a function `observation` gives numbers, whose shape is found
    from one decision. The end of the run truncates; nothing terminates. A copy, or a pickle, is a
    new environment with the same arguments.
    """

    def __init__(
        self,
        kind: DecisionKind,
        scenario: Source,
        observation: Observe | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        reward: Reward | None = None,
        queue_free: bool = False,
        vary: Vary | None = None,
    ) -> None:
        slotted, measured = kind == "controller", observation and observation_space is None
        observe = _as_numbers(observation, slotted) if observation and measured else observation
        self.episodes = episodes = Episodes(scenario, kind, observe, reward, bool(queue_free), vary)
        coding = episodes.coding
        views = episodes.first_views() if slotted or measured else []
        self.agents: list[str] = [view.agent for view in views] if slotted else [kind]
        self.exported_as = None if observation else (coding.kind, coding.name)
        """For `sim.training.sb3.export`, where a built-in policy can see what the agent saw."""
        self._range = (-_MOST, _MOST) if measured else coding.observed_range
        self._shape: Any = observe(views[0]).shape if observe and measured else (coding.observed,)
        self.observation_space, self.action_space = self.spaces(len(self.agents))
        if observation and observation_space is not None:
            self.observation_space = observation_space

    def spaces(self, agents: int) -> tuple[Any, Any]:
        """The observations and the actions of that many agents, end to end."""
        coding, shape = self.episodes.coding, self._shape
        observations = Box(*self._range, (agents * shape[0],) if agents > 1 else shape)
        if coding.action_range is None:
            return observations, Discrete(coding.actions)
        return observations, Box(*coding.action_range, (agents * coding.actions,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.episodes.begin(seed, self.np_random)
        return self.episodes.observation(), {"replication": self.episodes.replications.latest}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.episodes.step_jointly(action)

    @property
    def view(self) -> Any:
        """What a policy would see at the pending decision; for controllers, a list."""
        views = self.episodes.pending()
        return views if self.episodes.slotted else views[0]

    @property
    def ended(self) -> list[TaskView]:
        """The tasks that ended during the latest step."""
        return self.episodes.ended

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.episodes.result()


def _as_numbers(observe: Observe, flat: bool) -> Observe:
    if flat:
        return lambda view: np.asarray(observe(view), np.float32).ravel()
    return lambda view: np.asarray(observe(view), np.float32)
