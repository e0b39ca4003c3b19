"""The trained partitioners and allocator. Each takes its network's best action, without noise."""

from pathlib import Path
from typing import Any

from sim.policies.learned.network import NetworkPolicy
from sim.policies.learned.weights import open_weights
from sim.policy.codings import CutCoding, ShareCoding
from sim.policy.features import paper_state
from sim.policy.views import CellView, OptionsView, TaskView
from sim.scenario.schema.settings import Settings


class Ppo(NetworkPolicy):
    """The A3C-PPO paper's partitioner: a cut from its three times, blind to queues."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__(open_weights(weights or "ppo", "ppo"), CutCoding(None))
        self._latest: dict[object, tuple[OptionsView, int]] = {}

    def __call__(self, task: TaskView) -> int:
        key, options = (task.terminal, task.kind), task.options
        latest = self._latest.get(key)
        if latest is None or latest[0] is not options:  # In a steady network they never change.
            latest = self._latest[key] = options, self.best_cut(options)
        return latest[1]

    def best_cut(self, options: OptionsView) -> int:
        return self.act(paper_state(options))


class PpoQueue(NetworkPolicy):
    """A partitioner that sees the queues, trained on completion rate under `triage`."""

    def __init__(self, settings: Settings, weights: Path | None = None) -> None:
        session = open_weights(weights or "ppo_queue", "ppo_queue")
        super().__init__(session, CutCoding(settings, queue_free=False))


class A3c(NetworkPolicy):
    """The A3C-PPO paper's allocator, over the terminals that are sending."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__(open_weights(weights or "a3c", "a3c"), ShareCoding())

    def __call__(self, cell: CellView) -> Any:
        alone = len(cell.senders) == 1
        return dict.fromkeys(cell.senders, 1.0) if alone else super().__call__(cell)
