"""Partitioners: how much of a task runs on its terminal."""

import math

import numpy as np

from sim.hardware.replay import split
from sim.inputs.errors import KeyProblem, unknown
from sim.inputs.units import NonNegative
from sim.policy.views import Cut, OptionsView, TaskView
from sim.scenario.schema.nodes import Group
from sim.scenario.schema.settings import Settings
from sim.scenario.schema.tasks import DEFAULT

Cuts = NonNegative | list[NonNegative]
_SAFE_SHARE = 0.8
"""A variant counts as on time if it is expected within this share of the time allowed (assumed)."""


def local(task: TaskView) -> int:
    """Everything on the terminal."""
    tiers = task.options.tiers
    return tiers.last_cut if tiers else len(task.options.total_s) - 1


def offload(task: TaskView) -> int:
    """Everything on the server."""
    return 0


class Fixed:
    """The same `cut` for every task, or one for each task class; across tiers, a list of cuts.

    Classes that have the `variant` run as that.
    """

    def __init__(self, cut: Cuts | dict[str, Cuts], variant: str = DEFAULT) -> None:
        self.cut, self.variant = cut, variant

    def __call__(self, task: TaskView) -> Cut | tuple[str, Cut]:
        cut = self.cut.get(task.kind.name, 0) if isinstance(self.cut, dict) else self.cut
        return (self.variant, cut) if task.variants and self.variant in task.variants else cut

    def check(self, settings: Settings) -> None:
        for name in self.cut if isinstance(self.cut, dict) else ():
            if name not in settings.tasks:
                raise KeyProblem(("cut", name), unknown("task", name, settings.tasks))
        variants = {name for task in settings.tasks.values() for name in task.ways}
        if self.variant not in variants | {DEFAULT}:
            raise KeyProblem(("variant",), unknown("variant", self.variant, sorted(variants)))
        for _, _, group in settings.source_groups():
            choice = group.policies.partitioner or settings.policies.partitioner
            if choice.name == "fixed" and choice.params.get("cut") == self.cut:
                for name in settings.classes_of(group):
                    self._check_class(settings, name, group)

    def _check_class(self, settings: Settings, name: str, group: Group) -> None:
        task, last = settings.tasks[name].variants.get(self.variant, settings.tasks[name]), 1
        has_cuts = task.across or not task.model or group.device.name
        if task.form in ("stages", "steps") or not has_cuts:
            return
        if task.model:
            servers = settings.server_profiles(task.model)
            last = len(split(settings.profile_on(task.model, group) or servers[0], servers).blocks)
        given = self.cut.get(name, math.inf) if isinstance(self.cut, dict) else self.cut
        cuts = given if isinstance(given, list) else [given]
        if any(cut > last or not (task.divisible or cut == int(cut)) for cut in cuts):
            kind = "a cut" if task.divisible else "a whole cut"
            raise KeyProblem(
                ("cut",), f"partitioner 'fixed' needs {kind} from 0 to {last} for {name!r}"
            )
        count = len(task.across or ()) - 1
        if isinstance(given, list) and (len(cuts) != count or cuts != sorted(cuts)):
            need = f"{count} cuts, none less than the one before," if task.across else "one cut"
            raise KeyProblem(("cut",), f"partitioner 'fixed' needs {need} for {name!r}")


def random(task: TaskView, *, rng: np.random.Generator) -> Cut | tuple[str, Cut]:
    """Any variant and any cut, with equal chance."""
    if not task.variants:
        return _any_cut(task.options, rng)
    name = list(task.variants)[int(rng.random() * len(task.variants))]
    return name, _any_cut(task.variants[name], rng)


def _any_cut(options: OptionsView, rng: np.random.Generator) -> Cut:
    tiers, is_divisible = options.tiers, options.kind.divisible
    if tiers is None:
        draw = rng.random()
        return draw if is_divisible else int(draw * len(options.total_s))
    draws = np.sort(rng.random(tiers.cut_count)).tolist()
    return [draw if is_divisible else int(draw * (tiers.last_cut + 1)) for draw in draws]


def min_latency(task: TaskView) -> Cut | tuple[str, Cut]:
    """The quickest cut if nothing had to wait: the A3C-PPO paper's exhaustive search."""
    return _best_variant(task, None) if task.variants else task.options.earliest(None)[0]


def queue_aware(task: TaskView) -> Cut | tuple[str, Cut]:
    """The cut that would finish first, counting the work that will be served ahead of it."""
    return _best_variant(task, task) if task.variants else task.options.earliest(task)[0]


def _best_variant(task: TaskView, waiting: TaskView | None) -> tuple[str, Cut]:
    """Each at its quickest cut: the one with the lowest price, and among equals the quickest."""
    safe_s = _SAFE_SHARE * (task.deadline_s - task.arrival_s)
    offers: list[tuple[float, float, int, str, Cut]] = []
    for name, options in (task.variants or {}).items():
        cut, time_s = options.earliest(waiting)
        offers.append(
            (options.kind.price(time_s, time_s <= safe_s), time_s, len(offers), name, cut)
        )
    return min(offers)[3:]
