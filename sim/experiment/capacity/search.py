"""Where a noisy response crosses a target: bisection that adds replications where it is unsure.

The search works on the places 0..steps of a grid, and knows nothing of scenarios. It is a
generator that yields the runs it needs, so that many searches can share one pool of workers.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, pairwise

from sim.experiment.analysis.statistics import Sample

FIRST_REPLICATIONS = 5
# Stricter than the 95 % of the answer, because a probe is looked at again as replications double.
_VERDICT_CONFIDENCE = 0.99
# Every pair of probes is tried for a turn in the response, which needs a stricter test again.
_TURN_CONFIDENCE = 0.999
_SCAN_STEPS = 4

Wanted = dict[int, int]  # How many replications each place must have before the search goes on.


class Verdict(StrEnum):
    MEETS = "meets"
    FAILS = "fails"
    UNCLEAR = "unclear"


class Status(StrEnum):
    FOUND = "found"
    ALWAYS = "always"
    NEVER = "never"
    UNCLEAR = "unclear"
    NOT_MONOTONIC = "not_monotonic"


@dataclass(frozen=True)
class Crossing:
    """`meets` and `fails` are the nearest places on each side that are clear of noise."""

    status: Status
    meets: int | None
    fails: int | None
    monotonic: bool


@dataclass(frozen=True)
class Reading:
    """The replications at one place."""

    metric: Sample
    not_finished: Sample | None = None
    """The share of tasks lost, if losing them could be what meets the target."""
    most_lost: float = 1.0

    def __len__(self) -> int:
        return self.metric.runs


class Search:
    def __init__(
        self, steps: int, width: int, target: float, higher_is_better: bool, max_replications: int
    ) -> None:
        """Stop once a place that meets the target is within `width` of one that fails it."""
        self.steps = steps
        self.width = width
        self.target = target
        self.sign = 1 if higher_is_better else -1
        self.max_replications = max_replications
        self.samples: dict[int, Reading] = {}  # The caller fills in what `run` asks for.
        self._verdicts: dict[tuple[int, int], Verdict] = {}
        self._to_meet = FIRST_REPLICATIONS  # Raised once fewer have been seen to mislead.

    def run(self) -> Generator[Wanted, None, None]:
        scan = (round(self.steps * k / _SCAN_STEPS) for k in range(_SCAN_STEPS + 1))
        yield dict.fromkeys(scan, FIRST_REPLICATIONS)
        confirmed = False
        while not confirmed:
            for place in (0, self.steps):
                if len(self._switches()) != 1:
                    yield from self._judge(place)
            yield from self._narrow()
            confirmed = (yield from self._confirm()) and (yield from self._spend())

    def verdict(self, place: int) -> Verdict:
        key = place, len(self.samples[place])
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict_on(self.samples[place])
        return self._verdicts[key]

    def _verdict_on(self, reading: Reading) -> Verdict:
        value, *ends = reading.metric.estimate(_VERDICT_CONFIDENCE)
        # Sums can round a value that is exactly on the target to just past it.
        margins = [self.sign * (end - self.target) + 1e-12 * abs(self.target) for end in ends]
        # A metric that is undefined, such as latency when nothing finishes, meets no target.
        if math.isnan(value) or all(margin < 0 for margin in margins):
            return Verdict.FAILS
        if reading.not_finished:
            lost = reading.not_finished.estimate(_VERDICT_CONFIDENCE)
            if lost.value > reading.most_lost:
                return Verdict.FAILS if lost.low > reading.most_lost else Verdict.UNCLEAR
        return Verdict.MEETS if all(margin >= 0 for margin in margins) else Verdict.UNCLEAR

    def crossing(self) -> Crossing:
        switches = self._switches()
        if len(switches) > 1:
            return Crossing(Status.NOT_MONOTONIC, None, None, monotonic=False)
        monotonic = not self._turns()
        if switches:
            low, high = switches[0]
            meets, fails = (low, high) if self.verdict(low) is Verdict.MEETS else (high, low)
            return Crossing(Status.FOUND, meets, fails, monotonic)
        verdicts = {self.verdict(place) for place in self.samples}
        if verdicts == {Verdict.FAILS}:
            return Crossing(Status.NEVER, None, None, monotonic)
        if verdicts == {Verdict.MEETS}:
            return Crossing(Status.ALWAYS, None, None, monotonic)
        return Crossing(Status.UNCLEAR, None, None, monotonic)

    def _judge(self, place: int) -> Generator[Wanted, None, Verdict]:
        """Double the replications at `place` until its verdict is clear or they run out."""
        if place not in self.samples:
            yield {place: FIRST_REPLICATIONS}
        enough = {
            Verdict.UNCLEAR: self.max_replications,
            Verdict.MEETS: self._to_meet,
            Verdict.FAILS: 0,
        }
        while (count := len(self.samples[place])) < (most := enough[self.verdict(place)]):
            yield {place: min(2 * count, most)}
        return self.verdict(place)

    def _spend(self) -> Generator[Wanted, None, bool]:
        """Whether every unclear place that bears on the answer already had all its replications."""
        switches = self._switches()
        low, high = switches[0] if len(switches) == 1 else (0, self.steps)
        open_places = [
            place
            for place, reading in self.samples.items()
            if low <= place <= high
            and self.verdict(place) is Verdict.UNCLEAR
            and len(reading) < self.max_replications
        ]
        if open_places:  # One at a time, since its verdict may make the others needless.
            yield from self._judge(sorted(open_places)[len(open_places) // 2])
        return not open_places

    def _confirm(self) -> Generator[Wanted, None, bool]:
        """Whether the places that the answer rests on still meet the target with all replications.

        A few runs can miss a rare bad one, such as a layout that crowds one UAV, and their
        interval then gives no hint of it.
        """
        most = self.max_replications
        for place in [place for pair in self._switches() for place in pair] or (0, self.steps):
            while self.verdict(place) is Verdict.MEETS and len(self.samples[place]) < most:
                count = min(2 * len(self.samples[place]), most)
                yield {place: count}
                if self.verdict(place) is not Verdict.MEETS:
                    self._to_meet = max(self._to_meet, count)
                    return False
        return True

    def _narrow(self) -> Generator[Wanted, None, None]:
        """Bisect from each side in turn for the last place whose verdict is clear."""
        for side in (0, 1):
            switches = self._switches()
            if len(switches) != 1:
                return
            clear, beyond = switches[0][side], switches[0][1 - side]
            wanted = self.verdict(clear)
            while abs(beyond - clear) > 1 and not self._is_settled():
                middle = self._next_between(*sorted((clear, beyond)))
                if (yield from self._judge(middle)) is wanted:
                    clear = middle
                else:
                    beyond = middle

    def _next_between(self, low: int, high: int) -> int:
        """The place nearest the middle, among those that already have runs if there are any."""
        middle = (low + high) // 2
        tried = (place for place in self.samples if low < place < high)
        return min(tried, key=lambda place: abs(place - middle), default=middle)

    def _is_settled(self) -> bool:
        switches = self._switches()
        return len(switches) != 1 or switches[0][1] - switches[0][0] <= self.width

    def _switches(self) -> list[tuple[int, int]]:
        """Neighbouring clear probes of which one meets the target and the other fails it."""
        verdicts = ((place, self.verdict(place)) for place in sorted(self.samples))
        clear = [(place, verdict) for place, verdict in verdicts if verdict is not Verdict.UNCLEAR]
        return [(low, high) for (low, one), (high, other) in pairwise(clear) if one is not other]

    def _turns(self) -> bool:
        """Whether the response both rises and falls beyond noise."""
        directions = set()
        for low, high in combinations(sorted(self.samples), 2):
            change, half_width = self.samples[high].metric.minus(
                self.samples[low].metric, _TURN_CONFIDENCE
            )
            if abs(change) > half_width + 1e-9 * abs(self.target):
                directions.add(change > 0)
        return len(directions) == 2
