"""What a learned partitioner or allocator sees, the same in training and in use.

Every number is a ratio, so a policy carries over to other models, devices and networks.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sim.policy.views import CellView, LinkView, OptionsView, ServerView, TaskView, TerminalView
from sim.scenario.schema.settings import Settings

Floats: TypeAlias = NDArray[np.float64]
Features: TypeAlias = NDArray[np.float32]

BOUND = 8.0
"""Features are clipped to plus or minus this."""
SHARE_RANGE = 3.0
"""An action of 1 weighs e³, and one of -1 e⁻³."""
QUEUE_FEATURES = 12
LINK_FEATURES = 4
_NEVER_S = 1e9  # For a time that is infinite, such as an upload without a link.
_TINY = 1e-12


def cut_times_s(options: OptionsView, cuts: int = 0) -> Floats:
    """A row for each cut: on the terminal, on the uplink, and beyond it.

    The last row is repeated until there are `cuts`.
    """
    remote_s = np.add(options.relay_s, options.server_s)
    times_s = np.minimum(np.array([options.terminal_s, options.upload_s, remote_s]).T, _NEVER_S)
    return times_s[np.minimum(np.arange(max(cuts, len(times_s))), len(times_s) - 1)]


def quicker_end_s(times_s: Floats) -> Any:
    """The latency of offloading everything or nothing, whichever is less."""
    ends_s = np.minimum(times_s[..., 0, :].sum(-1), times_s[..., -1, :].sum(-1))
    return np.maximum(ends_s, _TINY)


def relative_times(times_s: Floats) -> Features:
    """The A3C-PPO paper's state for a cut, in units of the quicker end."""
    relative = times_s / quicker_end_s(times_s)[..., None, None]
    return np.minimum(relative, BOUND).astype(np.float32)


class _History:
    """What the tasks bound for one server have shown."""

    __slots__ = ("backlogs_s", "count", "latest_s", "total_backlog_s", "work_s")

    def __init__(self) -> None:
        self.count = self.work_s = self.latest_s = 0.0  # Tasks and their work, fading with age.
        self.backlogs_s: dict[TerminalView, float] = {}  # At each terminal's latest task.
        self.total_backlog_s = 0.0


class _Described(NamedTuple):
    """What follows from a task's options alone."""

    options: OptionsView
    history: _History
    template: Features
    quickest_s: float
    work_s: float  # On the server, if offloaded whole.
    capacity: float  # Of the server and its terminals, in workers of the server.
    server_part: float


class QueueObserver:
    """`QUEUE_FEATURES` numbers, then the cuts' times in units of the task's deadline.

    It remembers the tasks that it has seen, so use a new one for each run and show it each once.
    That memory stands in for a look at other terminals, whose number then costs nothing.
    """

    def __init__(self, settings: Settings, cuts: int = 0) -> None:
        deadlines_s = [task.deadline.mean for task in settings.tasks.values() if task.deadline]
        self._shortest_s = max(min(deadlines_s, default=math.inf), _TINY)
        self._longest_s = max(deadlines_s, default=0.0)
        self._cuts = cuts
        self._known: dict[object, _Described] = {}
        self._histories: dict[ServerView | None, _History] = defaultdict(_History)

    def __call__(self, task: TaskView) -> Features:
        options, terminal, now_s = task.options, task.terminal, task.arrival_s
        known = self._known.get((terminal, task.kind))
        if known is None or known.options is not options:
            known = self._known[terminal, task.kind] = self._describe(options)
        _, history, template, quickest_s, work_s, capacity, server_part = known

        deadline_s = task.deadline_s - now_s
        if not 0 < deadline_s < math.inf:
            deadline_s = max(self._longest_s, 20 * quickest_s)
        longest_s = self._longest_s if self._longest_s > deadline_s else deadline_s
        shortest_s = self._shortest_s if self._shortest_s < deadline_s else deadline_s

        own_s = min(terminal.processor.backlog_s(), BOUND * longest_s)
        server_s = options.server.processor.backlog_s() if options.server else 0.0
        memory_s = 2 * longest_s
        kept = math.exp((history.latest_s - now_s) / memory_s)
        history.latest_s = now_s
        history.count = history.count * kept + 1
        history.work_s = history.work_s * kept + work_s
        history.total_backlog_s += own_s - history.backlogs_s.get(terminal, 0.0)
        history.backlogs_s[terminal] = own_s

        observation = template / deadline_s
        observation[:QUEUE_FEATURES] = (
            own_s and terminal.processor.wait_s(task) / deadline_s,
            terminal.uplink.wait_s(task) / deadline_s,
            server_s and options.server.processor.wait_s(task) / deadline_s,  # type: ignore[union-attr]
            own_s / longest_s,
            abs(history.total_backlog_s) / (longest_s * len(history.backlogs_s)),
            server_s / longest_s,
            deadline_s / longest_s,
            shortest_s / deadline_s,
            work_s * history.count / history.work_s,
            history.work_s / (memory_s * capacity),
            server_part,
            quickest_s / deadline_s,
        )
        return np.minimum(observation, BOUND, out=observation)

    def _describe(self, options: OptionsView) -> _Described:
        times_s, server = cut_times_s(options, self._cuts), options.server
        template = np.concatenate([np.zeros(QUEUE_FEATURES), times_s.ravel()], dtype=np.float32)
        work_s = min(max(options.server_s[0], _TINY), _NEVER_S)
        local_s = options.terminal_s[-1]
        terminals = len(server.terminals) * work_s / local_s if server and local_s else 0.0
        capacity = terminals + (server.processor.workers if server else 1)
        sizes = float(quicker_end_s(times_s)), work_s, capacity, 1 - terminals / capacity
        return _Described(options, self._histories[server], template, *sizes)


def split_queue_observation(observations: Any) -> tuple[Any, Any]:
    """A batch from `QueueObserver`, as its first numbers and a row for each cut."""
    cuts = observations[:, QUEUE_FEATURES:].reshape(len(observations), -1, 3)
    return observations[:, :QUEUE_FEATURES], cuts


# The rest is in plain Python, which for a handful of senders is several times quicker than arrays.
# `sim.training.a3c_ppo.rounds.Uploads` does the same for thousands of cells at once.


def link_features(cell: CellView) -> list[list[float]]:
    """The A3C-PPO paper's state, as a row for each sender in their order.

    Its size and its rate on an equal share (logarithms, less their means over the senders), how
    its rate grows with bandwidth (which its gain decides), and one over the number of senders.
    """
    part = 1 / len(cell.senders)
    share_hz = part * cell.bandwidth_hz
    rows, mean_size, mean_rate = [], 0.0, 0.0
    for link in cell.senders:
        size, rate = math.log1p(link.demand_bits), math.log1p(link.rate_bps(share_hz))
        growth = (math.log1p(link.rate_bps(2 * share_hz)) - rate) / math.log(2)
        rows.append([size, rate, growth, part])
        mean_size += part * size
        mean_rate += part * rate
    for row in rows:
        row[0] = max(-BOUND, min(row[0] - mean_size, BOUND))
        row[1] = max(-BOUND, min(row[1] - mean_rate, BOUND))
    return rows


def shares_of(senders: Collection[LinkView], actions: Sequence[float]) -> dict[LinkView, float]:
    """An allocator's answer, from a number between -1 and 1 for each sender. Others are ignored."""
    weights = [math.exp(SHARE_RANGE * max(-1, min(a, 1))) for a in actions[: len(senders)]]
    total = sum(weights)
    return {link: weight / total for link, weight in zip(senders, weights, strict=True)}
