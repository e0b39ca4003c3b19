"""Giving each node its laws of power, and a meter."""

from __future__ import annotations

from collections.abc import Callable

from sim.core.clock import FAILURE
from sim.inputs.model import PluginChoice
from sim.policy.protocols import EnergyLaw
from sim.scenario.schema.choices import Choice
from sim.scenario.schema.energy import Energy
from sim.world.nodes.harvest import start_harvest
from sim.world.nodes.meter import Meter
from sim.world.nodes.node import Node, no_power
from sim.world.policy import Policy
from sim.world.roster import Roster

Law = Callable[[float], float]


def add_meters(roster: Roster, nodes: list[Node], on_empty: Callable[[Node, bool], None]) -> None:
    groups = roster.settings.groups()
    laws = {name: _laws(roster, group.energy or Energy()) for _, name, group in groups}
    for node in nodes:
        spec, node.compute_w, node.flight_w = laws[node.group]
        node.meter = meter = Meter(node, spec.idle + spec.beacon, on_empty)
        meter.standby_w, meter.climb_j_per_m = spec.standby, spec.climbing_j_per_m
        meter.watch(node.processor, None)
        if node.radio:
            meter.watch(node.uplink, node.radio)
        if spec.flight or meter.climb_j_per_m:
            meter.fly()
        meter.watch_battery()
        if meter.battery_j and not node.spec.charge:
            node.clock.at(0, FAILURE, meter.run_out)
    for _, name, group in roster.settings.groups():
        if group.harvest:
            start_harvest(roster, nodes[0].network, name, group.harvest)


def _laws(roster: Roster, spec: Energy) -> tuple[Energy, Law, Law]:
    added_w, kappa = 0.0 if spec.busy is None else spec.busy - spec.idle, spec.kappa
    extra = _plugin(roster, spec.compute) if spec.compute else None

    def compute_w(frequency_hz: float) -> float:
        return added_w + kappa * frequency_hz**3 + (extra(frequency_hz) if extra else 0.0)

    if isinstance(spec.flight, PluginChoice):
        return spec, compute_w, _plugin(roster, spec.flight)
    return spec, compute_w, spec.flight.power_w if spec.flight else no_power


def _plugin(roster: Roster, choice: Choice | PluginChoice) -> Law:
    law: Policy[EnergyLaw] = roster.get("energy", choice)
    return lambda value: law.number(law.decide(value), "a power")
