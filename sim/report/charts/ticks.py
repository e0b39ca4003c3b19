"""The ticks along a swept setting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator


def tick_numbers(axes: Axes, x: np.ndarray) -> None:
    if len(x) > 2 and x[0] > 0 and x[-1] / x[0] >= 16 and np.median(x) < (x[0] + x[-1]) / 4:
        axes.set_xscale("log")
        if len(x) <= 7:
            axes.set_xticks(x, [f"{value:g}" for value in x])
            axes.xaxis.set_minor_locator(NullLocator())
    elif len(x) <= 6 and np.diff(x).min() / np.ptp(x) * _width_in(axes) > _label_in(x):
        axes.set_xticks(x, [f"{value:g}" for value in x])
    elif (x % 1 == 0).all():
        axes.locator_params(axis="x", integer=True)


def _width_in(axes: Axes) -> float:
    return axes.bbox.width / axes.figure.dpi


def _label_in(x: np.ndarray) -> float:
    """The room that the longest of these tick labels needs."""
    return 0.08 + 0.055 * max(len(f"{value:g}") for value in x)


def tick_categories(axes: Axes, names: Sequence[str]) -> None:
    room_in = _width_in(axes) / len(names)
    slanted = 0.06 * max(map(len, names)) > room_in
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    axes.set_xticks(range(len(names)), names, **slant)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.xaxis.grid(False)
