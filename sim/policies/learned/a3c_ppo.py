"""The trained partitioners and allocator. Each takes its network's best action, without noise."""

from pathlib import Path

import numpy as np

from sim.policies.learned.weights import open_weights
from sim.policy.features import (
    QueueObserver,
    cut_times_s,
    link_features,
    relative_times,
    shares_of,
    split_queue_observation,
)
from sim.policy.views import CellView, LinkView, OptionsView, TaskView
from sim.scenario.schema import Settings


class Ppo:
    """The A3C-PPO paper's partitioner: a cut from its three times, blind to queues."""

    def __init__(self, weights: Path | None = None) -> None:
        self._session = open_weights(weights or "ppo", "ppo")
        self._latest: dict[object, tuple[OptionsView, int]] = {}

    def __call__(self, task: TaskView) -> int:
        key, options = (task.terminal, task.kind), task.options
        latest = self._latest.get(key)
        if latest is None or latest[0] is not options:  # In a steady network they never change.
            latest = self._latest[key] = options, self.best_cut(options)
        return latest[1]

    def best_cut(self, options: OptionsView) -> int:
        cuts = relative_times(cut_times_s(options))
        return int(self._session.run(None, {"cuts": cuts[None]})[0].argmax())


class PpoQueue:
    """A partitioner that sees the queues, trained on completion rate under `triage`."""

    def __init__(self, settings: Settings, weights: Path | None = None) -> None:
        self._session = open_weights(weights or "ppo_queue", "ppo_queue")
        self._observe = QueueObserver(settings)

    def __call__(self, task: TaskView) -> int:
        return self.best_cut(self._observe(task))

    def best_cut(self, observation: np.ndarray) -> int:
        queues, cuts = split_queue_observation(observation[None])
        return int(self._session.run(None, {"queues": queues, "cuts": cuts})[0].argmax())


class A3c:
    """The A3C-PPO paper's allocator, over the terminals that are sending."""

    def __init__(self, weights: Path | None = None) -> None:
        self._session = open_weights(weights or "a3c", "a3c")

    def __call__(self, cell: CellView) -> dict[LinkView, float]:
        if len(cell.senders) == 1:
            return dict.fromkeys(cell.senders, 1.0)
        return shares_of(cell.senders, self.actions(np.array(link_features(cell), np.float32)))

    def actions(self, links: np.ndarray) -> list[float]:
        actions: list[float] = self._session.run(None, {"links": links[None]})[0][0].tolist()
        return actions
