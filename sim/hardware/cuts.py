"""Which cut is quickest for one task on an idle system, as the link's rate varies."""

import math
from dataclasses import dataclass

from sim.hardware.replay import Split


@dataclass(frozen=True)
class BestCut:
    """A cut that is the quickest from this rate up to the next entry's."""

    cut: int
    from_bps: float


def cut_names(split: Split) -> list[str]:
    """What each cut comes after."""
    return ["input", *split.blocks]


def stages_s(split: Split, server: str, cut: int, rate_bps: float) -> tuple[float, float, float]:
    """Time on the terminal, on the link and on the server."""
    return split.terminal_s[cut], split.upload_bits[cut] / rate_bps, split.server_s[server][cut]


def best_cuts(split: Split, server: str) -> list[BestCut]:
    """From the slowest link, where nothing is sent, to the fastest."""
    bits = split.upload_bits
    work_s = [sum(stages_s(split, server, cut, math.inf)) for cut in range(len(bits))]
    best = [BestCut(len(bits) - 1, 0.0)]
    while True:
        # A cut that computes less overtakes this one once its extra bits cost less than it saves.
        now = best[-1].cut
        overtaking = [
            ((bits[cut] - bits[now]) / (work_s[now] - work_s[cut]), work_s[cut], cut)
            for cut in range(len(bits))
            if work_s[now] - work_s[cut] > 1e-12
        ]
        if not overtaking:
            return best
        rate_bps, _, cut = min(overtaking)
        best.append(BestCut(cut, rate_bps))
