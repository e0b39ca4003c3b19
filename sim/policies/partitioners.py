"""Partitioners: how much of a task runs on its terminal."""

import numpy as np

from sim.hardware.replay import split
from sim.inputs.errors import KeyProblem, unknown
from sim.inputs.units import NonNegative
from sim.policy.views import TaskView
from sim.scenario.schema.settings import Settings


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
        for _, _, group in settings.source_groups():
            choice = group.policies.partitioner or settings.policies.partitioner
            if choice.name == "fixed" and Fixed(**choice.params).cut == self.cut:
                for name in settings.classes_of(group):
                    self._check_class(settings, name, group.device.name or "")

    def _check_class(self, settings: Settings, name: str, device: str) -> None:
        task, last = settings.tasks[name], 1
        if task.form == "stages" or (task.model and not device):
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
    return task.options.earliest(None)[0]


def queue_aware(task: TaskView) -> float:
    """The cut that would finish first, counting the work that will be served ahead of it."""
    return task.options.earliest(task)[0]
