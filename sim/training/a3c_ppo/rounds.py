"""The A3C-PPO paper's problem, read from the world: a task for each of a UAV's terminals.

Nothing waits and shares never change, so a round's latencies are sums of what the world's views
say. They are kept as arrays, which evaluate thousands of rounds at once and travel to workers.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sim.policy.features import BOUND, SHARE_RANGE, Features, Floats, cut_times_s
from sim.scenario.schema.settings import Settings
from sim.world.world import World

MOST_TERMINALS = 8  # In a round. A larger cell is taken in parts, each with its part of the band.
_PER_OCTAVE, _LOWEST_OCTAVE = 4, -10
# Between these shares, a rate's logarithm is a straight line in the share's to within 0.01 %.
_SHARES = 2.0 ** np.arange(_LOWEST_OCTAVE, 2.1, 1 / _PER_OCTAVE)
# A varied terminal's own time, size, time beyond the uplink and rate are up to this far off.
_STRETCH = np.log([4.0, 8.0, 4.0, 2.0])


@dataclass(frozen=True)
class Links:
    """Arrays by round and then by terminal."""

    present: NDArray[np.bool_]
    log_rates: NDArray[np.float32]  # At each of `_SHARES`.
    band: Floats  # By round alone: its bandwidth, in multiples of the scenario's.

    def __len__(self) -> int:
        return len(self.band)

    def take(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def equal(self) -> Floats:
        return self.present / np.maximum(self.present.sum(-1, keepdims=True), 1)

    def rates_bps(self, shares: Floats) -> Floats:
        octaves = np.log2(np.maximum(shares * self.band[:, None], 1e-30))
        place = (octaves - _LOWEST_OCTAVE) * _PER_OCTAVE
        below = place.astype(int).clip(0, len(_SHARES) - 2)
        rounds, terminals = np.ogrid[: len(self), : self.present.shape[1]]
        low, high = (self.log_rates[rounds, terminals, at] for at in (below, below + 1))
        return np.exp(low + (place - below) * (high - low))


@dataclass(frozen=True)
class Uploads(Links):
    """What an allocator faces. Only terminals with something to send are present."""

    bits: Floats

    def features(self) -> Features:
        """As `link_features`, with rows of 0 for those who do not send."""
        equal = self.equal
        size, rate, doubled = np.log1p([self.bits, *map(self.rates_bps, (equal, 2 * equal))])
        centred = [logs - (logs * equal).sum(-1, keepdims=True) for logs in (size, rate)]
        rows = np.stack([*centred, (doubled - rate) / math.log(2), equal], -1)
        return (rows.clip(-BOUND, BOUND) * self.present[..., None]).astype(np.float32)

    def shares(self, actions: Features) -> Floats:
        """As `shares_of`."""
        weights = np.exp(SHARE_RANGE * actions.clip(-1, 1), dtype=float) * self.present
        return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-12)

    def total_s(self, shares: Floats) -> Floats:
        return (self.bits / self.rates_bps(shares)).sum(-1)


@dataclass(frozen=True)
class Rounds(Links):
    costs: Floats  # By cut too: seconds on the terminal, bits, and seconds beyond the uplink.
    allowed: NDArray[np.bool_]  # Which cuts exist. The rest repeat the last.

    def times_s(self, shares: Floats) -> Floats:
        """As `cut_times_s`, on these shares. A terminal without one expects an equal share."""
        times_s = self.costs.copy()
        times_s[..., 1] /= self.rates_bps(np.where(shares > 0, shares, self.equal))[..., None]
        return times_s

    def uploads(self, cuts: NDArray[np.int64]) -> Uploads:
        bits = self._chosen(cuts)[..., 1]
        return Uploads(bits > 0, self.log_rates, self.band, bits)

    def latency_s(self, cuts: NDArray[np.int64], shares: Floats) -> Floats:
        """Each round's mean over its terminals."""
        total_s = self._chosen(cuts)[..., ::2].sum((1, 2)) + self.uploads(cuts).total_s(shares)
        return total_s / self.present.sum(-1)

    def _chosen(self, cuts: NDArray[np.int64]) -> Floats:
        return np.take_along_axis(self.costs, cuts[..., None, None], 2)[:, :, 0]

    def draw(
        self, rng: np.random.Generator, count: int, variety: float = 0, band_spread: float = 0
    ) -> "Rounds":
        """Rounds taken at random. A share `variety` are made up of 2 to 8 stretched terminals."""
        drawn = self.take(rng.integers(len(self), size=count))
        shape = round(variety * count), MOST_TERMINALS
        known = np.argwhere(self.present)
        rounds, terminals = np.moveaxis(known[rng.integers(len(known), size=shape)], -1, 0)
        stretch = rng.uniform(-_STRETCH, _STRETCH, (*shape, 1, 4))
        present = np.arange(MOST_TERMINALS) < rng.integers(2, MOST_TERMINALS + 1, (shape[0], 1))
        varied = rng.permutation(count)[: shape[0]]
        drawn.present[varied] = present
        drawn.log_rates[varied] = self.log_rates[rounds, terminals] + stretch[..., 3]
        drawn.allowed[varied] = self.allowed[rounds, terminals]
        factors = np.exp(stretch[..., :3]) * present[..., None, None]
        drawn.costs[varied] = self.costs[rounds, terminals] * factors
        return replace(drawn, band=rng.uniform(1 - band_spread, 1 + band_spread, count))


def read_rounds(runs: Iterable[Settings], decisions: int = 64) -> Rounds:
    """The rounds among the first `decisions` tasks of each run. There may be none."""
    listed = [each for settings in runs for each in _rounds_of(settings, decisions)]
    cuts = max((len(costs) for each in listed for costs, _ in each), default=1)
    shape = len(listed), MOST_TERMINALS
    rounds = Rounds(
        np.zeros(shape, bool),
        np.zeros((*shape, len(_SHARES)), np.float32),
        np.ones(len(listed)),
        np.zeros((*shape, cuts, 3)),
        np.ones((*shape, cuts), bool),
    )
    for row, each in enumerate(listed):
        for place, (costs, rates) in enumerate(each):
            rounds.present[row, place] = True
            rounds.log_rates[row, place] = np.log(rates)
            rounds.costs[row, place] = costs[np.minimum(np.arange(cuts), len(costs) - 1)]
            rounds.allowed[row, place, len(costs) :] = False
    return rounds


def _rounds_of(settings: Settings, decisions: int) -> Iterator[list[tuple[Floats, list[float]]]]:
    """Round n of a part of a cell has the nth task of each of its terminals."""
    world = World(settings, external=["partitioner"])
    seen: dict[object, int] = defaultdict(int)
    rounds: dict[object, list[tuple[Floats, list[float]]]] = defaultdict(list)
    for _ in range(decisions):
        if not (decision := world.advance()):
            break
        task, options = decision.view, decision.view.options
        link = task.terminal.link_toward(options.server)
        if link and math.isfinite(options.total_s[0]) and task.terminal.rate_bps(options.server):
            links = list(link.cell.links)
            part = links.index(link) // MOST_TERMINALS
            members = min(MOST_TERMINALS, len(links) - part * MOST_TERMINALS)
            band_hz = link.cell.bandwidth_hz * members / len(links)
            costs = cut_times_s(options)
            costs[:, 1] = options.upload_bits
            rates = [link.rate_bps(hz) for hz in (band_hz * _SHARES).tolist()]
            rounds[link.cell, part, seen[link]].append((costs, rates))
            seen[link] += 1
        world.answer(0)
    yield from rounds.values()
