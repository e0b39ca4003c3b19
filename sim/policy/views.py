"""What a policy sees. Views are the world's own objects, typed as read-only: never change them.

Times are in seconds on the world's clock. Expected times use a profile's means, and an equal
share of the band among a UAV's terminals.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from sim.graphs.placing import Placing
    from sim.physics.iscc import Constants
    from sim.physics.motion import Position

Cut = float | Sequence[float]


class ClassView(Protocol):
    """A task class."""

    @property
    def name(self) -> str: ...
    @property
    def index(self) -> int:
        """Its place among the scenario's tasks."""

    @property
    def priority(self) -> float: ...
    @property
    def mean_deadline_s(self) -> float:
        """From arrival; infinite if there is none."""

    @property
    def divisible(self) -> bool: ...
    @property
    def variant(self) -> str:
        """`default` for the class itself."""

    @property
    def accuracy(self) -> float:
        """The mean over its exits; not a number if it states none."""

    def price(self, latency_s: float, is_on_time: bool) -> float:
        """What such a task is expected to cost where accuracy is valued; elsewhere its latency."""


class TiersView(Protocol):
    """Of a class that has `across`."""

    @property
    def nodes(self) -> Sequence[NodeView]:
        """The task's source, and then the member of each group that it would use."""

    @property
    def cut_count(self) -> int: ...
    @property
    def last_cut(self) -> int: ...


class ItemView(Protocol):
    """An item, as one node's cache knows it."""

    @property
    def task(self) -> str:
        """The class that needs it."""

    @property
    def number(self) -> int:
        """From 0, the most popular first."""

    @property
    def bits(self) -> float: ...
    @property
    def popularity(self) -> float:
        """The share of its class's tasks that need it."""

    @property
    def uses(self) -> int:
        """On this node since the run began, hits and misses alike."""

    @property
    def last_used_s(self) -> float: ...


class OptionsView(Protocol):
    """What a task would take at each cut on one server, without any waiting.

    Index 0 offloads everything, and the last index nothing. A divisible task has those two ends.
    """

    @property
    def kind(self) -> ClassView: ...
    @property
    def tiers(self) -> TiersView | None: ...
    @property
    def server(self) -> ServerView | None: ...
    @property
    def terminal_s(self) -> Sequence[float]: ...
    @property
    def upload_bits(self) -> Sequence[float]: ...
    @property
    def upload_s(self) -> Sequence[float]:
        """On the uplink: infinite while the terminal has none, 0 if it sends over `links`."""

    @property
    def relay_s(self) -> Sequence[float]:
        """On `links`, with propagation."""

    @property
    def server_s(self) -> Sequence[float]: ...
    @property
    def result_s(self) -> Sequence[float]:
        """For sending the result to where it is wanted."""

    @property
    def total_s(self) -> Sequence[float]:
        """The sum of the five times."""

    def finish_s(self, task: TaskView) -> Sequence[float]:
        """The same, with the waits that the present backlogs imply for this task."""

    def earliest(self, task: TaskView | None) -> tuple[Any, float]:
        """The cut that would finish first, and its latency; for None, without any waiting."""

    @property
    def contenders(self) -> Sequence[int]:
        """The quickest cut for each set of stations used. Whatever the waits, one is the best."""

    @property
    def hops(self) -> Sequence[StationView]:
        """The backhaul links on the present route."""


class TaskView(Protocol):
    """A task. Some attributes exist only from a stage of its life, as marked."""

    @property
    def kind(self) -> ClassView: ...
    @property
    def terminal(self) -> TerminalView: ...
    @property
    def arrival_s(self) -> float: ...
    @property
    def deadline_s(self) -> float:
        """On the clock; infinite if there is none."""

    def reaches(self, server: ServerView) -> bool:
        """Whether there is a route to that server now, from where the task is."""

    def options_at(self, server: ServerView | None) -> OptionsView:
        """Its options on any server; None is the one that serves its terminal."""

    def fetch_s(self, node: NodeView) -> float:
        """The expected time to get its item to that node: 0 if it is there, or it needs none."""

    # For a planner.
    @property
    def graph(self) -> Placing: ...

    # From the partitioner on.
    @property
    def variants(self) -> Mapping[str, OptionsView] | None:
        """The options of each variant and of `default`, if its class has any."""

    @property
    def options(self) -> OptionsView: ...

    # Once its cut is chosen.
    @property
    def cut(self) -> float: ...
    @property
    def slot(self) -> int | None:
        """The control slot in which it was decided."""

    # For a scheduler.
    @property
    def queued_s(self) -> float:
        """When it joined this queue."""

    @property
    def service_s(self) -> float:
        """Expected time at this station."""

    @property
    def after_s(self) -> float:
        """Expected time of its later stages, without waiting."""

    @property
    def due_s(self) -> float:
        """When it must leave this station to be on time: `deadline_s - after_s`."""

    # Once it has ended.
    @property
    def status(self) -> str | None: ...
    @property
    def cause(self) -> str | None: ...
    @property
    def elapsed_s(self) -> float:
        """From its arrival to its end: the latency, if it finished."""

    @property
    def accuracy(self) -> float: ...
    @property
    def cache_hit(self) -> bool | None: ...
    @property
    def energy_j(self) -> float: ...
    @property
    def cost(self) -> float:
        """Under the scenario's objective, or 0."""


class StationView(Protocol):
    """A processor or a link, with its queue."""

    @property
    def workers(self) -> float: ...
    @property
    def serving(self) -> Collection[TaskView]: ...
    @property
    def waiting(self) -> Sequence[TaskView]: ...
    @property
    def queue_length(self) -> int:
        """`len(waiting)`, without making the list."""

    def backlog_s(self) -> float:
        """Expected time to clear what is in service, waiting, or on its way here."""

    def wait_s(self, task: TaskView) -> float:
        """The part of the backlog whose classes the scheduler would serve before this task's."""


class WaitingView(Protocol):
    """The tasks waiting at a station, oldest first."""

    @property
    def station(self) -> StationView: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[TaskView]: ...
    def __getitem__(self, index: int, /) -> TaskView: ...
    def column(self, name: Literal["deadline_s", "service_s", "due_s"]) -> NDArray[np.float64]:
        """One attribute of them all as an array, which stays quick for a long queue."""


class NodeView(Protocol):
    """A terminal or a server."""

    @property
    def name(self) -> str: ...
    @property
    def group(self) -> str: ...
    @property
    def index(self) -> int:
        """Its place among the terminals, or among the servers (UAVs, then ground, then orbit)."""

    @property
    def position(self) -> Position: ...
    @property
    def up(self) -> bool: ...
    @property
    def processor(self) -> StationView: ...
    @property
    def frequency_hz(self) -> float:
        """As now set; 0 for a device without a frequency."""

    @property
    def max_frequency_hz(self) -> float: ...
    @property
    def battery_j(self) -> float:
        """What is left; infinite without a battery."""

    @property
    def energy_j(self) -> float:
        """Spent so far."""

    def compute_w(self, frequency_hz: float) -> float:
        """What a busy worker adds to its draw at that frequency."""


class TerminalView(NodeView, Protocol):
    @property
    def uplink(self) -> StationView: ...
    @property
    def serving(self) -> ServerView | None:
        """Its UAV, or else the nearest direct server; None out of coverage."""

    @property
    def power_w(self) -> float: ...
    @property
    def max_power_w(self) -> float: ...
    def rate_bps(self, server: ServerView | None = None) -> float:
        """The expected uplink rate now, toward a server or the one that serves it."""

    def reaches(self, server: ServerView) -> bool:
        """Whether there is a route to that server now."""


class ServerView(NodeView, Protocol):
    @property
    def terminals(self) -> Sequence[TerminalView]:
        """Those that can send to it now."""

    @property
    def max_speed(self) -> float: ...
    @property
    def range_m(self) -> float:
        """The radius of its coverage on the ground; infinite without a limit."""

    def flight_w(self, speed: float) -> float:
        """What flying at that speed draws."""


class LinkView(Protocol):
    """A terminal's link to one UAV or direct server."""

    @property
    def terminal(self) -> TerminalView: ...
    @property
    def gain(self) -> float:
        """Linear, now: 1 on a fixed channel, and the replayed SNR or rate on a trace."""

    @property
    def demand_bits(self) -> float:
        """What is left of the transfer in progress, or 0."""

    def rate_bps(self, bandwidth_hz: float) -> float:
        """What it would carry now on that much bandwidth."""


class CellView(Protocol):
    """One server's band, and the links that share it."""

    @property
    def server(self) -> ServerView: ...
    @property
    def bandwidth_hz(self) -> float: ...
    @property
    def links(self) -> Collection[LinkView]: ...
    @property
    def senders(self) -> Collection[LinkView]:
        """The links with a transfer in progress."""


@dataclass(frozen=True)
class AssociationView:
    """Terminals (rows) and UAVs (columns)."""

    distances_m: NDArray[np.float64]
    """Infinite out of range or to a UAV that is down. Hysteresis shortens the present one."""
    places: NDArray[np.int64]
    """How many of these terminals each UAV can take."""
    present: NDArray[np.int64]
    """Each terminal's UAV now, or -1."""


@dataclass(frozen=True)
class IsccView:
    """What the controller of an ISCC UAV is told."""

    observation: NDArray[np.float32]
    queue_bits: float
    queue_flop: float
    previous: Sequence[float] | None
    constants: Constants
    slot: int


@dataclass(slots=True)
class SlotView:
    """What one agent sees at a tick. Its answer has a value for each of its terminals or UAVs."""

    agent: str
    slot: int
    now_s: float
    interval_s: float
    sets: Sequence[str]
    area_m: tuple[float, float]
    terminals: Sequence[TerminalView]
    uavs: Sequence[ServerView]
    servers: Sequence[ServerView]
    """Every node that computes. The setting `server` is an index into this."""
    arrived: Sequence[TaskView]
    """Its tasks that arrive at this instant, whose cut is not chosen yet."""
    ended: Sequence[TaskView]
    """Its tasks that ended since the last tick."""
    iscc: IsccView | None = None


Action = Mapping[str, Sequence[Any]]
"""A controller's answer: for each setting, a value for each terminal or UAV. None leaves one be."""
