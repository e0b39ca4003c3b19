"""What charges a group's batteries: each source tells a member's meter when its power changes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from sim.core.clock import FAILURE, REFRESH, Clock
from sim.core.step import NEVER, to_ns
from sim.inputs.drawn import Distribution
from sim.scenario.schema.harvest import Harvest, HarvestTrace
from sim.world.network.links import probe
from sim.world.network.network import Network
from sim.world.nodes.node import Node
from sim.world.nodes.sunlight import Sunlight
from sim.world.roster import Roster

Give = Callable[[float], None]


class _Sources:
    """One node's, which add up."""

    def __init__(self, node: Node, efficiency: float) -> None:
        assert node.meter is not None
        self._meter, self._efficiency = node.meter, efficiency
        self._watts: list[float] = []

    def add(self) -> Give:
        self._watts.append(0.0)
        return partial(self._give, len(self._watts) - 1)

    def _give(self, source: int, watts: float) -> None:
        self._watts[source] = watts
        self._meter.harvest(self._efficiency * sum(self._watts))


def start_harvest(roster: Roster, network: Network, group: str, spec: Harvest) -> None:
    members, clock = network.members(group), network.clock
    spans = spec.trace.spans(roster.settings, group, len(members)) if spec.trace else []
    sunlight = Sunlight(roster, group, spec.solar) if spec.solar else None
    for node in members:
        sources = _Sources(node, spec.efficiency)
        if spec.power:
            _draw(roster, node, spec.power, to_ns(spec.interval), sources.add())
        if sunlight:
            sunlight.shine_on(node, sources.add())
        if spec.trace:
            _replay(clock, spec.trace, spans[node.member], sources.add())
        if spec.transmitters:
            _listen(node, network.members(spec.transmitters), sources.add())


def _draw(roster: Roster, node: Node, law: Distribution, interval: int, give: Give) -> None:
    if law.is_constant:
        give(law.mean)
        return
    rng = roster.stream("harvest", node.key)

    def again() -> None:
        give(float(law.draw(rng, 1)[0]))
        node.clock.at(node.clock.next_multiple(interval), FAILURE, again)

    again()


def _replay(clock: Clock, spec: HarvestTrace, span: slice, give: Give) -> None:
    """A value holds until the next row. The first also holds before its time."""
    trace = spec.read()
    times_s = trace.series.times_s

    def hold(row: int) -> None:
        give(float(trace.watts[row]))
        if row + 1 < span.stop:
            clock.at(to_ns(float(times_s[row + 1]) - spec.skip), FAILURE, partial(hold, row + 1))

    hold(bisect_right(times_s.data, spec.skip, span.start + 1, span.stop) - 1)


def _listen(node: Node, transmitters: list[Node], give: Give) -> None:
    """Over the gains that the node's uplinks would have, fades included."""
    clock, shared, energy = node.clock, node.network.medium.propagation, transmitters[0].spec.energy
    links = [probe(node, one.cell, shared, 0) for one in transmitters if one.cell]
    beacon_w = energy.beacon if energy else 0.0

    def update() -> None:
        give(beacon_w * sum(link.present_gain() for link in links if link.receiver.up))

    def tick() -> None:
        update()
        clock.at(min(map(clock.next_multiple, shared.steps), default=NEVER), REFRESH, tick)

    for one in transmitters:
        assert one.meter is not None
        one.meter.on_up_or_down.append(update)
    tick()
