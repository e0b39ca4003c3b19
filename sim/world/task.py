"""A task, and the ways in which it can end."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

from sim.world.clock import Alarm

if TYPE_CHECKING:
    from sim.world.costs import Kind, Options
    from sim.world.nodes import Server, Terminal
    from sim.world.station import Station


class Outcome(IntEnum):
    """A status and, after two underscores, its cause."""

    on_time = 1
    late = 2
    dropped__deadline = 3
    dropped__queue_full = 4
    lost__battery = 5
    lost__outage = 6
    lost__handover = 7
    lost__coverage = 8
    unfinished = 9
    dropped__no_server = 10
    lost__no_server = 11
    unfinished__no_server = 12


STATUS_OF = (None, *(outcome.name.partition("__")[0] for outcome in Outcome))
CAUSE_OF = (None, *(outcome.name.partition("__")[2] or None for outcome in Outcome))


class Task(Alarm):
    """A task is its own completion event, since it is in service at one station at most.

    Times without a unit are nanoseconds. `sim.policy.views.TaskView` is the part policies use.
    """

    __slots__ = (
        *("callbacks", "number", "arrival", "terminal", "kind", "deadline", "deadline_s", "draws"),
        *("spent", "booked", "outcome", "options", "cut", "step", "server", "bits", "server_work"),
        *("station", "since", "work", "left", "due", "queued_s", "service_s", "after_s", "due_s"),
    )

    callbacks: Any
    options: Options
    cut: float
    step: int  # The index of its cut in `options`.
    server: Server | None
    bits: float
    server_work: float

    station: Station
    since: int  # When it joined the queue, or began service.
    work: float  # At this station.
    left: float  # Of that, at the later of `since` and the station's last change of rate.
    due: int  # When it completes, or -1. An event at any other time is stale.

    queued_s: float
    service_s: float
    after_s: float
    due_s: float

    # Defaults on the class cost nothing in the scenarios that never set them.
    follows = True  # It runs wherever its upload is received.
    unplaced = False  # It has had no route to its server, which is chosen again once it has one.
    held_at: Server | None = None  # The node from which it is being placed again.
    counted_at: Station | None = None  # The link that vanished under it.
    bound_for: Server  # The far end of the backhaul link that it is on.
    whole: Task | None = None  # The divided task of which this is a part.
    parts: tuple[Task, ...] = ()
    slot: int | None = None
    energy_j = 0.0
    cost = 0.0

    def __init__(
        self,
        number: int,
        arrival: int,
        terminal: Terminal,
        kind: Kind,
        deadline: int,
        deadline_s: float,
        draws: list[float] | None,
    ) -> None:
        self.number = number
        self.arrival = arrival
        self.terminal = terminal
        self.kind = kind
        self.deadline = deadline
        self.deadline_s = deadline_s
        self.draws = draws
        self.spent = [0, 0, 0, 0, 0, 0]  # Waiting and service at the terminal, links and server.
        self.booked: dict[Station, float] | None = None
        self.outcome = 0

    def twin(self, draws: list[float]) -> Task:
        """A part of this task, of another size."""
        timing = self.deadline, self.deadline_s
        part = Task(self.number, self.arrival, self.terminal, self.kind, *timing, draws)
        part.whole, part.follows, part.slot = self, self.follows, self.slot
        return part

    @property
    def arrival_s(self) -> float:
        return self.arrival / 1e9

    @property
    def elapsed_s(self) -> float:
        return sum(self.spent) / 1e9

    @property
    def status(self) -> str | None:
        return STATUS_OF[self.outcome]

    @property
    def cause(self) -> str | None:
        return CAUSE_OF[self.outcome]

    def reaches(self, server: Server) -> bool:
        if self.held_at:
            return self.terminal.network.backhaul.connects(self.held_at, server)
        return self.terminal.reaches(server)

    def options_at(self, server: Server | None) -> Options:
        return self.terminal.network.options(self, server)

    def __repr__(self) -> str:
        return f"<{self.kind.name} task of {self.terminal.name} at {self.arrival_s} s>"
