"""`sagsim/Partition-v0`: one step is one task's cut."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from sim.envs.episodes import Source, TaskReward, Vary, WorldEnv
from sim.hardware.replay import split
from sim.policy.features import (
    BOUND,
    QUEUE_FEATURES,
    Features,
    QueueObserver,
    cut_times_s,
    quicker_end_s,
    relative_times,
)
from sim.policy.views import TaskView
from sim.scenario.schema import Settings

FEWEST_FRACTIONS = 11  # A divisible task can be divided at least into tenths.


def most_cuts(settings: Settings) -> int:
    """The largest number of cuts that any task has, and at least 2."""
    counts = [2]
    for group in settings.terminals.values():
        for name in settings.classes_of(group):
            if (model := settings.tasks[name].model) and group.device.name:
                own = settings.catalogue.get(model, group.device.name)
                counts.append(len(split(own, settings.server_profiles(model)).upload_bits))
    return max(counts)


class PartitionEnv(WorldEnv):
    """Action k runs k blocks on the terminal, or all of them if the task has fewer.

    `observation` is a function of the `TaskView` to be cut, and `reward` of each that has ended.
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
        self._cuts = self._actions = most_cuts(settings)
        if any(task.divisible for task in settings.tasks.values()):
            self._actions = max(self._cuts, FEWEST_FRACTIONS)
        self.action_space = gymnasium.spaces.Discrete(self._actions)
        self._observer: QueueObserver
        if observation:
            self.observe_with(observation, observation_space)
        elif queue_free:
            self.observe_with(self._times, gymnasium.spaces.Box(0, BOUND, (3 * self._cuts,)))
        else:
            space = gymnasium.spaces.Box(0, BOUND, (QUEUE_FEATURES + 3 * self._cuts,))
            self.observe_with(lambda task: self._observer(task), space)

    def begun(self) -> None:
        settings = self.episodes.settings
        if self.episodes.vary and (cuts := most_cuts(settings)) > self._cuts:
            raise ValueError(
                f"vary gave a task {cuts} cuts, but the spaces hold {self._cuts}: "
                "name the deepest model in the scenario itself"
            )
        self._observer = QueueObserver(settings, self._cuts)

    def _times(self, task: TaskView) -> Features:
        return relative_times(cut_times_s(task.options, self._cuts)).ravel()

    def to_answer(self, view: TaskView, action: Any) -> float:
        try:
            cut = int(action)
        except (TypeError, ValueError):
            cut = -1
        if not 0 <= cut < self._actions or cut != action:
            last = self._actions - 1
            raise ValueError(f"an action is a whole number from 0 to {last}, not {action!r}")
        if view.kind.divisible:
            return cut / (self._actions - 1)
        return min(cut, len(view.options.total_s) - 1)

    def queue_free_reward(self, view: TaskView, answer: Any) -> float:
        times_s = cut_times_s(view.options)
        if view.kind.divisible:  # Its two parts run at once.
            latency_s = max(answer * times_s[1].sum(), (1 - answer) * times_s[0].sum())
        else:
            latency_s = times_s[answer].sum()
        return -min(float(latency_s / quicker_end_s(times_s)), BOUND)

    def action_masks(self) -> NDArray[np.bool_]:
        """The actions that differ for the pending task, as sb3-contrib's MaskablePPO reads them."""
        task = self.view
        count = self._actions if task.kind.divisible else len(task.options.total_s)
        return np.arange(self._actions) < count
