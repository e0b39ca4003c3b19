"""Mahimahi's link traces: a line for each chance to send a packet, with its time in ms."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sim.inputs.columns import Column, Wanted
from sim.inputs.header import bare_width
from sim.inputs.reading import Reading
from sim.inputs.table import MOST_BYTES, Floats, parse_table, top_lines
from sim.inputs.text import read_text

PACKET_BITS = 8 * 1500


@dataclass(frozen=True, eq=False)
class PacketTrace:
    """It starts again at its last time, as in Mahimahi."""

    times_ms: Floats
    reading: Reading
    quantity: Literal["rate"] = "rate"

    def value(self, group: str, member: int, time_s: float, held_s: float) -> float:
        """The mean rate over `held_s`, so that no chance is lost or counted twice."""
        return (self._sent_by(time_s + held_s) - self._sent_by(time_s)) * PACKET_BITS / held_s

    def _sent_by(self, time_s: float) -> float:
        rounds, rest_ms = divmod(round(time_s * 1e3, 6), float(self.times_ms[-1]))
        return rounds * len(self.times_ms) + bisect_right(self.times_ms.data, rest_ms)


def read_packets(path: Path) -> PacketTrace | None:
    """None unless the file is one column of whole numbers."""
    text = read_text(path, MOST_BYTES)
    top = top_lines(text)
    lines = (line.strip() for line in top[:-1] or top)
    if bare_width(top) != 1 or not all(n.isdecimal() for n in lines if n and n[0] != "#"):
        return None
    table = parse_table(text, path, {"ms": Wanted((), said=Column(number=1))}, ["ms"])
    times_ms = table.numbers("ms")
    back = np.diff(times_ms, prepend=0) < 0
    table.reject(back, "ms", lambda _: "the times of a Mahimahi trace must not fall")
    if not 0 < times_ms[-1] < 1e12:
        raise table.error(-1, "ms", "a Mahimahi trace counts milliseconds from 0, and must last")
    period_s = float(times_ms[-1]) / 1e3
    mean = f"{len(table) * PACKET_BITS / period_s / 1e6:.4g} Mbit/s on average, repeated"
    reading = Reading(
        path, "a Mahimahi trace", len(table), "packet", (0, period_s), details={"rate": mean}
    )
    return PacketTrace(times_ms, reading)
