"""Control by slots: ticks, what each agent sees, and what its answer sets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from sim.policy.views import SlotView
from sim.world.cast import Policy
from sim.world.clock import to_ns
from sim.world.network import Network
from sim.world.nodes import Node, Server, Terminal
from sim.world.radio import Cell
from sim.world.steering import Steered
from sim.world.task import Task

OF_UAVS = ("velocity", "server_frequency", "iscc")


@dataclass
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
    ) -> None:
        self.agents = agents
        self.sets = tuple(sets)
        self.interval = to_ns(interval_s)
        self._network = network
        self._clock = network.clock
        self._area_m = area_m
        self._of_terminal = {t: agent for agent in agents for t in agent.terminals or ()}
        self._of_uav = {agent.uavs[0]: agent for agent in agents if agent.terminals is None}
        self._views: list[SlotView] = []

    @property
    def slot(self) -> int:
        return self._clock.now // self.interval

    def _agent_of(self, terminal: Terminal) -> Agent | None:
        return self._of_terminal.get(terminal) or self._of_uav.get(cast(Node, terminal.home))

    def task_ended(self, task: Task) -> None:
        if agent := self._agent_of(task.terminal):
            agent.ended.append(task)

    def views(self, arrived: Sequence[Task] = ()) -> list[SlotView]:
        """The first half of a tick. Each ended task is in the views of one call only."""
        tasks: dict[str, list[Any]] = {agent.name: [] for agent in self.agents}
        for task in arrived:
            if agent := self._agent_of(task.terminal):
                tasks[agent.name].append(task)
        served: dict[Node | None, list[Terminal]] = {}
        for terminal in self._network.terminals if self._of_uav else ():
            served.setdefault(terminal.home, []).append(terminal)
        timing = self.slot, self._clock.now / 1e9, self.interval / 1e9
        self._views = []
        for agent in self.agents:
            terminals = (
                served.get(agent.uavs[0], []) if agent.terminals is None else agent.terminals
            )
            nodes: Any = terminals, agent.uavs, self._network.computers
            news: Any = tasks[agent.name], agent.ended
            self._views.append(
                SlotView(agent.name, *timing, self.sets, self._area_m, *nodes, *news)
            )
            agent.ended = []
        return self._views

    def ask(self) -> list[Any]:
        return [agent.policy.decide(view) for agent, view in self._each()]

    def _each(self) -> zip[tuple[Agent, SlotView]]:
        return zip(self.agents, self._views, strict=True)

    def apply(self, actions: Sequence[Any]) -> None:
        """The second half: an action for each of the views."""
        for (agent, view), action in zip(self._each(), actions, strict=True):
            policy = agent.policy
            if not isinstance(action, Mapping):
                raise policy.error(f"must return a mapping from setting to values, not {action!r}")
            for setting, values in action.items():
                if setting not in self.sets:
                    raise policy.error(f"set {setting!r}, but may set only {', '.join(self.sets)}")
                nodes = view.uavs if setting in OF_UAVS else view.terminals
                if not hasattr(values, "__len__") or len(values) != len(nodes):
                    raise policy.error(f"must give {setting!r} a list of {len(nodes)} values")
                set_one = getattr(self, f"_set_{setting}")
                for node, value in zip(nodes, values, strict=True):
                    if value is not None:
                        set_one(policy, node, value)
            if "velocity" in self.sets:
                for uav in agent.uavs:
                    self._fly(uav)

    def _set_cut(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        terminal.held_cut = _whole(policy, value, "a cut", math.inf)

    def _set_fraction(self, policy: Policy, terminal: Terminal, value: Any) -> None:
        terminal.held_fraction = policy.number(value, "a fraction", 1.0)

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

    def _set_velocity(self, policy: Policy, uav: Server, value: Any) -> None:
        try:
            east, north = map(float, value)
        except (TypeError, ValueError):
            raise policy.error(f"must give a velocity as (east, north), not {value!r}") from None
        policy.number(math.hypot(east, north), "a speed in m/s", uav.max_speed)
        cast(Steered, uav.track).velocity = east, north

    def _fly(self, uav: Node) -> None:
        track = cast(Steered, uav.track)
        if uav.down:
            track.velocity = 0.0, 0.0
        track.fly_until((self._clock.now + self.interval) / 1e9)
        if uav.meter:
            uav.meter.fly()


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
