"""Which policy is best at each setting, and whether its lead is more than noise."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from numpy.typing import ArrayLike

from sim.experiment.axes import Column, Label, point_labels, policy_name
from sim.experiment.statistics import interval, paired

COMPARISON_COLUMNS = (
    "metric",
    "best",
    "other",
    "difference",
    "difference_ci",
    "beyond_noise",
    "best_point",
    "other_point",
)
# Policies that do the same can differ in the last bits of a mean, the same way every time.
_ROUNDING = 1e-12


def compare(
    columns: Sequence[Column], samples: Sequence[ArrayLike], metric: str, higher_is_better: bool
) -> Iterator[dict[str, object]]:
    """The rows of comparisons.csv. `samples[point]` holds the metric of each replication."""
    labels = [point_labels(columns, point) for point in range(len(samples))]
    settings = [column.name for column in columns if not column.is_policy]
    rivals: dict[tuple[Label, ...], list[int]] = defaultdict(list)
    for point, own in enumerate(labels):
        rivals[tuple(own[name] for name in settings)].append(point)

    means = [interval(sample)[0] for sample in samples]
    sign = -1 if higher_is_better else 1
    for setting, points in rivals.items():
        best, *others = sorted(
            points, key=lambda point: math.inf if math.isnan(means[point]) else sign * means[point]
        )
        for other in others:
            difference, half_width = paired(samples[best], samples[other])
            yield dict(zip(settings, setting, strict=True)) | {
                "metric": metric,
                "best": policy_name(columns, labels[best]),
                "other": policy_name(columns, labels[other]),
                "difference": difference,
                "difference_ci": half_width,
                "beyond_noise": -sign * difference > half_width + _ROUNDING * abs(means[best]),
                "best_point": best,
                "other_point": other,
            }
