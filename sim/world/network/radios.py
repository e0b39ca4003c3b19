"""A radio is a node's queue for sending. It is on one link at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.ledger import Ledger
from sim.core.station import Station, Watcher
from sim.world.network.transfer import Transfer, transfer_of

if TYPE_CHECKING:
    from sim.core.step import Step
    from sim.world.network.links import Link
    from sim.world.nodes.node import Node
    from sim.world.schedulers import QueueRules


class Radio(Watcher):
    """As it stands, a radio that always sends on the same link."""

    def __init__(self, node: Node, name: str, rules: QueueRules, power_w: float) -> None:
        self.node = node
        self.name = name
        self.link: Link | None = None  # The one that it is on, or was on last.
        self.sending: Link | None = None
        self.serial = 0
        self._power_w = power_w
        self.station = rules.govern(Station(node.clock, 1.0, 0.0, _RadioLedger(rules, self)))

    def power_w(self) -> float:
        return self._power_w

    def expected_rate_bps(self) -> float:
        return 0.0 if self.link is None else self.link.expected_rate_bps()

    def link_for(self, step: Step) -> Link | None:
        return self.link

    def started(self, step: Step) -> None:
        self.connect(self.link_for(step))

    def stopped(self, step: Step) -> None:
        self.connect(None)

    def connect(self, link: Link | None) -> None:
        """Move its transfer to `link`, whose band then gives it a rate."""
        if self.sending is not None:
            self.sending.band.leave(self.sending)
        self.sending = link
        if link is not None:
            self.link, link.radio = link, self
            link.band.join(link)

    def touch(self) -> None:
        """Something on which its rate depends has changed."""
        if self.sending is not None:
            self.sending.band.medium.touch(self.sending.band)


@final
class TurningRadio(Radio):
    """It turns to whichever neighbour on its band is next for the step in service."""

    def __init__(self, node: Node, name: str, rules: QueueRules, power_w: float) -> None:
        super().__init__(node, name, rules, power_w)
        # Where its steps are bound, and perhaps some that have left: a node, and whether next.
        self._aims: set[tuple[Node, bool]] = set()

    def expect(self, transfer: Transfer) -> None:
        self._aims.add(_aim(transfer))

    def link_for(self, step: Step) -> Link | None:
        return self._next_link(_aim(transfer_of(step))) or self.link

    def _next_link(self, aim: tuple[Node, bool]) -> Link | None:
        (node, is_next), router = aim, self.node.network.router
        link = router.link_to(self.node, node) if is_next else router.next_link(self.node, node)
        return link if link is not None and self.link and link.band is self.link.band else None

    def reaches_all_its_targets(self) -> bool:
        if not all(self._next_link(aim) is not None for aim in self._aims):
            self._aims = {_aim(transfer_of(step)) for step in self.station.waiting}
            return all(self._next_link(aim) is not None for aim in self._aims)
        return True


def _aim(transfer: Transfer) -> tuple[Node, bool]:
    return transfer.hop or transfer.target, transfer.hop is not None


@final
class UplinkRadio(Radio):
    """A terminal's radio toward the cells that it is in."""

    def __init__(self, node: Node) -> None:
        super().__init__(node, "uplink", node.link_rules, 0.0)
        self.silent_until = 0

    def power_w(self) -> float:
        return self.node.power_w

    def expected_rate_bps(self) -> float:
        link = self.node.link_toward(None)
        return self.station.rate if link is None else link.expected_rate_bps()

    def link_for(self, step: Step) -> Link | None:
        op = step.op  # A plain one, where the terminal has no other link to send on.
        if isinstance(op, Transfer):
            return self.node.link_toward(op.via)
        return self.link or self.node.link_toward(None)


@final
class _RadioLedger(Ledger):
    """A radio may have no rate while it is idle, but one can still be expected of it."""

    def __init__(self, rules: QueueRules, radio: Radio) -> None:
        super().__init__(rules.scheduler.class_ranks)
        self._radio = radio

    def expected_rate(self, rate: float) -> float:
        return self._radio.expected_rate_bps()
