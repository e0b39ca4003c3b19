"""A race between two learners: the same tuning trials for each, then the best on fresh seeds."""

import time
from statistics import median

import numpy as np

TUNING_SEEDS, SEEDS = (100, 101), range(9)
LIMIT_S = 3.0


class Finished(Exception):
    pass


class Referee:
    """Times a learner until `passes` accepts it, or it runs out of time. Judging is not timed."""

    def __init__(self, passes, limit_s: float, check_every: int = 1) -> None:
        self.passes, self.limit_s, self.check_every = passes, limit_s, check_every
        self.spent_s, self.updates = 0.0, 0
        self.since = time.process_time()

    def updated(self, policy, count: int = 1) -> None:
        self.updates += count
        if self.updates % self.check_every >= count:
            return
        self.spent_s += time.process_time() - self.since
        if self.spent_s > self.limit_s or self.passes(policy):
            raise Finished
        self.since = time.process_time()


def race(runners, trials) -> None:
    """`runners` names ours and then theirs. Each is `run(trial, seed, limit_s)`, in seconds."""
    medians = []
    for name, run in runners.items():
        run(trials[0], TUNING_SEEDS[0], 0)  # Lazy imports happen off the clock.
        means = [np.mean([run(trial, seed, LIMIT_S) for seed in TUNING_SEEDS]) for trial in trials]
        best = trials[np.argmin(means)]
        times = [run(best, seed, LIMIT_S) for seed in SEEDS]
        medians.append(median(times))
        print(f"{name}: trials {np.round(means, 2)} s\n  best: {best}")
        print(f"  seeds {np.round(times, 2)} s; median {medians[-1]:.2f} s of CPU", flush=True)
    print(f"Ours takes {medians[0] / medians[1]:.2f} of the time (a run ends at {LIMIT_S:g} s)")
