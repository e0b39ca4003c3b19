"""Placement: the server on which a task runs."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from sim.inputs.errors import KeyProblem, unknown
from sim.policy.views import ServerView, TaskView
from sim.scenario.schema.settings import Settings


class ServingUav:
    """Whichever UAV receives the upload; if that only relays, the server nearest to it."""

    follows = True  # The answer is always None, so the world need not ask.

    def __call__(self, task: TaskView, servers: Sequence[ServerView]) -> None:
        return None


class _Among:
    """Chooses among all servers, or the groups in `among`; those with a route now come first."""

    def __init__(self, among: list[str] | str | None = None) -> None:
        self.among = [among] if isinstance(among, str) else among

    def check(self, settings: Settings) -> None:
        groups = [name for _, name, _ in settings.computing_groups()]
        for name in self.among or ():
            if name not in groups:
                raise KeyProblem(("among",), unknown("computing group", name, groups))

    def eligible(self, task: TaskView, servers: Sequence[ServerView]) -> Sequence[ServerView]:
        if self.among:
            servers = [server for server in servers if server.group in self.among]
        return list(filter(task.reaches, servers)) or servers


class LeastLoaded(_Among):
    """The server with the shortest backlog, however far it is. Ties go to the terminal's own."""

    def __call__(self, task: TaskView, servers: Sequence[ServerView]) -> ServerView | None:
        return min(self.eligible(task, servers), key=_backlog_s, default=None)


def _backlog_s(server: ServerView) -> float:
    return server.processor.backlog_s()


class EarliestFinish(_Among):
    """The server on which the task would finish first, counting links, queues and speed."""

    def __call__(self, task: TaskView, servers: Sequence[ServerView]) -> ServerView | None:
        def finish_s(server: ServerView) -> float:
            options = task.options_at(server)
            if task.kind.divisible:
                return options.earliest(task)[1]
            # Without the local cut, which is the same for every server.
            times_s = options.finish_s(task)
            return min(times_s[:-1] or times_s)

        return min(self.eligible(task, servers), key=finish_s, default=None)


class RandomServer(_Among):
    """Any server, with equal chance."""

    is_blind = True  # It reads no backlog, so the world need not keep them.

    def __init__(self, rng: np.random.Generator, among: list[str] | str | None = None) -> None:
        super().__init__(among)
        self.rng = rng
        self._in_order: Callable[..., list[ServerView]] = lru_cache(1024)(_by_name)

    def __call__(self, task: TaskView, servers: Sequence[ServerView]) -> ServerView | None:
        servers = self._in_order(tuple(self.eligible(task, servers)))
        return servers[int(self.rng.random() * len(servers))] if servers else None


def _by_name(servers: tuple[ServerView, ...]) -> list[ServerView]:
    """So that the order of the groups in a file does not matter."""
    return sorted(servers, key=attrgetter("group", "index"))
