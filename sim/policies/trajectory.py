"""Trajectory policies: controllers that set one UAV's velocity."""

import math

from sim.policy.views import Action, SlotView


class Hover:
    """Stay in place."""

    hovers = True  # The answer is always to stay, so the world need not ask.

    def __call__(self, view: SlotView) -> Action:
        return {"velocity": [(0.0, 0.0)]}


def follow_load(view: SlotView) -> Action:
    """Fly toward the centre of the UAV's terminals, weighted by their recent and queued tasks."""
    (uav,) = view.uavs
    weights = {
        terminal: 1e-3 + terminal.uplink.queue_length + len(terminal.uplink.serving)
        for terminal in view.terminals
    }
    for task in view.ended:
        if task.terminal in weights:
            weights[task.terminal] += 1
    if not weights:
        return {"velocity": [(0.0, 0.0)]}
    total = sum(weights.values())
    east, north = (
        sum(terminal.position[axis] * weight for terminal, weight in weights.items()) / total
        - uav.position[axis]
        for axis in (0, 1)
    )
    time_s = max(view.interval_s, math.hypot(east, north) / uav.max_speed)
    return {"velocity": [(east / time_s, north / time_s)]}
