"""`sagsim/Control-v0`: one step is one slot of a scenario with a `control` section."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from sim.envs.episodes import Episodes, Source, default_reward
from sim.policy.slots import BOUND, WEIGHTS_KIND, ActionCoding, Observer
from sim.policy.views import SlotView
from sim.world.clock import REFRESH, to_ns
from sim.world.energy import USES
from sim.world.outcome import Run

Observe: TypeAlias = Callable[[SlotView], ArrayLike]
Reward: TypeAlias = Callable[[SlotView], float]
Vector: TypeAlias = NDArray[np.float32]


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


def ended_in(view: SlotView) -> tuple[Ended, ...]:
    tasks: Any = view.ended
    if not tasks:
        return ()
    return tuple(
        Ended(t.slot, t.terminal.name, t.kind.name, t.status, t.elapsed_s, t.energy_j, t.cost)
        for t in tasks
    )


class Slots:
    """Episodes in which all agents act at each tick: what both environments are made of."""

    def __init__(self, scenario: Source, observation: Observe | None, reward: Reward | None):
        self.episodes = episodes = Episodes(scenario, "controller")
        settings = episodes.settings
        if settings.control is None:
            hint = "; use sagsim/ISCC-v0" if settings.iscc else ", such as uav_offloading's"
            raise episodes.scenario.blame(None, (), f"needs a control section{hint}")
        self.coding = ActionCoding(settings)
        self.reward = reward or self._objective
        self._task_reward = default_reward(settings)
        self._flight_price = settings.objective.flight if settings.objective else 0.0
        self._flown_j: dict[Any, float] = {}
        self._paid_j: dict[Any, float] = {}

        trial = Episodes(episodes.scenario, "controller").begin(0, np.random.default_rng(0))
        self.agents = [view.agent for view in trial]
        self.observe: Callable[[SlotView], Vector] = Observer(settings)
        self.bound = BOUND
        self.exported_as = None if observation else (WEIGHTS_KIND, self.coding.name)
        if observation:
            self.observe = lambda view: np.asarray(observation(view), np.float32).ravel()
            self.bound = float(np.finfo(np.float32).max)
        self._observed = len(self.observe(trial[0]))

    def spaces(self, agents: int) -> tuple[Any, Any]:
        """The observations and the actions of that many agents, end to end."""
        observations = Box(-self.bound, self.bound, (agents * self._observed,))
        return observations, Box(-1, 1, (agents * self.coding.size,))

    def begin(self, seed: int | None, entropy: np.random.Generator) -> list[SlotView]:
        views: list[SlotView] = self.episodes.begin(seed, entropy)
        if self._flight_price:
            self._paid_j, self._flown_j = {}, {}
            # The last step runs on until no task is left, but the cost counts no flight after this.
            end = to_ns(self.episodes.settings.duration)
            self.episodes.world.clock.at(end, REFRESH, self._read_flight)
        return views

    def step(self, vectors: Any) -> tuple[list[SlotView], bool]:
        """Apply a vector for each agent. Returns their next views, and whether the run is over."""
        episodes = self.episodes
        episodes.answer(list(map(self.coding.decode, episodes.pending(), vectors)))
        if episodes.view is None:
            assert episodes.world.control
            return episodes.world.control.views(), True
        if self._flight_price:
            self._read_flight()
        return episodes.view, False

    def _read_flight(self) -> None:
        for uav in self.episodes.world.network.uavs:
            self._flown_j[uav] = uav.meter.spent_j()[USES.index("flight")] if uav.meter else 0.0

    def _objective(self, view: SlotView) -> float:
        reward = sum(map(self._task_reward, view.ended), 0.0) if view.ended else 0.0
        for uav in view.uavs if self._flight_price else ():
            reward -= self._flight_price * (self._flown_j[uav] - self._paid_j.get(uav, 0.0))
            self._paid_j[uav] = self._flown_j[uav]
        return reward


class ControlEnv(gymnasium.Env[Vector, Vector]):
    """Several agents act as one: their vectors are joined in order, and their rewards added.

    `observation` and `reward` are functions of an agent's `SlotView` at the end of the step.
    """

    def __init__(
        self,
        scenario: Source = "uav_offloading",
        observation: Observe | None = None,
        reward: Reward | None = None,
    ) -> None:
        self.slots = Slots(scenario, observation, reward)
        self.observation_space, self.action_space = self.slots.spaces(len(self.slots.agents))
        self.exported_as = self.slots.exported_as

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        views = self.slots.begin(seed, self.np_random)
        return self._observe(views), {"replication": self.slots.episodes.replication}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        slots, vectors = self.slots, np.asarray(action)
        if len(slots.agents) == 1:
            (view,), over = slots.step((vectors,))
            info = {"ended": ended_in(view)}
            return slots.observe(view), float(slots.reward(view)), False, over, info
        if vectors.shape != (shape := self.action_space.shape):
            raise ValueError(f"an action has the shape {shape}, not {vectors.shape}")
        views, over = slots.step(vectors.reshape(len(slots.agents), -1))
        info = {"ended": tuple(chain.from_iterable(map(ended_in, views)))}
        return self._observe(views), float(sum(map(slots.reward, views))), False, over, info

    def _observe(self, views: list[SlotView]) -> Vector:
        return np.concatenate(list(map(self.slots.observe, views)))

    def result(self) -> Run:
        """The records of the latest episode that ran to its end."""
        return self.slots.episodes.result()
