"""The flight and the air-ground channel of an ISCC episode, and what is reported of them.

Arrays have time on the first axis and a batch of episodes on the second.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def shuttle(
    uniforms: Floats,
    times_s: Floats,
    radius_m: float,
    speed: float,
    altitude_m: tuple[float, float],
    climb: float,
) -> Floats:
    """Positions (times, episodes, 3) along a chord of a disc, reversing at its edge.

    `uniforms` (5, episodes) choose the start, the heading, the altitude and the vertical speed.
    """
    distance_m = radius_m * np.sqrt(uniforms[0])
    bearing, heading = 2 * np.pi * uniforms[1:3]
    across_m = distance_m * np.sin(bearing - heading)
    half_chord_m = np.sqrt(radius_m**2 - across_m**2)
    travelled_m = distance_m * np.cos(bearing - heading) + speed * times_s[:, None]
    along_m = _reflect(travelled_m, -half_chord_m, half_chord_m)
    low_m, high_m = altitude_m
    climbed_m = (high_m - low_m) * uniforms[3] + climb * (2 * uniforms[4] - 1) * times_s[:, None]
    east_m = along_m * np.cos(heading) - across_m * np.sin(heading)
    north_m = along_m * np.sin(heading) + across_m * np.cos(heading)
    return np.stack([east_m, north_m, _reflect(low_m + climbed_m, low_m, high_m)], axis=-1)


def _reflect(free: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """Where a point that would have reached `free` is, if it bounces between two walls."""
    period = np.maximum(2 * (high - low), 1e-9)
    offset = free - low
    return np.asarray(low + np.abs(offset - period * np.rint(offset / period)))


def synthetic_envelope(
    past: Floats, ahead: Floats, correlation: float, mean: float, std: float
) -> Floats:
    """A Beta envelope driven by a Gaussian AR(1) process, over the `past` and then `ahead`.

    Both are standard normal draws, running away from slot 0. The process is reversible, so the
    past is grown backwards, and its length leaves the episode itself unchanged.
    """
    now = len(past)
    z = np.sqrt(1 - correlation**2) * np.concatenate([past[::-1], ahead])
    z[now] = ahead[0]
    for t in range(now + 1, len(z)):
        z[t] += correlation * z[t - 1]
    for t in reversed(range(now)):
        z[t] += correlation * z[t + 1]
    table = _beta_quantiles(mean, std)
    place = (np.clip(z, -_Z_LIMIT, _Z_LIMIT) + _Z_LIMIT) * _STEPS_PER_Z
    below = place.astype(np.intp)
    return np.asarray(table[below] + (place - below) * np.diff(table)[below])


_Z_LIMIT, _STEPS_PER_Z = 6, 256


@cache
def _beta_quantiles(mean: float, std: float) -> Floats:
    """The envelope on a grid of z: interpolating is a hundred times faster than inverting."""
    from scipy.special import betaincinv, ndtr

    size = mean * (1 - mean) / std**2 - 1
    z = np.arange(2 * _Z_LIMIT * _STEPS_PER_Z + 2) / _STEPS_PER_Z - _Z_LIMIT
    return np.asarray(betaincinv(mean * size, (1 - mean) * size, ndtr(z)))


@dataclass(frozen=True)
class Recording:
    """Measured samples: one for each slot or, with `times_s` from 0, each held until the next."""

    values: Floats
    times_s: Floats | None = None

    def replay(self, uniform: float, slots: NDArray[np.int64], slot_s: float) -> Floats:
        """The values at `slots`, counted from a start that `uniform` chooses.

        An episode lies inside the recording if it fits; otherwise the recording repeats.
        """
        length = len(self.values) if self.times_s is None else max(round(self._end_s / slot_s), 1)
        start = int(uniform * max(length - int(slots[-1]), 1))
        at = np.maximum(start + slots, 0) % length
        if self.times_s is not None:
            at = np.searchsorted(self.times_s, (at + 1e-3) * slot_s) - 1
        return np.asarray(self.values[at], dtype=np.float64)

    @cached_property
    def _end_s(self) -> float:
        """The last sample holds for the usual gap between samples."""
        assert self.times_s is not None
        gaps_s = np.diff(self.times_s)
        return (
            float(self.times_s[-1] + np.quantile(gaps_s, 0.5, method="lower")) if len(gaps_s) else 0
        )


def window_statistics(values: Floats, window: int) -> list[Floats]:
    """Mean, standard deviation, minimum and maximum of every run of `window` rows."""
    count = len(values) - window + 1
    first, squares = values[:count], values * values
    total, square, low, high = first.copy(), squares[:count].copy(), first.copy(), first.copy()
    for shift in range(1, window):
        rows = slice(shift, shift + count)
        total += values[rows]
        square += squares[rows]
        np.minimum(low, values[rows], out=low)
        np.maximum(high, values[rows], out=high)
    mean = total / window
    return [mean, np.sqrt(np.maximum(square / window - mean * mean, 0)), low, high]
