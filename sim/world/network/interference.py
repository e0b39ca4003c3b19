"""The law of links that disturb one another: between cells, on a subchannel, and under NOMA."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast, final

from sim.world.network.links import CellLink
from sim.world.network.medium import Band, Cell, Coupling
from sim.world.network.paths import Paths, Row
from sim.world.network.signals import Air, Sending, Signal

if TYPE_CHECKING:
    from sim.world.network.laws import ShannonLaw
    from sim.world.network.links import Link


@final
class Interference(Coupling):
    """Among the uplinks, or among the downlinks, of the cells of one band.

    A rate is set again only once it is off by more than `tolerance`, as a part of the true one.
    """

    def __init__(
        self, cells: list[Cell], law: ShannonLaw, paths: Paths, is_upward: bool, tolerance: float
    ) -> None:
        medium = cells[0].medium
        super().__init__(medium)
        self._law, self._paths, self._tolerance = law, paths, tolerance
        self._is_upward = is_upward
        self._lag = lag = medium.propagation.report_delay
        self._reported_paths = Paths(cells, medium.propagation, lag) if lag else paths
        self._no_row = Row([], 0)
        self._stale: list[Sending] = []
        self._airs: dict[int, Air] = {}

    def _air(self, subchannel: int) -> Air:
        air = self._airs.get(subchannel)
        if air is None:
            air = Air(self.medium.clock, self._is_upward, self._lag, self._stale)
            self._airs[subchannel] = air
        return air

    def note(self, band: Band) -> None:
        is_noma = isinstance(band, Cell) and band.is_noma
        rivals_w = _weaker_w(band) if is_noma else None
        for link in cast("dict[CellLink, None]", band.senders):
            if not (power_w := link.sent_w()):
                self.remove(link)
                link.radio.station.set_rate(0.0)
                continue
            sending, width_hz = self._sending(link, power_w), link.width_hz()
            received_w, noise_w = link.present_gain() * power_w, self._law.noise_w(width_hz)
            if rivals_w is not None:
                noise_w += rivals_w[link]
            is_same = received_w == sending.received_w and noise_w == sending.noise_w
            if not (is_same and width_hz == sending.width_hz):
                sending.width_hz, sending.received_w = width_hz, received_w
                sending.noise_w = noise_w
                if not sending.is_stale:
                    sending.is_stale = True
                    self._stale.append(sending)

    def _sending(self, link: CellLink, power_w: float) -> Sending:
        """The link's present one, put on the air if it is new."""
        sending, (first, count) = link.sending, link.subchannels(True)
        if sending is not None:
            is_same = sending.first == first and sending.count == count
            is_same = is_same and sending.power_w == power_w
            # A late report needs the times of each, so then none is used twice.
            is_same = is_same and (sending.is_on or not self._lag)
            if not is_same or self.medium.clock.now >= sending.until:
                self.remove(link)
                sending.signal = None  # No cycle is left for the garbage collector.
                sending = None
        if sending is None:
            row = self._paths.row(link.terminal)
            sending = link.sending = Sending(link, row, power_w, first, count)
            for subchannel in range(first, first + count):
                sending.signal = Signal(sending, self._air(subchannel))
        if not sending.is_on:
            sending.is_on, sending.width_hz = True, 0.0
            signal = sending.signal
            while signal is not None:
                signal.air.add(signal)
                signal = signal.next
        return sending

    def remove(self, link: Link) -> None:
        sending = cast(CellLink, link).sending
        if sending is not None and sending.is_on:
            sending.is_on = False
            signal = sending.signal
            while signal is not None:
                signal.air.remove(signal)
                signal = signal.next

    def set_rates(self) -> None:
        for sending in self._stale:
            sending.is_stale = False
            if sending.is_on:
                nats, signal = 0.0, sending.signal
                while signal is not None:
                    nats += self._settle(signal, sending)
                    signal = signal.next
                rate_bps = self._law.from_nats(sending.width_hz, nats / float(sending.count))
                sending.link.radio.station.set_rate(rate_bps)
        self._stale.clear()

    def _settle(self, signal: Signal, sending: Sending) -> float:
        """Return ln(1 + SINR), and note between which levels of interference that will do."""
        received_w, noise_w, width_hz = sending.received_w, sending.noise_w, sending.width_hz
        heard, tolerance = signal.heard if signal.heard > 0 else 0.0, self._tolerance
        nats = math.log(1 + received_w / (noise_w + width_hz * heard))
        if tolerance and nats > 1e-6:
            signal.low = (received_w / (math.exp(nats / (1 - tolerance)) - 1) - noise_w) / width_hz
            signal.high = (received_w / (math.exp(nats / (1 + tolerance)) - 1) - noise_w) / width_hz
        else:
            signal.low = signal.high = heard
        return nats

    def expected_bps(self, link: CellLink, width_hz: float, power_w: float) -> float:
        received_w, noise_w = link.gain * power_w, self._law.noise_w(width_hz)
        if self._is_upward and link.cell.is_noma:
            for rival in cast("dict[CellLink, None]", link.cell.senders):
                if rival is not link and (its_w := rival.gain * rival.sent_w()) <= received_w:
                    noise_w += its_w
        if not (width_hz > 0 and received_w > 0):
            return 0.0
        # What an uplink hears does not depend on where its own terminal is.
        row = self._no_row if self._is_upward else self._reported_paths.row(link.terminal)
        first, count = link.subchannels(False)
        listener, nats = Signal(Sending(link, row, 0.0, first, count), self._air(first)), 0.0
        for subchannel in range(first, first + count):
            heard = self._air(subchannel).reported(listener)
            nats += math.log(1 + received_w / (noise_w + width_hz * heard))
        return self._law.from_nats(width_hz, nats / count)


def _weaker_w(cell: Band) -> dict[Link, float]:
    """What is not yet cancelled when each is decoded. Of equals, the earlier goes first."""
    links = cast("list[CellLink]", list(cell.senders))
    ranked = sorted([(link.present_gain() * link.sent_w(), -k) for k, link in enumerate(links)])
    weaker_w: dict[Link, float] = {}
    total_w = 0.0
    for received_w, place in ranked:
        weaker_w[links[-place]] = total_w
        total_w += received_w
    return weaker_w
