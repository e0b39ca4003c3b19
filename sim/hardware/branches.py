"""Cuts where several tensors are in flight, as in a feature pyramid or beside a key-value cache."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise

from sim.hardware.operations import Point

_LARGEST_UNIT = 12  # Heavy operations. An Inception module has up to 11.
_SMALLEST_DIVIDED = 5  # A bottleneck block with a projection has 4.
_UPSAMPLES = re.compile(r"resize|upsample|interpolate|conv_?transpose", re.IGNORECASE)
_READS_ONLY_SHAPE = re.compile(r"shape|size|new_\w+|\w+_like", re.IGNORECASE)


class Branches:
    """Divides stretches that no single tensor can, and keeps residual blocks and the like whole."""

    def __init__(
        self,
        points: Sequence[Point],
        inputs: Sequence[Hashable],
        elements: Mapping[Hashable, int],
        allowed_ends: Collection[int] | None,
    ) -> None:
        self._points = points
        self._aside = _tensors_aside(points, inputs)
        self._heavy = [index for index, point in enumerate(points) if point.operation.is_heavy]
        # Between two heavy operations, the place to cut is the last at which the least is sent.
        self._widths: dict[int, int] = {}
        for first, following in pairwise(self._heavy):
            sizes = {
                index: sum(elements[tensor] for tensor in points[index].needed)
                for index in reversed(range(first, following))
                if points[index].needed
                and all(map(elements.get, points[index].needed))
                and (allowed_ends is None or points[index].end in allowed_ends)
            }
            if sizes:
                best = min(sizes, key=sizes.__getitem__)
                self._widths[best] = len(set(points[best].needed) - self._aside)

    def cuts_within(self, stretch: range) -> list[int]:
        """The points to cut after: all where the fewest tensors cross, and so on in each part."""
        cuts, waiting = [], [stretch]
        while waiting:
            part = waiting.pop()
            heavy = [index for index in part if self._points[index].operation.is_heavy]
            inner = range(heavy[0], heavy[-1]) if heavy else ()
            widths = {index: self._widths[index] for index in inner if index in self._widths}
            least = min(widths.values(), default=0)
            if widths and (least <= 1 or not self._is_unit(part, heavy)):
                found = [index for index, width in widths.items() if width == least]
                starts = (part.start, *(index + 1 for index in found), part.stop)
                cuts += found
                waiting += (range(*ends) for ends in pairwise(starts))
        return sorted(cuts)

    def _is_unit(self, part: range, heavy: Sequence[int]) -> bool:
        """Whether it is small, keeps to one scale, and works on one stream of data."""
        if len(heavy) > min(_LARGEST_UNIT, max(len(self._heavy) / 2, _SMALLEST_DIVIDED - 1)):
            return False
        later = range(heavy[0] + 1, part.stop)
        if any(_UPSAMPLES.search(self._points[index].operation.kind) for index in later):
            return False
        entering = set(self._points[part.start - 1].needed) if part.start else set()
        read = {tensor for index in heavy for tensor in self._points[index].operation.reads}
        return len(entering & read - self._aside) <= 1


def _tensors_aside(points: Sequence[Point], inputs: Sequence[Hashable]) -> set[Hashable]:
    """Masks, caches and sizes: what comes of the inputs after the first, or of shapes alone."""
    main, aside = set(inputs[:1]), set(inputs[1:])
    for point in points:
        operation = point.operation
        is_main = operation.is_heavy or not main.isdisjoint(operation.reads)
        is_main = is_main and not _READS_ONLY_SHAPE.fullmatch(operation.kind)
        (main if is_main else aside).update(operation.writes)
    return aside - main
