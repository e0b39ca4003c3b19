"""The D3PG-Light paper's UAV: a terminal whose two rates a controller sets each slot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from sim.inputs.drawn import Distribution
from sim.physics import iscc
from sim.physics.motion import Polyline
from sim.policy.views import IsccView, SlotView
from sim.scenario.choices import TerminalPolicies
from sim.scenario.iscc import Iscc
from sim.scenario.nodes import Group
from sim.scenario.tasks import TaskClass
from sim.world.agents import controller_of
from sim.world.cast import Cast, Policy
from sim.world.clock import Clock, to_ns
from sim.world.control import Agent, Control
from sim.world.layout import queue_rules
from sim.world.network import Network
from sim.world.nodes import Terminal
from sim.world.task import Task
from sim.world.traffic import Source

SLOT_COLUMNS = (
    *("time_s", "snr", "b", "s", "c"),
    *("delay_s", "accuracy", "energy_j", "reward", "queue_bits", "queue_flop"),
)


def task_classes(spec: Iscc) -> dict[str, TaskClass]:
    deadline, constant = Distribution.constant(spec.deadline), Distribution.constant
    return {
        "packet": TaskClass(upload=constant(spec.packet), deadline=deadline),
        "job": TaskClass(terminal_time=constant(spec.job / spec.compute), deadline=deadline),
    }


class IsccUav(Terminal):
    """Its packets go to a ground station that is not modelled, and it computes its own jobs."""

    def __init__(self, cast: Cast, clock: Clock, spec: Iscc, member: int) -> None:
        super().__init__(clock, "uav", "uav", member, member, Group())
        rules, own = queue_rules(cast.settings, None), TerminalPolicies()
        self.equip(cast.scheduler("terminal", own), cast.scheduler("link", own), **rules)
        self.constants = spec.constants
        slots = spec.slots(cast.settings.duration)
        self.episode = spec.episode(cast.stream("iscc", self.name), slots)
        self.slot_starts = np.arange(slots) * to_ns(spec.slot)
        times_s = np.arange(slots + 1) * spec.slot
        self.track = Polyline(times_s.tolist(), *self.episode.positions.T.tolist())
        self.start = self.position_at(0.0)
        self.previous: Sequence[float] | None = None
        self.action: Sequence[float] | None = None
        self.history: list[tuple[float, ...]] = []  # A row of SLOT_COLUMNS for each slot.

    def rate_bps(self, server: object = None) -> float:
        return self.uplink.rate

    def source(self) -> Source:
        slots = len(self.slot_starts)
        counts = np.column_stack([self.episode.packets[:slots], self.episode.jobs[:slots]]).ravel()
        kinds = np.tile(np.array([0, 1], np.int32), slots)
        return Source(self.slot_starts.repeat(2).repeat(counts), kinds.repeat(counts))

    def queues(self, slot: int) -> tuple[float, float]:
        """The bits and FLOP left, with this instant's arrivals, which are at no station yet."""
        constants, episode = self.constants, self.episode
        flop = self.processor.backlog_work() * constants.compute_flops
        return (
            self.uplink.backlog_work() + int(episode.packets[slot]) * constants.packet_bits,
            flop + int(episode.jobs[slot]) * constants.job_flop,
        )


class IsccControl(Control):
    def __init__(self, cast: Cast, network: Network, spec: Iscc, external: bool) -> None:
        agents = [
            Agent(uav.name, controller_of(cast, uav.name, external), [uav], [uav])
            for uav in network.terminals
        ]
        super().__init__(network, agents, ["iscc"], spec.slot, cast.settings.area)

    def views(self, arrived: Sequence[Task] = ()) -> list[SlotView]:
        views = super().views(arrived)
        for view in views:
            uav = cast(IsccUav, view.uavs[0])
            if view.slot < len(uav.slot_starts):
                queues = uav.queues(view.slot)
                seen = iscc.observe(uav.constants, uav.episode, view.slot, *queues)
                view.iscc = IsccView(seen, *queues, uav.previous, uav.constants, view.slot)
        return views

    def _set_iscc(self, policy: Policy, uav: IsccUav, value: Any) -> None:
        if not hasattr(value, "__len__") or len(value) != 3:
            raise policy.error(f"must give 'iscc' as (b, s, c), not {value!r}")
        uav.action = tuple(policy.number(part, "each of b, s and c", 1.0) for part in value)

    def apply(self, actions: Sequence[Any]) -> None:
        super().apply(actions)
        for agent, view in self._each():
            uav, seen = cast(IsccUav, agent.uavs[0]), view.iscc
            if uav.action is None or seen is None:
                raise agent.policy.error("must set 'iscc' to [(b, s, c)] in the first slot")
            snr, queues = float(uav.episode.snr[view.slot]), (seen.queue_bits, seen.queue_flop)
            result = iscc.slot(uav.constants, snr, *queues, uav.action, uav.previous)
            uav.uplink.set_rate(float(result.rate_bps))
            uav.processor.set_rate(float(result.compute_flops) / uav.constants.compute_flops)
            scores = result.delay_s, result.accuracy, result.energy_j, result.reward
            uav.history.append((view.now_s, snr, *uav.action, *scores, *queues))
            uav.previous = uav.action


def episode_metrics(uavs: Sequence[Any], warmup_s: float) -> dict[str, float]:
    """The paper's figures for an episode, averaged over the UAVs."""
    history = np.array([uav.history for uav in uavs])
    column = dict(zip(SLOT_COLUMNS, history[:, history[0, :, 0] >= warmup_s].T, strict=True))
    if not len(column["reward"]):
        return dict.fromkeys(("return", "delay_p95_s", "accuracy", "energy_j"), np.nan)
    return {
        "return": float(column["reward"].sum(axis=0).mean()),
        "delay_p95_s": float(np.percentile(column["delay_s"], 95, axis=0).mean()),
        "accuracy": float(column["accuracy"].mean()),
        "energy_j": float(column["energy_j"].sum(axis=0).mean()),
    }
