"""The ops from which every plan is built."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.core.plan import LINK, OTHER, OWN, Op
from sim.world.network.transfer import Send
from sim.world.workload.caches import Lookup, known_s

if TYPE_CHECKING:
    from sim.world.network.routing import Route
    from sim.world.nodes.node import Node
    from sim.world.workload.task import Task


def computing(
    task: Task, node: Node, work_s: float, expected_s: float, part: int, bits: float
) -> Op:
    """Ops of one class and `part` can share a batch."""
    station, origin = node.processor, task.origin
    booked = expected_s if origin.dispatch.books else 0.0
    op = Op(station, OWN if node is origin.node else OTHER, work_s, booked)
    op.service_s = (expected_s + station.setup_s) / station.rate if station.rate else 0.0
    op.input_bits = bits
    if node.batches:
        op.sort = origin.kind.sort(part, node)
    return op


def sending(task: Task, origin: Node, target: Node, bits: float, route: Route) -> Op:
    dispatch = task.origin.dispatch
    op: Op
    if dispatch.has_fixed_uplinks and origin.is_edge and target is origin.serving:
        op = Op(origin.uplink, LINK, bits, bits if dispatch.books else 0.0)
    else:
        op = Send(origin, target, bits, route.hops, dispatch.books)
    op.service_s = known_s(route.time_s(bits))
    return op


def looking_up(task: Task, node: Node) -> list[Op]:
    """What must come before the task's last computing, if that is on this node."""
    items = task.kind.items
    return [] if items is None or node.group == items.origin else [Lookup(node, items)]


def foresee(op: Op, after_s: float) -> None:
    """Tell schedulers how long the rest of the task's longest path takes."""
    op.after_s = after_s
    if isinstance(op, Send):
        op.relay_s, op.after_relay_s = op.service_s, after_s


def foresee_chain(ops: list[Op]) -> None:
    after_s = 0.0
    for op in reversed(ops):
        foresee(op, after_s)
        after_s += op.service_s
