"""One slot of sensing, communication and computation on a UAV, after the D3PG-Light paper.

Numbers in brackets are the paper's equations. Every function takes floats, or arrays that
broadcast, so the event world, the environments and the heuristics share one copy of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = Any  # A float, or an array with an entry for each UAV or candidate action.
Action: TypeAlias = Sequence[Values] | NDArray[Any]  # (b, s, c), along the first axis.

OBSERVATION = (
    *("envelope_mean", "envelope_std", "envelope_min", "envelope_max"),
    *("log10_snr", "distance", "altitude", "queue_bits", "queue_flop"),
)
REPORTED = 7  # The entries before the two queues, which no action changes.
LOG10_SNR = OBSERVATION.index("log10_snr")


@dataclass(frozen=True)
class Weights:
    """The weights of the reward (10)."""

    delay: float  # w_d
    accuracy: float  # w_a
    efficiency: float  # w_e
    resources: float  # λ_r
    energy_per_j: float  # λ_E
    smoothness: float  # λ_s


@dataclass(frozen=True)
class Constants:
    """What the slot equations need, in SI units."""

    slot_s: float  # Δt
    bandwidth_hz: float  # B_total
    min_bandwidth_hz: float  # B_min
    sensing_coupling: float  # k
    compute_flops: float  # C_max
    min_compute_flops: float  # C_min
    data_rate_bps: float  # λ_b
    work_rate_flops: float  # λ_c
    packet_bits: float  # L
    job_flop: float  # M
    sensing_time_s: float  # T_base
    sensing_gain: float  # η
    send_power_w: float  # P_tx
    power_exponent: float  # α
    compute_power_w: float  # κ F_max³
    sensing_power_w: float  # P_sen
    weights: Weights

    @property
    def bits_per_slot(self) -> float:
        return self.data_rate_bps * self.slot_s

    @property
    def flop_per_slot(self) -> float:
        return self.work_rate_flops * self.slot_s


@dataclass(frozen=True)
class Episode:
    """All that no action changes, for each slot and for the instant after the last one.

    The first axis is time. A batch of episodes has one more axis, the second.
    """

    snr: NDArray[np.float64]  # True and linear.
    packets: NDArray[np.int64]  # Arriving as the slot starts.
    jobs: NDArray[np.int64]
    positions: NDArray[np.float64]  # East, north and up, in metres from the ground station.
    reports: NDArray[np.float32]  # The first entries of each observation.

    def member(self, index: int) -> "Episode":
        """One episode of a batch."""
        return Episode(**{name: values[:, index] for name, values in vars(self).items()})


class Slot(NamedTuple):
    """What an action brings about in one slot."""

    rate_bps: Values
    compute_flops: Values
    served_bits: Values
    served_flop: Values
    delay_s: Values
    accuracy: Values
    energy_j: Values
    reward: Values


def observe(
    constants: Constants, episode: Episode, t: int, queue_bits: Values, queue_flop: Values
) -> NDArray[np.float32]:
    """The state (5) as reported at the start of slot `t`, in the order of `OBSERVATION`."""
    reports = episode.reports[t]
    observation = np.empty((*reports.shape[:-1], len(OBSERVATION)), np.float32)
    observation[..., :REPORTED] = reports
    observation[..., REPORTED] = np.log1p(queue_bits / constants.bits_per_slot)
    observation[..., REPORTED + 1] = np.log1p(queue_flop / constants.flop_per_slot)
    return observation


def slot(
    constants: Constants,
    snr: Values,
    queue_bits: Values,
    queue_flop: Values,
    action: Action,
    previous: Action | None,
) -> Slot:
    """Apply `action` to the queues at a linear `snr`. `previous` is None in the first slot."""
    k, w = constants, constants.weights
    b, s, c = action

    share = b * (1 - k.sensing_coupling * s)
    bandwidth_hz = np.maximum(share * k.bandwidth_hz, k.min_bandwidth_hz)  # (2)
    rate_bps = bandwidth_hz * np.log2(1 + snr)  # (3)
    compute_flops = np.maximum(c * k.compute_flops, k.min_compute_flops)
    served_bits = np.minimum(queue_bits, rate_bps * k.slot_s)
    served_flop = np.minimum(queue_flop, compute_flops * k.slot_s)

    sending_s = (k.packet_bits + queue_bits) / rate_bps  # (6)
    computing_s = (k.job_flop + queue_flop) / compute_flops  # (7)
    sensing_s = k.sensing_time_s / ((1 + k.sensing_gain * snr) * (1 + s))  # (8)
    delay_s = sending_s + sensing_s + computing_s  # (9)

    accuracy = -np.expm1(-2 * s * (1 + snr))
    efficiency = np.log1p(served_bits / k.bits_per_slot)
    power_w = k.send_power_w * b**k.power_exponent + k.sensing_power_w * s
    energy_j = (power_w + k.compute_power_w * c * c * c) * k.slot_s  # (11)

    used = b + s + c
    energy_cost = w.energy_per_j * energy_j
    reward = (  # (10)
        w.accuracy * accuracy
        + w.efficiency * efficiency
        - w.delay * np.log1p(delay_s / 0.1)
        - w.resources * used
        - energy_cost
        - _extreme_penalty(delay_s, used, energy_cost)
    )
    if previous is not None:
        moved = (b - previous[0]) ** 2 + (s - previous[1]) ** 2 + (c - previous[2]) ** 2
        reward = reward - w.smoothness * moved  # (13)
    return Slot(
        rate_bps, compute_flops, served_bits, served_flop, delay_s, accuracy, energy_j, reward
    )


def _extreme_penalty(delay_s: Values, used: Values, energy_cost: Values) -> Values:
    """The cascade (12), whose first true case counts."""
    slow = np.greater(delay_s, 0.3)
    if not slow.any():  # Nearly always, under any sound controller.
        return 0.0
    otherwise = np.where(slow & (energy_cost > 0.1), 0.3, 0.4 * (delay_s > 0.8))
    return np.where((delay_s > 0.5) & (used > 1.5), 0.5, otherwise)
