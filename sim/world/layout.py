"""Making the nodes of a scenario, and putting them in their places."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.inputs.drawn import Distribution
from sim.inputs.model import PluginChoice
from sim.physics.motion import Track, through
from sim.scenario.mobility import Origin, Start
from sim.scenario.nodes import Computer, PlacedGroup, TerminalGroup
from sim.scenario.schema import Settings
from sim.world.cast import Cast
from sim.world.clock import Clock
from sim.world.nodes import Node, Server, Terminal
from sim.world.shared_station import SharedStation
from sim.world.station import SERVER, Station

Floats = NDArray[np.float64]


def make_nodes(cast: Cast, clock: Clock) -> tuple[list[Terminal], list[Server]]:
    settings = cast.settings
    terminals: list[Terminal] = []
    servers: list[Server] = []
    origin = settings.find_origin()
    for section, name, spec in settings.groups():
        members: Sequence[Node]
        if isinstance(spec, TerminalGroup):
            members = _terminals(cast, clock, name, spec, len(terminals))
            terminals += members
        else:
            assert isinstance(spec, Computer)
            members = _servers(cast, clock, section.removesuffix("s"), name, spec, len(servers))
            servers += members
        for node in members if spec.device.frequency else ():
            node.max_frequency_hz = _drawn(cast, spec.device.frequency, "frequency", node)
    for name, group in settings.terminals.items():
        _place(cast, [node for node in terminals if node.group == name], group, origin)
    for groups in (settings.uavs, settings.servers):
        placed = [node for node in servers if node.group in groups]
        _cover(cast, [node for node in placed if not groups[node.group].positions], terminals)
        for name, access in groups.items():
            _place(cast, [node for node in placed if node.group == name], access, origin)
    return terminals, servers


def queue_rules(settings: Settings, capacity: int | None) -> dict[str, Any]:
    return {"capacity": capacity, "drops_late": settings.on_late == "drop"}


def _terminals(
    cast: Cast, clock: Clock, name: str, spec: TerminalGroup, first: int
) -> list[Terminal]:
    computing, sending = (cast.scheduler(at, spec.policies) for at in ("terminal", "link"))
    partitioner = cast.of_group("partitioner", spec.policies)
    placement = cast.of_group("placement", spec.policies)
    rules = queue_rules(cast.settings, spec.capacity)
    members = [Terminal(clock, "terminal", name, k, first + k, spec) for k in range(spec.size)]
    for terminal in members:
        terminal.equip(computing, sending, **rules)
        terminal.power_w = terminal.max_power_w = _drawn(cast, spec.power, "power", terminal)
        terminal.partitioner = partitioner
        terminal.placement = None if getattr(placement.decide, "follows", False) else placement
    return members


def _servers(
    cast: Cast, clock: Clock, kind: str, name: str, spec: Computer, first: int
) -> list[Server]:
    scheduler = cast.scheduler("server", spec.policies)
    rules = queue_rules(cast.settings, spec.capacity)
    rules["workers"] = spec.workers
    members = [Server(clock, kind, name, k, first + k, spec) for k in range(spec.size)]
    for server in members:
        if spec.sharing == "equal":
            server.processor = SharedStation(clock, scheduler=scheduler, **rules)
        else:
            server.processor = Station(clock, SERVER, scheduler, **rules)
    return members


def _drawn(cast: Cast, law: Distribution | None, purpose: str, node: Node) -> float:
    assert law
    return law.mean if law.is_constant else float(law.draw(cast.stream(purpose, node.name), 1)[0])


def _scattered(cast: Cast, node: Node) -> list[float]:
    east, north = cast.stream("position", node.name).random(2).tolist()
    return [east * cast.settings.area[0], north * cast.settings.area[1]]


def _cover(cast: Cast, servers: list[Server], terminals: list[Terminal]) -> None:
    """Put servers at the centres of the terminals' clusters (k-means); spare ones scatter."""
    if not servers:
        return
    # By name, so that the order of the groups in a file does not matter.
    servers = sorted(servers, key=attrgetter("group"))
    terminals = sorted(terminals, key=attrgetter("group"))
    points = np.array([terminal.start[:2] for terminal in terminals])
    count = min(len(servers), len(points))
    centres = points[np.arange(count) * len(points) // count]
    # Large networks get fewer rounds, and are evenly covered by a sample as it is.
    for _ in range(min(10, 10_000_000 // (len(points) * count))):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        sizes = np.bincount(nearest, minlength=count)
        sums = np.stack([np.bincount(nearest, axis, count) for axis in points.T], axis=1)
        centres = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], centres)
    spots = centres.tolist() + [_scattered(cast, server) for server in servers[count:]]
    for server, (east, north) in zip(servers, spots, strict=True):
        server.start = east, north, 0.0


def _place(cast: Cast, members: Sequence[Node], spec: PlacedGroup, origin: Origin | None) -> None:
    settings = cast.settings
    points: Sequence[Sequence[float]]
    if spec.positions:
        points = spec.positions if isinstance(spec.positions, list) else spec.positions.read(origin)
    elif isinstance(spec, TerminalGroup):
        points = [_scattered(cast, node) for node in members]
    else:
        points = [node.start[:2] for node in members]
    for node, point in zip(members, points, strict=True):
        height = point[2] if len(point) == 3 else _drawn(cast, spec.altitude, "altitude", node)
        node.start = point[0], point[1], height
        if spec.mobility:
            rng = cast.stream("mobility", node.name)
            start = Start(
                node.member, len(members), node.start, settings.area, origin, settings.end_s, rng
            )
            if isinstance(spec.mobility, PluginChoice):
                node.track = _plugin_track(cast, spec.mobility, start)
            else:
                node.track = spec.mobility.track(start)
            node.start = node.track.position(0.0)


def _plugin_track(cast: Cast, choice: PluginChoice, start: Start) -> Track:
    model = cast.get("mobility", choice)
    knots = np.asarray(model.decide(start), dtype=float)
    shaped = knots.ndim == 2 and knots.shape[1] == 4 and len(knots) > 0
    if not (shaped and np.isfinite(knots).all() and (np.diff(knots[:, 0]) > 0).all()):
        raise model.error("must return rows of finite (time, x, y, z), with rising times")
    return through(knots.tolist())


def positions_of(nodes: Sequence[Node], time_s: float) -> Floats:
    return np.array([node.position_at(time_s) for node in nodes]).reshape(-1, 3)


def squared_ground_distances(rows: Floats, columns: Floats) -> Floats:
    # In place, since the matrix is large in a large network.
    squares: Floats = rows[:, :1] - columns[:, 0]
    squares *= squares
    north = rows[:, 1:2] - columns[:, 1]
    north *= north
    squares += north
    return squares


def distances(rows: Floats, columns: Floats, ground_squared: Floats) -> Floats:
    up: Floats = rows[:, 2:] - columns[:, 2]
    up *= up
    up += ground_squared
    return np.sqrt(up, out=up)
