"""Partitioners: how much of a task runs on its terminal."""

import math
from collections.abc import Iterable

import numpy as np

from sim.hardware.replay import split
from sim.inputs.errors import KeyProblem, unknown
from sim.inputs.units import NonNegative
from sim.policy.views import OptionsView, TaskView
from sim.scenario.schema import Settings


def local(task: TaskView) -> int:
    """Everything on the terminal."""
    return len(task.options.total_s) - 1


def offload(task: TaskView) -> int:
    """Everything on the server."""
    return 0


class Fixed:
    """The same `cut` for every task, or one for each task class."""

    def __init__(self, cut: NonNegative | dict[str, NonNegative]) -> None:
        self.cut = cut

    def __call__(self, task: TaskView) -> float:
        return self.cut[task.kind.name] if isinstance(self.cut, dict) else self.cut

    def check(self, settings: Settings) -> None:
        for name in self.cut if isinstance(self.cut, dict) else ():
            if name not in settings.tasks:
                raise KeyProblem(("cut", name), unknown("task", name, settings.tasks))
        for group in settings.terminals.values():
            choice = group.policies.partitioner or settings.policies.partitioner
            if choice.name == "fixed" and Fixed(**choice.params).cut == self.cut:
                for name in settings.classes_of(group):
                    self._check_class(settings, name, group.device.name or "")

    def _check_class(self, settings: Settings, name: str, device: str) -> None:
        task, last = settings.tasks[name], 1
        if task.form == "stages":
            return
        if task.model:
            own = settings.catalogue.get(task.model, device)
            last = len(split(own, settings.server_profiles(task.model)).blocks)
        cut = self.cut.get(name) if isinstance(self.cut, dict) else self.cut
        if cut is None or cut > last or not (task.divisible or cut == int(cut)):
            kind = "a cut" if task.divisible else "a whole cut"
            raise KeyProblem(
                ("cut",), f"partitioner 'fixed' needs {kind} from 0 to {last} for {name!r}"
            )


def random(task: TaskView, *, rng: np.random.Generator) -> float:
    """Any cut, with equal chance."""
    draw = rng.random()
    return draw if task.kind.divisible else int(draw * len(task.options.total_s))


def min_latency(task: TaskView) -> float:
    """The quickest cut if nothing had to wait: the A3C-PPO paper's exhaustive search."""
    total_s = task.options.total_s
    if task.kind.divisible:
        return _balance(0.0, total_s[1], 0.0, total_s[0])[0]
    return total_s.index(min(total_s))


def queue_aware(task: TaskView) -> float:
    """The cut that would finish first, counting the work that will be served ahead of it."""
    return earliest_cut(task, task.options)[0]


def finish_times_s(
    task: TaskView, options: OptionsView, cuts: Iterable[int] | None = None
) -> list[float]:
    """The expected latency at each cut, with the waits that the present backlogs imply."""
    terminal_wait_s, link_wait_s, server_wait_s = waits_s(task, options)
    times_s = []
    for cut in range(len(options.total_s)) if cuts is None else cuts:
        time_s = options.total_s[cut]
        if options.terminal_s[cut]:
            time_s += terminal_wait_s
        if options.upload_bits[cut]:
            time_s += link_wait_s
        if options.server_s[cut]:
            time_s += server_wait_s
        times_s.append(time_s)
    return times_s


def waits_s(task: TaskView, options: OptionsView) -> tuple[float, float, float]:
    """The expected wait at the terminal, on the links and at the server."""
    terminal, server = task.terminal, options.server
    link_wait_s = terminal.uplink.wait_s(task)
    for hop in options.hops:
        link_wait_s += hop.wait_s(task)
    server_wait_s = server.processor.wait_s(task) if server else 0.0
    return terminal.processor.wait_s(task), link_wait_s, server_wait_s


def earliest_cut(task: TaskView, options: OptionsView) -> tuple[float, float]:
    """The cut with the earliest expected finish, and its latency."""
    if task.kind.divisible:
        terminal_wait_s, link_wait_s, server_wait_s = waits_s(task, options)
        offloaded_s, local_s = options.total_s
        return _balance(terminal_wait_s, local_s, link_wait_s + server_wait_s, offloaded_s)
    cuts = options.contenders
    finish_s = finish_times_s(task, options, cuts)
    earliest_s = min(finish_s)
    return cuts[finish_s.index(earliest_s)], earliest_s


def _balance(
    local_wait_s: float, local_s: float, remote_wait_s: float, remote_s: float
) -> tuple[float, float]:
    """The fraction to keep so that both parts end together, and when they do."""
    all_local_s, all_remote_s = local_wait_s + local_s, remote_wait_s + remote_s
    if all_local_s <= remote_wait_s or all_remote_s == math.inf:
        return 1.0, all_local_s
    if all_remote_s <= local_wait_s or all_local_s == math.inf:
        return 0.0, all_remote_s
    kept = (all_remote_s - local_wait_s) / (local_s + remote_s)
    return kept, local_wait_s + kept * local_s
