"""OFDMA uplinks: who is sending in each cell, and on what share of its band."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from sim.scenario.consistency import subchannels
from sim.scenario.nodes import AccessGroup
from sim.world.cast import Cast, Policy
from sim.world.clock import REFRESH, Clock
from sim.world.nodes import Server, Terminal
from sim.world.propagation import Link, Propagation
from sim.world.task import Task


class Cell:
    """One server's band. See `sim.policy.views.CellView`."""

    def __init__(self, server: Server, spec: AccessGroup, cast: Cast) -> None:
        self.server = server
        self.bandwidth_hz = spec.bandwidth
        self.links: dict[Link, None] = {}
        self.senders: dict[Link, None] = {}
        self.members_changed = True
        self._subchannels = subchannels(cast.settings, spec)
        self._subchannel_share = (cast.settings.radio.subchannel or 0.0) / spec.bandwidth
        self.use(cast.of_group("allocator", spec.policies))

    def use(self, allocator: Policy) -> None:
        self.allocator = allocator
        self.is_static = bool(getattr(allocator.decide, "static", False))

    def share_out(self, shares: Mapping[Link, float]) -> None:
        """Check an allocator's answer, and make it the links' shares."""
        allocator = self.allocator
        if not isinstance(shares, Mapping):
            raise allocator.error(f"must return a mapping from link to share, not {shares!r}")
        total = 0.0
        for link, share in shares.items():
            if link not in self.links:
                raise allocator.error(f"gave a share to {link!r}, which is not in this cell")
            total += allocator.number(share, "a share", 1.0)
        if total > 1 + 1e-6:
            raise allocator.error(f"gave out {total:.7g} times the band of {self.server.name}")
        needy = self.links if self.is_static else self.senders
        for link in needy:
            if not shares.get(link):
                raise allocator.error(f"gave no share to {link.terminal.name}")
            link.share = float(shares[link]) / max(total, 1.0)
        if self._subchannel_share:
            self._round_to_subchannels(list(needy))
        self.members_changed = False

    def _round_to_subchannels(self, links: list[Link]) -> None:
        """By largest remainder, with at least one each."""
        wanted = [link.share * self._subchannels for link in links]
        counts = [max(1, math.floor(amount + 1e-9)) for amount in wanted]
        spare = max(len(links), math.floor(sum(wanted) + 1e-6)) - sum(counts)
        while spare:
            step = 1 if spare > 0 else -1
            able = (index for index, count in enumerate(counts) if count + step >= 1)
            counts[max(able, key=lambda index: step * (wanted[index] - counts[index]))] += step
            spare -= step
        for link, count in zip(links, counts, strict=True):
            link.share = count * self._subchannel_share


class Radio:
    """Keeps the uplinks' rates right.

    Where rates can never change they are set once, and sending costs the radio nothing.
    """

    def __init__(self, cast: Cast, clock: Clock, moving: bool) -> None:
        self.clock = clock
        self.propagation = Propagation(cast, moving)
        self.changed: dict[Cell, None] = {}  # To be shared again at the end of this instant.
        self.is_live = False
        self._in_use: dict[Cell, None] = {}
        self._ticking = False

    def go_live(self, terminals: list[Terminal]) -> None:
        """Follow each transfer, and give an uplink a rate only while it sends."""
        self.is_live = True
        for terminal in terminals:
            terminal.uplink.watchers += (self._transfer,)

    def _transfer(self, task: Task, started: bool) -> None:
        if started:
            self.connect(task.terminal, self.link_for(task))
        else:
            self.connect(task.terminal, None)

    @staticmethod
    def link_for(task: Task) -> Link | None:
        return task.terminal.link_toward(None if task.follows else task.server)

    def connect(self, terminal: Terminal, link: Link | None) -> None:
        """Move the terminal's transfer to `link`. It has no rate until shares are set."""
        if old := terminal.sending:
            del old.cell.senders[old]
            if not old.cell.is_static:
                self.changed[old.cell] = None
            terminal.uplink.set_rate(0.0)
        terminal.sending = link
        if link:
            terminal.receiver = link.cell.server
            link.cell.senders[link] = None
            self.changed[link.cell] = None

    def touch(self, terminal: Terminal) -> None:
        """Something on which the terminal's rate depends has changed."""
        if terminal.sending:
            self.changed[terminal.sending.cell] = None

    def needs_shares(self, cell: Cell) -> bool:
        if not (cell.senders if self.is_live else cell.links):
            return False
        return cell.members_changed or not cell.is_static

    def set_rates(self, cell: Cell, shares: Any = None) -> None:
        if self.needs_shares(cell):
            cell.share_out(shares)
        now = self.clock.now
        for link in cell.senders if self.is_live else cell.links:
            terminal = link.terminal
            link.applied_gain = link.gain
            silent = now < terminal.silent_until
            terminal.uplink.set_rate(
                0.0 if silent else link.rate_bps(link.share * cell.bandwidth_hz)
            )
        if self.propagation.steps and cell.senders:
            self._in_use[cell] = None
            self._keep_ticking()

    def _keep_ticking(self) -> None:
        if not self._ticking:
            self._ticking = True
            due = min(map(self.clock.next_multiple, self.propagation.steps))
            self.clock.at(due, REFRESH, self._tick)

    def _tick(self) -> None:
        self._ticking = False
        self._in_use = {cell: None for cell in self._in_use if cell.senders}
        for cell in self._in_use:
            for link in cell.senders:
                if link.gain != link.applied_gain:
                    self.changed[cell] = None
                    break
        if self._in_use:
            self._keep_ticking()
