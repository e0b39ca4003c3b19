"""Measuring how a whole model's time grows with the size of its batch."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from sim.hardware.measuring import Subject
from sim.hardware.profile import Batch, Profile

_WARM_UP_ROUNDS = 2
_FEWEST_ROUNDS = 5
_MOST_ROUNDS = 5000

Timers = Mapping[int, Callable[[], float]]


def batch_timers(subject: Subject, sizes: Iterable[int]) -> Timers:
    """Try each size, and 1, so that a model that cannot take one fails before any measuring."""
    return {size: subject.batch_timer(size) for size in sorted({1, *sizes})}


def with_batches(profile: Profile, timers: Timers, seconds: float) -> Profile:
    """The sizes take turns, so that any drift affects all alike."""

    def rounds(count: int) -> np.ndarray:
        return np.array([[timer() for timer in timers.values()] for _ in range(count)])

    round_s = rounds(_WARM_UP_ROUNDS).sum(axis=1).min()
    count = min(max(round(seconds / round_s), _FEWEST_ROUNDS), _MOST_ROUNDS)
    means_s = rounds(count).mean(axis=0)
    own = profile.provenance
    notes = {"method": f"{own.method} Batch times are means of {count} runs of the whole model."}
    if means_s.min() < means_s[0]:
        raised = "A batch that ran quicker than a batch of 1 was given that one's time."
        notes["limits"] = f"{own.limits} {raised}".strip()
    batches = tuple(
        Batch(size=size, time=f"{max(time_s, means_s[0]):.5g} s")
        for size, time_s in zip(timers, means_s, strict=True)
    )
    provenance = own.model_copy(update=notes)
    return profile.model_copy(update={"batches": batches, "provenance": provenance})
