"""What a learned partitioner or allocator sees, the same in training and in use.

Every number is a ratio, so a policy carries over to other models, devices and networks.
"""

import math
from collections.abc import Collection, Sequence
from math import log1p
from struct import Struct
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sim.policy.views import CellView, LinkView, OptionsView, ServerView, TaskView, TerminalView
from sim.scenario.schema.settings import Settings

Floats: TypeAlias = NDArray[np.float64]
Features: TypeAlias = NDArray[np.float32]

BOUND: Final = 8.0
"""Features are clipped to plus or minus this."""
SHARE_RANGE: Final = 3.0
"""An action of 1 weighs e³, and one of -1 e⁻³."""
QUEUE_FEATURES: Final = 12
LINK_FEATURES: Final = 4
_NEVER_S: Final = 1e9  # For a time that is infinite, such as an upload without a link.
_TINY: Final = 1e-12
_LOG_2: Final = math.log(2)
_FLOAT32: Final = np.dtype(np.float32)
_from_iterable: Final = np.fromiter
_put_queue_features: Final[Any] = Struct(f"{QUEUE_FEATURES}f").pack_into


def vector(numbers: list[float]) -> Features:
    return _from_iterable(numbers, _FLOAT32, len(numbers))


def stage_times_s(options: OptionsView, cuts: int = 0) -> list[float]:
    """Three for each cut: on the terminal, on the uplink, and all else, with any result's way.

    The last three are repeated until there are `cuts`.
    """
    times_s: list[float] = []
    own, upload, relay = options.terminal_s, options.upload_s, options.relay_s
    server, result = options.server_s, options.result_s
    for cut in range(len(own)):
        own_s: float = own[cut]
        upload_s: float = upload[cut]
        other_s: float = relay[cut] + server[cut] + result[cut]
        times_s.append(own_s if own_s < _NEVER_S else _NEVER_S)
        times_s.append(upload_s if upload_s < _NEVER_S else _NEVER_S)
        times_s.append(other_s if other_s < _NEVER_S else _NEVER_S)
    return times_s + times_s[-3:] * (cuts - len(times_s) // 3)


def latency_s(times_s: list[float], cut: int) -> float:
    return times_s[3 * cut] + times_s[3 * cut + 1] + times_s[3 * cut + 2]


def quickest_s(times_s: list[float]) -> float:
    """The latency of offloading everything or nothing, whichever is less."""
    return max(min(latency_s(times_s, 0), latency_s(times_s, -1)), _TINY)


def paper_state(options: OptionsView, cuts: int = 0) -> Features:
    """The A3C-PPO paper's state for a cut: the stages' times, in units of the quicker end."""
    times_s = stage_times_s(options, cuts)
    unit_s = quickest_s(times_s)
    return vector([t / unit_s if t / unit_s < BOUND else BOUND for t in times_s])


def cut_times_s(options: OptionsView, cuts: int = 0) -> Floats:
    """`stage_times_s`, with a row for each cut."""
    return np.array(stage_times_s(options, cuts)).reshape(-1, 3)


def relative_times(times_s: Floats) -> Features:
    """`paper_state` for many tasks at once, from their `cut_times_s`."""
    ends_s = np.minimum(times_s[..., 0, :].sum(-1), times_s[..., -1, :].sum(-1))
    relative = times_s / np.maximum(ends_s, _TINY)[..., None, None]
    return np.minimum(relative, BOUND).astype(np.float32)


class _History:
    """What the tasks bound for one server have shown."""

    def __init__(self) -> None:
        self.count = self.work_s = self.latest_s = 0.0  # Tasks and their work, fading with age.
        self.backlogs_s: dict[TerminalView, float] = {}  # At each terminal's latest task.
        self.total_backlog_s = 0.0


class _Described:
    """What follows from a task's options alone."""

    def __init__(self, task: TaskView, cuts: int, history: _History) -> None:
        options = task.options
        times_s, server = stage_times_s(options, cuts), options.server
        self.options, self.history = options, history
        self.processor = server.processor if server else None
        skips_uplink = options.upload_bits[0] and not options.upload_s[0] and options.hops
        self.first_link = options.hops[0] if skips_uplink else task.terminal.uplink
        self.is_last_here = _is_last(task, task.terminal.processor)
        self.is_last_there = server is None or _is_last(task, server.processor)
        self.quickest_s = quickest_s(times_s)
        self.work_s = min(max(options.server_s[0], _TINY), _NEVER_S)  # If offloaded whole.
        local_s = options.terminal_s[-1]
        terminals = len(server.terminals) * self.work_s / local_s if server and local_s else 0.0
        # Of the server and its terminals, in workers of the server.
        self.capacity = terminals + (server.processor.workers if server else 1.0)
        self.server_part = 1 - terminals / self.capacity
        self._times_s = self._scaled = vector([0.0] * QUEUE_FEATURES + times_s)
        self._unit_s = -1.0

    def template(self, unit_s: float) -> Features:
        """A new observation with the cuts' times in it."""
        # Equal deadlines differ by the rounding of the clock, far below single precision.
        if not -1e-10 * unit_s < unit_s - self._unit_s < 1e-10 * unit_s:
            self._unit_s, self._scaled = unit_s, np.minimum(self._times_s / unit_s, BOUND)
        return self._scaled.copy()


def _is_last(task: TaskView, station: Any) -> bool:
    """Whether no class is served after the task's, so that its wait is the whole backlog."""
    ranks = station.ledger.ranks
    return bool(ranks[task.kind.index] == max(ranks))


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
        self._histories: dict[ServerView | None, _History] = {}

    def observe(self, task: TaskView) -> Features:
        options, terminal, now_s = task.options, task.terminal, task.arrival_s
        key = terminal, task.kind
        known = self._known.get(key)
        if known is None or known.options is not options:
            if options.server not in self._histories:
                self._histories[options.server] = _History()
            history = self._histories[options.server]
            known = self._known[key] = _Described(task, self._cuts, history)
        history, own, server = known.history, terminal.processor, known.processor

        deadline_s = task.deadline_s - now_s
        if not 0 < deadline_s < math.inf:
            deadline_s = max(self._longest_s, 20 * known.quickest_s)
        longest_s = self._longest_s if self._longest_s > deadline_s else deadline_s
        shortest_s = self._shortest_s if self._shortest_s < deadline_s else deadline_s

        own_s: float = own.backlog_s()
        server_s: float = server.backlog_s() if server is not None else 0.0
        here_s: float = own_s if known.is_last_here or not own_s else own.wait_s(task)
        there_s: float = server_s
        if server is not None and server_s and not known.is_last_there:
            there_s = server.wait_s(task)
        if own_s > BOUND * longest_s:
            own_s = BOUND * longest_s
        memory_s = 2 * longest_s
        kept = math.exp((history.latest_s - now_s) / memory_s)
        history.latest_s = now_s
        history.count = history.count * kept + 1
        history.work_s = history.work_s * kept + known.work_s
        history.total_backlog_s += own_s - history.backlogs_s.get(terminal, 0.0)
        history.backlogs_s[terminal] = own_s

        numbers = [
            here_s / deadline_s,
            known.first_link.wait_s(task) / deadline_s,
            there_s / deadline_s,
            own_s / longest_s,
            abs(history.total_backlog_s) / (longest_s * len(history.backlogs_s)),
            server_s / longest_s,
            deadline_s / longest_s,
            shortest_s / deadline_s,
            known.work_s * history.count / history.work_s,
            history.work_s / (memory_s * known.capacity),
            known.server_part,
            known.quickest_s / deadline_s,
        ]
        observation = known.template(deadline_s)
        if max(numbers) > BOUND:
            numbers = [min(number, BOUND) for number in numbers]
        _put_queue_features(observation, 0, *numbers)
        return observation

    def __call__(self, task: TaskView) -> Features:
        return self.observe(task)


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
    senders = cell.senders
    part = 1 / len(senders)
    share_hz = part * cell.bandwidth_hz
    rows, mean_size, mean_rate = [], 0.0, 0.0
    for link in senders:
        size, rate = log1p(link.demand_bits), log1p(link.rate_bps(share_hz))
        rows.append([size, rate, (log1p(link.rate_bps(2 * share_hz)) - rate) / _LOG_2, part])
        mean_size += part * size
        mean_rate += part * rate
    for row in rows:
        size, rate = row[0] - mean_size, row[1] - mean_rate
        row[0] = BOUND if size > BOUND else -BOUND if size < -BOUND else size
        row[1] = BOUND if rate > BOUND else -BOUND if rate < -BOUND else rate
    return rows


def shares_of(senders: Collection[LinkView], actions: Sequence[float]) -> dict[LinkView, float]:
    """An allocator's answer, from a number between -1 and 1 for each sender. Others are ignored."""
    weights, total = [], 0.0
    for place in range(len(senders)):
        a = actions[place]
        weights.append(math.exp(SHARE_RANGE * (1.0 if a > 1.0 else -1.0 if a < -1.0 else a)))
        total += weights[place]
    return {link: weights[place] / total for place, link in enumerate(senders)}
