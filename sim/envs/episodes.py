"""What the environments share: successive replications of a scenario, paused at each decision."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from sim.inputs.errors import InputError, KeyProblem
from sim.policy.views import TaskView
from sim.scenario.loading import Scenario, load
from sim.scenario.overrides import Overrides
from sim.scenario.schema import Settings
from sim.world.check import check
from sim.world.outcome import Run
from sim.world.world import DecisionKind, World

Source: TypeAlias = str | Path | Mapping[str, Any] | Scenario
TaskReward: TypeAlias = Callable[[TaskView], float]
Vary: TypeAlias = Callable[[np.random.Generator], Overrides]
MOST_EMPTY_EPISODES = 100


def default_reward(settings: Settings) -> TaskReward:
    """What an ended task is worth: minus its cost, else 1 if on time, else minus its latency."""
    if settings.objective:
        return lambda task: -task.cost
    if any(task.deadline for task in settings.tasks.values()):
        return lambda task: float(task.status == "on_time")
    # Otherwise losing a task at once would be the best that an agent could do.
    failed = -settings.end_s
    return lambda task: -task.elapsed_s if task.status == "on_time" else failed


def _checked_base(scenario: Scenario) -> Settings:
    try:
        check(scenario.base)
    except KeyProblem as problem:
        raise scenario.blame(None, problem.path, problem.cause) from None
    return scenario.base


class Episodes:
    """After `begin(s)`, episode n is replication n of a run of the base settings with seed s.

    `vary` draws overrides, as `load` takes them, for each episode.
    """

    def __init__(self, source: Source, kind: DecisionKind, vary: Vary | None = None) -> None:
        self.scenario = source if isinstance(source, Scenario) else load(source)
        self.settings = _checked_base(self.scenario)
        self.vary = vary
        self.replication = -1
        self.view: Any = None
        """What the pending decision's policy would see; None once the episode has ended."""
        self.world: World
        self.kind = kind
        self._ended: list[Any] = []
        self._finished: World | None = None

    def begin(self, seed: int | None, entropy: np.random.Generator) -> Any:
        """Start the next episode that has a decision, and return its first view."""
        if seed is not None or self.replication < 0:
            seed = int(entropy.integers(2**32)) if seed is None else seed
            self.settings = self.settings.model_copy(update={"seed": seed})
            self.replication = -1
        for _ in range(MOST_EMPTY_EPISODES):
            self.replication += 1
            if self.vary:
                self.settings = self._varied(self.vary)
            self.world = World(self.settings, self.replication, external=(self.kind,))
            self._ended.clear()
            self.world.listeners.append(self._ended.append)
            if decision := self.world.advance():
                self.view = decision.view
                return self.view
        raise InputError(f"{self.scenario.name} leaves its {self.kind} nothing to decide")

    def _varied(self, vary: Vary) -> Settings:
        seed = self.settings.seed
        overrides = vary(np.random.default_rng([seed, self.replication]))
        return _checked_base(self._unswept.with_overrides(overrides)).model_copy(
            update={"seed": seed}
        )

    @cached_property
    def _unswept(self) -> Scenario:
        """Overriding a scenario validates every point of its sweep again."""
        return self.scenario.with_overrides({"sweep": {}}) if self.scenario.axes else self.scenario

    def pending(self) -> Any:
        """The view that awaits an answer."""
        if self.view is None:
            raise gymnasium.error.ResetNeeded("No episode is under way: call reset().")
        return self.view

    def answer(self, answer: Any) -> list[TaskView]:
        """Run to the next decision, or to the end. Returns the tasks that ended on the way."""
        world = self.world
        world.answer(answer)
        decision = world.advance()
        self.view = decision.view if decision else None
        if not decision:
            self._finished = world
        ended = self._ended.copy()
        self._ended.clear()
        return ended

    def result(self) -> Run:
        """The records of the latest episode that ran to its end, also after a later reset."""
        if self._finished is None:
            raise RuntimeError("no episode has run to its end yet")
        return self._finished.result()


class WorldEnv(gymnasium.Env[Any, Any]):
    """One kind of decision as a Gymnasium environment.

    A subclass sets `action_space`, calls `observe_with`, and defines `to_answer`. A step's reward
    is the sum of `reward` over the tasks that ended during it, or else `queue_free_reward`. The
    end of the run truncates, and repeats the last observation, since no decision follows.
    """

    exported_as: tuple[str, str] | None = None
    """For `sim.training.sb3.export`, where a built-in policy can see what the agent saw."""

    def __init__(
        self,
        scenario: Source,
        kind: DecisionKind,
        reward: TaskReward | None,
        queue_free: bool = False,
        vary: Vary | None = None,
    ) -> None:
        self.episodes = Episodes(scenario, kind, vary)
        if self.episodes.settings.iscc:
            raise self.episodes.scenario.blame(None, (), f"has no {kind}; use sagsim/ISCC-v0")
        self.ended: list[TaskView] = []
        """The tasks that ended during the latest step."""
        self._at_once = queue_free and not reward
        self._reward = reward or default_reward(self.episodes.settings)
        self._observation: Any = None

    def observe_with(
        self, observe: Callable[[Any], Any], space: gymnasium.Space[Any] | None = None
    ) -> None:
        """Without a space, `observe` gives numbers, whose shape is found from one decision."""
        self._observe = observe
        if space is None:
            self._observe = lambda view: np.asarray(observe(view), np.float32)
            trial = Episodes(self.episodes.scenario, self.episodes.kind)
            shape = self._observe(trial.begin(0, self.np_random)).shape
            most = np.finfo(np.float32).max
            space = gymnasium.spaces.Box(-most, most, shape)
        self.observation_space = space

    def to_answer(self, view: Any, action: Any) -> Any:
        """What a policy would return to mean this action."""
        raise NotImplementedError

    def queue_free_reward(self, view: Any, answer: Any) -> float:
        """What the answer is worth if nothing ever waits."""
        raise NotImplementedError

    def begun(self) -> None:
        """Called as an episode starts, before its first observation."""

    @property
    def view(self) -> Any:
        """What a policy would see at the pending decision."""
        return self.episodes.pending()

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.episodes.result()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        view = self.episodes.begin(seed, self.np_random)
        self.ended = []
        self.begun()
        self._observation = self._observe(view)
        return self._observation, {"replication": self.episodes.replication}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episodes = self.episodes
        view = episodes.pending()
        answer = self.to_answer(view, action)
        reward = self.queue_free_reward(view, answer) if self._at_once else 0.0
        self.ended = episodes.answer(answer)
        if not self._at_once:
            reward = float(sum(map(self._reward, self.ended)))
        if episodes.view is None:
            return deepcopy(self._observation), reward, False, True, {}
        self._observation = self._observe(episodes.view)
        return self._observation, reward, False, False, {}
