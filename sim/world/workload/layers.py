"""A model's blocks on the devices that may run them, and its early exits."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

from sim.hardware.replay import sampled
from sim.inputs.names import same_name

if TYPE_CHECKING:
    from sim.hardware.replay import Split
    from sim.scenario.schema.serving import Exit

SOURCE: Final = ""
"""In place of a device's name: that of the node that made the task."""


@final
class Layers:
    """Cut k lies after k blocks. A stretch runs from one cut to a later one."""

    def __init__(self, split: Split, exits: list[Exit]) -> None:
        self.last = len(split.blocks)
        self.bits: list[float] = list(split.upload_bits)
        self.reach = [1.0] * (self.last + 1)  # The share of tasks that go on from each cut.
        self.exit_cuts: list[int] = []
        self._split = split
        self._heads_s = [0.0] * (self.last + 1)
        self._means_s: dict[str, list[float]] = {}
        names = [same_name(name) for name in split.blocks]
        for one in exits:
            cut = names.index(same_name(one.after)) + 1
            self.exit_cuts.append(cut)
            self._heads_s[cut] = one.time
            for later in range(cut, self.last + 1):
                self.reach[later] *= 1 - one.share

    def _stretch_s(self, device: str, start: int, end: int) -> float:
        if device == SOURCE:
            time_s: float = self._split.terminal_s[end] - self._split.terminal_s[start]
        else:
            time_s = self._split.server_s[device][start] - self._split.server_s[device][end]
        return time_s + sum(self._heads_s[start + 1 : end + 1], 0.0) if self.exit_cuts else time_s

    def mean_s(self, device: str, start: int, end: int) -> float:
        """Over all tasks, counting as 0 the blocks that a task never gets to."""
        if not self.exit_cuts:
            return self._stretch_s(device, start, end)
        if device not in self._means_s:
            sums_s = self._means_s[device] = [0.0]
            for cut in range(self.last):
                sums_s.append(sums_s[-1] + self.reach[cut] * self._stretch_s(device, cut, cut + 1))
        return self._means_s[device][end] - self._means_s[device][start]

    def real_s(self, device: str, start: int, end: int, normal: float | None) -> float:
        """With a standard `normal` draw, a time sampled from the profile's spread."""
        mean_s = self._stretch_s(device, start, end)
        if normal is None:
            return mean_s
        stds_s = (
            self._split.terminal_std_s if device == SOURCE else self._split.server_std_s[device]
        )
        first_s: float = stds_s[start]
        last_s: float = stds_s[end]
        # A stretch from the first block or to the last has a known spread; others, by difference.
        std_s = math.sqrt(abs(first_s**2 - last_s**2)) if first_s and last_s else first_s + last_s
        time_s: float = sampled(mean_s, std_s, normal)
        return time_s
