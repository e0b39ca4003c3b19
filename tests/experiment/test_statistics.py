import math

import numpy as np
import pytest
from scipy import stats

from sim.experiment.axes import Column
from sim.experiment.comparisons import compare
from sim.experiment.statistics import interval, paired

POLICY = Column("policies.scheduler", ["a", "b", "c"], ["a", "b", "c"], None, is_policy=True)
LOAD = Column("load", [1, 2], ["1", "2"], None, is_policy=False)


def test_interval_matches_a_t_table():
    # t(0.975, 4) = 2.776445, and the standard error of 1..5 is sqrt(1/2).
    assert interval([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776445 * math.sqrt(0.5)))


def test_interval_of_too_few_or_equal_values():
    assert interval([0.1, 0.1, 0.1]) == (0.1, 0)
    assert interval([2, math.nan]) == pytest.approx((2, math.nan), nan_ok=True)
    assert all(map(math.isnan, interval([])))


def test_paired_matches_scipy():
    a, b = np.random.default_rng(1).normal(size=(2, 9))
    low, high = stats.ttest_rel(a, b).confidence_interval()
    assert paired(a, b) == pytest.approx(((low + high) / 2, (high - low) / 2))


def test_a_steady_lead_is_beyond_noise_although_the_intervals_overlap():
    a, b, c = [1.0, 5.0, 9.0], [1.1, 5.11, 9.09], [3.0, 2.0, 9.5]
    rows = list(compare([POLICY], [a, b, c], "m", higher_is_better=True))
    assert [(r["best"], r["other"], r["beyond_noise"]) for r in rows] == [
        ("b", "a", True),
        ("b", "c", False),
    ]
    assert rows[0]["difference"] == pytest.approx(0.1)


def test_lower_is_better_at_each_setting_and_undefined_never_wins():
    nothing = [math.nan] * 2
    samples = [nothing, [5, 5], [1, 1], [5, 5], [2, 2], [6, 6]]
    rows = compare([POLICY, LOAD], samples, "m", higher_is_better=False)
    assert [(r["load"], r["best"], r["other"], r["beyond_noise"]) for r in rows] == [
        (1, "b", "c", True),
        (1, "b", "a", False),
        (2, "a", "b", False),
        (2, "a", "c", True),
    ]
