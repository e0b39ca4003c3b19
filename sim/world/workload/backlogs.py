"""Closed loops: a backlog's next task comes when the one before it ends."""

from sim.core.outcomes import LATE
from sim.world.network.network import Network
from sim.world.nodes.node import Node
from sim.world.workload.task import Task
from sim.world.workload.traffic import Traffic


class Backlogs:
    """A task that would fail at once is held back, or one instant would use up the backlog."""

    def __init__(self, traffic: Traffic, network: Network) -> None:
        self._traffic, self._network = traffic, network
        self._held: dict[Node, int] = {}

    def task_ended(self, task: Task) -> None:
        rows = self._traffic.backlogs.get(task.terminal)
        is_its_own = not self._traffic.was_submitted(task)
        if rows and is_its_own and (row := next(rows, None)) is not None:
            self._held[task.terminal] = row
        if task.outcome <= LATE or task.elapsed:
            self.release_held()

    def release_held(self) -> None:
        for node, row in list(self._held.items()):
            kind = self._traffic.source_at(row).kind
            # With something to send, it can wait for a server at its radio.
            cannot_wait = kind.form == "stages" and kind.needs_server and not kind.spec.upload
            if not (node.down or (cannot_wait and not self._network.candidates(node, node))):
                self._traffic.release(self._held.pop(node))
