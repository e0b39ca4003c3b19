"""A station that takes several steps of one sort at a pick, and ends them together."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, final

from sim.core.clock import LAST
from sim.core.plan import Sort
from sim.core.queues import Queue
from sim.core.station import Station, Watcher
from sim.core.step import NEVER, WAITING, Step, to_ns

if TYPE_CHECKING:
    from mypy_extensions import i64

    from sim.core.clock import Clock
    from sim.core.ledger import Ledger


@final
class BatchRules:
    """A batch closes when it has `most` steps or its oldest has waited `wait`; and if it
    `minds_deadlines`, also when one more step could no longer join it without making one late."""

    def __init__(self, most: int, wait: int, setup_s: float, minds_deadlines: bool) -> None:
        self.most, self.wait, self.setup_s = most, wait, setup_s
        self.minds_deadlines = minds_deadlines

    def time_s(self, sort: Sort | None, count: int, each_s: float) -> float:
        if sort is not None and sort.curve:
            return each_s * sort.curve[count]
        return self.setup_s + each_s * count


@final
class _Group:
    """The waiting steps of one sort: in the scheduler's order, and by age."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.by_age: deque[Step] = deque()
        self.members: set[Step] = set()
        self.work_s = 0.0

    @property
    def oldest(self) -> Step:
        return self.by_age[0]

    def leave(self, step: Step) -> None:
        self.members.remove(step)
        self.work_s -= step.work
        while self.by_age and self.by_age[0] not in self.members:
            self.by_age.popleft()


@final
class _Groups(Queue):
    def __init__(self, new_queue: Callable[[], Queue]) -> None:
        super().__init__()
        self.by_sort: dict[Sort | None, _Group] = {}
        self.starting: list[Step] = []
        self._new_queue = new_queue

    def push(self, step: Step) -> None:
        group = self.by_sort.get(step.op.sort)
        if group is None:
            group = self.by_sort[step.op.sort] = _Group(self._new_queue())
        group.queue.push(step)
        group.by_age.append(step)
        group.members.add(step)
        group.work_s += step.work

    def pop(self, now: i64) -> Step:
        return self.starting.pop()

    def discard(self, step: Step) -> None:
        group = self.by_sort[step.op.sort]
        group.queue.discard(step)
        group.leave(step)

    def steps(self) -> list[Step]:
        groups = self.by_sort.values()
        return [step for group in groups for step in group.queue.steps() if step.seat == WAITING]


@final
class BatchStation(Station):
    """Each sort has a queue of the scheduler's, which fills the batch and says whose turn it is."""

    def __init__(
        self,
        clock: Clock,
        workers: float,
        ledger: Ledger,
        rules: BatchRules,
        new_queue: Callable[[Station], Queue],
    ) -> None:
        super().__init__(clock, workers, 1.0, ledger)
        self.setup_s = rules.setup_s
        self.rules = rules
        self.queue = self._groups = _Groups(lambda: new_queue(self))
        self._batches: list[list[Step]] = []
        self._latest: Sort | None = None
        self._wakes = NEVER
        self.watch(_Closer(self))

    def accept(self, step: Step, work: float, booked: float, now: i64) -> None:
        self._latest = sort = step.op.sort
        # Its load is what the work would take in full batches.
        least = self.rules.time_s(sort, self.rules.most, work) / self.rules.most
        self.tally.offered += least - work
        self.tally.offered_squares += least * least - work * work
        super().accept(step, work, booked, now)

    def pick(self, now: i64) -> None:
        self.drop_late(now)
        while self.free > 0 and self.queue_length:
            ready: list[_Group] = []
            soonest = NEVER
            for group in self._groups.by_sort.values():
                closes = self._closes(group, now) if len(group.members) else NEVER
                if closes <= now:
                    ready.append(group)
                soonest = min(soonest, closes)
            if not ready:
                if soonest < self._wakes:
                    self._wakes = soonest
                    self.clock.at(soonest, LAST, self._wake)
                return
            leads = [group.oldest for group in ready]
            first = ready[0].queue.first_of(leads, now) if len(ready) > 1 else leads[0]
            self._start(ready[leads.index(first)], now)

    def _wake(self) -> None:
        self._wakes = NEVER
        if not self.is_asked:
            self.clock.ask_to_pick(self)

    def _closes(self, group: _Group, now: i64) -> int:
        rules, count, oldest = self.rules, len(group.members), group.oldest
        if count >= rules.most:
            return now
        closes = min(int(oldest.queued) + rules.wait, NEVER)
        if rules.minds_deadlines and self.rate:
            one_more_s = rules.time_s(oldest.op.sort, count + 1, group.work_s / count) / self.rate
            due_s = min([step.due_s for step in group.members])
            if due_s < math.inf:
                return min(closes, to_ns(max(due_s - one_more_s, 0.0)))
        return now if closes == NEVER else closes

    def _start(self, group: _Group, now: i64) -> None:
        rules, sort = self.rules, group.oldest.op.sort
        count, each_s = min(len(group.members), rules.most), group.work_s / len(group.members)
        alone_s, time_s = rules.time_s(sort, 1, each_s), rules.time_s(sort, count, each_s)
        share = rules.time_s(sort, rules.most, each_s) / (rules.most * alone_s * self.workers)
        batch = group.queue.pop_batch(now, count, (time_s - alone_s) / (self.rate or 1.0), share)
        time_s = rules.time_s(sort, count, sum([step.work for step in batch]) / count)
        for step in batch:
            group.leave(step)
            step.work = time_s
        self._batches.append(batch)
        self._groups.starting = batch[::-1]
        free, self.free = self.free, count  # So that exactly these start.
        super().pick(now)
        self.free = free - 1

    def step_left(self, step: Step) -> None:
        """A batch holds one worker until its last step has left."""
        for index, batch in enumerate(self._batches):
            if step in batch:
                batch.remove(step)
                if batch:
                    self.free -= 1
                    self.tally.busy -= float(self.clock.now - step.started)
                else:
                    self._batches.pop(index)
                return

    @property
    def busy_workers(self) -> float:
        return float(len(self._batches))

    def busy_so_far(self) -> float:
        spans = [float(self.clock.now - batch[0].started) for batch in self._batches]
        return self.tally.busy + sum(spans, 0.0)

    def wait_s(self, task: Step | None) -> float:
        """The batches in service and the full ones ahead, and for a task, the rest of its own."""
        rules, ledger, sort = self.rules, self.ledger, self._latest
        if not self.rate:
            return math.inf if ledger.count else 0.0
        started = sum([step.booked for step in self.serving], 0.0)
        coming = int(ledger.count - self.in_service)
        ahead = each_s = 0.0
        if coming > 0 and (each_s := (ledger.work(math.inf) - started) / coming) > 0:
            rank = math.inf if task is None else ledger.ranks[task.source.kind_index]
            ahead = min(max(ledger.work(rank) - started, 0.0) / each_s, float(coming))
        full, rest = divmod(round(ahead), rules.most)
        work_s = full * rules.time_s(sort, rules.most, each_s) if full else 0.0
        if task is None or self.free <= 0:
            work_s += sum([self.work_left(batch[0]) for batch in self._batches], 0.0)
        if task is None:
            work_s += rules.time_s(sort, rest, each_s) if rest else 0.0
            return work_s / (self.rate * self.workers)
        wait_s = work_s / (self.rate * self.workers)
        if rest + 1 < rules.most and rules.wait < NEVER:
            wait_s = max(wait_s, rules.wait / 1e9)
        company_s = rules.time_s(sort, rest + 1, each_s) - rules.time_s(sort, 1, each_s)
        return wait_s + company_s / self.rate


@final
class _Closer(Watcher):
    def __init__(self, station: BatchStation) -> None:
        self._station = station

    def stopped(self, step: Step) -> None:
        self._station.step_left(step)
