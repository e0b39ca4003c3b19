"""Student t intervals over replications. The replication is the sample, never the task."""

import math

import numpy as np
from numpy.typing import ArrayLike


def interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """The mean and the half-width of its interval.

    NaN marks a replication in which the metric is undefined, and is left out. With fewer than
    two values there is no interval, and the half-width is NaN.
    """
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    count = len(sample)
    if count < 2:
        return (float(sample[0]) if count else math.nan), math.nan
    if (sample == sample[0]).all():  # Summing would round three times 0.1 to a different mean.
        return float(sample[0]), 0.0
    from scipy.special import stdtrit  # Here, so that an input error need not wait for SciPy.

    quantile = stdtrit(count - 1, (1 + confidence) / 2)
    return float(sample.mean()), float(quantile * sample.std(ddof=1) / math.sqrt(count))


def paired(a: ArrayLike, b: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """The mean of a - b and its half-width, over the replications that both have."""
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    shared = min(len(first), len(second))
    return interval(first[:shared] - second[:shared], confidence)
