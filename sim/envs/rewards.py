"""What an agent is paid by default, and what it is told of the tasks that ended."""

from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple, TypeAlias

from sim.core.clock import REFRESH
from sim.core.step import to_ns
from sim.policy.features import BOUND, latency_s, quickest_s, stage_times_s
from sim.policy.views import CellView, LinkView, SlotView, TaskView
from sim.scenario.schema.settings import Settings
from sim.world.nodes.meter import USES
from sim.world.world import World

TaskReward: TypeAlias = Callable[[TaskView], float]
_new_tuple: Final[Any] = tuple.__new__  # Several times quicker than a NamedTuple's own.


class Ended(NamedTuple):
    """A task that ended during a step."""

    slot: int
    """The slot whose action decided it. Step n of an episode is slot n, from 0."""
    terminal: str
    task: str
    status: str
    elapsed_s: float
    energy_j: float
    cost: float


def add_ended(view: SlotView, ended: list[Ended]) -> list[Ended]:
    tasks: Any = view.ended
    for t in tasks:
        fields = t.slot, t.terminal.name, t.kind.name, t.status, t.elapsed_s, t.energy_j, t.cost
        ended.append(_new_tuple(Ended, fields))
    return ended


def task_reward(settings: Settings) -> TaskReward:
    """What an ended task is worth: minus its cost, else 1 if on time, else minus its latency."""
    if settings.objective:
        return lambda task: -task.cost
    if settings.has_deadlines:
        return lambda task: float(task.status == "on_time")
    # Otherwise losing a task at once would be the best that an agent could do.
    failed = -settings.end_s
    return lambda task: -task.elapsed_s if task.status == "on_time" else failed


class FlightBill:
    """What the objective charges an agent for its UAVs' flight, since it last asked."""

    def __init__(self, world: World, price: float) -> None:
        self._uavs, self._price = world.network.uavs, price
        self._paid_j: dict[Any, float] = {}
        self._final_j: dict[Any, float] = {}
        # The last step runs on until no task is left, but the cost counts no flight after this.
        world.clock.at(to_ns(world.settings.duration), REFRESH, self._close)

    def _close(self) -> None:
        self._final_j = {uav: _flown_j(uav) for uav in self._uavs}

    def charge(self, uav: Any) -> float:
        paid_j = self._paid_j.get(uav, 0.0)
        self._paid_j[uav] = flown_j = self._final_j[uav] if self._final_j else _flown_j(uav)
        return self._price * (flown_j - paid_j)


def _flown_j(uav: Any) -> float:
    return uav.meter.spent_j()[USES.index("flight")] if uav.meter else 0.0


def queue_free_cut(task: TaskView, cut: Any) -> float:
    """The A3C-PPO paper's reward: minus the latency, in units of the quicker end's."""
    times_s = stage_times_s(task.options)
    if task.kind.divisible:  # Its two parts run at once.
        taken_s: float = max(cut * latency_s(times_s, 1), (1 - cut) * latency_s(times_s, 0))
    else:
        taken_s = latency_s(times_s, cut)
    return -min(taken_s / quickest_s(times_s), BOUND)


def queue_free_shares(cell: CellView, shares: Mapping[LinkView, float]) -> float:
    """The A3C-PPO paper's reward: minus the time to send, in units of that on equal shares."""
    equal_s = _transmission_s(cell, dict.fromkeys(cell.senders, 1 / len(cell.senders)))
    return -_transmission_s(cell, shares) / equal_s if equal_s else -1.0


def _transmission_s(cell: CellView, shares: Mapping[LinkView, float]) -> float:
    """The time to send what is left if the shares never changed, summed over usable links."""
    total_s = 0.0
    for link, share in shares.items():
        if rate_bps := link.rate_bps(share * cell.bandwidth_hz):
            total_s += link.demand_bits / rate_bps
    return total_s
