"""Task classes, and what a task would take at each cut."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import TYPE_CHECKING, NamedTuple

from sim.hardware.replay import Split, sampled, split
from sim.inputs.drawn import Distribution
from sim.scenario.arrivals import gives_work
from sim.scenario.schema import Settings
from sim.scenario.tasks import TaskClass

if TYPE_CHECKING:
    from sim.world.nodes import Server, Terminal
    from sim.world.station import Station
    from sim.world.task import Task

_NOTHING = Distribution.constant(0.0)
Column = Sequence[float]


class Kind:
    """A task class in the world. Its `laws` give a task's `draws`, which mean, by form:

    stages: terminal seconds, bits, server seconds; cycles: input bits, cycles a bit, cycles;
    model: a standard normal for the terminal and one for the server.
    """

    def __init__(self, name: str, index: int, spec: TaskClass, settings: Settings) -> None:
        self.name = name
        self.index = index
        self.spec = spec
        self.form = spec.form
        self.priority = spec.priority
        self.needs_server = spec.needs_server
        self.divisible = spec.divisible
        self.mean_deadline_s = spec.deadline.mean if spec.deadline else math.inf
        self.is_sampled = self.form == "model" and settings.replay == "sample"
        laws = (spec.terminal_time, spec.upload, spec.server_time)
        if self.form == "cycles":
            laws = (spec.input, spec.cycles_per_bit, spec.cycles)
        self.laws = [law or _NOTHING for law in laws]
        self.is_constant = all(law.is_constant for law in self.laws) and not any(
            gives_work(group.arrivals) for group in settings.terminals.values()
        )
        self.means = [law.mean for law in self.laws]
        self._settings = settings
        self._splits: dict[str, Split] = {}

    def work(self, task: Task, server: Server | None) -> tuple[Column, Column, Column]:
        """Expected work at each cut: on the terminal, to send, and on the server."""
        first, second, third = task.draws or self.means
        if self.form == "stages" or server is None:
            return (first,), (second,), (third,)
        if self.form == "cycles":
            cycles = first * second + third
            local_s = cycles / task.terminal.max_frequency_hz
            return (0.0, local_s), (first, 0.0), (cycles / server.max_frequency_hz, 0.0)
        table = self._split(task.terminal)
        return table.terminal_s, table.upload_bits, table.server_s[server.device]

    def sample(self, task: Task, server: Server) -> tuple[float, float]:
        """The seconds that the terminal and the server really take."""
        table, step, device = self._split(task.terminal), task.step, server.device
        assert task.draws
        return (
            sampled(table.terminal_s[step], table.terminal_std_s[step], task.draws[0]),
            sampled(table.server_s[device][step], table.server_std_s[device][step], task.draws[1]),
        )

    def _split(self, terminal: Terminal) -> Split:
        if terminal.device not in self._splits:
            settings, model = self._settings, self.spec.model or ""
            self._splits[terminal.device] = split(
                settings.catalogue.get(model, terminal.device),
                settings.server_profiles(model),
                self.spec.activation_bits,
            )
        return self._splits[terminal.device]


class Route(NamedTuple):
    """The backhaul between two nodes, as it is now."""

    hops: tuple[Station, ...]
    seconds_per_bit: float
    delay_s: float


DIRECT = Route((), 0.0, 0.0)
NO_ROUTE = Route((), math.inf, math.inf)


def _at_rate(work: Column, rate: float) -> Column:
    if rate == 1.0:
        return work
    if rate:
        return [amount / rate for amount in work]
    return [math.inf if amount else 0.0 for amount in work]


@lru_cache(maxsize=256)
def _by_stations_used(*work: Column) -> list[list[int]]:
    groups: dict[tuple[bool, ...], list[int]] = {}
    for cut, amounts in enumerate(zip(*work, strict=True)):
        groups.setdefault(tuple(amount > 0 for amount in amounts), []).append(cut)
    return list(groups.values())


class Options:
    """See `sim.policy.views.OptionsView`."""

    def __init__(self, task: Task, server: Server | None, rate_bps: float, route: Route) -> None:
        self.server = server
        self.terminal_work, bits, self.server_work = task.kind.work(task, server)
        self.upload_bits = bits
        self.last_cut = len(bits) - 1
        self.hops, per_bit, delay_s = route
        self.terminal_s = _at_rate(self.terminal_work, task.terminal.processor.rate)
        self.upload_s = _at_rate(bits, rate_bps)
        self.server_s = _at_rate(self.server_work, server.processor.rate if server else 1.0)
        totals_s = map(add, self.terminal_s, self.upload_s)
        if per_bit:
            self.relay_s = [sent * per_bit + delay_s if sent else 0.0 for sent in bits]
            totals_s = map(add, totals_s, self.relay_s)
        else:
            self.relay_s = [0.0] * len(bits)
        self.total_s: list[float] = list(map(add, totals_s, self.server_s))
        self._stage_times: dict[int, list[tuple[float, float]]] = {}
        self._contenders: Sequence[int] = range(len(bits)) if len(bits) <= 2 else ()

    @property
    def contenders(self) -> Sequence[int]:
        if not self._contenders:
            groups = _by_stations_used(self.terminal_work, self.upload_bits, self.server_work)
            total_s = self.total_s.__getitem__
            self._contenders = sorted([min(cuts, key=total_s) for cuts in groups])
        return self._contenders

    def stage_times(self, cut: int) -> list[tuple[float, float]]:
        """For each stage, its expected time and that of those after it. Unknown ones count as 0."""
        if cut not in self._stage_times:
            times = self.terminal_s[cut], self.upload_s[cut], self.relay_s[cut], self.server_s[cut]
            a, b, c, d = (
                [0.0 if t == math.inf else t for t in times] if math.inf in times else times
            )
            self._stage_times[cut] = [(a, b + c + d), (b, c + d), (c, d), (d, 0.0)]
        return self._stage_times[cut]
