"""Giving each task its plan. A decision has two halves: `offer` its options, `admit` an answer."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from sim.core import step as core
from sim.core.arrivals import Source
from sim.core.clock import DEADLINE
from sim.core.step import NEVER
from sim.world.network.links import Uplink
from sim.world.network.routing import DIRECT, NO_ROUTE, Route
from sim.world.workload.kind import part_of
from sim.world.workload.options import Options, Return
from sim.world.workload.plans import divided_plan, whole_plan
from sim.world.workload.task import Task

if TYPE_CHECKING:
    from sim.core.plan import Plan
    from sim.core.records import Records
    from sim.policy.protocols import Placement
    from sim.policy.views import ServerView, TaskView
    from sim.world.network.network import Network
    from sim.world.nodes.node import Node
    from sim.world.policy import Policy
    from sim.world.workload.kind import Kind, Sizes

_MOST_KNOWN: Final = 16_384


class Chooser:
    """Gives a source's tasks their plans."""

    def decide(self, source: TaskSource, task: Task) -> bool:
        """As `Source.decide`."""
        raise NotImplementedError


@final
class TaskSource(Source):
    """One node's tasks of one class, or those of them that run as one variant."""

    def __init__(self, dispatch: Dispatch, node: Node, kind: Kind, serial: int) -> None:
        super().__init__(kind.index, dispatch.records)
        self.dispatch, self.node, self.kind, self.serial = dispatch, node, kind, serial
        self.chooser: Chooser = dispatch
        self.first_size: i64 = 0  # Among the sizes that are kept for each task.
        self.can_compute = kind.runs_on(node)
        self.allowed: i64 = -1  # The time to its deadline, if that is the same for all.
        self.options: Options | None = None  # Kept only where they cannot change.
        self.unforeseen: Options | None = None  # The latest, where only their server matters.
        self.only_plan: Plan | None = None  # Kept only where there is nothing to decide.

    def make(self, number: i64, arrival: i64) -> Task:
        allowed = self.allowed if self.allowed >= 0 else self.dispatch.allowed[number]
        return Task(self, number, arrival, arrival + allowed if allowed < NEVER else NEVER)

    def decide(self, task: core.Task, now: i64) -> bool:
        if self.only_plan is None or self.options is None:
            return self.chooser.decide(self, cast(Task, task))
        cast(Task, task).options = self.options
        task.begin(self.only_plan, now)
        return True

    def can_choose(self, options: Options) -> bool:
        """Whether its task has more than one cut to take."""
        has_both = self.can_compute and options.server is not None and options.last_cut > 0
        return has_both or options.tiers is not None

    def sizes_of(self, number: i64) -> Sizes:
        if self.kind.is_constant and not self.kind.is_sampled:
            return self.kind.means
        sizes, at = self.dispatch.sizes, self.dispatch.sizes_each * number + self.first_size
        return sizes[at], sizes[at + 1], sizes[at + 2], sizes[at + 3]


@final
class Dispatch(Chooser):
    """The switches say what a scenario uses, so that the rest costs it nothing."""

    def __init__(self, network: Network, records: Records) -> None:
        self.records = records
        self.allowed = vec[i64]()  # By task, where they are drawn.
        self.sizes = vec[float]()
        self.sizes_each: i64 = 4
        self.chances = vec[float]()
        self.books = False  # Policies may read backlogs.
        self.foresees = False  # Policies may read expected times.
        self.is_steady = False  # Expected times never change.
        self.has_fixed_uplinks = False  # An upload is always one hop, on the same link.
        self.aborts = False
        self.slot_interval = 0
        self.asks_outside = False
        self.asking: Task | None = None
        self._network, self._clock = network, network.clock
        self._known: dict[int, Options] = {}

    def decide(self, source: TaskSource, task: Task) -> bool:
        node = source.node
        if node.down:  # It decides nothing, and the task has no cut.
            task.end(node.down)
            return True
        task.options = source.options or self.offer(source, task)
        return self.choose(source, task)

    def choose(self, source: TaskSource, task: Task) -> bool:
        node, options = source.node, task.options
        if options.last_cut and not source.can_choose(options):
            self.begin(task, whole_plan(task, options.last_cut * source.can_compute))
        elif self.asks_outside:
            self.asking = task
            return False
        elif not options.last_cut:
            plan = whole_plan(task, 0)
            if source.options is not None and not self.aborts:
                source.only_plan = plan
            self.begin(task, plan)
        elif node.held_cut is not None:
            self.begin(task, whole_plan(task, min(node.held_cut, options.last_cut)))
        elif (fraction := node.held_fraction) is not None:
            if not source.kind.divisible:
                fraction = float(round(fraction * options.last_cut))
            self._cut(task, fraction, node.partitioner)
        else:
            self.admit(task, node.partitioner.decide(cast("TaskView", task)), node.partitioner)
        return True

    def admit(self, task: Task, answer: object, policy: Policy[Any]) -> None:
        last = task.options.last_cut
        if isinstance(answer, int) and 0 <= answer <= last:
            self.begin(task, whole_plan(task, answer))
        elif isinstance(answer, float) and 0.0 <= answer <= float(last):
            self._cut(task, answer, policy)
        elif (tiers := task.options.tiers) is not None:
            self.begin(task, tiers.plan(task, tiers.checked(answer, policy)))
        else:
            cut = policy.number(answer, f"{task.kind.name!r} a cut", float(last))
            self._cut(task, cut, policy)

    def _cut(self, task: Task, cut: float, policy: Policy[Any]) -> None:
        if cut == float(int(cut)):
            self.begin(task, whole_plan(task, int(cut)))
        elif task.kind.divisible:
            self.begin(task, divided_plan(task, cut))
        else:
            raise policy.error(f"gave {task.kind.name!r}, which is not divisible, the cut {cut:g}")

    def begin(self, task: Task, plan: Plan) -> None:
        if self.aborts and task.deadline < NEVER:
            self._clock.at(task.deadline, DEADLINE, task.abort)
        task.begin(plan, self._clock.now)

    # Where it would run.

    def offer(self, source: TaskSource, task: Task) -> Options:
        node, known = source.node, source.unforeseen
        if known is not None and node.serving is not None and known.server is node.serving:
            return known
        server = self._placed(node, task) if source.kind.needs_server else None
        options = self.options(task, server, 1.0)
        if server is not None:
            task.follows = False
            task.unplaced = node.held_server is None and not node.reaches(server)
        elif options.server is not None and options.server.down:
            task.unplaced = True
        elif self.is_steady and node.placement is None and options.plans is not None:
            source.options = options
        elif not self.foresees and options.plans is not None and not source.kind.deliver_to:
            source.unforeseen = options if node.is_edge else None
        return options

    def _placed(self, node: Node, task: Task) -> Node | None:
        if node.held_server is None and node.placement is None:
            return None
        servers = self._network.candidates(node, node)
        if node.held_server is not None or node.placement is None:
            return node.held_server if node.held_server in servers else None
        if len(servers) < 2:
            return servers[0] if servers else None
        return _ask(node.placement, task, servers)

    def place_again(self, task: Task, node: Node, follows: bool) -> Node | None:
        """A server for a task that has had no route to its own, or None to keep that."""
        source = task.terminal
        nearest = self._network.router.nearest_server(node, source)
        if nearest is None or follows:
            return nearest
        if source.placement is None or source.held_server is not None:
            return None
        task.held_at = node
        server = _ask(source.placement, task, self._network.candidates(node, source))
        task.held_at = None
        return server

    # What each cut would take.

    def options(self, task: Task, server: Node | None, fraction: float) -> Options:
        source, network = task.origin, self._network
        node, kind, first = source.node, source.kind, task.held_at or task.origin.node
        link = first.link_toward(server) if first.is_edge else None
        receiver = first.home if first.is_edge and link is None else first
        if link is not None:
            receiver = link.receiver
        if server is None and receiver is not None:
            server = network.host_for(receiver, node)

        rate_bps, route = 0.0 if first.is_edge else math.inf, DIRECT
        if self.foresees:
            if first.is_edge:
                rate_bps = first.rate_bps(None) if link is None else link.expected_rate_bps()
            if server is not None and receiver is not None:
                route = NO_ROUTE if server.down else network.router.expected(receiver, server)
            if first is node and isinstance(route.link, Uplink) and route.rest is not None:
                rate_bps, route = route.link.expected_rate_bps(), route.rest

        sizes = task.sizes if fraction == 1.0 else part_of(task.sizes, fraction)
        from_server = self._return(kind, sizes[3], server, node) if sizes[3] else None
        from_node = self._return(kind, sizes[3], node, node) if sizes[3] else None
        is_alike = kind.is_constant and fraction == 1.0 and first is node and not kind.across
        key = source.serial * (len(network.nodes) + 1) + (
            0 if server is None else server.number + 1
        )
        known = self._known.get(key) if is_alike else None
        if known is not None and _still_holds(known, rate_bps, route, from_server, from_node):
            return known
        options = Options(kind, sizes, node, server, rate_bps, route)
        if sizes[3]:
            options.add_returns(from_server, from_node)
        if is_alike:
            if not kind.is_hidden:
                options.plans = [None] * (options.last_cut + 1)
            if len(self._known) > _MOST_KNOWN:
                self._known.clear()
            self._known[key] = options
        return options

    def _return(self, kind: Kind, bits: float, origin: Node | None, node: Node) -> Return | None:
        if origin is None:
            return None
        router, target = self._network.router, node
        if kind.deliver_to:
            target = self._network.likely_member(origin, kind.deliver_to)
        if target is origin:
            return None
        return Return(target, router.whole_route(origin, target) if self.foresees else DIRECT, bits)


def _ask(placement: Policy[Placement], task: Task, servers: list[Node]) -> Node | None:
    answer: object = placement.decide(cast("TaskView", task), cast("list[ServerView]", servers))
    for server in servers:
        if server is answer:
            return server
    if answer is not None:
        raise placement.error(f"must return one of the servers given, not {answer!r}")
    return None


def _still_holds(
    known: Options, rate_bps: float, route: Route, away: Return | None, here: Return | None
) -> bool:
    server_rate = 1.0 if known.server is None else known.server.processor.rate
    return (
        known.rate_bps == rate_bps
        and known.route is route
        and known.own_rate == known.node.processor.rate
        and known.server_rate == server_rate
        and _is_same(known.from_server, away)
        and _is_same(known.from_node, here)
    )


def _is_same(one: Return | None, other: Return | None) -> bool:
    if one is None or other is None:
        return one is other
    is_same_way = one.target is other.target and one.route.hops == other.route.hops
    return is_same_way and one.time_s == other.time_s
