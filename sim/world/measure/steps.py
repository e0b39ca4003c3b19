"""A record of every step at every station, kept on request."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, final

from sim.core.station import Watcher
from sim.world.network.transfer import Transfer

if TYPE_CHECKING:
    from sim.core.station import Station
    from sim.core.step import Step
    from sim.world.nodes.node import Node


@final
class StepLog:
    """A row is a task's number, a node, a station, the node sent to, the bits, and the
    times in seconds at which it was queued, started and left."""

    def __init__(self) -> None:
        self.rows: list[tuple[Any, ...]] = []

    def watch(self, node: Node | None, name: str, station: Station) -> None:
        station.watch(_Logger(self, node, name or "no_route", station))


@final
class _Logger(Watcher):
    def __init__(self, log: StepLog, node: Node | None, name: str, station: Station) -> None:
        self._rows, self._node, self._name, self._station = log.rows, node, name, station

    def stopped(self, step: Step) -> None:
        self._add(step, float(step.started) / 1e9)

    def gave_up(self, step: Step) -> None:
        self._add(step, math.nan)

    def _add(self, step: Step, start_s: float) -> None:
        node, op, now_s = self._node, step.op, self._station.clock.now_s
        receiver: Node | None = None
        if node is None:  # On its way between two nodes.
            assert isinstance(op, Transfer)
            node, receiver = op.sender, op.at
        elif self._station is not node.processor and not math.isnan(start_s):
            radio = op.radio if isinstance(op, Transfer) else None
            receiver = node.serving if radio is None or radio.link is None else radio.link.receiver
        to = None if receiver is None else receiver.name
        is_send = self._node is not None and self._station is not node.processor
        bits = step.work if is_send else math.nan
        self._rows.append(
            (step.number, node.name, self._name, to, bits, step.queued_s, start_s, now_s)
        )
