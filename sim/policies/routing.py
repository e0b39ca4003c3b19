"""Routing: the next hop of a task's data."""

from typing import Annotated

from pydantic import Field

from sim.inputs.units import Seconds
from sim.policy.routes import HopView, WayView

HORIZON_S = 6 * 3600.0


class Quickest:
    """The quickest route for 1 Mbit, whatever the queues. Without a route, it waits in place."""

    is_usual = True  # The answer is always `hop.usual`, so the world need not ask.
    horizon_s = 0.0
    step_s: float | None = None

    def __call__(self, hop: HopView) -> WayView | None:
        return hop.usual


class Contacts(Quickest):
    """Without a route, it goes to the node in reach that will deliver it first."""

    def __init__(
        self,
        horizon: Annotated[Seconds, Field(le=1e8)] = HORIZON_S,
        step: Annotated[Seconds, Field(gt=0, le=1e8)] | None = None,
    ) -> None:
        self.horizon_s, self.step_s = horizon, step


class LeastQueued(Contacts):
    """The least time with the queue on this hop, among neighbours nearer the target."""

    is_usual = False

    def __call__(self, hop: HopView) -> WayView | None:
        best, best_s, here_s = hop.usual, float("inf"), hop.remaining_s
        for way in hop.ways:
            if (rest_s := way.remaining_s) < here_s and way.rate_bps:
                time_s = way.wait_s + hop.bits / way.rate_bps + way.delay_s + rest_s
                if time_s < best_s:
                    best, best_s = way, time_s
        return best
