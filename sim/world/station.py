"""The one kind of station: a queue, and workers that serve work at a rate that may change."""

from __future__ import annotations

import math
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from sim.world.clock import COMPLETION, NEVER, Clock
from sim.world.queues import Waiting, make_queue
from sim.world.tally import Tally
from sim.world.task import Outcome, Task

if TYPE_CHECKING:
    from sim.world.cast import Policy

TERMINAL, UPLINK, RELAY, SERVER = range(4)
_WAIT_COLUMN = (0, 2, 2, 4)
_tie_breaker = count()

Watcher = Callable[[Task, bool], None]


class Station:
    """A processor or a link. Work is in bits, or in seconds at the processor's top frequency."""

    # Processors and uplinks are this very class: CPython speeds up code that meets one type.
    __slots__ = (
        *("clock", "stage", "workers", "free", "serving", "queue", "queue_length", "rate"),
        *("busy", "tally", "watchers", "expected_rate", "on_rate", "forward", "reject"),
        *("_ahead", "_booked", "_bookings", "_column", "_pace", "_rate_since", "_capacity"),
        *("_deadlines", "_closed", "_guarded", "_on_due"),
    )

    forward: Callable[[Task], None]
    """Takes each task that completes."""
    reject: Callable[[Task, int], None]
    """Takes each task that is turned away, with its outcome."""

    def __init__(
        self,
        clock: Clock,
        stage: int,
        scheduler: Policy | None = None,
        *,
        workers: float = 1,
        rate: float = 1.0,
        capacity: int | None = None,
        drops_late: bool = False,
    ) -> None:
        self.clock = clock
        self.stage = stage
        self.workers = workers
        self.free = int(min(workers, NEVER))
        self.serving: dict[Task, None] = {}
        self.queue = make_queue(self, scheduler)
        self.queue_length = 0  # A task that ends while waiting may stay in `queue` until popped.
        self.rate = rate
        self.busy = 0
        self.tally = Tally()
        self.watchers: tuple[Watcher, ...] = ()  # Told when a service starts (True) or stops.
        self.expected_rate: Callable[[], float] | None = None  # Where it is not `rate`.
        self.on_rate: Callable[[], None] | None = None
        self._ahead = scheduler.classes_ahead if scheduler else ()
        self._booked = [0.0] * len(self._ahead)  # Expected work here or on its way, by task class.
        self._bookings = 0
        self._column = _WAIT_COLUMN[stage]
        self._pace = 1e9 / rate if rate else 0.0
        self._rate_since = 0
        self._capacity = capacity
        self._deadlines: list[tuple[int, int, Task]] | None = [] if drops_late else None
        self._closed = 0
        self._guarded = capacity is not None or drops_late
        self._on_due = (self.release,)

    # The path that every task takes. It is written out flat because calls are its main cost.

    def accept(self, task: Task, work: float) -> None:
        task.station = self
        task.work = task.left = work
        tally = self.tally
        tally.joined += 1
        tally.offered += work
        tally.offered_squares += work * work
        if self._guarded and self._refuses(task):
            return
        task.since = self.clock.now
        self.queue.append(task)
        self.queue_length += 1
        if self.free:
            self.clock.picks.append(self)

    def pick(self, now: int) -> None:
        if self._deadlines and self._deadlines[0][0] <= now and self.free:
            self._drop_late(self._deadlines, now)
        while self.free and self.queue_length:
            task = self.queue.popleft()
            if task.outcome:
                continue
            self.queue_length -= 1
            self.free -= 1
            self.serving[task] = None
            if task.since != now:
                task.spent[self._column] += now - task.since
                self.tally.waited += now - task.since
                task.since = now
            task.callbacks = self._on_due
            if self._pace:
                span = int(task.left * self._pace + 0.5)
                task.due = now + span
                self.clock.env.schedule(task, COMPLETION, span)
            else:
                task.due = -1
            if self.watchers:
                for watcher in self.watchers:
                    watcher(task, True)

    def release(self, task: Task, early: bool = False) -> None:
        """End a service: as the task's event fires, or `early`, when it goes no further."""
        now = self.clock.now
        task.callbacks = self._on_due  # SimPy has cleared them, and a stale event may follow.
        if task.due != now and not early:
            return
        served = now - task.since
        task.spent[self._column + 1] += served
        task.due = -1
        self.busy += served
        self.free += 1
        del self.serving[task]
        if self.queue_length:
            self.clock.picks.append(self)
        if task.booked:
            self.unbook(task)
        if self.watchers:
            for watcher in self.watchers:
                watcher(task, False)
        if not early:
            forward = self.forward
            forward(task)

    # Turning tasks away, and taking them back.

    def _refuses(self, task: Task) -> bool:
        if self._closed:
            self.reject(task, self._closed)
            return True
        # Workers that are free will pick at this instant, so their tasks need no waiting place.
        if self._capacity is not None and self.queue_length >= self._capacity + self.free:
            self.reject(task, Outcome.dropped__queue_full)
            return True
        if self._deadlines is not None and task.deadline < NEVER:
            heappush(self._deadlines, (task.deadline, next(_tie_breaker), task))
        return False

    def _drop_late(self, deadlines: list[tuple[int, int, Task]], now: int) -> None:
        while deadlines and deadlines[0][0] <= now:
            task = heappop(deadlines)[2]
            if not task.outcome and task.station is self and task not in self.serving:
                self.cancel(task, Outcome.dropped__deadline)

    def cancel(self, task: Task, outcome: int) -> None:
        """End a task that is waiting or in service here."""
        self.withdraw(task)
        self.reject(task, outcome)

    def withdraw(self, task: Task) -> None:
        """Take out a task that is about to end."""
        if task in self.serving:
            self.release(task, early=True)
            return
        task.spent[self._column] += self.clock.now - task.since
        self.tally.waited += self.clock.now - task.since
        self.queue_length -= 1
        if isinstance(self.queue, Waiting):
            self.queue.remove(task)

    def evict(self, serving: bool) -> list[Task]:
        """Take out every task, to be sent elsewhere."""
        tasks = [*(self.serving if serving else ()), *self.waiting]
        for task in tasks:
            self.withdraw(task)
        self.queue.clear()
        return tasks

    def cancel_all(self, outcome: int) -> None:
        for task in [*self.serving, *self.waiting]:
            if not task.outcome:  # Ending one part of a divided task ends the other.
                self.cancel(task, outcome)

    def close(self, outcome: int) -> None:
        """End every task here, and each that comes, with `outcome`; with 0, open again."""
        self._closed = outcome
        self._guarded = True
        if outcome:
            self.cancel_all(outcome)

    # Changes of rate.

    def work_left(self, task: Task) -> float:
        """Of a task in service."""
        since = task.since if task.since > self._rate_since else self._rate_since
        left = task.left - self.rate * ((self.clock.now - since) / 1e9)
        return left if left > 0 else 0.0

    def set_rate(self, rate: float) -> None:
        """Work already done stays done."""
        if rate == self.rate:
            return
        for task in self.serving:
            task.left = self.work_left(task)
        self.tally.settle(self.busy_so_far(), self.rate)
        self.rate = rate
        self._pace = 1e9 / max(rate, 1e-100) if rate else 0.0
        self._rate_since = now = self.clock.now
        for task in self.serving:
            task.due = -1
            if rate:
                span = int(task.left * self._pace + 0.5)
                task.due = now + span
                self.clock.env.schedule(task, COMPLETION, span)
        if self.on_rate:
            self.on_rate()

    # What policies and statistics read.

    @property
    def waiting(self) -> list[Task]:
        return [task for task in self.queue if not task.outcome]

    @property
    def busy_workers(self) -> float:
        return len(self.serving)

    def busy_so_far(self) -> float:
        """Worker-nanoseconds."""
        return self.busy + sum(self.clock.now - task.since for task in self.serving)

    def waited_so_far(self) -> int:
        return self.tally.waited + sum(self.clock.now - task.since for task in self.waiting)

    def mark_gap(self, begins: bool) -> None:
        """From now it has no link or route, or has one again."""
        stayed = self.waited_so_far() + self.busy_so_far()
        self.tally.mark_gap(begins, self.clock.now, stayed)

    def in_gap(self, task: Task) -> bool:
        """Whether a task that fails here had no way on, and so was no work that it could do."""
        if not self.tally.in_gap(min(self.clock.now, task.deadline), self.clock.now):
            return False
        (task.counted_at or self).tally.offered -= task.work
        return True

    def book(self, task: Task, work: float) -> None:
        """Count a task's expected work from now until it leaves this station."""
        if task.booked is not None and self not in task.booked:
            task.booked[self] = work
            self._bookings += 1
            self._booked[task.kind.index] += work

    def unbook(self, task: Task) -> None:
        if task.booked and self in task.booked:
            self._bookings -= 1
            self._booked[task.kind.index] -= task.booked.pop(self)

    def backlog_work(self, task: Task | None = None) -> float:
        """Expected work in service or booked; for a task, only by the classes served before it."""
        if not self._bookings:
            return 0.0
        booked, work = self._booked, 0.0
        ahead = self._ahead[task.kind.index] if task else range(len(booked))
        for index in ahead:
            work += booked[index]
        for served in self.serving:
            # From the booked mean, so that a sampled time stays unseen.
            expected = served.booked.get(self, 0.0) if served.booked else 0.0
            done = served.work - self.work_left(served)
            if served.kind.index not in ahead:
                work += expected
            work -= done if done < expected else expected
        return work if work > 1e-12 else 0.0

    def wait_s(self, task: Task | None) -> float:
        if not self._bookings or self.workers == math.inf:
            return 0.0
        work = self.backlog_work(task)
        rate = self.expected_rate() if self.expected_rate else self.rate
        return work and (work / (rate * self.workers) if rate else math.inf)

    def backlog_s(self) -> float:
        return self.wait_s(None)
