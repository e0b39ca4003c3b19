"""Checking what a controller sets, by the forms in the table of settings, and setting it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, final

from sim.scenario.schema.controls import SETTINGS

if TYPE_CHECKING:
    from sim.policy.protocols import Controller
    from sim.world.network.medium import Cell
    from sim.world.network.network import Network
    from sim.world.nodes.node import Node
    from sim.world.policy import Policy


@final
class Setter:
    def __init__(self, name: str, network: Network) -> None:
        setting = SETTINGS[name]
        self.of_uavs: bool = setting.of == "uavs"
        self._name, self._servers = name, network.computers
        self._subchannels = max([1, *[node.cell.slots for node in network.servers if node.cell]])
        self._form: str = setting.form
        self._what: str = setting.what
        self._attribute: str = setting.attribute
        self._top: str = setting.top
        self._zero_is_allowed: bool = setting.zero_is_allowed

    def set_all(self, policy: Policy[Controller], nodes: list[Node], values: Any) -> None:
        """A value of None leaves a node as it is."""
        if (len(values) if type(values) is list else _length(values)) != len(nodes):
            whom = "UAV" if self.of_uavs else "terminal"
            cause = f"must give {self._name!r} a list of {len(nodes)}, one for each {whom}"
            raise policy.error(f"{cause}, not {values!r}")
        for index, value in enumerate(values):
            if value is not None:
                node = nodes[index]
                setattr(node, self._attribute, self._checked(policy, node, value))

    def _checked(self, policy: Policy[Controller], node: Node, value: Any) -> object:
        form, what = self._form, self._what
        top: float = getattr(node, self._top) if self._top else 1.0
        if form == "amount":
            if type(value) is float and 0.0 < value <= top:
                return value
            amount = policy.number(value, what, top)
            if not (amount or self._zero_is_allowed):
                raise policy.error(f"gave {node.name} {what} of 0; it must be above 0")
            return amount
        if form == "cut":
            is_plain = type(value) is int and value >= 0
            return value if is_plain else policy.whole_number(value, what, math.inf)
        if form == "server":
            if type(value) is int and 0 <= value < len(self._servers):
                return self._servers[value]
            return self._servers[policy.whole_number(value, what, float(len(self._servers) - 1))]
        if form == "subchannel":
            return policy.whole_number(value, what, float(self._subchannels - 1))
        if form == "velocity":
            return _velocity(policy, value, what, top)
        if _length(value) != 3:
            raise policy.error(f"must give {self._name!r} as (b, s, c), not {value!r}")
        return tuple([policy.number(part, what, top) for part in value])


def _velocity(policy: Policy[Controller], value: Any, what: str, top: float) -> object:
    try:
        first, second = value
        east, north = float(first), float(second)
    except (TypeError, ValueError):
        raise policy.error(f"must give a velocity as (east, north), not {value!r}") from None
    if not (speed := math.hypot(east, north)) <= top:
        policy.number(speed, what, top)
    return east, north


def _length(values: Any) -> int:
    try:
        return -1 if isinstance(values, dict) else len(values)
    except TypeError:  # Also raised by an array without dimensions.
        return -1


@final
class HeldShares:
    """The allocator where a controller sets shares. Senders that ask for more than the band
    together are scaled down alike; one that was given none asks for the usual share."""

    def __init__(self, usual: Policy[Any]) -> None:
        self._usual = usual

    def __call__(self, cell: Cell) -> Any:
        asked = {link: link.sender.held_share for link in cell.senders}
        if not all(asked.values()):
            usual = self._usual.decide(cell)
            asked = {link: share or float(usual[link]) for link, share in asked.items()}
        total = max(sum(asked.values()), 1.0)
        return {link: share / total for link, share in asked.items()}
