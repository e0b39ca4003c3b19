"""Asking a routing policy for each hop. `sim.policy.routes` has what it may read."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final, final

from sim.world.buffers import Buffer
from sim.world.network.transfer import delay_on
from sim.world.workload.task import Task, task_of

if TYPE_CHECKING:
    from sim.core.station import Station
    from sim.core.step import Step
    from sim.world.network.links import Link
    from sim.world.network.transfer import Transfer
    from sim.world.nodes.node import Node
    from sim.world.policy import Policy

_MOST_AT_ONE_INSTANT: Final = 10_000


@final
class Way:
    def __init__(self, link: Link, target: Node) -> None:
        self.link = link
        self.to = link.receiver
        self.rate_bps = link.expected_rate_bps()
        self.delay_s = max(delay_on(link), 0.0)
        self._target = target

    @property
    def remaining_s(self) -> float:
        return self.to.network.router.time_to(self.to, self._target)

    @property
    def queued_bits(self) -> float:
        station: Station | None = self.to.network.router.station_for(self.link)
        if station is None:
            return 0.0
        gate = station.gate
        waiting = gate.bits if isinstance(gate, Buffer) else 0.0
        return waiting + (station.work_left(station.seated(0)) if station.in_service else 0.0)

    @property
    def wait_s(self) -> float:
        return self.queued_bits / self.rate_bps if self.rate_bps else math.inf

    def __repr__(self) -> str:
        return f"<way to {self.to.name}>"


@final
class Hop:
    def __init__(self, task: Task, transfer: Transfer, ways: list[Way], usual: Way | None) -> None:
        self.task, self.ways, self.usual = task, ways, usual
        self.node, self.target, self.bits = transfer.at, transfer.target, transfer.work
        self.previous = None if transfer.sender is transfer.at else transfer.sender
        self.hops = transfer.hops

    @property
    def remaining_s(self) -> float:
        return self.node.network.router.time_to(self.node, self.target)


@final
class Steering:
    def __init__(self, policy: Policy[Any]) -> None:
        self._policy = policy

    def link_for(self, step: Step, transfer: Transfer, usual: Link | None) -> Link | None:
        node, policy = transfer.at, self._policy
        links = node.network.router.links_from(node)
        if usual is not None and usual not in links:  # A downlink, which no route passes.
            links.append(usual)
        if not links:
            return None
        if transfer.hops > _MOST_AT_ONE_INSTANT + int(node.clock.now - step.arrival) // 10:
            raise policy.error(f"sends {step.task!r} round and round while no time passes")
        ways = [Way(link, transfer.target) for link in links]
        hop = Hop(
            task_of(step), transfer, ways, None if usual is None else ways[links.index(usual)]
        )
        answer: object = policy.decide(hop)
        if answer is None:
            return None
        if not (isinstance(answer, Way) and answer in ways):
            raise policy.error(f"must return one of `hop.ways`, or None to wait, not {answer!r}")
        return answer.link
