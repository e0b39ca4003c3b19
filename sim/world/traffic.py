"""Every task of a run, drawn ahead as arrays and released one instant at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.inputs.model import PluginChoice
from sim.scenario.arrivals import BacklogArrivals, TraceArrivals
from sim.scenario.mobility import presence_s
from sim.scenario.nodes import TerminalGroup
from sim.scenario.trace import Replayed, put_work
from sim.world.cast import Cast
from sim.world.clock import ARRIVAL, NEVER, Clock, to_ns
from sim.world.costs import Kind
from sim.world.nodes import Terminal
from sim.world.task import Task

Indices = NDArray[np.int64]
_CHUNK = 4096
HELD = NEVER  # The arrival time of a backlog's task that is not released yet.


class Source(NamedTuple):
    """One terminal's tasks: their times, and the index of each one's class."""

    times: Indices
    kinds: NDArray[np.int32]
    given: Mapping[str, NDArray[np.float64]] = {}
    """What a trace says of each task, by the key of its class; NaN where it says nothing."""
    until: int = NEVER
    """A backlog releases no task from this time on."""


def draw_sources(cast: Cast, terminals: list[Terminal], kinds: list[Kind]) -> list[Source]:
    settings, sources = cast.settings, list[Source]()
    duration = to_ns(settings.duration)
    index_of = {kind.name: kind.index for kind in kinds}
    for group in settings.terminals.values():
        members = terminals[len(sources) : len(sources) + group.size]
        drawn: Sequence[Replayed]
        if isinstance(group.arrivals, TraceArrivals):
            names = [terminal.name for terminal in members]
            drawn = group.arrivals.for_members(names, duration, list(index_of))
        else:
            drawn = [Replayed(_times(cast, group, one, duration), None, {}) for one in members]
        # By name, so that the order in which a mix is written does not matter.
        mix = sorted((group.mix or {kinds[0].name: 1.0}).items())
        indices = np.array([index_of[name] for name, share in mix if share], np.int32)
        edges = np.cumsum([share for _, share in mix if share])[:-1]
        for terminal, (times, named, given) in zip(members, drawn, strict=True):
            if named is not None:
                chosen = np.array([index_of[name] for name in named], np.int32)
            elif len(indices) == 1:
                chosen = indices.repeat(len(times))
            else:
                draws = cast.stream("mix", terminal.name).random(len(times))
                chosen = indices[edges.searchsorted(draws, "right")]
            source = Source(times, chosen, given, duration)
            if presence := presence_s(group.mobility, terminal.member):
                source = _while_present(source, group, *presence)
            sources.append(source)
    return sources


def _while_present(source: Source, group: TerminalGroup, first_s: float, last_s: float) -> Source:
    times = source.times
    first, until = to_ns(max(first_s, 0.0)), min(source.until, to_ns(max(last_s, -1.0)) + 1)
    if isinstance(group.arrivals, BacklogArrivals):
        times, kept = np.maximum(times, first), np.full(len(times), first < until)
    else:
        kept = (times >= first) & (times < until)
    given = {key: values[kept] for key, values in source.given.items()}
    return Source(times[kept], source.kinds[kept], given, until)


def _times(cast: Cast, group: TerminalGroup, terminal: Terminal, duration: int) -> Indices:
    arrivals = group.arrivals
    assert not isinstance(arrivals, TraceArrivals)
    if isinstance(arrivals, BacklogArrivals):
        return np.where(np.arange(arrivals.tasks) == 0, 0, HELD)
    rng = cast.stream("arrivals", terminal.name)
    if not isinstance(arrivals, PluginChoice):
        return arrivals.times_ns(rng, duration)
    model = cast.get("arrivals", arrivals)
    times_s = np.asarray(model.decide(rng, duration / 1e9), dtype=float)
    if times_s.ndim != 1 or not (times_s >= 0).all():
        raise model.error("must return a list of times of at least 0 s")
    times = np.rint(np.sort(times_s) * 1e9)
    return times[times < duration].astype(np.int64)


class Traffic:
    """The table of tasks, by arrival time and then by terminal. A task's number is its row."""

    def __init__(
        self,
        cast: Cast,
        clock: Clock,
        terminals: list[Terminal],
        kinds: list[Kind],
        sources: list[Source],
    ) -> None:
        self.arrived: list[Task] = []  # At this instant, and not yet given a cut.
        self._clock = clock
        self._until = [source.until for source in sources]
        # Lists: the garbage collector cannot free a cycle that passes through a NumPy array.
        self._terminals, self._kinds = terminals, kinds

        times = np.concatenate([source.times for source in sources])
        order = times.argsort(kind="stable")
        self.times = times[order]
        self.kinds = np.concatenate([source.kinds for source in sources])[order]
        sizes = [len(source.times) for source in sources]
        self.terminals = np.arange(len(sources), dtype=np.int32).repeat(sizes)[order]
        self.allowed = _deadlines(cast, terminals, kinds, sources)[order]
        self._draws = None
        if any(kind.is_sampled or not kind.is_constant for kind in kinds):
            self._draws = _draws(cast, terminals, kinds, sources)[order]

        timed = int(self.times.searchsorted(HELD))
        bounds = timed + self.terminals[timed:].searchsorted(np.arange(len(sources) + 1))
        self.backlogs = {
            terminals[index]: iter(range(bounds[index], bounds[index + 1]))
            for index in np.flatnonzero(np.diff(bounds))
        }
        chunks = (
            self._tasks(start, min(start + _CHUNK, timed)) for start in range(0, timed, _CHUNK)
        )
        self._coming = chain.from_iterable(chunks)
        self._on_due = (self._arrive,)
        if first := next(self._coming, None):
            first.callbacks = self._on_due
            clock.env.schedule(first, ARRIVAL, first.arrival)

    def _tasks(self, start: int, end: int) -> Iterator[Task]:
        times, allowed = self.times[start:end], self.allowed[start:end]
        deadlines = np.minimum(times + allowed, NEVER)
        return map(
            Task,
            range(start, end),
            times.tolist(),
            [self._terminals[index] for index in self.terminals[start:end].tolist()],
            [self._kinds[index] for index in self.kinds[start:end].tolist()],
            deadlines.tolist(),
            np.where(deadlines < NEVER, deadlines / 1e9, np.inf).tolist(),
            repeat(None) if self._draws is None else self._draws[start:end].tolist(),
        )

    def _arrive(self, first: Task) -> None:
        """The first task of each instant is the event for them all."""
        self.arrived.append(first)
        for task in self._coming:
            if span := task.arrival - first.arrival:
                task.callbacks = self._on_due
                self._clock.env.schedule(task, ARRIVAL, span)
                return
            self.arrived.append(task)

    def kind_at(self, row: int) -> Kind:
        return self._kinds[self.kinds[row]]

    def release(self, row: int) -> None:
        """Let a backlog's task arrive now."""
        if self._clock.now < self._until[self.terminals[row]]:
            self.times[row] = self._clock.now
            self.arrived.extend(self._tasks(row, row + 1))


def _each_class(
    terminals: list[Terminal], kinds: list[Kind], sources: list[Source]
) -> Iterator[tuple[str, Kind, Indices]]:
    """For each terminal and class: a name for its streams, and its rows before sorting."""
    first = 0
    for terminal, source in zip(terminals, sources, strict=True) if kinds else ():
        for kind in kinds:
            if len(rows := first + np.flatnonzero(source.kinds == kind.index)):
                yield f"{terminal.name}/{kind.name}", kind, rows
        first += len(source.times)


def _deadlines(
    cast: Cast, terminals: list[Terminal], kinds: list[Kind], sources: list[Source]
) -> Indices:
    """How long each task is allowed."""
    means = np.array([to_ns(kind.mean_deadline_s) for kind in kinds])
    allowed: Indices = means[np.concatenate([source.kinds for source in sources])]
    drawn = [kind for kind in kinds if kind.spec.deadline and not kind.spec.deadline.is_constant]
    for name, kind, rows in _each_class(terminals, drawn, sources):
        assert kind.spec.deadline
        seconds = kind.spec.deadline.draw(cast.stream("deadline", name), len(rows))
        allowed[rows] = np.rint(np.minimum(seconds * 1e9, NEVER))
    for span, source in _traced(sources):
        if (given_s := source.given.get("deadline")) is not None:
            said = ~np.isnan(given_s)
            allowed[span][said] = np.rint(np.minimum(given_s[said] * 1e9, NEVER))
    return allowed


def _traced(sources: list[Source]) -> Iterator[tuple[slice, Source]]:
    """The sources whose trace gives work or deadlines, and their rows before sorting."""
    first = 0
    for source in sources:
        if source.given:
            yield slice(first, first + len(source.times)), source
        first += len(source.times)


def _draws(
    cast: Cast, terminals: list[Terminal], kinds: list[Kind], sources: list[Source]
) -> NDArray[np.float64]:
    draws = np.zeros((sum(len(source.times) for source in sources), 3))
    for name, kind, rows in _each_class(terminals, kinds, sources):
        if kind.is_sampled:
            draws[rows, :2] = cast.stream("spread", name).standard_normal((len(rows), 2))
            continue
        for column, law in enumerate(kind.laws):
            if law.is_constant:
                draws[rows, column] = law.mean
            else:
                draws[rows, column] = law.draw(cast.stream(f"size {column}", name), len(rows))
    forms = np.array([kind.form for kind in kinds])
    for span, source in _traced(sources):
        put_work(draws[span], forms[source.kinds], source.given)
    return draws
