"""Terminals and servers. `sim.policy.views` has the part that policies use."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sim.physics.motion import Position, Track
from sim.scenario.nodes import Group
from sim.world.clock import Clock
from sim.world.station import TERMINAL, UPLINK, Station
from sim.world.task import Outcome

if TYPE_CHECKING:
    from sim.world.cast import Policy
    from sim.world.costs import Kind, Options
    from sim.world.energy import Meter
    from sim.world.network import Network
    from sim.world.propagation import Link
    from sim.world.radio import Cell


def _free(_: float) -> float:
    return 0.0


class Node:
    """What terminals and servers share."""

    processor: Station
    meter: Meter | None = None
    compute_w: Callable[[float], float] = staticmethod(_free)
    flight_w: Callable[[float], float] = staticmethod(_free)

    def __init__(
        self, clock: Clock, kind: str, group: str, member: int, index: int, spec: Group
    ) -> None:
        self.clock = clock
        self.kind = kind
        self.group = group
        self.member = member
        self.index = index
        self.spec = spec
        self.name = f"{group}-{member}"
        self.device = spec.device.name or ""
        self.max_frequency_hz = 0.0
        self.start: Position = (0.0, 0.0, 0.0)
        self.track: Track | None = None
        self.down = 0  # The outcome of the tasks that it loses.

    def position_at(self, time_s: float) -> Position:
        return self.track.position(time_s) if self.track else self.start

    @property
    def position(self) -> Position:
        return self.track.position(self.clock.now / 1e9) if self.track else self.start

    @property
    def up(self) -> bool:
        return not self.down

    @property
    def frequency_hz(self) -> float:
        return self.max_frequency_hz * self.processor.rate

    @property
    def energy_j(self) -> float:
        return sum(self.meter.spent_j()) if self.meter else 0.0

    @property
    def battery_j(self) -> float:
        if self.down == Outcome.lost__battery:  # Rounding to the clock may leave a trace.
            return 0.0
        return max(self.spec.battery - self.energy_j, 0.0) if self.spec.battery else math.inf

    def stations(self) -> list[Station]:
        return [self.processor]

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Terminal(Node):
    uplink: Station
    network: Network
    partitioner: Policy
    placement: Policy | None = None  # None stands for whichever server receives the upload.

    # What a controller holds.
    held_cut: float | None = None
    held_fraction: float | None = None
    held_server: Server | None = None
    held_share: float | None = None

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        self.power_w = self.max_power_w = 0.0
        self.links: dict[Server, Link] = {}
        self.serving: Server | None = None
        self.home: Server | None = None  # The last that served it, or else the nearest.
        self.sending: Link | None = None
        self.receiver: Server | None = None  # The far end of its latest transfer.
        self.silent_until = 0
        self.options: dict[Kind, Options] = {}  # Kept only where they cannot change.

    def equip(self, computing: Policy, sending: Policy, **rules: Any) -> None:
        """Give it a processor and an uplink, under these schedulers."""
        self.processor = Station(self.clock, TERMINAL, computing, **rules)
        self.uplink = Station(self.clock, UPLINK, sending, rate=0.0, **rules)
        self.uplink.expected_rate = self.rate_bps

    def link_toward(self, server: Server | None) -> Link | None:
        if server in self.links:
            return self.links[server]
        return self.links[self.serving] if self.serving else None

    def rate_bps(self, server: Server | None = None) -> float:
        link = self.link_toward(server)
        return link.expected_rate_bps() if link else 0.0

    def reaches(self, server: Server) -> bool:
        link = self.link_toward(server)
        return link is not None and self.network.backhaul.connects(link.cell.server, server)

    def stations(self) -> list[Station]:
        return [self.processor, self.uplink]


class Server(Node):
    """A UAV, a ground server or a satellite."""

    def __init__(self, *identity: Any) -> None:
        super().__init__(*identity)
        self.cell: Cell | None = None
        self.range_m: float = getattr(self.spec, "range", None) or math.inf
        self.max_speed: float = getattr(self.spec, "max_speed", 0.0)
        self.outgoing: list[Station] = []

    @property
    def computes(self) -> bool:
        return bool(self.processor.workers) and not self.down

    @property
    def terminals(self) -> list[Terminal]:
        return [link.terminal for link in self.cell.links] if self.cell else []

    def stations(self) -> list[Station]:
        return [self.processor, *self.outgoing]
