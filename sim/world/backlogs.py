"""Closed loops: a backlog's next task comes when the one before it ends."""

from sim.world.network import Network
from sim.world.nodes import Terminal
from sim.world.task import Outcome, Task
from sim.world.traffic import Traffic


class Backlogs:
    """A task that would fail at once is held back, or one instant would use up the backlog."""

    def __init__(self, traffic: Traffic, network: Network) -> None:
        self._traffic, self._network = traffic, network
        self._held: dict[Terminal, int] = {}

    def task_ended(self, task: Task) -> None:
        turned_away = task.outcome > Outcome.late and task.arrival == self._network.clock.now
        rows = self._traffic.backlogs.get(task.terminal)
        if rows and (row := next(rows, None)) is not None:
            self._held[task.terminal] = row
        if not turned_away:
            self.release_held()

    def release_held(self) -> None:
        for terminal, row in list(self._held.items()):
            kind = self._traffic.kind_at(row)
            # With something to send, it can wait for a server at its uplink.
            cannot_wait = kind.form == "stages" and kind.needs_server and not kind.spec.upload
            if not (terminal.down or (cannot_wait and not self._network.candidates(terminal))):
                self._traffic.release(self._held.pop(terminal))
