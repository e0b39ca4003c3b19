"""A radio is a node's queue for sending. It is on one link at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from sim.core.ledger import Ledger
from sim.core.station import Station, Watcher
from sim.world.network.transfer import transfer_of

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
        self.targets: set[Node] = set()  # Those of its steps, and perhaps of some that have left.

    def link_for(self, step: Step) -> Link | None:
        return self._next_link(transfer_of(step).target) or self.link

    def _next_link(self, target: Node) -> Link | None:
        link = self.node.network.router.next_link(self.node, target)
        return link if link is not None and self.link and link.band is self.link.band else None

    def reaches_all_its_targets(self) -> bool:
        if not all(self._next_link(target) is not None for target in self.targets):
            self.targets = {transfer_of(step).target for step in self.station.waiting}
        return all(self._next_link(target) is not None for target in self.targets)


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
        return self.node.link_toward(transfer_of(step).via)


@final
class _RadioLedger(Ledger):
    """A radio may have no rate while it is idle, but one can still be expected of it."""

    def __init__(self, rules: QueueRules, radio: Radio) -> None:
        super().__init__(rules.scheduler.class_ranks)
        self._radio = radio

    def expected_rate(self, rate: float) -> float:
        return self._radio.expected_rate_bps()
