"""A task's way through the network, from its cut to its end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sim.world.cast import Cast, Policy
from sim.world.clock import DEADLINE, NEVER
from sim.world.costs import Options
from sim.world.network import Network
from sim.world.nodes import Server
from sim.world.records import PACK_INTO, RECORD_SIZE, Records
from sim.world.task import Outcome, Task

_ON_TIME, _LATE = int(Outcome.on_time), int(Outcome.late)
_WITHOUT_SERVER: dict[int, int] = {
    Outcome.dropped__deadline: Outcome.dropped__no_server,
    Outcome.dropped__queue_full: Outcome.dropped__no_server,
    Outcome.unfinished: Outcome.unfinished__no_server,
}


class Flow:
    """Chooses each task's next station as it leaves one."""

    def __init__(
        self, cast: Cast, network: Network, records: Records, *, watched: bool, steady: bool
    ) -> None:
        """`watched`: policies may read backlogs. `steady`: expected times never change."""
        self.live = 0
        self.listeners: list[Callable[[Task], None]] = []
        self._network = network
        self._clock = network.clock
        self._buffer = records.buffer
        self._steady = steady
        self._books = watched
        self._aborts = cast.settings.on_late == "abort"
        self._is_plain = not (watched or self._aborts)
        self._options_of = network.options if watched or cast.ranks_tasks else network.work_only

        network.reject = self.end
        network.backhaul.deliver = self._deliver
        for station in network.stations():
            station.reject = self.end
        for terminal in network.terminals:
            terminal.processor.forward = self._leave_terminal
            terminal.uplink.forward = self._receive
        for server in network.servers:
            server.processor.forward = self.end
        if steady and not cast.settings.links and not network.radio.is_live:
            for terminal in network.terminals:
                terminal.uplink.forward = self._reach_server

    # The first half of the decision: where the task would run, and what each cut would take.

    def offer(self, task: Task) -> Options:
        terminal = task.terminal
        server = self._placed(task) if terminal.home else None
        options = task.options = self._options_of(task, server)
        if server:
            task.follows = False
            task.unplaced = not (terminal.held_server or terminal.reaches(server))
        elif options.server and options.server.down:
            task.unplaced = True
        if self._steady and task.kind.is_constant and not terminal.placement:
            terminal.options[task.kind] = options
        return options

    def _placed(self, task: Task) -> Server | None:
        terminal, held = task.terminal, task.terminal.held_server
        if not (held or terminal.placement) or not task.kind.needs_server:
            return None
        servers = self._network.candidates(terminal)
        if held or not terminal.placement:
            return held if held in servers else None
        if len(servers) < 2:
            return servers[0] if servers else None
        return self._ask(terminal.placement, task, servers)

    @staticmethod
    def _ask(placement: Policy, task: Task, servers: list[Server]) -> Server | None:
        server: Server | None = placement.decide(task, servers)
        if server is not None and server not in servers:
            raise placement.error(f"must return one of the servers given, not {server!r}")
        return server

    def lose_uncut(self, task: Task) -> None:
        """A terminal that is down decides nothing."""
        self.live += 1
        task.cut, task.server = -1, None
        self.end(task, task.terminal.down)

    def decide(self, task: Task) -> None:
        """Both halves, joined by the scenario's own policies."""
        terminal = task.terminal
        if terminal.down:
            self.lose_uncut(task)
            return
        options = task.options = terminal.options.get(task.kind) or self.offer(task)
        if not options.last_cut:
            self._start(task, 0)
        elif terminal.held_cut is not None:
            self.admit(task, min(terminal.held_cut, options.last_cut))
        elif (fraction := terminal.held_fraction) is not None:
            self.admit(
                task, fraction if task.kind.divisible else round(fraction * options.last_cut)
            )
        else:
            self.admit(task, terminal.partitioner.decide(task))

    # The second half.

    def admit(self, task: Task, answer: Any, blamed: Policy | None = None) -> None:
        if type(answer) is int and 0 <= answer <= task.options.last_cut:
            self._start(task, answer)
            return
        policy, last = blamed or task.terminal.partitioner, task.options.last_cut
        cut = policy.number(answer, f"{task.kind.name!r} a cut", last)
        if cut == int(cut):
            self._start(task, int(cut))
        elif task.kind.divisible:
            self._divide(task, cut)
        else:
            raise policy.error(f"gave {task.kind.name!r}, which is not divisible, the cut {cut:g}")

    def _start(self, task: Task, step: int) -> None:
        self.live += 1
        options = task.options
        task.cut = task.step = step
        work = options.terminal_work[step]
        task.bits = bits = options.upload_bits[step]
        task.server_work = server_work = options.server_work[step]
        task.server = options.server if bits or server_work else None
        if not self._is_plain:
            work = self._prepare(task, work)
        if work:
            task.terminal.processor.accept(task, work)
        else:
            self._leave_terminal(task)

    def _prepare(self, task: Task, work: float) -> float:
        """What only some scenarios need. Returns the terminal's real work."""
        terminal, options = task.terminal, task.options
        if self._books:
            task.booked = {}
            if work:
                terminal.processor.book(task, work)
            if task.bits:
                terminal.uplink.book(task, task.bits)
                for hop in options.hops:
                    hop.book(task, task.bits)
            if task.server_work and task.server:
                task.server.processor.book(task, task.server_work)
        if task.kind.is_sampled and options.server:
            work, task.server_work = task.kind.sample(task, options.server)
        if self._aborts and task.deadline < NEVER:
            self._clock.at(task.deadline, DEADLINE, lambda: self._abort(task))
        return work

    def _divide(self, whole: Task, kept: float) -> None:
        self.live += 1
        whole.cut, whole.server = kept, whole.options.server
        bits, cycles_per_bit, cycles = whole.draws or whole.kind.means
        parts = []
        for fraction in (1 - kept, kept):
            draws = [bits * fraction, cycles_per_bit, cycles * fraction]
            part = whole.twin(draws)
            part.unplaced = whole.unplaced
            part.options = part.options_at(None if whole.follows else whole.server)
            parts.append(part)
        whole.parts = tuple(parts)
        for step, part in enumerate(parts):
            if not whole.outcome:
                self._start(part, step)

    # From station to station.

    def _leave_terminal(self, task: Task) -> None:
        if task.bits:
            task.terminal.uplink.accept(task, task.bits)
        elif task.unplaced and task.server_work and task.server and task.server.down:
            self.end(task, Outcome.lost__no_server)
        else:
            self._reach_server(task)

    def _reach_server(self, task: Task) -> None:
        if task.server_work:
            task.server.processor.accept(task, task.server_work)  # type: ignore[union-attr]
        else:
            self.end(task)

    def _receive(self, task: Task) -> None:
        receiver = task.terminal.receiver or task.terminal.serving
        if receiver is None:  # An ISCC UAV's packet.
            self.end(task)
            return
        network, server = self._network, task.server
        if receiver is not server and (task.follows or server not in network.beyond(receiver)):
            self._move(task, host := network.host_for(receiver))
            task.follows, task.unplaced = True, not network.backhaul.connects(receiver, host)
        self._deliver(task, receiver)

    def _move(self, task: Task, server: Server) -> None:
        """Run a task on another server than the one expected at its arrival."""
        assert task.server
        task.server.processor.unbook(task)
        task.server = server
        task.server_work = task.kind.work(task, server)[2][task.step]
        server.processor.book(task, task.server_work)
        if task.kind.is_sampled:
            task.server_work = task.kind.sample(task, server)[1]

    def _deliver(self, task: Task, node: Server) -> None:
        destination, backhaul = task.server, self._network.backhaul
        assert destination
        if node.down or (destination.down and not task.unplaced):
            self.end(task, node.down or destination.down)
            return
        if task.unplaced or not backhaul.connects(node, destination):
            destination = self._place_again(task, node)
        if node is destination:
            self._reach_server(task)
        else:
            backhaul.send(task, node, destination)

    def _place_again(self, task: Task, node: Server) -> Server:
        network, server, placement = self._network, task.server, task.terminal.placement
        assert server
        if nearest := network.backhaul.nearest_computer(node):
            if task.follows:
                server = nearest
            elif placement and not task.terminal.held_server:
                task.held_at = node
                servers = [s for s in dict.fromkeys([node, *network.beyond(node)]) if s.computes]
                server = self._ask(placement, task, servers) or server
                task.held_at = None
        task.unplaced = not network.backhaul.connects(node, server)
        self._move(task, server)
        if task.unplaced:
            server.processor.unbook(task)
        return server

    # The end.

    def _abort(self, task: Task) -> None:
        if not task.outcome:
            task.station.cancel(task, Outcome.dropped__deadline)

    def end(self, task: Task, outcome: int = 0) -> None:
        """Record a task that is at no station. Without an outcome, it has finished."""
        if outcome in _WITHOUT_SERVER and not task.parts and task.station.in_gap(task):
            outcome = _WITHOUT_SERVER[outcome]
        outcome = task.outcome = outcome or (_LATE if self._clock.now > task.deadline else _ON_TIME)
        self.live -= 1
        if not self._is_plain:
            while task.booked:
                next(iter(task.booked)).unbook(task)
            if task.whole:
                self._end_part(task, task.whole)
                return
        a, b, c, d, e, f = task.spent
        server = task.server.index if task.server else -1
        offset = task.number * RECORD_SIZE
        PACK_INTO(self._buffer, offset, a, b, c, d, e, f, task.cut, server, outcome)
        if self.listeners:
            for listener in self.listeners:
                listener(task)

    def _end_part(self, part: Task, whole: Task) -> None:
        """A divided task ends with its later part, or with the first that fails."""
        if whole.outcome:
            return
        other = whole.parts[whole.parts[0] is part]
        if not other.outcome:
            if part.outcome <= _LATE:
                return
            whole.outcome = part.outcome
            if hasattr(other, "station"):
                other.station.cancel(other, part.outcome)
        whole.spent, whole.energy_j = part.spent, part.energy_j + other.energy_j
        whole.server = whole.parts[0].server
        self.end(whole, part.outcome)
        whole.parts = ()
