"""The one episode driver: successive replications of a scenario, paused at each decision."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from sim.envs.rewards import (
    Ended,
    FlightBill,
    add_ended,
    queue_free_cut,
    queue_free_shares,
    task_reward,
)
from sim.inputs.errors import InputError, KeyProblem
from sim.policy.codings import Coding, CutCoding, ShareCoding, most_cuts, most_senders
from sim.policy.slots import SlotCoding
from sim.policy.views import SlotView, TaskView
from sim.scenario.loading import Scenario, load
from sim.scenario.overrides import Overrides
from sim.scenario.schema.settings import Settings
from sim.world.measure.run import Run
from sim.world.validation import check
from sim.world.world import DecisionKind, World

Source: TypeAlias = str | Path | Mapping[str, Any] | Scenario
Vary: TypeAlias = Callable[[np.random.Generator], Overrides]
Observe: TypeAlias = Callable[[Any], Any]
Reward: TypeAlias = Callable[[Any], float]
MOST_EMPTY_EPISODES = 100


def scenario_of(source: Source) -> Scenario:
    return source if isinstance(source, Scenario) else load(source)


class Replications:
    """After a reset with seed s, episode n is replication n of a run with seed s."""

    def __init__(self) -> None:
        self.seed, self.latest = 0, -1

    def take(self, seed: Any, entropy: np.random.Generator, count: int = 1) -> range:
        if seed is not None or self.latest < 0:
            self.seed, self.latest = int(entropy.integers(2**32) if seed is None else seed), -1
        self.latest += count
        return range(self.latest + 1 - count, self.latest + 1)


class Episodes:
    """Each agent of a decision has a view, an action and a reward. A cut or a band has one agent.

    `vary` draws overrides, as `load` takes them, for each episode. `observe` is a function of an
    agent's view. So is `reward` for a controller, and otherwise of each task that has ended.
    """

    def __init__(
        self,
        source: Source,
        kind: DecisionKind,
        observe: Observe | None = None,
        reward: Reward | None = None,
        queue_free: bool = False,
        vary: Vary | None = None,
    ) -> None:
        scenario = scenario_of(source)
        # Overriding a scenario validates every point of its sweep again.
        self.scenario = (
            scenario.with_overrides({"sweep": {}}) if vary and scenario.axes else scenario
        )
        self.settings = checked_base(scenario)
        self.kind, self.slotted = kind, kind == "controller"
        self.coding = _coding(scenario, kind, queue_free)
        self.replications = Replications()
        self.views: list[Any] = []
        self.over = True
        self.ended: list[TaskView] = []
        """The tasks that ended during the latest step."""
        self._vary, self._own_observe = vary, observe
        self._own_slot_reward = reward if self.slotted else None
        self._task_reward = reward or task_reward(self.settings)
        at_once = queue_free_cut if kind == "partitioner" else queue_free_shares
        self._reward_at_once: Any = at_once if queue_free and not reward else None
        self._flight: FlightBill | None = None
        self._world: World
        self._finished: World | None = None
        self._ending: list[Any] = []
        self._observation: Any = None

    def begin(self, seed: Any, entropy: np.random.Generator) -> None:
        """Start the next episode that has a decision."""
        self.over = True
        for _ in range(MOST_EMPTY_EPISODES):
            (replication,) = self.replications.take(seed, entropy)
            seed = None
            self._build(replication)
            self._advance()
            if not self.over:
                self.ended = []
                return
        raise InputError(f"{self.scenario.name} leaves its {self.kind} nothing to decide")

    def _build(self, replication: int) -> None:
        settings, seed = self.settings, self.replications.seed
        if self._vary:
            overrides = self._vary(np.random.default_rng([seed, replication]))
            settings = checked_base(self.scenario.with_overrides(overrides))
            try:
                self.coding.check(settings)
            except ValueError as misfit:
                cause = f"vary outgrew the environment, which {misfit}"
                raise ValueError(f"{cause}: give the scenario itself the largest case") from None
        if settings.seed != seed:
            settings = settings.model_copy(update={"seed": seed})
        self.settings = settings
        self.coding.begin(settings)
        self._world = World(settings, replication, external=(self.kind,))
        self._ending.clear()
        self._world.listeners.append(self._ending.append)
        price = settings.objective.flight if self.slotted and settings.objective else 0.0
        self._flight = FlightBill(self._world, price) if price else None

    def _advance(self) -> None:
        decision = self._world.advance()
        self.over = decision is None
        if decision is not None:
            self.views = decision.view if self.slotted else [decision.view]
        elif self.slotted and self._world.control:
            self.views = self._world.control.views()

    def pending(self) -> list[Any]:
        """The views that await an answer."""
        if self.over:
            raise gymnasium.error.ResetNeeded("No episode is under way: call reset().")
        return self.views

    def step_jointly(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Gymnasium's step: the agents' vectors are joined in order, and their rewards added."""
        actions, agents = [action], len(self.pending())
        if agents > 1:
            if (shape := np.shape(action)) != (size := agents * self.coding.actions,):
                raise ValueError(f"an action is numbers in the shape ({size},), not {shape}")
            actions = list(np.asarray(action, float).reshape(agents, -1))
        reward = 0.0
        for each in self._step(actions):
            reward += each
        if not self.slotted:
            return self.observation(), reward, False, self.over, {}
        ended: list[Ended] = []
        for view in self.views:
            add_ended(view, ended)
        return self.observation(), reward, False, self.over, {"ended": tuple(ended)}

    def step_apart(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """PettingZoo's step, in which everything is by an agent's name."""
        try:
            vectors = [actions[view.agent] for view in self.pending()]
        except KeyError as idle:
            raise ValueError(f"every agent acts in every step, but {idle} has no action") from None
        rewards, terminated, truncated, infos = {}, {}, {}, {}
        for place, reward in enumerate(self._step(vectors)):
            view: SlotView = self.views[place]
            agent = view.agent
            rewards[agent], terminated[agent], truncated[agent] = reward, False, self.over
            infos[agent] = {"ended": tuple(add_ended(view, []))}
        return self.observations(), rewards, terminated, truncated, infos

    def _step(self, actions: list[Any]) -> list[float]:
        """Run to the next decision, or to the end. Returns each agent's reward."""
        views, coding = self.views, self.coding
        answers = [coding.decode(view, actions[place]) for place, view in enumerate(views)]
        at_once = [self._reward_at_once(views[0], answers[0])] if self._reward_at_once else None
        self._world.answer(answers if self.slotted else answers[0])
        self._advance()
        if self.over:
            self._finished = self._world
        self.ended = self._ending.copy()
        self._ending.clear()
        return at_once or [self._reward(view) for view in self.views]

    def _reward(self, view: Any) -> float:
        if self._own_slot_reward:
            return float(self._own_slot_reward(view))
        reward = 0.0
        for task in view.ended if self.slotted else self.ended:
            reward += float(self._task_reward(task))
        if self._flight:
            for uav in view.uavs:
                reward -= self._flight.charge(uav)
        return reward

    def observation(self) -> Any:
        """Of all agents, end to end. No cut or band follows the last, so that is repeated."""
        if self.over and not self.slotted:
            return deepcopy(self._observation)
        if self._own_observe is None:
            self._observation = self.coding.observe_all(self.views)
        else:
            each = [self._own_observe(view) for view in self.views]
            self._observation = np.concatenate(each) if len(each) > 1 else each[0]
        return self._observation

    def observations(self) -> dict[str, Any]:
        views = self.views
        if self._own_observe is not None:
            return {view.agent: self._own_observe(view) for view in views}
        joined = self.coding.observe_all(views)
        each = list(joined.reshape(len(views), -1)) if len(views) > 1 else [joined]
        return {view.agent: each[place] for place, view in enumerate(views)}

    def first_views(self) -> list[Any]:
        """Those of an episode apart, from which to learn the agents and an observation's shape."""
        trial = Episodes(self.scenario, self.kind)
        trial.begin(0, np.random.default_rng(0))
        return trial.views

    def result(self) -> Run:
        """The records of the latest episode that ran to its end, also after a later reset."""
        if self._finished is None:
            raise RuntimeError("no episode has run to its end yet")
        return self._finished.result()


def checked_base(scenario: Scenario) -> Settings:
    try:
        check(scenario.base)
    except KeyProblem as problem:
        raise scenario.blame(None, problem.path, problem.cause) from None
    return scenario.base


def _can_choose(settings: Settings, group: Any) -> bool:
    forms = {settings.tasks[name].form for name in settings.classes_of(group)} - {"steps"}
    return bool("stages" in forms or (forms and (group.device.name or group.device.frequency)))


def _coding(scenario: Scenario, kind: DecisionKind, queue_free: bool) -> Coding:
    settings = scenario.base
    if settings.iscc:
        lack = "needs a control section" if kind == "controller" else f"has no {kind}"
        raise scenario.blame(None, (), f"{lack}; use sagsim/ISCC-v0")
    if kind == "partitioner":
        if not any(_can_choose(settings, group) for _, _, group in settings.source_groups()):
            cause = (
                "leaves its partitioner nothing to decide: no node that makes tasks has a device, "
                "or all tasks are graphs"
            )
            raise scenario.blame(None, (), cause)
        return CutCoding(settings, queue_free, most_cuts(settings))
    if kind == "allocator":
        if not (settings.terminals and settings.access_groups()):
            cause = "leaves its allocator nothing to decide: no terminal shares a band"
            raise scenario.blame(None, (), cause)
        return ShareCoding(most_senders(settings))
    if settings.control is None:
        raise scenario.blame(None, (), "needs a control section, such as uav_offloading's")
    return SlotCoding(settings)
