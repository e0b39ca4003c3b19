"""The default observations and actions for cuts and shares, as vectors of a fixed size.

The environments and the `agent` policies share them, so an agent runs as it was trained.
"""

import math
from operator import attrgetter
from typing import Any

import numpy as np

from sim.hardware.replay import split
from sim.policy.features import (
    BOUND,
    LINK_FEATURES,
    QUEUE_FEATURES,
    Features,
    QueueObserver,
    cut_times_s,
    link_features,
    relative_times,
    shares_of,
)
from sim.policy.views import CellView, LinkView, TaskView
from sim.scenario.schema import Settings

FEWEST_FRACTIONS = 11  # A divisible task can be divided at least into tenths.
_deadline_s = attrgetter("deadline_s")


def most_cuts(settings: Settings) -> int:
    """The largest number of cuts that any task has, and at least 2."""
    counts = [2]
    for group in settings.terminals.values():
        for name in settings.classes_of(group):
            if (model := settings.tasks[name].model) and group.device.name:
                own = settings.catalogue.get(model, group.device.name)
                counts.append(len(split(own, settings.server_profiles(model)).upload_bits))
    return max(counts)


def most_senders(settings: Settings) -> int:
    """How many terminals can share one band."""
    terminals = sum(group.size for group in settings.terminals.values())
    limits = [group.max_terminals or terminals for group in settings.uavs.values()]
    if any(map(settings.is_direct, settings.servers)):
        limits.append(terminals)
    return max(1, min(terminals, max(limits, default=1)))


class CutCoding:
    """Action k runs k blocks on the terminal, or all of them if the task has fewer."""

    KIND = "cut_agent"
    NAMES = ("cut", "queue_free_cut")

    def __init__(self, settings: Settings, queue_free: bool, cuts: int) -> None:
        self.name, self.cuts = self.NAMES[queue_free], cuts
        divisible = any(task.divisible for task in settings.tasks.values())
        self.actions = max(cuts, FEWEST_FRACTIONS * divisible)
        self.observed = 3 * cuts + (0 if queue_free else QUEUE_FEATURES)
        self.observe = self._times if queue_free else QueueObserver(settings, cuts).__call__

    def _times(self, task: TaskView) -> Features:
        return relative_times(cut_times_s(task.options, self.cuts)).ravel()

    def decode(self, task: TaskView, action: Any) -> float:
        try:
            cut = int(action)
        except (TypeError, ValueError, OverflowError):
            cut = -1
        if not 0 <= cut < self.actions or cut != action:
            last = self.actions - 1
            raise ValueError(f"an action is a whole number from 0 to {last}, not {action!r}")
        if task.kind.divisible:
            return cut / (self.actions - 1)
        return min(cut, len(task.options.total_s) - 1)


class ShareCoding:
    """A row of the observation and a number of the action for each sender, in their order."""

    KIND = "share_agent"
    COLUMNS = LINK_FEATURES + 2

    def __init__(self, places: int) -> None:
        self.places = places

    def observe(self, cell: CellView) -> Features:
        uplinks = [link.terminal.uplink for link in cell.senders]
        tasks = [task for uplink in uplinks for task in uplink.serving]
        first = min(tasks, key=_deadline_s)
        since_s = first.arrival_s
        numbers: list[float] = []
        for row, uplink, task in zip(link_features(cell), uplinks, tasks, strict=True):
            # 1 for the task that is due first, falling to 0 for one without a deadline.
            span_s = task.deadline_s - since_s
            urgency = (first.deadline_s - since_s) / span_s if 0 < span_s < math.inf else 0.0
            numbers += (*row, urgency, min(uplink.queue_length / 4, BOUND))
        observation = np.zeros(self.places * self.COLUMNS, np.float32)
        observation[: len(numbers)] = numbers
        return observation

    def decode(self, cell: CellView, action: Any) -> dict[LinkView, float]:
        array = np.asarray(action, np.float64)
        if array.shape != (self.places,) or any(map(math.isnan, numbers := array.tolist())):
            raise ValueError(f"an action is {self.places} numbers from -1 to 1, not {action!r}")
        return shares_of(cell.senders, numbers)
