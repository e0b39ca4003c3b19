"""Setting up a scenario's controller and its trajectory policies, as cases of `Control`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sim.core.step import to_ns
from sim.policy.protocols import Controller
from sim.scenario.schema import choices
from sim.scenario.schema.settings import Settings
from sim.world.control.settings import HeldShares
from sim.world.control.slots import Agent, Control
from sim.world.network.network import Network
from sim.world.nodes.node import Node
from sim.world.nodes.steering import Steered
from sim.world.policy import Policy
from sim.world.roster import Roster


def outside(kind: str) -> Policy[Any]:
    """Stands for whoever answers a decision through `World.answer`."""
    return Policy(kind, "external", None, [])


def control_in_force(settings: Settings, external: bool) -> choices.Control | None:
    """Without a controller, everything stays with the usual policies."""
    controller = settings.policies.controller
    return settings.control if external or (controller and controller.name != "none") else None


def hand_over_uavs(
    roster: Roster, nodes: list[Node], control: choices.Control | None
) -> list[Agent]:
    """Give a steered track to each UAV that a policy flies. Returns the trajectory policies.

    They stay within the area, widened to hold every node's starting point.
    """
    settings = roster.settings
    controlled = control is not None and "velocity" in control.sets
    steered, pilots = [], []
    for name, group in settings.uavs.items():
        hovers = getattr(roster.of_group("trajectory", group.policies).decide, "hovers", False)
        if group.mobility or (hovers and not controlled):
            continue
        members = [node for node in nodes if node.group == name]
        steered += members
        for uav in () if controlled else members:
            policy = roster.of_group("trajectory", group.policies, uav.key)
            pilots.append(Agent(uav.key, policy, None, [uav]))
    if steered:
        east = [0.0, settings.area[0], *(node.start[0] for node in nodes)]
        north = [0.0, settings.area[1], *(node.start[1] for node in nodes)]
        for uav in steered:
            uav.track = Steered(uav.start, (min(east), max(east), min(north), max(north)))
    return pilots


def make_control(
    settings: Settings, network: Network, agents: list[Agent], sets: Sequence[str], slot_s: float
) -> Control:
    return Control(network, agents, sets, to_ns(slot_s), settings.area, to_ns(settings.duration))


def controller_of(roster: Roster, agent: str, external: bool) -> Policy[Controller]:
    choice = roster.settings.policies.controller
    if external or choice is None:
        return outside("controller")
    return roster.get("controller", choice, agent)


def slot_control(
    roster: Roster, network: Network, spec: choices.Control, external: bool
) -> Control:
    teams: list[tuple[str, list[Node] | None, list[Node]]]
    if spec.agents == "central":
        teams = [("central", network.users, network.uavs)]
    elif spec.agents == "terminals":
        teams = [(node.key, [node], []) for node in network.users]
    else:
        teams = [(uav.key, None, [uav]) for uav in network.uavs]
    agents = [Agent(name, controller_of(roster, name, external), t, u) for name, t, u in teams]
    for server in network.servers if "share" in spec.sets else ():
        if server.cell:
            usual = server.cell.allocator
            held: Any = HeldShares(usual)
            server.cell.use(Policy(usual.kind, usual.name, held, []))
    return make_control(roster.settings, network, agents, spec.sets, spec.interval)
