"""When tasks arrive at a terminal. Times are whole nanoseconds in [0, duration)."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from sim.inputs.drawn import Distribution, DrawnSeconds
from sim.inputs.model import InputFile, KeyProblem, Model, PluginChoice, tagged
from sim.inputs.units import Count, Fraction, PerSecond, Seconds
from sim.scenario.trace import Replayed, Trace, read_trace

Times = NDArray[np.int64]
Floats = NDArray[np.float64]

_NEVER_S = 4e9  # Longer than any run, and twice it still fits the clock's 64 bits.


def _ns(seconds: float) -> int:
    return round(min(seconds, _NEVER_S) * 1e9)


def _at_least_a_tick(seconds: float) -> float:
    if _ns(seconds) == 0:
        raise ValueError(f"must be at least 1 ns, the clock's step, got {seconds:g} s")
    return seconds


Step = Annotated[Seconds, AfterValidator(_at_least_a_tick)]


def _block(expected: float) -> int:
    """So many draws nearly always cover a run in which `expected` are needed on average."""
    return int(expected + 4 * math.sqrt(expected)) + 8


def _sums_below(draw: Callable[[int], Floats], mean: float, end: float) -> Floats:
    """The running sums of drawn gaps, as far as `end`. They do not depend on the block size."""
    gaps = draw(_block(end / mean))
    while (sums := gaps.cumsum())[-1] < end:
        gaps = np.concatenate([gaps, draw(len(gaps))])
    return sums[: sums.searchsorted(end)]


class PoissonArrivals(Model):
    """Independent arrivals at a steady mean rate."""

    type: Literal["poisson"] = "poisson"
    rate: PerSecond
    """Mean arrivals per second at each terminal."""

    def expected(self, duration_s: float) -> float:
        return self.rate * duration_s

    def times_ns(self, rng: "np.random.Generator", duration_ns: int) -> Times:
        if self.rate == 0:
            return np.empty(0, np.int64)
        gap_ns = 1e9 / self.rate
        times = _sums_below(lambda n: rng.exponential(gap_ns, n), gap_ns, duration_ns)
        return times.astype(np.int64)


class BernoulliArrivals(Model):
    """At the start of each slot, one task with probability `p`."""

    type: Literal["bernoulli"] = "bernoulli"
    slot: Step
    """Length of a slot."""
    p: Fraction
    """Probability of a task in a slot, from 0 to 1."""

    def expected(self, duration_s: float) -> float:
        return self.p * -(-_ns(duration_s) // _ns(self.slot))

    def times_ns(self, rng: "np.random.Generator", duration_ns: int) -> Times:
        if self.p == 0:
            return np.empty(0, np.int64)
        slot_ns = _ns(self.slot)
        slots = -(-duration_ns // slot_ns)
        # Geometric gaps skip the idle slots. As floats, the sums cannot wrap around.
        counts = _sums_below(
            lambda n: rng.geometric(self.p, n).astype(float), 1 / self.p, slots + 1
        )
        return (counts.astype(np.int64) - 1) * slot_ns


class PeriodicArrivals(Model):
    """One task every `interval`."""

    type: Literal["periodic"] = "periodic"
    interval: Step
    """Time between tasks."""
    offset: DrawnSeconds = Distribution.constant(0.0)
    """Time of the first task. Draw it to keep a group's terminals out of step."""

    def expected(self, duration_s: float) -> float:
        return max(0, -((_ns(self.offset.mean) - _ns(duration_s)) // _ns(self.interval)))

    def times_ns(self, rng: "np.random.Generator", duration_ns: int) -> Times:
        first_ns = _ns(float(self.offset.draw(rng, 1)[0]))
        return np.arange(first_ns, duration_ns, _ns(self.interval), dtype=np.int64)


class MmppArrivals(Model):
    """Bursts: a Poisson process whose rate steps through states, each of exponential length."""

    type: Literal["mmpp"] = "mmpp"
    rates: Annotated[tuple[PerSecond, ...], Field(min_length=2)]
    """The rate in each state. States follow in this order, from a random one in steady state."""
    dwell: tuple[Annotated[Seconds, Field(ge=1e-4, le=_NEVER_S)], ...]
    """The mean time spent in each state, at least 0.1 ms."""

    @model_validator(mode="after")
    def _one_dwell_for_each_rate(self) -> Self:
        if len(self.dwell) != len(self.rates):
            cause = f"needs a time for each of the {len(self.rates)} rates, got {len(self.dwell)}"
            raise KeyProblem(("dwell",), cause)
        return self

    def expected(self, duration_s: float) -> float:
        per_round = sum(rate * dwell for rate, dwell in zip(self.rates, self.dwell, strict=True))
        return per_round / sum(self.dwell) * duration_s

    def times_ns(self, rng: "np.random.Generator", duration_ns: int) -> Times:
        """Unit-rate Poisson arrivals, mapped through the inverse of the cumulative rate."""
        duration_s = duration_ns / 1e9
        dwell_s, rates = np.array(self.dwell), np.array(self.rates)
        ends = dwell_s.cumsum()
        first = ends.searchsorted(rng.random() * ends[-1], "right")
        stays = duration_s / ends[-1] * len(rates)
        # Drawn in pairs (a stay, a gap), so that neither sequence depends on the other's length.
        pairs = rng.standard_exponential((_block(max(stays, self.expected(duration_s))), 2))
        while True:
            states = (first + np.arange(len(pairs))) % len(rates)
            stay_s = pairs[:, 0] * dwell_s[states]
            starts_s = np.append(0.0, stay_s.cumsum())
            due = np.append(0.0, (stay_s * rates[states]).cumsum())
            due_by_end = np.interp(duration_s, starts_s, due)
            marks = pairs[:, 1].cumsum()
            if starts_s[-1] >= duration_s and marks[-1] >= due_by_end:
                break
            pairs = np.concatenate([pairs, rng.standard_exponential(pairs.shape)])
        marks = marks[: marks.searchsorted(due_by_end)]
        stay = due.searchsorted(marks, "right") - 1
        times_s = starts_s[stay] + (marks - due[stay]) / rates[states[stay]]
        times: Times = np.sort((times_s * 1e9).astype(np.int64))
        return times[: times.searchsorted(duration_ns)]


class TraceArrivals(Model):
    """Arrivals replayed from a CSV file."""

    type: Literal["trace"] = "trace"
    file: InputFile
    """A table with a `time` column, and optionally `task` and `terminal`. Without `terminal`,
    each member of the group replays every row."""
    time_column: str | None = None
    """The name of the time column, if it is not a usual one."""
    task_column: str | None = None
    """The name of the column of task classes, if it is not `task`."""
    terminal_column: str | None = None
    """The name of the column of terminals, if it is not `terminal`."""

    def _trace(self) -> Trace:
        return read_trace(self.file, self.time_column, self.task_column, self.terminal_column)

    @property
    def names_tasks(self) -> bool:
        return self._trace().tasks is not None

    def expected(self, duration_s: float) -> float:
        """The mean over the terminals that the file names."""
        trace = self._trace()
        terminals = len(trace.terminals.names) if trace.terminals else 1
        return int(trace.times_ns.searchsorted(_ns(duration_s))) / terminals

    def check(
        self, member_names: Sequence[str], task_names: Sequence[str], others: Sequence[str] = ()
    ) -> None:
        """Raise InputError at the first row that names an unknown terminal or task class.

        `others` are the terminals of the other groups that read this file.
        """
        trace = self._trace()
        if trace.terminals:
            trace.terminals.check([*member_names, *others], numbered=len(member_names))
        if trace.tasks:
            trace.tasks.check(task_names)

    def for_members(
        self, names: Sequence[str], duration_ns: int, task_names: Sequence[str] = ()
    ) -> list[Replayed]:
        """Each member's times and, if the file has them, task classes spelt as in `task_names`."""
        trace = self._trace()
        end = trace.times_ns.searchsorted(duration_ns)
        times = trace.times_ns[:end]
        tasks = trace.tasks.spelt_as(task_names)[:end] if trace.tasks else None
        if trace.terminals is None:
            given = {key: values[:end] for key, values in trace.given.items()}
            return [Replayed(times, None if tasks is None else tasks.tolist(), given)] * len(names)
        members = trace.terminals.places(names, numbered=len(names))[trace.terminals.codes[:end]]
        order = members.argsort(kind="stable")
        bounds = members[order].searchsorted(np.arange(len(names) + 1))
        return [
            Replayed(
                times[rows],
                None if tasks is None else tasks[rows].tolist(),
                {key: values[rows] for key, values in trace.given.items()},
            )
            for rows in np.split(order, bounds)[1:-1]
        ]


def gives_work(arrivals: object) -> bool:
    """Whether the tasks' sizes or times come with the arrivals, and so differ within a class."""
    return isinstance(arrivals, TraceArrivals) and bool(set(arrivals._trace().given) - {"deadline"})


class BacklogArrivals(Model):
    """A fixed number of tasks, each released when the one before it ends."""

    type: Literal["backlog"] = "backlog"
    tasks: Annotated[Count, Field(ge=1, le=1_000_000)]
    """How many tasks each terminal works through. None is released after `duration`."""


Arrivals = Annotated[
    PoissonArrivals
    | BernoulliArrivals
    | PeriodicArrivals
    | MmppArrivals
    | TraceArrivals
    | BacklogArrivals
    | PluginChoice,
    tagged(
        PoissonArrivals,
        BernoulliArrivals,
        PeriodicArrivals,
        MmppArrivals,
        TraceArrivals,
        BacklogArrivals,
        plugins=True,
    ),
]
