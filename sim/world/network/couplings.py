"""Giving each band the law that its scenario asks for."""

from __future__ import annotations

from sim.world.network.interference import Interference
from sim.world.network.laws import ShannonLaw
from sim.world.network.medium import Cell, Medium
from sim.world.network.paths import Paths
from sim.world.network.rates import PluginRates
from sim.world.roster import Roster

_MOST_EXACT_CELLS = 16
_TOLERANCE = 0.02


def couple(roster: Roster, medium: Medium, bands: dict[str, list[Cell]]) -> None:
    radio, law = roster.settings.radio, medium.propagation.law
    for name, cells in bands.items() if radio.is_coupled else ():
        if isinstance(law, ShannonLaw) and radio.interference:
            _interfere(roster, cells, law)
        elif isinstance(law, ShannonLaw) and radio.access == "noma":
            for cell in cells:
                cell.coupling = Interference([cell], law, _paths([cell]), True, 0.0)
        if radio.rates:
            noise = ShannonLaw(radio.noise.value, radio.noise.per_hz)
            rates = PluginRates(name, cells, roster.get("rates", radio.rates, name), noise)
            medium.plugin_bands += cells
            for cell in cells:
                cell.coupling = rates


def _paths(cells: list[Cell]) -> Paths:
    return Paths(cells, cells[0].medium.propagation, 0)


def _interfere(roster: Roster, cells: list[Cell], law: ShannonLaw) -> None:
    radio, paths = roster.settings.radio, _paths(cells)
    tolerance = radio.tolerance
    if tolerance is None:
        tolerance = _TOLERANCE if len(cells) > _MOST_EXACT_CELLS else 0.0
    upward = Interference(cells, law, paths, True, tolerance)
    downward = None if radio.downlink.rate else Interference(cells, law, paths, False, tolerance)
    for place, cell in enumerate(cells):
        cell.place, cell.coupling, cell.downlinks.coupling = place, upward, downward
        if radio.subchannel:
            cell.slots, cell.span_hz = max(int(cell.subchannels), 1), radio.subchannel
