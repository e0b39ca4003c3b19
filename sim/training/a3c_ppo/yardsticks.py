"""The best possible answers to rounds, against which learned policies are measured."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.policies import allocators
from sim.policy.features import Floats
from sim.training.a3c_ppo.rounds import Rounds, Uploads

_PARTS = 400


def quickest_cuts(rounds: Rounds) -> NDArray[np.int64]:
    """Exhaustive search on equal shares, as `min_latency` does it."""
    return rounds.times_s(rounds.equal).sum(-1).argmin(-1)


def random_shares(present: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
    """Any split, with equal chance."""
    weights = rng.standard_exponential(present.shape) * present
    return weights / weights.sum(-1, keepdims=True)


@dataclass(eq=False)
class _Sender:
    """As much of a `LinkView` as the allocator reads, on a band of 1."""

    demand_bits: float
    log_rates: Floats

    def rate_bps(self, share: float) -> float:
        return float(np.exp(np.interp(np.log(share), _LOG_SHARES, self.log_rates)))


_LOG_SHARES = np.linspace(-24, 0.1, 140)


def optimal_shares(uploads: Uploads) -> Floats:
    """What the `optimal` allocator gives."""
    shares = np.zeros(uploads.bits.shape)
    log_rates = np.log(_rates_at(uploads, np.exp(_LOG_SHARES)))
    for row in np.flatnonzero(uploads.present.any(-1)):
        places = np.flatnonzero(uploads.present[row])
        senders = [_Sender(uploads.bits[row, at], log_rates[row, at]) for at in places]
        cell: Any = SimpleNamespace(senders=senders, bandwidth_hz=1.0)
        shares[row, places] = list(allocators.optimal(cell).values())
    return shares


def joint_optimum(rounds: Rounds) -> tuple[NDArray[np.int64], Floats]:
    """The cuts and shares with the least mean latency.

    Dynamic programming over the band in 400 parts finds the cuts, without enumerating their
    combinations. The shares for those cuts are then solved exactly.
    """
    parts = np.arange(_PARTS + 1)
    left = parts[:, None] - parts  # Of the first axis, once a terminal has taken the second.
    cuts = np.zeros(rounds.present.shape, np.int64)
    for row, rates in enumerate(_rates_at(rounds, parts / _PARTS)):
        least_s, steps = np.zeros(_PARTS + 1), []
        for place in np.flatnonzero(rounds.present[row]):
            terminal_s, bits, remote_s = rounds.costs[row, place].T[..., None]
            latency_s = terminal_s + remote_s + bits / rates[place]
            sums_s = np.where(left >= 0, least_s[left] + latency_s.min(0), np.inf)
            least_s = sums_s.min(1)
            steps.append((place, sums_s.argmin(1), latency_s.argmin(0)))
        band = _PARTS
        for place, taken, best_cut in reversed(steps):
            cuts[row, place] = best_cut[taken[band]]
            band -= taken[band]
    return cuts, optimal_shares(rounds.uploads(cuts))


def _rates_at(links: Rounds | Uploads, shares: Floats) -> Floats:
    return np.stack([links.rates_bps(np.full(links.present.shape, s)) for s in shares], -1)


def excess_percent(values: Floats, best: Floats) -> float:
    """How far the mean is above the best mean."""
    return float(100 * (values.sum() / best.sum() - 1)) if best.any() else 0.0
