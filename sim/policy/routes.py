"""What a routing policy sees. Like all views, these are read-only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from sim.policy.views import NodeView, TaskView


class WayView(Protocol):
    """A link to a neighbour."""

    @property
    def to(self) -> NodeView: ...
    @property
    def rate_bps(self) -> float: ...
    @property
    def delay_s(self) -> float: ...
    @property
    def queued_bits(self) -> float:
        """What its radio has yet to send."""

    @property
    def wait_s(self) -> float:
        """How long that takes."""

    @property
    def remaining_s(self) -> float:
        """The quickest route on from the neighbour, for 1 Mbit without queues; infinite if none."""


class HopView(Protocol):
    """A task's data, at a node from which it must go on."""

    @property
    def task(self) -> TaskView: ...
    @property
    def node(self) -> NodeView: ...
    @property
    def target(self) -> NodeView: ...
    @property
    def bits(self) -> float: ...
    @property
    def previous(self) -> NodeView | None:
        """The node that it came from."""

    @property
    def hops(self) -> int:
        """How many links it has crossed."""

    @property
    def remaining_s(self) -> float:
        """As a way's, from this node."""

    @property
    def ways(self) -> Sequence[WayView]:
        """At least one."""

    @property
    def usual(self) -> WayView | None:
        """The one that `contacts` would take, or None if that would wait."""
