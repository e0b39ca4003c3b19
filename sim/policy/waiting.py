"""The list of waiting tasks that a scheduler is shown."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Waiting(list[Any]):
    """See `WaitingView`. Its station keeps it, and the columns that were asked for, up to date."""

    def __init__(self, station: Any) -> None:
        self.station = station
        self.columns: dict[str, array[float]] = {}

    def column(self, name: str) -> NDArray[np.float64]:
        if name not in self.columns:
            self.columns[name] = array("d", [getattr(task, name) for task in self])
        return np.array(self.columns[name])
