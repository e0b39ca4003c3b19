"""`sagsim/Partition-v0`: one step is one task's cut."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from sim.envs.episodes import Source, TaskReward, Vary, WorldEnv
from sim.policy.codings import CutCoding, most_cuts
from sim.policy.features import BOUND, cut_times_s, quicker_end_s
from sim.policy.views import TaskView


class PartitionEnv(WorldEnv):
    """`observation` is a function of the `TaskView` to be cut, and `reward` of each that has ended.

    With `queue_free`, their defaults are the A3C-PPO paper's, which ignore all waiting.
    """

    def __init__(
        self,
        scenario: Source = "sagsin_3uav",
        observation: Callable[[TaskView], Any] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        reward: TaskReward | None = None,
        queue_free: bool = False,
        vary: Vary | None = None,
    ) -> None:
        super().__init__(scenario, "partitioner", reward, queue_free, vary)
        settings = self.episodes.settings
        self._queue_free = queue_free
        self._coding = coding = CutCoding(settings, queue_free, most_cuts(settings))
        self.action_space = gymnasium.spaces.Discrete(coding.actions)
        if observation:
            self.observe_with(observation, observation_space)
        else:
            space = gymnasium.spaces.Box(0, BOUND, (coding.observed,))
            self.observe_with(self._default_observation, space)
            self.exported_as = coding.KIND, coding.name

    def _default_observation(self, task: TaskView) -> Any:
        return self._coding.observe(task)

    def begun(self) -> None:
        settings, before = self.episodes.settings, self._coding
        coding = CutCoding(settings, self._queue_free, max(before.cuts, most_cuts(settings)))
        if (coding.cuts, coding.actions) != (before.cuts, before.actions):
            raise ValueError(
                "vary changed the number of actions: give the scenario itself the deepest model, "
                "and a divisible task if any episode has one"
            )
        self._coding = coding

    def to_answer(self, view: TaskView, action: Any) -> float:
        return self._coding.decode(view, action)

    def queue_free_reward(self, view: TaskView, answer: Any) -> float:
        times_s = cut_times_s(view.options)
        if view.kind.divisible:  # Its two parts run at once.
            latency_s = max(answer * times_s[1].sum(), (1 - answer) * times_s[0].sum())
        else:
            latency_s = times_s[answer].sum()
        return -min(float(latency_s / quicker_end_s(times_s)), BOUND)

    def action_masks(self) -> NDArray[np.bool_]:
        """The actions that differ for the pending task."""
        task, actions = self.view, self._coding.actions
        return np.arange(actions) < (actions if task.kind.divisible else len(task.options.total_s))
