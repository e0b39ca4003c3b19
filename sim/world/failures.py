"""Nodes that go down and come back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from sim.scenario.energy import Failures
from sim.world.cast import Cast
from sim.world.clock import ARRIVAL, FAILURE, to_ns
from sim.world.network import Network
from sim.world.nodes import Node, Server
from sim.world.steering import Steered
from sim.world.task import Outcome


class Health:
    """A node is down while any outage lasts, and for good once its battery is empty."""

    def __init__(self, cast: Cast, network: Network, on_repair: Callable[[], None]) -> None:
        self._on_repair = on_repair
        self._network = network
        self._clock = clock = network.clock
        self._outages: Counter[Node] = Counter()
        for node in network.nodes if network.can_fail else ():
            for outage in node.spec.outages:
                if outage.members is None or node.member in outage.members:
                    start = to_ns(outage.start)
                    clock.at(start, FAILURE, partial(self._outage, node, +1))
                    if outage.duration:
                        end = start + to_ns(outage.duration)
                        # Scheduled late, so that an outage that starts as this ends comes first.
                        later = partial(clock.at, end, FAILURE, partial(self._outage, node, -1))
                        clock.at(start, FAILURE, later)
            if node.spec.failures:
                self._alternate(node, node.spec.failures, cast.stream("failures", node.name), +1)

    def _alternate(self, node: Node, spec: Failures, rng: np.random.Generator, step: int) -> None:
        def change() -> None:
            self._outage(node, step)
            self._alternate(node, spec, rng, -step)

        span = to_ns(rng.exponential(spec.mean_up if step > 0 else spec.mean_down))
        self._clock.at(self._clock.now + span, FAILURE, change)

    def _outage(self, node: Node, step: int) -> None:
        self._outages[node] += step
        self._set(node, Outcome.lost__outage if self._outages[node] else 0)

    def battery_empty(self, node: Node) -> None:
        self._set(node, Outcome.lost__battery)

    def _set(self, node: Node, down: int) -> None:
        if node.down in (down, Outcome.lost__battery):
            return
        if node.meter:
            node.meter.settle()
        node.down = down
        if down and isinstance(node.track, Steered):
            node.track.halt(self._clock.now / 1e9)
            if node.meter:
                node.meter.fly()
        for station in node.stations():
            station.close(down)
        if isinstance(node, Server):
            # What was being sent to it is lost with it.
            for link in list(node.cell.senders) if node.cell and down else ():
                uplink = link.terminal.uplink
                for task in list(uplink.serving):
                    uplink.cancel(task, down)
            self._network.backhaul.invalidate()
        if node.meter:
            node.meter.watch_battery()
        self._network.coverage.update_soon()
        if not down:
            self._clock.at(self._clock.now, ARRIVAL, self._on_repair)
