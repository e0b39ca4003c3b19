"""The problem that a planner solves, and a forecast of how any answer would turn out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, Final, final

if TYPE_CHECKING:
    from sim.graphs.workflow import Message, Workflow

NO_ROUTE_S: Final = 1e6
"""What a search charges for a send that has no route now, so that it makes the fewest."""


@final
class Hop:
    def __init__(self, station: int, seconds_per_bit: float, delay_s: float) -> None:
        self.station, self.seconds_per_bit, self.delay_s = station, seconds_per_bit, delay_s


@final
class Hosts:
    """The nodes on offer, the source first. Station k is node k's processor; links follow."""

    def __init__(self, nodes: list[Any], result_at: int) -> None:
        self.nodes = nodes
        self.result_at = result_at
        self.routes: list[list[Hop]] = []  # From a to b at a * len(nodes) + b.
        self.workers: list[int] = []  # Of each station; 0 if there is no limit.


@final
class Placing:
    """A placement gives each step an index into `nodes`. `times_s[step][node]` is infinite where
    the step cannot run. Steps are in an order in which they could run."""

    def __init__(
        self,
        flow: Workflow,
        hosts: Hosts,
        times_s: list[list[float]],
        waits_s: Callable[[], list[float]],
    ) -> None:
        self.flow, self.hosts, self.times_s = flow, hosts, times_s
        self.nodes, self.names = hosts.nodes, flow.names
        self._waits_s = waits_s
        self._longest = max([len(route) for route in hosts.routes]) + 1
        self._needs = [len(messages) for messages in flow.needed]
        self._first_seat = [0]
        for workers in hosts.workers:
            self._first_seat.append(self._first_seat[-1] + min(workers, flow.size))

    @property
    def edges(self) -> list[tuple[int, int, float]]:
        """The step before, the step after and the bits, for each pair of steps with an order."""
        size = self.flow.size
        sent = [message for message in self.flow.messages if message.sender < size]
        return [(m.sender, after, m.bits) for m in sent for after in m.receivers if after < size]

    def choices(self, step: int) -> list[int]:
        """The nodes on which a step can run."""
        return [node for node, time_s in enumerate(self.times_s[step]) if time_s < math.inf]

    def send_s(self, bits: float, origin: int, target: int) -> float:
        """Without waiting."""
        time_s = 0.0
        if bits:
            for hop in self.hosts.routes[origin * len(self.nodes) + target]:
                time_s += bits * hop.seconds_per_bit + hop.delay_s
        return time_s

    def finish_s(self, placement: Sequence[Any], with_queues: bool = True) -> float:
        """The latency if stations serve in order of arrival, after their present backlogs."""
        places = self.completed([int(node) for node in placement])
        time_s = self.forecast(places, self.outlook(with_queues, 0.0))
        return time_s if time_s < NO_ROUTE_S else math.inf

    # For searches.

    def completed(self, placement: Sequence[int]) -> list[int]:
        """With the places of the steps that do no work."""
        places = list(placement) + [0] * (len(self._needs) - self.flow.size)
        places[self.flow.end] = self.hosts.result_at
        return places

    def outlook(self, with_queues: bool, toll: float) -> Outlook:
        workers = self.hosts.workers
        outlook = Outlook(self._waits_s() if with_queues else [0.0] * len(workers))
        for station, wait_s in enumerate(outlook.waits_s):
            seats = self._first_seat[station + 1] - self._first_seat[station]
            outlook.free += [int(min(wait_s, NO_ROUTE_S) * 1e9)] * seats
            outlook.tolls.append(
                toll * min(wait_s, NO_ROUTE_S) / workers[station] if seats else 0.0
            )
        return outlook

    def forecast(self, places: list[int], outlook: Outlook) -> float:
        """The latency, and the tolls. An event is a time in ns and a code, packed in one int."""
        flow, routes, count = self.flow, self.hosts.routes, len(self.nodes)
        steps, longest = len(places), self._longest
        codes = steps + len(flow.messages) * count * longest
        free, missing, ready = outlook.free.copy(), self._needs.copy(), [0] * steps
        events = [flow.start]
        last, tolls = 0, 0.0
        while events:
            event = heappop(events)
            now, code = event // codes, event % codes
            if code >= steps:
                place, passed = (code - steps) // longest, (code - steps) % longest
                message, target = flow.messages[place // count], place % count
                route = routes[places[message.sender] * count + target]
                hop = route[passed]
                time_s = message.bits * hop.seconds_per_bit
                tolls += time_s * outlook.tolls[hop.station]
                now = self._serve(free, hop.station, now, time_s) + int(hop.delay_s * 1e9)
                if passed + 1 < len(route):
                    heappush(events, now * codes + code + 1)
                else:
                    _deliver(message, target, places, missing, ready, events, now * codes)
                continue
            node = places[code]
            if code < flow.size and (time_s := self.times_s[code][node]):
                if time_s == math.inf:
                    return math.inf
                tolls += time_s * outlook.tolls[node]
                now = self._serve(free, node, now, time_s)
            last = max(last, now)
            for message in flow.sent[code]:
                reached = 0
                for receiver in message.receivers:
                    target = places[receiver]
                    if reached >> target & 1:
                        continue
                    reached |= 1 << target
                    if target == node or not message.bits:
                        _deliver(message, target, places, missing, ready, events, now * codes)
                    else:
                        place = message.number * count + target
                        heappush(events, now * codes + steps + place * longest)
        return outlook.worth(last / 1e9) + tolls

    def _serve(self, free: list[int], station: int, now: int, time_s: float) -> int:
        seat, end = self._first_seat[station], self._first_seat[station + 1]
        span = int(time_s * 1e9 + 0.5)
        if seat == end:
            return now + span
        for other in range(seat + 1, end):
            if free[other] < free[seat]:
                seat = other
        done = free[seat] = max(free[seat], now) + span
        return done


@final
class Outlook:
    """When each worker is free, and what a second of each station's time costs other tasks."""

    def __init__(self, waits_s: list[float]) -> None:
        self.waits_s = waits_s
        self.free: list[int] = []
        self.tolls: list[float] = []
        self.allowed_s, self.steepness = 1.0, 1.0

    def worth(self, latency_s: float) -> float:
        """With a steepness above 1, a second matters the more the nearer the deadline is."""
        if self.steepness == 1.0:
            return latency_s
        return self.allowed_s * math.pow(latency_s / self.allowed_s, self.steepness)


def _deliver(
    message: Message,
    node: int,
    places: list[int],
    missing: list[int],
    ready: list[int],
    events: list[int],
    at: int,
) -> None:
    """Arrivals are known ahead of their time, so the one known last need not be the latest."""
    for receiver in message.receivers:
        if places[receiver] == node:
            missing[receiver] -= 1
            ready[receiver] = max(ready[receiver], at)
            if not missing[receiver]:
                heappush(events, ready[receiver] + receiver)
