"""Control by slots: ticks, what each agent sees, and what its answer sets."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from sim.policy.views import SlotView
from sim.world.cast import Policy
from sim.world.clock import REFRESH, to_ns
from sim.world.network import Network
from sim.world.nodes import Node, Terminal
from sim.world.radio import Cell
from sim.world.steering import Steered
from sim.world.task import Task

_View: Any = SlotView  # The world's own objects stand in for the read-only types.
OF_UAVS = ("velocity", "server_frequency", "iscc")


@dataclass(eq=False)
class Agent:
    """A controller and what it answers for. Without `terminals`, they are its UAV's."""

    name: str
    policy: Policy
    terminals: list[Terminal] | None
    uavs: Sequence[Node]
    ended: list[Task] = field(default_factory=list)


class Control:
    """Agents that act together at each multiple of an interval before `duration`."""

    def __init__(
        self,
        network: Network,
        agents: list[Agent],
        sets: Sequence[str],
        interval_s: float,
        area_m: tuple[float, float],
        duration_s: float = math.inf,
    ) -> None:
        self.agents = agents
        self.sets = tuple(sets)
        self.interval = to_ns(interval_s)
        self._network = network
        self._clock = network.clock
        self._area_m = area_m
        self._duration = to_ns(duration_s)
        self._of_terminal = {t: agent for agent in agents for t in agent.terminals or ()}
        self._of_uav = {agent.uavs[0]: agent for agent in agents if agent.terminals is None}
        self._views: list[SlotView] = []
        self._setters = {name: (getattr(self, f"_set_{name}"), name in OF_UAVS) for name in sets}
        self._flown = [uav for agent in agents for uav in agent.uavs] if "velocity" in sets else []
        # Where terminals change agent: each one's agents, and the times from which they decided.
        self._past: dict[Terminal, tuple[list[int], list[Agent | None]]] = {
            terminal: ([-1], [None]) for terminal in (network.terminals if self._of_uav else ())
        }

    @property
    def slot(self) -> int:
        return self._clock.now // self.interval

    def task_ended(self, task: Task) -> None:
        """Tell the agent that decided it, even if its terminal has since been handed over."""
        agent = self._of_terminal.get(task.terminal)
        if self._past:
            since, agents = self._past[task.terminal]
            agent = agents[bisect_right(since, task.arrival) - 1]
        if agent:
            agent.ended.append(task)

    def _regroup(self) -> dict[str, list[Terminal]]:
        """Give each terminal to the agent of its present UAV."""
        teams: dict[str, list[Terminal]] = {agent.name: [] for agent in self.agents}
        self._of_terminal = {}
        for terminal, (since, agents) in self._past.items():
            if agent := self._of_uav.get(cast(Node, terminal.home)):
                self._of_terminal[terminal] = agent
                teams[agent.name].append(terminal)
            elif terminal.home and terminal.home.kind != "uav":
                # Or a UAV would be rewarded for leaving its terminals to a ground server.
                agent = agents[-1] or self._nearest_agent(terminal)
            if agent is not agents[-1]:
                since.append(self._clock.now)
                agents.append(agent)
        return teams

    def _nearest_agent(self, terminal: Terminal) -> Agent:
        return self._of_uav[
            min(self._of_uav, key=lambda u: math.dist(u.position, terminal.position))
        ]

    def views(self, arrived: Sequence[Task] = ()) -> list[SlotView]:
        """The first half of a tick. Each ended task is in the views of one call only."""
        teams = self._regroup() if self._past else {}
        new: dict[Agent | None, list[Any]] = {}
        for task in arrived:
            new.setdefault(self._of_terminal.get(task.terminal), []).append(task)
        now, interval, servers = self._clock.now, self.interval, self._network.computers
        slot, now_s, slot_s = now // interval, now / 1e9, interval / 1e9
        sets, area_m = self.sets, self._area_m
        self._views = views = []
        for agent in self.agents:
            terminals = teams[agent.name] if agent.terminals is None else agent.terminals
            name, uavs, tasks, ended = agent.name, agent.uavs, new.get(agent, ()), agent.ended
            views.append(
                _View(
                    name, slot, now_s, slot_s, sets, area_m, terminals, uavs, servers, tasks, ended
                )
            )
            agent.ended = []
        return views

    def ask(self) -> list[Any]:
        return [agent.policy.decide(view) for agent, view in self._each()]

    def _each(self) -> zip[tuple[Agent, SlotView]]:
        return zip(self.agents, self._views, strict=True)

    def apply(self, actions: Sequence[Any]) -> None:
        """The second half: an action for each of the views."""
        setters = self._setters
        if len(actions) != len(self.agents):
            raise ValueError(f"needs an action for each of {len(self.agents)} agents")
        for agent, view, action in zip(self.agents, self._views, actions):  # noqa: B905
            policy = agent.policy
            if type(action) is not dict and not isinstance(action, Mapping):
                raise policy.error(f"must return a mapping from setting to values, not {action!r}")
            for setting, values in action.items():
                if setting not in setters:
                    raise policy.error(f"set {setting!r}, but may set only {', '.join(self.sets)}")
                set_one, of_uavs = setters[setting]
                nodes = view.uavs if of_uavs else view.terminals
                if (len(values) if type(values) is list else _length(values)) != len(nodes):
                    whom = "UAV" if of_uavs else "terminal"
                    cause = f"must give {setting!r} a list of {len(nodes)}, one for each {whom}"
                    raise policy.error(f"{cause}, not {values!r}")
                for node, value in zip(nodes, values):  # noqa: B905
                    if value is not None:
                        set_one(policy, node, value)
        for uav in self._flown:
            self._fly(uav)

    def _set_cut(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        terminal.held_cut = _whole(policy, value, "a cut", math.inf)

    def _set_fraction(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        plain = type(value) is float and 0.0 <= value <= 1.0  # The usual case, without a call.
        terminal.held_fraction = value if plain else policy.number(value, "a fraction", 1.0)

    def _set_server(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        servers = self._network.computers
        terminal.held_server = servers[_whole(policy, value, "a server", len(servers) - 1)]

    def _set_share(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        share = policy.number(value, "a share", 1.0)
        if not share:
            raise policy.error(f"gave {terminal.name} a share of 0; it must be above 0")
        terminal.held_share = share
        self._network.radio.touch(terminal)

    def _set_power(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        power_w = policy.number(value, "a power in W", terminal.max_power_w)
        if power_w != terminal.power_w:
            terminal.power_w = power_w
            self._network.radio.touch(terminal)
            if terminal.uplink.on_rate:  # The draw changes even where the rate is fixed.
                terminal.uplink.on_rate()

    def _set_frequency(self, policy: Policy, node: Node, value: Any) -> None:
        top_hz = node.max_frequency_hz
        node.processor.set_rate(policy.number(value, "a frequency in Hz", top_hz) / top_hz)

    _set_server_frequency = _set_frequency

    def _set_velocity(self, policy: Policy, uav: Any, value: Any) -> None:
        try:
            east, north = map(float, value)
        except (TypeError, ValueError):
            raise policy.error(f"must give a velocity as (east, north), not {value!r}") from None
        if not (speed := math.hypot(east, north)) <= uav.max_speed:
            policy.number(speed, "a speed in m/s", uav.max_speed)
        uav.track.velocity = east, north

    def _fly(self, uav: Any) -> None:
        track: Steered = uav.track
        if uav.down:
            track.velocity = 0.0, 0.0
        until = self._clock.now + self.interval
        track.fly_until(until / 1e9)
        if uav.meter:
            uav.meter.fly()
            if until >= self._duration:  # No tick follows, and it will hover.
                self._clock.at(until, REFRESH, uav.meter.fly)


def _length(values: Any) -> int | None:
    try:
        return None if isinstance(values, dict) else len(values)
    except TypeError:  # Also raised by an array without dimensions.
        return None


def _whole(policy: Policy, value: Any, what: str, most: float) -> int:
    number = policy.number(value, what, most)
    if number != int(number):
        raise policy.error(f"must give {what} as a whole number, not {value!r}")
    return int(number)


class HeldShares:
    """The allocator where a controller sets shares. Senders that ask for more than the band
    together are scaled down alike; one that was given none asks for the usual share."""

    def __init__(self, usual: Policy) -> None:
        self._usual = usual

    def __call__(self, cell: Cell) -> Any:
        asked = {link: link.terminal.held_share or 0.0 for link in cell.senders}
        if not all(asked.values()):
            usual = self._usual.decide(cell)
            asked = {link: share or usual[link] for link, share in asked.items()}
        total = max(sum(asked.values()), 1.0)
        return {link: share / total for link, share in asked.items()}
