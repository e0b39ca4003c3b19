"""The origin, which ties latitude and longitude to the world's metres."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sim.inputs.model import Model
from sim.inputs.units import Degrees

REACH_M = 1_000_000.0  # The flat map shortens this distance by 0.4 %.


class TooFar(ValueError):
    """The point at `index` is beyond the reach of the flat map."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class Origin(Model):
    """The place on Earth (WGS 84) where x and y are 0."""

    latitude: Annotated[Degrees, Field(ge=-90, le=90)]
    """Degrees north."""
    longitude: Annotated[Degrees, Field(ge=-180, le=360)]
    """Degrees east."""

    def metres(
        self, latitudes: ArrayLike, longitudes: ArrayLike
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return metres east and north. Raises TooFar for a point over 1,000 km away."""
        from pymap3d import geodetic2enu

        latitudes, longitudes = np.atleast_1d(latitudes), np.atleast_1d(longitudes)
        east, north, up = geodetic2enu(
            latitudes, longitudes, 0.0, self.latitude, self.longitude, 0.0
        )
        far = east**2 + north**2 + up**2 > REACH_M**2
        if far.any():
            index = int(far.argmax())
            raise TooFar(
                index,
                f"latitude {latitudes[index]:g}, longitude {longitudes[index]:g} is more than "
                f"{REACH_M / 1000:,.0f} km from the origin at {self.latitude:g}, "
                f"{self.longitude:g} (the scenario's `origin`, else the first position read)",
            )
        return east, north


def beyond_reach(
    latitudes: NDArray[np.float64], longitudes: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Which points are too far for a flat map round the point that is nearest their middle."""
    from pymap3d import geodetic2ecef

    if np.hypot(np.ptp(latitudes), np.ptp(longitudes)) * 112_000 < REACH_M:
        return np.zeros(len(latitudes), dtype=bool)
    points = np.stack(geodetic2ecef(latitudes, longitudes, 0.0), axis=1)
    middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).round().argmin()]
    return np.linalg.norm(points - middle, axis=1) > REACH_M
