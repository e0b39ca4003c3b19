"""The policies and plugin models of one run."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.inputs.model import PluginChoice
from sim.policy import registry
from sim.policy.builtin import BUILTIN
from sim.policy.errors import PolicyError
from sim.scenario.choices import FCFS, Choice, Schedulers, ServerPolicies, TerminalPolicies
from sim.scenario.schema import Settings
from sim.world.streams import stream

if TYPE_CHECKING:
    from sim.world.costs import Kind
    from sim.world.task import Task


@dataclass
class Policy:
    """A policy ready to call, with the name by which errors blame it."""

    kind: str
    name: str
    decide: Any
    classes_ahead: tuple[tuple[int, ...], ...] = ()
    """For each task class, the classes that a scheduler would not serve after it."""

    def error(self, cause: str) -> PolicyError:
        return PolicyError(self.kind, self.name, cause)

    def number(self, answer: Any, what: str, most: float = math.inf) -> float:
        """An answer that must be a finite number from 0 to `most`."""
        try:
            # The slack admits what single precision makes of the limit itself.
            if 0 <= answer <= most * (1 + 1e-6) and answer != math.inf:
                return min(float(answer), most)
        except (TypeError, ValueError):
            pass
        span = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
        raise self.error(f"must give {what} {span}, not {answer!r}")


class Cast:
    """Builds each policy once, so that it hears of each task's end once."""

    def __init__(self, settings: Settings, replication: int, kinds: list[Kind]) -> None:
        self.settings = settings
        self.replication = replication
        self.listeners: list[Callable[[Task], None]] = []
        self.has_plugins = False
        self._kinds = kinds
        self._built: dict[tuple[str, str], Policy] = {}

    def stream(self, purpose: str, entity: str = "") -> Any:
        return stream(self.settings.seed, self.replication, purpose, entity)

    def get(self, kind: str, choice: Choice | PluginChoice, owner: str = "") -> Policy:
        """The policy shared by all who name it, or with `owner`, one of that owner's own."""
        name = choice.name if isinstance(choice, Choice) else choice.type
        key = kind, f"{owner}/{name}/{sorted(choice.params.items())}"
        if key not in self._built:
            decide = registry.build(
                kind, name, choice.params, lambda: self.stream(kind, owner), self.settings
            )
            rank = getattr(decide, "class_rank", None)
            ranks = [rank(each) if rank else 0.0 for each in self._kinds]
            ahead = (tuple(k for k, other in enumerate(ranks) if other <= own) for own in ranks)
            self._built[key] = Policy(kind, name, decide, tuple(ahead))
            self.has_plugins |= name not in BUILTIN[kind]
            if hasattr(decide, "task_ended"):
                self.listeners.append(decide.task_ended)
        return self._built[key]

    @property
    def ranks_tasks(self) -> bool:
        """Whether any station serves in another order than that of arrival."""
        return any(p.kind == "scheduler" and p.name != FCFS.name for p in self._built.values())

    def of_group(
        self, kind: str, own: TerminalPolicies | ServerPolicies, owner: str = ""
    ) -> Policy:
        return self.get(kind, getattr(own, kind) or getattr(self.settings.policies, kind), owner)

    def scheduler(self, station: str, own: TerminalPolicies | ServerPolicies) -> Policy:
        for given in (own.scheduler, self.settings.policies.scheduler):
            if choice := getattr(given, station) if isinstance(given, Schedulers) else given:
                return self.get("scheduler", choice)
        return self.get("scheduler", FCFS)
