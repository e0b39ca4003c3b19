"""Latencies counted in bins, so that the percentiles of many runs need no more memory than one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Histogram = Floats
"""A column for each bin that is not empty, in order: its count, least and greatest value."""

EMPTY: Histogram = np.empty((3, 0))

# A float's exponent and first 7 bits of fraction name a bin that is at most 1/128 wide.
_DROPPED_BITS = 52 - 7


def histogram_of(ordered: Floats) -> Histogram:
    """Of values that are sorted and not negative."""
    if not len(ordered):
        return EMPTY
    bounds = np.concatenate([_starts(ordered), [len(ordered)]])
    starts, ends = bounds[:-1], bounds[1:]
    return np.array([ends - starts, ordered[starts], ordered[ends - 1]])


def merged(histograms: Sequence[Histogram]) -> Histogram:
    every = np.concatenate(histograms, axis=1)
    if not every.size:
        return EMPTY
    counts, least, greatest = every.take(every[1].argsort(kind="stable"), axis=1)
    starts = _starts(least)
    return np.array(
        [np.add.reduceat(counts, starts), least[starts], np.maximum.reduceat(greatest, starts)]
    )


def percentiles_leaving_out(
    histograms: Sequence[Histogram], shares: Sequence[float], beyond: Floats
) -> Floats:
    """A row for each share: its percentile of all the histograms, then without each in turn.

    Each histogram has `beyond` further values above all that were counted. A percentile that falls
    among them is given as the greatest counted value.
    """
    counts, least, greatest = merged(histograms)
    below = np.zeros((len(histograms) + 1, len(counts) + 1))
    below[:, 1:] = counts
    for row, own in enumerate(histograms, 1):
        below[row, least.searchsorted(own[1], "right")] -= own[0]
    below = below.cumsum(axis=1)
    counted = below[:, -1:]
    totals = counted + beyond.sum() - np.concatenate([[0], beyond])[:, None]
    ranks = np.clip((totals - 1) * shares, 0, np.maximum(counted - 1, 0))
    neighbours = np.concatenate([np.floor(ranks), np.ceil(ranks)], axis=1)
    ends = [row.searchsorted(own, "right") for row, own in zip(below, neighbours, strict=True)]
    bins = np.minimum(np.array(ends), len(counts)) - 1
    rows = np.arange(len(below))[:, None]
    first, after = below[rows, bins], below[rows, bins + 1]
    # A bin's values are taken as evenly spaced, which is exact if it has two or they are all equal.
    along = (neighbours - first) / np.maximum(after - first - 1, 1)
    values = least[bins] + along * (greatest[bins] - least[bins])
    lower, upper = values[:, : len(shares)], values[:, len(shares) :]
    found: Floats = lower + (upper - lower) * (ranks % 1)
    return found.T


def _starts(ordered: Floats) -> NDArray[np.intp]:
    bins = ordered.view(np.int64) >> _DROPPED_BITS
    return np.flatnonzero(np.concatenate([[True], bins[1:] != bins[:-1]]))
