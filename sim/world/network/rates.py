"""The law under which a plugin gives the rates. See `sim.policy.bands` for what it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast, final

from sim.world.network.medium import Band, Cell, Coupling
from sim.world.network.paths import Paths

if TYPE_CHECKING:
    from sim.world.network.laws import ShannonLaw
    from sim.world.network.links import CellLink, Link
    from sim.world.nodes.node import Node
    from sim.world.policy import Policy


@final
class Sender:
    def __init__(
        self, link: CellLink, width_hz: float, noise_w: float, gain: float, paths: Paths
    ) -> None:
        self.terminal, self.server = link.terminal, link.cell.server
        self.power_w = link.terminal.power_w
        self.bandwidth_hz, self.noise_w, self.gain = width_hz, noise_w, gain
        self._paths = paths

    def gain_to(self, server: Node) -> float:
        if server.cell is None:
            raise ValueError(f"{server.name} has no cell, so no terminal has a gain to it")
        return self.gain if server is self.server else self._paths.gain(self.terminal, server.cell)


@final
class Senders:
    def __init__(self, name: str, now_s: float, senders: list[Sender]) -> None:
        self.name, self.now_s, self.senders = name, now_s, senders


@final
class PluginRates(Coupling):
    """For the uplinks of the cells of one band. `noise` is asked for nothing else."""

    def __init__(
        self, name: str, cells: list[Cell], plugin: Policy[Any], noise: ShannonLaw
    ) -> None:
        super().__init__(cells[0].medium)
        self._name, self._plugin, self._noise = name, plugin, noise
        self._shared = shared = self.medium.propagation
        self._paths = Paths(cells, shared, 0)
        lag = shared.report_delay
        self._reported_paths = Paths(cells, shared, lag) if lag else self._paths
        self._links: dict[Link, None] = {}

    def note(self, band: Band) -> None:
        for link in cast("dict[CellLink, None]", band.senders):
            if link.sent_w():
                self._links[link] = None
            else:
                self.remove(link)
                link.radio.station.set_rate(0.0)

    def remove(self, link: Link) -> None:
        self._links.pop(link, None)

    def set_rates(self) -> None:
        links = cast("list[CellLink]", list(self._links))
        senders = [
            self._sender(link, link.width_hz(), link.present_gain(), self._paths) for link in links
        ]
        for index, rate_bps in enumerate(self._ask(senders) if senders else []):
            links[index].radio.station.set_rate(rate_bps)

    def expected_bps(self, link: CellLink, width_hz: float, power_w: float) -> float:
        if not (width_hz > 0 and link.gain * power_w > 0):
            return 0.0
        links = cast("list[CellLink]", list(self._links))
        links = [one for one in links if one is link or one.terminal is not link.terminal]
        links = [one for one in links if one is link or one.gain * one.terminal.power_w > 0]
        links += [] if link in self._links else [link]
        paths = self._reported_paths
        senders = [
            self._sender(one, width_hz if one is link else one.width_hz(), one.gain, paths)
            for one in links
        ]
        return self._ask(senders)[links.index(link)]

    def _sender(self, link: CellLink, width_hz: float, gain: float, paths: Paths) -> Sender:
        return Sender(link, width_hz, self._noise.noise_w(width_hz), gain, paths)

    def _ask(self, senders: list[Sender]) -> list[float]:
        plugin, law, count = self._plugin, self._shared.law, len(senders)
        answer = plugin.decide(Senders(self._name, self.medium.clock.now_s, senders))
        try:
            rates = [] if isinstance(answer, dict) else list(answer)
        except TypeError:
            rates = []
        if len(rates) != count:
            raise plugin.error(f"must return a list of {count}, a rate for each, not {answer!r}")
        return [law.usable_bps(plugin.number(rate, "a rate")) for rate in rates]
