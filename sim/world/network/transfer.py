"""A send between two nodes, which finds its links as it goes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

from sim.core.plan import LINK, Op
from sim.physics.orbit import LIGHT_SPEED
from sim.world.network.medium import Dedicated

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.station import Station
    from sim.core.step import Fork, Step
    from sim.world.network.links import Link
    from sim.world.network.radios import Radio
    from sim.world.nodes.node import Node


class Send(Op):
    """The op of a plan. `hops` are the stations that it is expected to pass."""

    def __init__(
        self, origin: Node, target: Node, bits: float, hops: list[Station], books: bool
    ) -> None:
        super().__init__(origin.uplink, LINK, bits, bits if books else 0.0)
        self.origin = origin
        self.target = target
        self.hops = hops
        self.group = ""  # If any member of a group will do, and `target` is only the likely one.
        self.relay_s = 0.0  # What schedulers expect beyond an uplink, and after the last link.
        self.after_relay_s = 0.0

    def book(self, kind_index: i64, coming: bool) -> None:
        if self.booked:
            for hop in self.hops:
                hop.ledger.book(kind_index, self.booked, coming)

    def start(self, step: Step, now: i64) -> None:
        Transfer(self).depart(step)


class Transfer(Op):
    """One step's way through a `Send`, stored and forwarded whole at each node."""

    def __init__(self, send: Send) -> None:
        super().__init__(send.station, LINK, send.work, send.booked)
        self.service_s, self.after_s = send.service_s, send.after_s
        self.next, self.branches = send.next, send.branches
        self.send = send
        self.sender = send.origin  # On the latest link that it has crossed.
        self.at = send.origin  # Where it is or, between two nodes, where it is bound.
        self.target = send.target
        self.via: Node | None = send.target  # The cell to send to, if its terminal is in it.
        self.hop: Node | None = None  # The next node, where that is not by the quickest route.
        self.hops = 0
        self.radio: Radio | None = None
        self.counted_at: Station | None = None  # The radio whose link vanished under it.
        self._is_for_a_cell = False  # Whether its latest link was an uplink.
        self._ahead = send.hops.copy() if send.booked else None

    def depart(self, step: Step) -> None:
        step.op = self
        radio = self.at.radio
        if self.at.is_edge and radio is not None:
            self.board(step, radio)
        else:
            self.arrive(step)

    def board(self, step: Step, radio: Radio) -> None:
        station = radio.station
        if self.counted_at is not None:
            self.counted_at.tally.take_back(self.work)
        self.radio, self.counted_at = radio, None
        if self._ahead is not None:
            if station in self._ahead:
                self._ahead.remove(station)
            else:
                station.ledger.book(step.source.kind_index, self.booked, True)
        station.accept(step, self.work, self.booked, station.clock.now)

    def served(self, step: Step, now: i64) -> None:
        radio, self.radio = self.radio, None
        self.service_s, self.after_s = self.send.relay_s, self.send.after_relay_s
        if radio is not None:  # Otherwise it has now crossed the distance.
            link = radio.link or radio.node.link_toward(None)  # A fixed uplink is never connected.
            assert link is not None
            self.sender, self.at = self.at, link.receiver
            self.hops += 1
            self._is_for_a_cell = radio is radio.node.radio
            if (delay_s := delay_on(link)) >= 0:
                self.at.network.in_flight.accept(step, delay_s, 0.0, now)
                return
        if self._is_for_a_cell:
            self.received(step)
        else:
            self.arrive(step)

    def received(self, step: Step) -> None:
        """By a cell, which need not be the one that was expected."""
        self.arrive(step)

    def arrive(self, step: Step) -> None:
        node = self.at
        if self.send.group and not node.down:
            self.target = node.network.router.nearest(node, self.send.group) or self.target
        if node.down or (self.target.down and not self.send.group):
            step.task.fail(step, node.down or self.target.down)
        else:
            self.go_on(step)

    def go_on(self, step: Step) -> None:
        if self.at is self.target:
            self._unbook_hops(step)
            Op.served(self, step, self.at.clock.now)
        else:
            self.at.network.forwarder.forward(step, self)

    def wish(self) -> object:
        """While they wait for a route, transfers with equal wishes can go on at the same time."""
        return self.send.group or self.target

    def goal(self) -> tuple[Node | str, Node | None]:
        """The node or group to get it to when there is no route, and a member that will not do."""
        return self.send.group or self.target, None

    def prospects(self) -> object:
        """What must change before it can go on from where it waits."""
        router = self.at.network.router
        if self.send.group:
            return router.nearest(self.at, self.send.group)
        return self.target.down, router.next_link(self.at, self.target)

    def _unbook_hops(self, step: Step) -> None:
        for hop in self._ahead or []:
            hop.ledger.book(step.source.kind_index, self.booked, False)
        self._ahead = None

    def abandon(self, step: Step, fork: Fork | None) -> None:
        if self.counted_at is not None:
            self.counted_at.tally.offered -= self.work
        self._unbook_hops(step)
        super().abandon(step, fork)


def delay_on(link: Link) -> float:
    """With the way to or from a satellite's cell, which is too long to count as none."""
    sender, receiver = link.sender, link.receiver
    if isinstance(link.band, Dedicated) or not (sender.is_in_orbit or receiver.is_in_orbit):
        return link.delay_s
    globe = sender.network.globe
    assert globe is not None
    level_m, rise_m = globe.sight(sender.position, receiver.position)
    return max(link.delay_s, 0.0) + math.hypot(level_m, rise_m) / float(LIGHT_SPEED)


def transfer_of(step: Step) -> Transfer:
    return cast(Transfer, step.op)
