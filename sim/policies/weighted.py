"""The queue of the A3C-PPO paper's Eq. 16. It finds the best without scoring every step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

from sim.core.queues import Queue
from sim.core.step import Step

if TYPE_CHECKING:
    from mypy_extensions import i64

_WIDTH: Final = 24
_TIE: Final = 1e-12


@final
class _Span:
    """Steps that came one after another, or spans of them, with their extremes."""

    def __init__(self, height: int) -> None:
        self.height = height
        self.steps: list[Step] = []
        self.spans: list[_Span] = []
        self.soonest_s = self.shortest_s = math.inf
        self.latest_s = self.longest_s = 0.0  # Of deadlines, only those that there are.

    @property
    def oldest(self) -> Step:
        return self.spans[0].oldest if self.height else self.steps[0]

    def add(self, step: Step) -> bool:
        """Returns False if it is full."""
        if not self.height:
            if len(self.steps) == _WIDTH:
                return False
            self.steps.append(step)
        elif not (self.spans and self.spans[-1].add(step)):
            if len(self.spans) == _WIDTH:
                return False
            self.spans.append(_Span(self.height - 1))
            self.spans[-1].add(step)
        self._take_in([step])
        return True

    def _take_in(self, steps: list[Step]) -> None:
        for step in steps:
            deadline_s, service_s = step.deadline_s, step.op.service_s
            if deadline_s < self.soonest_s:
                self.soonest_s = deadline_s
            if self.latest_s < deadline_s < math.inf:
                self.latest_s = deadline_s
            if service_s < self.shortest_s:
                self.shortest_s = service_s
            if service_s > self.longest_s:
                self.longest_s = service_s

    def remove(self, step: Step) -> None:
        if self.height:
            index = 0
            while index + 1 < len(self.spans) and self.spans[index + 1].oldest.place <= step.place:
                index += 1
            span = self.spans[index]
            span.remove(step)
            if not (span.steps or span.spans):
                self.spans.pop(index)
        else:
            self.steps.remove(step)
        self.sum_up()

    def sum_up(self) -> None:
        self.soonest_s = self.shortest_s = math.inf
        self.latest_s = self.longest_s = 0.0
        self._take_in(self.steps)
        for span in self.spans:
            self.soonest_s = min(self.soonest_s, span.soonest_s)
            self.shortest_s = min(self.shortest_s, span.shortest_s)
            self.latest_s = max(self.latest_s, span.latest_s)
            self.longest_s = max(self.longest_s, span.longest_s)

    def all(self) -> list[Step]:
        return self.steps + [step for span in self.spans for step in span.all()]


def _queued_s(step: Step) -> float:
    return step.queued_s


@final
class WeightedQueue(Queue):
    """No step of a span scores more than one with its soonest deadline, shortest service and
    longest wait would, so most spans of a long queue are never opened."""

    def __init__(self, alpha: float, beta: float, gamma: float, steepness: float) -> None:
        super().__init__()
        self._alpha, self._beta, self._gamma, self._steepness = alpha, beta, gamma, steepness
        self._root = _Span(0)
        self._count: i64 = 0
        self._now_s = self._most_left_s = self._most_service_s = self._most_wait_s = 0.0
        self._best_score = 0.0

    def push(self, step: Step) -> None:
        step.place = self._count = self._count + 1
        if not self._root.add(step):
            root = _Span(self._root.height + 1)
            root.spans.append(self._root)
            root.sum_up()
            root.add(step)
            self._root = root

    def discard(self, step: Step) -> None:
        self._root.remove(step)
        while len(self._root.spans) == 1:
            self._root = self._root.spans[0]

    def pop(self, now: i64) -> Step:
        root, best = self._root, self._root.oldest
        if best.deadline_s > root.soonest_s or best.op.service_s > root.shortest_s:
            # A ratio whose maximum is 0 counts as 0.
            now_s = self._now_s = float(now) / 1e9
            self._most_left_s = max(root.latest_s, now_s) - now_s or math.inf
            self._most_service_s = root.longest_s or math.inf
            self._most_wait_s = now_s - best.queued_s or math.inf
            self._best_score = self._score(best.deadline_s, best.op.service_s, best.queued_s)
            best = self._search(root, best)
        self.discard(best)
        return best

    def first_of(self, steps: list[Step], now: i64) -> Step:
        rivals = WeightedQueue(self._alpha, self._beta, self._gamma, self._steepness)
        rivals._root.steps = sorted(steps, key=_queued_s)
        rivals._root.sum_up()
        return rivals.pop(now)

    def _search(self, span: _Span, best: Step) -> Step:
        """From the oldest on, so that ties go to it."""
        for step in span.steps:
            deadline_s, service_s = step.deadline_s, step.op.service_s
            if deadline_s < best.deadline_s or service_s < best.op.service_s:
                score = self._score(deadline_s, service_s, step.queued_s)
                if score > self._best_score + _TIE:
                    best, self._best_score = step, score
        for part in span.spans:
            bound = self._score(part.soonest_s, part.shortest_s, part.oldest.queued_s)
            if bound > self._best_score + _TIE:
                best = self._search(part, best)
        return best

    def _score(self, deadline_s: float, service_s: float, queued_s: float) -> float:
        now_s = self._now_s
        score = self._beta * (1 - service_s / self._most_service_s)
        if self._gamma:
            wait = self._steepness * (now_s - queued_s) / self._most_wait_s
            score += self._gamma * math.tanh(wait)
        if deadline_s <= now_s:
            return score + self._alpha
        if deadline_s < math.inf:
            return score + self._alpha * (1 - (deadline_s - now_s) / self._most_left_s)
        return score - self._alpha * 1e-9  # A hair below the step with the most time left.

    def steps(self) -> list[Step]:
        return self._root.all()
