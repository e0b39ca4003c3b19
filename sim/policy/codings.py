"""Decisions as vectors: what an agent observes of a view, and what its action means.

The environments and the trained policies share them, so an agent runs as it was trained.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Final

import numpy as np

from sim.hardware.replay import split
from sim.policy.features import (
    BOUND,
    LINK_FEATURES,
    QUEUE_FEATURES,
    Features,
    QueueObserver,
    link_features,
    paper_state,
    shares_of,
    vector,
)
from sim.policy.views import Action, CellView, LinkView, SlotView, TaskView
from sim.scenario.schema.nodes import Group
from sim.scenario.schema.settings import Settings

FEWEST_FRACTIONS: Final = 11  # A divisible task can be divided at least into tenths.
SENDER_FEATURES: Final = LINK_FEATURES + 2
_as_array: Final = np.asarray


class Coding:
    """One agent's vectors. A size of 0 follows the view, for a network that takes any size."""

    def __init__(self, kind: str, name: str, observed: int, actions: int) -> None:
        self.kind, self.name = kind, name
        """Of the weights, and of their network's output, which so records what it was taught."""
        self.observed, self.actions = observed, actions
        self.observed_range = -BOUND, BOUND
        self.action_range: tuple[float, float] | None = -1.0, 1.0
        """Of each of `actions` numbers. Without it, an action is one of `actions` choices."""

    def check(self, settings: Settings) -> None:
        """Raise ValueError if these vectors cannot hold that scenario's decisions."""

    def begin(self, settings: Settings) -> None:
        """Forget the run before."""

    def observe(self, view: Any) -> Features:
        raise NotImplementedError

    def observe_all(self, views: Sequence[Any]) -> Features:
        """The observations of a decision's agents, end to end."""
        return self.observe(views[0])

    def decode(self, view: Any, action: Any) -> Any:
        """What a policy would return to mean this action."""
        raise NotImplementedError


def numbers_of(action: Any, size: int) -> list[float]:
    array = _as_array(action, float)
    if array.shape != (size,):
        raise ValueError(f"an action is numbers in the shape ({size},), not {array.shape}")
    numbers: list[float] = array.tolist()
    for number in numbers:
        if number != number:
            raise ValueError(f"an action is numbers, none of them NaN, not {array}")
    return numbers


def cuts_of(settings: Settings, group: Group) -> int:
    """The largest number of cuts that a task of this group has, and at least 2."""
    counts = [2]
    for name in settings.classes_of(group):
        if (model := settings.tasks[name].model) and group.device.name:
            with suppress(LookupError):  # A class that no process may ask of this group.
                own = settings.catalogue.get(model, group.device.name)
                counts.append(len(split(own, settings.server_profiles(model)).upload_bits))
    return max(counts)


def most_cuts(settings: Settings) -> int:
    return max([2, *[cuts_of(settings, group) for _, _, group in settings.source_groups()]])


def most_senders(settings: Settings) -> int:
    """How many terminals can share one band."""
    terminals = sum(group.size for group in settings.terminals.values())
    cells = settings.access_groups().values()
    limits = [getattr(group, "max_terminals", None) or terminals for group in cells]
    return max(1, min(terminals, max(limits, default=1)))


def _cut_actions(settings: Settings, cuts: int) -> int:
    divisible = any(task.divisible for task in settings.tasks.values())
    return max(cuts, FEWEST_FRACTIONS) if cuts and divisible else cuts


class CutCoding(Coding):
    """Action k runs k blocks on the terminal, or all of them if the task has fewer.

    Without `settings` it is the A3C-PPO paper's, which is blind to queues and has no fixed size.
    """

    def __init__(self, settings: Settings | None, queue_free: bool = True, cuts: int = 0) -> None:
        name, first = ("queue_free_cut", 0) if queue_free else ("cut", QUEUE_FEATURES)
        actions = _cut_actions(settings, cuts) if settings else 0
        super().__init__("cut_agent", name, first + 3 * cuts if cuts else 0, actions)
        self.observed_range, self.action_range = (0.0, BOUND), None
        self._cuts = cuts
        self._queues = QueueObserver(settings, cuts) if settings and not queue_free else None

    def check(self, settings: Settings) -> None:
        if self._cuts and (needed := most_cuts(settings)) > self._cuts:
            raise ValueError(f"chooses among {self._cuts} cuts, but a task here has {needed}")
        if _cut_actions(settings, self._cuts) != self.actions:
            raise ValueError("has other actions with a divisible task than without one")

    def begin(self, settings: Settings) -> None:
        if self._queues:
            self._queues = QueueObserver(settings, self._cuts)

    def observe(self, view: TaskView) -> Features:
        if self._queues is None:
            return paper_state(view.options, self._cuts)
        return self._queues.observe(view)

    def decode(self, view: TaskView, action: Any) -> Any:
        cuts = len(view.options.total_s)
        last = (self.actions or cuts) - 1
        try:
            cut = int(action)
        except (TypeError, ValueError, OverflowError):
            cut = -1
        if not 0 <= cut <= last or cut != action:
            raise ValueError(f"an action is a whole number from 0 to {last}, not {action!r}")
        return cut / max(last, 1) if view.kind.divisible else min(cut, cuts - 1)


class ShareCoding(Coding):
    """A row of the observation and a number of the action for each sender, in their order.

    Without `places` it is the A3C-PPO paper's, which is blind to queues and has no fixed size.
    """

    def __init__(self, places: int = 0) -> None:
        super().__init__("share_agent", "shares", places * SENDER_FEATURES, places)

    def check(self, settings: Settings) -> None:
        if self.actions and (needed := most_senders(settings)) > self.actions:
            raise ValueError(f"serves {self.actions} terminals, but {needed} may share a band here")

    def observe(self, view: CellView) -> Features:
        rows = link_features(view)
        if not self.observed:
            return vector([number for row in rows for number in row])
        arrivals_s, deadlines_s, first = [], [], 0
        for place, link in enumerate(view.senders):
            uplink = link.terminal.uplink
            (task,) = uplink.serving
            arrivals_s.append(task.arrival_s)
            deadlines_s.append(task.deadline_s)
            if deadlines_s[place] < deadlines_s[first]:
                first = place
            rows[place] += [0.0, min(uplink.queue_length / 4, BOUND)]
        numbers: list[float] = []
        for place, row in enumerate(rows):
            # 1 for the task that is due first, falling to 0 for one without a deadline.
            if 0 < (span_s := deadlines_s[place] - arrivals_s[first]) < math.inf:
                row[LINK_FEATURES] = (deadlines_s[first] - arrivals_s[first]) / span_s
            numbers += row
        return vector(numbers + [0.0] * (self.observed - len(numbers)))

    def decode(self, view: CellView, action: Any) -> dict[LinkView, float]:
        senders = view.senders
        return shares_of(senders, numbers_of(action, self.actions or len(senders)))


class IsccCoding(Coding):
    """The preset's own observation, and its fractions (b, s, c). Others are clipped."""

    def __init__(self) -> None:
        super().__init__("iscc_actor", "action", 0, 3)
        self.action_range = 0.0, 1.0

    def check(self, settings: Settings) -> None:
        if settings.iscc is None:
            raise ValueError("needs a scenario with an 'iscc' section, such as iscc_single_uav")

    def observe(self, view: SlotView) -> Features:
        assert view.iscc is not None
        return view.iscc.observation

    def decode(self, view: SlotView, action: Any) -> Action:
        # onnxruntime's sigmoid is an approximation that can pass 0 or 1 by a rounding error.
        return {"iscc": [tuple(min(max(share, 0.0), 1.0) for share in action.tolist())]}
