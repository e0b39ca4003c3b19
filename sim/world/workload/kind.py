"""A task class, and the work that its tasks give each node at each cut."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, final

from sim.hardware.replay import sampled, split

if TYPE_CHECKING:
    from sim.hardware.replay import Split
    from sim.scenario.schema.settings import Settings
    from sim.scenario.schema.tasks import TaskClass
    from sim.world.nodes.node import Node

Sizes = tuple[float, float, float, float]
"""Three numbers that depend on the class's form, and the bits of the result.

stages: terminal seconds, bits, server seconds; cycles: input bits, cycles a bit, cycles;
model: a standard normal for the terminal and one for the server.
"""
Work = tuple[list[float], list[float], list[float]]
"""For each cut: seconds on the task's own node, bits to send, and seconds on the server."""


@final
class Kind:
    """See `sim.policy.views.ClassView`. Its `laws` give a task's sizes; None stands for 0."""

    def __init__(
        self, name: str, index: int, spec: TaskClass, settings: Settings, is_traced: bool
    ) -> None:
        """`is_traced`: a trace may give each task sizes of its own."""
        self.name = name
        self.index = index
        self.spec = spec
        self.form: str = spec.form
        self.priority: float = spec.priority
        self.needs_server: bool = spec.needs_server
        self.divisible: bool = spec.divisible
        self.deliver_to: str = spec.deliver_to or ""
        self.mean_deadline_s: float = spec.deadline.mean if spec.deadline else math.inf
        self.is_sampled: bool = self.form == "model" and settings.replay == "sample"
        self.laws: list[Any] = [spec.terminal_time, spec.upload, spec.server_time, spec.result]
        if self.form == "cycles":
            self.laws = [spec.input, spec.cycles_per_bit, spec.cycles, spec.result]
        self.is_constant = not is_traced and all(law.is_constant for law in self.laws if law)
        means: list[float] = [law.mean if law else 0.0 for law in self.laws]
        self.means: Sizes = means[0], means[1], means[2], means[3]
        self._settings = settings
        self._splits: dict[str, Split] = {}
        self._model_work: dict[tuple[str, str], Work] = {}

    def runs_on(self, node: Node) -> bool:
        """Fixed times need no device."""
        has_device = self.form == "stages" or bool(node.device or node.max_frequency_hz)
        return has_device and node.processor.workers > 0

    def work(self, sizes: Sizes, node: Node, server: Node | None) -> Work:
        """Where a node cannot run it, or there is no server, that takes for ever."""
        first, second, third, _ = sizes
        if self.form == "stages":
            return [first], [second], [third]
        if self.form == "model":
            return self._blocks(node, server)
        cycles = first * second + third
        local_s = cycles / node.max_frequency_hz if self.runs_on(node) else math.inf
        server_s = math.inf if server is None else cycles / server.max_frequency_hz
        return [0.0, local_s], [first, 0.0], [server_s, 0.0]

    def _blocks(self, node: Node, server: Node | None) -> Work:
        key = node.device if self.runs_on(node) else "", "" if server is None else server.device
        work = self._model_work.get(key)
        if work is None:
            table = self._split(key[0] or key[1])
            bits = list(table.upload_bits)
            server_s = list(table.server_s[key[1]]) if key[1] else [math.inf] * len(bits)
            server_s[-1] = 0.0
            work = list(table.terminal_s), bits, server_s
            if not key[0]:
                work = [0.0, math.inf], [bits[0], 0.0], [server_s[0], 0.0]
            self._model_work[key] = work
        return work

    def real_s(
        self, sizes: Sizes, cut: int, node: Node, server: Node | None
    ) -> tuple[float, float]:
        """The seconds that the task's own node and the server take under `replay: sample`."""
        device = "" if server is None else server.device
        table = self._split(node.device if self.runs_on(node) else device)
        own_s = sampled(table.terminal_s[cut], table.terminal_std_s[cut], sizes[0])
        if not device:
            return own_s, 0.0
        return own_s, sampled(
            table.server_s[device][cut], table.server_std_s[device][cut], sizes[1]
        )

    def _split(self, device: str) -> Split:
        if device not in self._splits:
            settings, model = self._settings, self.spec.model or ""
            own, servers = settings.catalogue.get(model, device), settings.server_profiles(model)
            self._splits[device] = split(own, servers, self.spec.activation_bits)
        return self._splits[device]


def part_of(sizes: Sizes, fraction: float) -> Sizes:
    """Of a divisible task."""
    return sizes[0] * fraction, sizes[1], sizes[2] * fraction, sizes[3] * fraction
