"""Storing and forwarding: each transfer's next radio, and what happens when links vanish."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.clock import REFRESH
from sim.core.ledger import Ledger
from sim.core.station import Station
from sim.core.step import NEVER, Step
from sim.world.network.radios import Radio, TurningRadio
from sim.world.network.transfer import Transfer, transfer_of

if TYPE_CHECKING:
    from sim.world.network.contacts import Contacts
    from sim.world.network.hops import Steering
    from sim.world.network.links import Link
    from sim.world.network.network import Network
    from sim.world.nodes.node import Node


@final
class Forwarder:
    """It looks at the routes again only while some transfer is under way or waits for one."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._clock = network.clock
        self.contacts: Contacts | None = None
        self.steering: Steering | None = None
        self._busy: dict[Radio, None] = {}
        # For each node at which transfers wait: one of each wish, and its prospects then.
        self._waiting: dict[Node, dict[object, tuple[Transfer, object]]] = {}
        self._is_ticking = False
        self._is_pending = False

    def forward(self, step: Step, transfer: Transfer) -> None:
        """Queue a step on its next link, or hold it at its node until there is a route."""
        node, router = transfer.at, self._network.router
        self._keep_ticking()
        link, transfer.hop = router.next_link(node, transfer.target), None
        if link is None or self.steering is not None:
            link = self._detour(step, transfer, link)
        if link is None:
            self._hold(step, transfer)
            return
        radio = router.radio_for(link)
        if radio is node.radio:
            transfer.via = link.receiver
        elif isinstance(radio, TurningRadio):
            radio.expect(transfer)
        self._busy[radio] = None
        transfer.board(step, radio)

    def _detour(self, step: Step, transfer: Transfer, quickest: Link | None) -> Link | None:
        node, link = transfer.at, quickest
        if link is None and (carrier := self._carrier(transfer)) is not None:
            link = self._network.router.next_link(node, carrier)
        if self.steering is not None and not node.is_edge:
            link = self.steering.link_for(step, transfer, link)
        if link is not None:
            transfer.hop = link.receiver
        return link

    def _carrier(self, transfer: Transfer) -> Node | None:
        if self.contacts is None or transfer.at.is_edge:
            return None
        self._network.router.current()
        carrier: Node | None = self.contacts.carrier(transfer.at, transfer.goal())
        return carrier

    def _hold(self, step: Step, transfer: Transfer) -> None:
        node = transfer.at
        if node.held is None:
            ledger = Ledger(node.link_rules.scheduler.class_ranks)
            node.held = node.link_rules.govern(Station(self._clock, 0.0, 1.0, ledger))
            self._network.adopt(node, "", node.held)
        wishes = self._waiting.setdefault(node, {})
        if (wish := transfer.wish()) not in wishes:
            wishes[wish] = transfer, transfer.prospects()
        node.held.mark_gap(True)
        node.held.accept(step, transfer.work, 0.0, self._clock.now)

    def review_soon(self) -> None:
        """Links have come or gone between two ticks."""
        if (len(self._busy) or len(self._waiting)) and not self._is_pending:
            self._is_pending = True
            self._clock.at(self._clock.now, REFRESH, self._review)

    def _keep_ticking(self) -> None:
        step = self._network.router.step
        if not self._is_ticking and step < NEVER:
            self._is_ticking = True
            self._clock.at(self._clock.next_multiple(step), REFRESH, self._tick)

    def _tick(self) -> None:
        self._is_ticking = False
        self._review()

    def _review(self) -> None:
        """Transfers whose link has gone start the hop again, by another route."""
        self._is_pending = False
        released = [node for node in list(self._waiting) if self._may_go_on(node)]
        stranded = []
        for radio in sorted(self._busy, key=_serial):
            if not (radio.station.in_service or radio.station.queue_length):
                del self._busy[radio]
            elif steps := self._stranded_at(radio):
                stranded.append((radio, steps))
        for node in released:
            assert node.held is not None
            del self._waiting[node]
            self._send_again(node.held, node.held.waiting, None)
            node.held.mark_gap(node.held.queue_length > 0)
        for radio, steps in stranded:
            self._send_again(radio.station, steps, radio.station)
        if len(self._busy) or len(self._waiting):
            self._keep_ticking()

    def _may_go_on(self, node: Node) -> bool:
        if node.held is None or not node.held.queue_length:
            return True
        if self.steering is not None and self._network.router.links_from(node):
            return True  # Its policy may have changed its mind.
        return any(
            one.prospects() != then or self._carrier(one) is not None
            for one, then in self._waiting[node].values()
        )

    def _stranded_at(self, radio: Radio) -> list[Step]:
        station, router, link = radio.station, self._network.router, radio.link
        if radio is radio.node.radio:  # Coverage moves a transfer from cell to cell.
            return [] if len(radio.node.links) else station.serving + station.waiting
        if link is None or not router.retune(link):
            return station.serving + station.waiting
        if radio.sending is not None:
            link.band.join(link)
        if isinstance(radio, TurningRadio) and not radio.reaches_all_its_targets():
            return station.waiting
        return []

    def _send_again(self, station: Station, steps: list[Step], counted_at: Station | None) -> None:
        steps = [step for step in steps if not step.task.outcome]
        for step in steps:
            station.withdraw(step)
            transfer_of(step).radio = None
            if counted_at is None:
                station.tally.take_back(step.work)
            else:
                transfer_of(step).counted_at = counted_at
        for step, fork in [(step, step.task.fork) for step in steps]:
            if step.task.outcome:  # Another of its steps has just failed.
                step.op.abandon(step, fork)
            else:
                transfer_of(step).arrive(step)


def _serial(radio: Radio) -> int:
    return radio.serial
