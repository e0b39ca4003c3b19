"""Fading and shadowing as sums of sinusoids: drawn once, then pure functions of time or place."""

from collections.abc import Callable
from math import dist, exp, pi, sqrt

import numpy as np

from sim.physics.motion import Position

_RAYS = 31  # Odd, so that no two rays have opposite Doppler shifts and add up along one line.
_WAVES = 32


def coherence_time_s(doppler_hz: float) -> float:
    """Return the usual 0.423 / f_D."""
    return 0.423 / doppler_hz


def rician(k: float, doppler_hz: float, rng: np.random.Generator) -> Callable[[float], float]:
    """Return |h(t)|², of mean 1: a steady ray with `k` times the power of the scattered ones."""
    draws = rng.random(_RAYS + 1)
    # Evenly spaced arrivals give the correlation J0. Their offset differs from link to link, and
    # keeps clear of 0 and 1/4, where shifts coincide or mirror each other.
    arrivals = (2 * pi / _RAYS) * (np.arange(_RAYS) + (0.05 + 0.15 * draws[-1]))
    turn_rates = (2j * pi * doppler_hz) * np.cos(arrivals)
    scatter = (np.exp(2j * pi * draws[:-1]) / sqrt(_RAYS * (1.0 + k))).dot
    steady = sqrt(k / (1.0 + k))
    rotate = np.exp

    def power(t_s: float) -> float:
        h = complex(scatter(rotate(turn_rates * t_s))) + steady
        return h.real * h.real + h.imag * h.imag

    return power


def shadowing(
    std_db: float, distance_m: float, rng: np.random.Generator
) -> Callable[[Position, Position], float]:
    """Return a log-normal power factor for a pair of positions, the same in both directions.

    In dB, its correlation is exp(−Δ / `distance_m`) when either end moves by Δ.
    """
    # The spectrum of that correlation is the Cauchy distribution in three dimensions.
    normal = rng.standard_normal((2, _WAVES, 4))
    one, other = normal[:, :, :3] / (np.abs(normal[:, :, 3:]) * distance_m)
    phases = rng.uniform(0.0, 2 * pi, (_WAVES, 1))
    angles = np.block([[one, other, phases], [other, one, phases]]).dot
    total_db = np.full(2 * _WAVES, std_db / sqrt(_WAVES)).dot

    def factor(a: Position, b: Position) -> float:
        # The two directions are one wave when the ends meet, which would double the variance.
        overlap = exp(-2.0 * dist(a, b) / distance_m)
        level_db = float(total_db(np.cos(angles((*a, *b, 1.0))))) / sqrt(1.0 + overlap)
        power: float = 10.0 ** (0.1 * level_db)
        return power

    return factor
