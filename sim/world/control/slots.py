"""Control by slots: ticks, what each agent sees, and what its answer sets."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, final

from sim.core.clock import REFRESH
from sim.core.engine import Phase
from sim.policy.views import SlotView
from sim.world.control.settings import Setter
from sim.world.nodes.steering import Steered
from sim.world.workload.task import Task, task_of

if TYPE_CHECKING:
    from sim.core.queues import Queue
    from sim.policy.protocols import Controller
    from sim.world.network.network import Network
    from sim.world.nodes.node import Node
    from sim.world.policy import Policy

_View: Any = SlotView  # The world's own objects stand in for the read-only types.


@final
class Agent:
    """A controller and what it answers for. Without `terminals`, they are its UAV's."""

    def __init__(
        self, name: str, policy: Policy[Controller], terminals: list[Node] | None, uavs: list[Node]
    ) -> None:
        self.name, self.policy, self.terminals, self.uavs = name, policy, terminals, uavs
        self.arrived: list[Task] = []
        self.ended: list[Task] = []


@final
class Control:
    """Agents that act together at each multiple of an interval before `duration`."""

    _ticks: Ticks

    def __init__(
        self,
        network: Network,
        agents: list[Agent],
        sets: Sequence[str],
        interval: int,
        area_m: tuple[float, float],
        duration: int,
    ) -> None:
        self.agents = agents
        self.sets = tuple(sets)
        self.interval = interval
        self.observer: Any = None
        """Its `describe(view)` adds to each view, and `settle(policy, view)` follows answers."""
        self._network = network
        self._clock = network.clock
        self._area_m: object = area_m
        self._duration = duration
        self._setters = {name: Setter(name, network) for name in sets}
        self._views: list[SlotView] = []
        self._teams: list[list[Node]] = []
        self._of_terminal = {t: agent for agent in agents for t in agent.terminals or []}
        self._of_uav = {agent.uavs[0]: agent for agent in agents if agent.terminals is None}
        self._flown = [uav for agent in agents for uav in agent.uavs] if "velocity" in sets else []
        # Where terminals change agent: each one's agents, and the times from which they decided.
        self._past: dict[Node, tuple[list[int], list[Agent | None]]] = {
            node: ([-1], [None]) for node in (network.users if self._of_uav else [])
        }

    def start(self, ticks: Ticks) -> None:
        self._ticks = ticks
        self._clock.at(0, REFRESH, self._tick)

    def _tick(self) -> None:
        self._ticks.call(self)
        if (due := self._clock.next_multiple(self.interval)) < self._duration:
            self._clock.at(due, REFRESH, self._tick)

    def task_ended(self, task: Task) -> None:
        """Tell the agent that decided it, even if its terminal has since been handed over."""
        agent = self._of_terminal.get(task.terminal)
        if len(self._past):
            since, agents = self._past[task.terminal]
            agent = agents[bisect_right(since, task.arrival) - 1]
        if agent is not None:
            agent.ended.append(task)

    def _regroup(self) -> dict[Agent, list[Node]]:
        """Give each terminal to the agent of its present UAV, and a UAV's own tasks to itself."""
        teams: dict[Agent, list[Node]] = {agent: [] for agent in self.agents}
        self._of_terminal = {}
        for node, (since, agents) in self._past.items():
            home = node if node.radio is None else node.home
            agent = None if home is None else self._of_uav.get(home)
            if agent is not None:
                self._of_terminal[node] = agent
                teams[agent].append(node)
            elif home is not None and home.kind != "uav":
                # Or a UAV would be rewarded for leaving its terminals to a ground server.
                agent = agents[-1] or self._nearest_agent(node)
            if agent is not agents[-1]:
                since.append(self._clock.now)
                agents.append(agent)
        return teams

    def _nearest_agent(self, node: Node) -> Agent:
        distances_m = [math.dist(uav.position, node.position) for uav in self._of_uav]
        return list(self._of_uav.values())[distances_m.index(min(distances_m))]

    def views(self, undecided: Queue | None = None) -> list[SlotView]:
        """The first half of a tick. Each ended task is in the views of one call only."""
        teams = self._regroup() if len(self._past) else None
        if undecided is not None and undecided.head is not None:
            for step in undecided.steps():
                task = task_of(step)
                if (its := self._of_terminal.get(task.terminal)) is not None:
                    its.arrived.append(task)
        now, servers = int(self._clock.now), self._network.computers
        slot, now_s, slot_s = now // self.interval, now / 1e9, self.interval / 1e9
        sets, area_m = self.sets, self._area_m
        self._views, self._teams = [], []
        for agent in self.agents:
            team = (agent.terminals or []) if teams is None else teams[agent]
            name, uavs, new, ended = agent.name, agent.uavs, agent.arrived, agent.ended
            view = _View(name, slot, now_s, slot_s, sets, area_m, team, uavs, servers, new, ended)
            agent.arrived, agent.ended = [], []
            if self.observer is not None:
                self.observer.describe(view)
            self._views.append(view)
            self._teams.append(team)
        return self._views

    def ask(self) -> list[Any]:
        return [agent.policy.decide(self._views[k]) for k, agent in enumerate(self.agents)]

    def apply(self, actions: Sequence[Any]) -> None:
        """The second half: an action for each of the views."""
        if len(actions) != len(self.agents):
            raise ValueError(f"needs an action for each of {len(self.agents)} agents")
        for index, agent in enumerate(self.agents):
            policy, action = agent.policy, actions[index]
            if not isinstance(action, dict) and not isinstance(action, Mapping):
                raise policy.error(f"must return a mapping from setting to values, not {action!r}")
            given: dict[Any, Any] = action if isinstance(action, dict) else dict(action)
            for name, values in given.items():
                setter = self._setters.get(name)
                if setter is None:
                    raise policy.error(f"set {name!r}, but may set only {', '.join(self.sets)}")
                setter.set_all(policy, agent.uavs if setter.of_uavs else self._teams[index], values)
        for index, agent in enumerate(self.agents) if self.observer is not None else []:
            self.observer.settle(agent.policy, self._views[index])
        self._network.medium.touch_all()
        for uav in self._flown:
            self._fly(uav)

    def _fly(self, uav: Node) -> None:
        track, meter, until = uav.track, uav.meter, self._clock.now + self.interval
        assert isinstance(track, Steered)
        if uav.down:
            track.velocity = 0.0, 0.0
        track.fly_until(float(until) / 1e9)
        if meter is not None:
            meter.fly()
            if until >= self._duration:  # No tick follows, and it will hover.
                self._clock.at(until, REFRESH, meter.fly)


@final
class Ticks(Phase):
    """The controls whose slot begins at this instant."""

    def __init__(self, undecided: Queue) -> None:
        super().__init__()
        self.outside: Control | None = None  # The one whose answers come from outside.
        self.asking: list[SlotView] | None = None
        self._undecided = undecided
        self._due: list[Control] = []

    def call(self, control: Control) -> None:
        self._due.append(control)
        self.is_due = True

    def run(self) -> bool:
        while self._due:
            control = self._due.pop(0)
            views = control.views(self._undecided)
            if control is self.outside:
                self.asking = views
                return False
            control.apply(control.ask())
        self.is_due = False
        return True
