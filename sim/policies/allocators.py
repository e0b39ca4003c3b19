"""Allocators: how a server's band is shared."""

import math

import numpy as np

from sim.policy.views import CellView, LinkView

Shares = dict[LinkView, float]
_LEAST = 1e-9  # A sender's weight, where more bandwidth would not help it.
_STEP = 1e-4


class Equal:
    """Equal shares for all associated terminals, sending or not."""

    static = True

    def __call__(self, cell: CellView) -> Shares:
        return dict.fromkeys(cell.links, 1 / len(cell.links))


def equal_active(cell: CellView) -> Shares:
    """Equal shares for the terminals that are sending."""
    return dict.fromkeys(cell.senders, 1 / len(cell.senders))


def random(cell: CellView, *, rng: np.random.Generator) -> Shares:
    """Any split among the terminals that are sending, with equal chance."""
    weights = (rng.standard_exponential(len(cell.senders)) + _LEAST).tolist()
    total = sum(weights)
    return {link: weight / total for link, weight in zip(cell.senders, weights, strict=True)}


def optimal(cell: CellView) -> Shares:
    """The least mean transmission time for the bits that are left to send.

    The sum of D/R(b) is convex, and least where D·R'/R² is the same for all. That makes each b
    proportional to b·√(D·R')/R, which hardly depends on b, so iterating it converges quickly.
    """
    shares = equal_active(cell)
    if len(shares) == 1:
        return shares
    demands = {link: link.demand_bits for link in shares}
    for _ in range(50):
        weights = {}
        for link, share in shares.items():
            bandwidth_hz = share * cell.bandwidth_hz
            rate = link.rate_bps(bandwidth_hz)
            gained = max(link.rate_bps(bandwidth_hz * (1 + _STEP)) - rate, 0.0)
            weights[link] = math.sqrt(demands[link] * gained * share) / rate if rate else 0.0
        least = _LEAST * max(weights.values()) or 1.0
        total = sum(weights.values()) + least * len(weights)
        before, shares = shares, {link: (w + least) / total for link, w in weights.items()}
        if max(abs(share - before[link]) for link, share in shares.items()) < 1e-4:
            break
    return shares
