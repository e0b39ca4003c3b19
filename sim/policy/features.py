"""What a learned partitioner or allocator sees, the same in training and in use.

Every number is a ratio, so a policy carries over to other models, devices and networks.
"""

import math
from collections.abc import Collection
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.policy.views import CellView, LinkView, OptionsView, ServerView, TaskView
from sim.scenario.schema import Settings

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
_NEIGHBOURS = 8  # Looked at for a decision, so that its cost does not grow with the cell.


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
    return np.minimum(relative, BOUND).astype(np.float32)  # type: ignore[no-any-return]


class _Arrivals:
    """Tasks bound for one server, and their work there, both fading with age."""

    __slots__ = ("count", "latest_s", "work_s")

    def __init__(self) -> None:
        self.count = self.work_s = self.latest_s = 0.0


class QueueObserver:
    """`QUEUE_FEATURES` numbers, then the cuts' times in units of the task's deadline.

    It remembers the tasks that it has seen, so use a new one for each run and show it each once.
    """

    def __init__(self, settings: Settings, cuts: int = 0) -> None:
        deadlines_s = [task.deadline.mean for task in settings.tasks.values() if task.deadline]
        self._shortest_s = max(min(deadlines_s, default=math.inf), _TINY)
        self._longest_s = max(deadlines_s, default=0.0)
        self._cuts = cuts
        self._known: dict[Any, tuple[OptionsView, Features, float, float, float]] = {}
        self._arrivals: dict[ServerView | None, _Arrivals] = {}

    def __call__(self, task: TaskView) -> Features:
        options, terminal, now_s = task.options, task.terminal, task.arrival_s
        known = self._known.get((terminal, task.kind))
        if known is None or known[0] is not options:
            known = self._known[terminal, task.kind] = self._describe(options)
        _, template, quickest_s, work_s, speed = known

        deadline_s = task.deadline_s - now_s
        if not 0 < deadline_s < math.inf:
            deadline_s = max(self._longest_s, 20 * quickest_s)
        longest_s = self._longest_s if self._longest_s > deadline_s else deadline_s
        shortest_s = self._shortest_s if self._shortest_s < deadline_s else deadline_s

        server = options.server
        arrivals = self._arrivals.get(server) or self._arrivals.setdefault(server, _Arrivals())
        memory_s = 2 * longest_s
        kept = math.exp((arrivals.latest_s - now_s) / memory_s)
        arrivals.count = arrivals.count * kept + 1
        arrivals.work_s = arrivals.work_s * kept + work_s
        arrivals.latest_s = now_s

        own_s = terminal.processor.backlog_s()
        server_wait_s = server_s = others_s = 0.0
        workers, peers = 1.0, 0
        if server:
            processor, others = server.processor, server.terminals
            server_wait_s, server_s = processor.wait_s(task), processor.backlog_s()
            workers, peers = processor.workers, len(others)
            for other in islice(others, _NEIGHBOURS):
                others_s += own_s if other is terminal else other.processor.backlog_s()
        capacity = workers + peers * speed

        observation = template / deadline_s
        observation[:QUEUE_FEATURES] = (
            own_s and terminal.processor.wait_s(task) / deadline_s,
            terminal.uplink.wait_s(task) / deadline_s,
            server_wait_s / deadline_s,
            own_s / longest_s,
            others_s / (longest_s * (min(peers, _NEIGHBOURS) or 1)),
            server_s / longest_s,
            deadline_s / longest_s,
            shortest_s / deadline_s,
            work_s * arrivals.count / arrivals.work_s,
            arrivals.work_s / (memory_s * capacity),
            1 - peers * speed / capacity,
            quickest_s / deadline_s,
        )
        return np.minimum(observation, BOUND, out=observation)

    def _describe(self, options: OptionsView) -> tuple[OptionsView, Features, float, float, float]:
        times_s = cut_times_s(options, self._cuts)
        template = np.concatenate([np.zeros(QUEUE_FEATURES), times_s.ravel()], dtype=np.float32)
        work_s = min(max(options.server_s[0], _TINY), _NEVER_S)
        local_s = options.terminal_s[-1]
        speed = work_s / local_s if local_s else 0.0  # Of the terminal, in workers of the server.
        return options, template, float(quicker_end_s(times_s)), work_s, speed


def split_queue_observation(observations: Any) -> tuple[Any, Any]:
    """A batch from `QueueObserver`, as its first numbers and a row for each cut."""
    cuts = observations[:, QUEUE_FEATURES:].reshape(len(observations), -1, 3)
    return observations[:, :QUEUE_FEATURES], cuts


def link_features(bits: Floats, rates: Floats, doubled_rates: Floats, sending: Any) -> Features:
    """A row for each link, from its rates on an equal share of the band and on twice that.

    The paper's state: the size and the rate (logarithms, less their means over the senders), how
    the rate grows with bandwidth (which the gain decides), and the number of senders.
    """
    count = np.maximum(sending.sum(-1, keepdims=True), 1)
    rows = np.empty((*bits.shape, LINK_FEATURES), np.float32)
    log_rates = np.log(rates + 1.0)
    for column, logs in enumerate((np.log(bits + 1.0), log_rates)):
        rows[..., column] = logs - (logs * sending).sum(-1, keepdims=True) / count
    rows[..., 2] = (np.log(doubled_rates + 1.0) - log_rates) / math.log(2)
    rows[..., 3] = 1 / count
    rows *= sending[..., None]
    return rows.clip(-BOUND, BOUND, out=rows)


def cell_features(cell: CellView) -> Features:
    """`link_features` of the senders, in their order."""
    share_hz = cell.bandwidth_hz / len(cell.senders)
    columns = np.array(
        [
            (link.demand_bits, link.rate_bps(share_hz), link.rate_bps(2 * share_hz))
            for link in cell.senders
        ]
    ).T
    return link_features(columns[0], columns[1], columns[2], np.ones(len(cell.senders), bool))


def softmax_shares(actions: ArrayLike, sending: Any = True) -> Floats:
    """Shares of the band from a number between -1 and 1 for each link."""
    weights = np.exp(SHARE_RANGE * np.asarray(actions, np.float64).clip(-1, 1)) * sending
    return weights / np.maximum(weights.sum(-1, keepdims=True), _TINY)  # type: ignore[no-any-return]


def shares_of(senders: Collection[LinkView], actions: Any) -> dict[LinkView, float]:
    """An allocator's answer. Actions beyond the senders' are ignored."""
    shares = softmax_shares(actions[: len(senders)]).tolist()
    return dict(zip(senders, shares, strict=True))
