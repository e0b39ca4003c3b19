"""The propulsion power of a rotary-wing UAV in level flight (Zeng, Xu and Zhang, 2019)."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt


@dataclass(frozen=True)
class RotaryWing:
    """An airframe. The defaults are the example of the model's authors."""

    weight_n: float = 20.0
    air_density_kg_m3: float = 1.225
    rotor_area_m2: float = 0.503
    tip_speed: float = 120.0
    solidity: float = 0.05
    fuselage_drag_ratio: float = 0.6
    profile_drag: float = 0.012
    induced_correction: float = 0.1

    @cached_property
    def _hovering(self) -> tuple[float, float, float, float]:
        """Air per metre of flow, the induced speed, and the blade and induced powers."""
        air = self.air_density_kg_m3 * self.rotor_area_m2
        hover_flow = sqrt(self.weight_n / (2 * air))
        blade_w = self.profile_drag * self.solidity * air * self.tip_speed**3 / 8
        return air, hover_flow, blade_w, (1 + self.induced_correction) * self.weight_n * hover_flow

    def power_w(self, speed: float) -> float:
        """Return blade profile + induced + parasite power at `speed` m/s, below the tip speed."""
        if not 0.0 <= speed < self.tip_speed:
            raise ValueError(
                f"the flight power model holds below the rotor's tip speed of "
                f"{self.tip_speed:g} m/s, not at {speed:g} m/s"
            )
        air, hover_flow, blade_w, induced_w = self._hovering
        ratio = speed**2 / (2 * hover_flow**2)
        return (
            blade_w * (1 + 3 * (speed / self.tip_speed) ** 2)
            + induced_w * sqrt(sqrt(1 + ratio**2) - ratio)
            + self.fuselage_drag_ratio * self.solidity * air * speed**3 / 2
        )
