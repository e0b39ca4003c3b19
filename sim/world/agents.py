"""Setting up a scenario's controller and its trajectory policies, as cases of `Control`."""

from __future__ import annotations

from collections.abc import Sequence

from sim.scenario import choices
from sim.scenario.schema import Settings
from sim.world.cast import Cast, Policy
from sim.world.control import Agent, Control, HeldShares
from sim.world.network import Network
from sim.world.nodes import Node, Server
from sim.world.steering import Steered


def control_in_force(settings: Settings, external: bool) -> choices.Control | None:
    """Without a controller, everything stays with the usual policies."""
    controller = settings.policies.controller
    return settings.control if external or (controller and controller.name != "none") else None


def hand_over_uavs(
    cast: Cast, nodes: Sequence[Node], control: choices.Control | None
) -> list[tuple[Server, Policy]]:
    """Give a steered track to each UAV that a policy flies. Returns those with a trajectory policy.

    They stay within the area, widened to hold every node's starting point.
    """
    settings = cast.settings
    controlled = control is not None and "velocity" in control.sets
    steered, flown = [], []
    for name, group in settings.uavs.items():
        hovers = getattr(cast.of_group("trajectory", group.policies).decide, "hovers", False)
        if group.mobility or (hovers and not controlled):
            continue
        members = [node for node in nodes if isinstance(node, Server) and node.group == name]
        steered += members
        if not controlled:
            flown += [(u, cast.of_group("trajectory", group.policies, u.name)) for u in members]
    if steered:
        east = [0.0, settings.area[0], *(node.start[0] for node in nodes)]
        north = [0.0, settings.area[1], *(node.start[1] for node in nodes)]
        for uav in steered:
            uav.track = Steered(uav.start, (min(east), max(east), min(north), max(north)))
    return flown


def trajectory_control(
    cast: Cast, network: Network, flown: list[tuple[Server, Policy]]
) -> Control | None:
    agents = [Agent(uav.name, policy, None, [uav]) for uav, policy in flown]
    settings = cast.settings
    extent = settings.refresh.trajectory, settings.area, settings.duration
    return Control(network, agents, ["velocity"], *extent) if agents else None


def controller_of(cast: Cast, agent: str, external: bool) -> Policy:
    choice = cast.settings.policies.controller
    if external or choice is None:
        return Policy("controller", "external", None)
    return cast.get("controller", choice, agent)


def slot_control(
    cast: Cast, network: Network, spec: choices.Control | None, external: bool
) -> Control | None:
    if spec is None:
        return None
    if spec.agents == "central":
        teams = [("central", network.terminals, network.uavs)]
    elif spec.agents == "terminals":
        teams = [(terminal.name, [terminal], []) for terminal in network.terminals]
    else:
        teams = [(uav.name, None, [uav]) for uav in network.uavs]  # type: ignore[misc]
    agents = [Agent(name, controller_of(cast, name, external), *team) for name, *team in teams]  # type: ignore[arg-type]
    for server in network.servers if "share" in spec.sets else ():
        if server.cell:
            usual = server.cell.allocator
            server.cell.use(Policy(usual.kind, usual.name, HeldShares(usual)))
    settings = cast.settings
    return Control(network, agents, spec.sets, spec.interval, settings.area, settings.duration)
