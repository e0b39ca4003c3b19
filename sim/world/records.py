"""One packed record for each task, and the table that is made of them."""

from __future__ import annotations

from collections.abc import Sequence
from struct import Struct
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sim.world.clock import NEVER
from sim.world.task import CAUSE_OF, STATUS_OF, Outcome, Task

if TYPE_CHECKING:
    from sim.world.costs import Kind
    from sim.world.network import Network
    from sim.world.traffic import Traffic

STAGES = ("terminal_wait_s", "terminal_s", "link_wait_s", "link_s", "server_wait_s", "server_s")
_RECORD = Struct("=6qdii")
_DTYPE = np.dtype([("spent", "i8", 6), ("cut", "f8"), ("server", "i4"), ("outcome", "i4")])
PACK_INTO, RECORD_SIZE = _RECORD.pack_into, _RECORD.size


class Records:
    """Row k is task k of the traffic. Packing bytes is several times quicker than keeping rows."""

    def __init__(self, traffic: Traffic, extras: Sequence[str]) -> None:
        """`extras` are the attributes of a task that this scenario records as well."""
        self._traffic = traffic
        self.buffer = bytearray(len(traffic.times) * RECORD_SIZE)
        self._rows = np.frombuffer(self.buffer, _DTYPE)
        self._extras = {name: np.zeros(len(traffic.times)) for name in extras}

    def keep_extras(self, task: Task) -> None:
        for name, column in self._extras.items():
            column[task.number] = getattr(task, name)

    def finished_between(self, start: int, end: int) -> int:
        outcome = self._rows["outcome"]
        ends = self._traffic.times + self._rows["spent"].sum(axis=1)
        finished = (outcome > 0) & (outcome <= Outcome.late)
        return int(np.count_nonzero(finished & (ends >= start) & (ends <= end)))

    def table(self, network: Network, kinds: list[Kind], warmup: int) -> pa.Table:
        traffic = self._traffic
        keep: Any
        if traffic.backlogs:
            keep = np.lexsort((traffic.terminals, traffic.times))
            keep = keep[(traffic.times[keep] >= warmup) & (traffic.times[keep] < NEVER)]
        else:
            keep = slice(traffic.times.searchsorted(warmup), None)
        rows, arrivals, allowed = self._rows[keep], traffic.times[keep], traffic.allowed[keep]
        outcome, latency = rows["outcome"], rows["spent"].sum(axis=1)
        unfinished = outcome > Outcome.late
        divisible = any(kind.divisible for kind in kinds)
        cuts = rows["cut"].astype(np.float64 if divisible else np.int32)
        columns = {
            "id": np.arange(len(traffic.times))[keep],
            "terminal": _labels(traffic.terminals[keep], [t.name for t in network.terminals]),
            "server": _labels(rows["server"], [server.name for server in network.servers]),
            "task": _labels(traffic.kinds[keep], [kind.name for kind in kinds]),
            "cut": pa.array(cuts, mask=cuts < 0),
            "status": _looked_up(outcome, STATUS_OF),
            "cause": _looked_up(outcome, CAUSE_OF),
            "arrival_s": arrivals / 1e9,
            "deadline_s": pa.array(allowed / 1e9, mask=allowed >= NEVER),
            "finish_s": pa.array((arrivals + latency) / 1e9, mask=unfinished),
            "latency_s": pa.array(latency / 1e9, mask=unfinished),
        }
        columns |= {name: rows["spent"][:, index] / 1e9 for index, name in enumerate(STAGES)}
        return pa.table(columns | {name: column[keep] for name, column in self._extras.items()})


def _labels(codes: NDArray[np.int32], names: list[str]) -> pa.DictionaryArray:
    """A negative code is null."""
    indices = pa.array(codes, pa.int32(), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()), safe=False)


def _looked_up(outcome: NDArray[np.int32], label_of: Sequence[str | None]) -> pa.DictionaryArray:
    names = [name for name in dict.fromkeys(label_of) if name]
    codes = np.array([names.index(name) if name else -1 for name in label_of], np.int32)
    return _labels(codes[outcome], names)
