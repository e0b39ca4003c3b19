"""What a controller can set: one table, read by the schema, the world and the environments.

A new setting of a known form is a row here and the node's attribute that the row names.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Literal, NamedTuple

from sim.inputs.errors import KeyProblem

if TYPE_CHECKING:
    from sim.scenario.schema.nodes import Group
    from sim.scenario.schema.settings import Settings


class Setting(NamedTuple):
    """The world checks a value by its `form`, and assigns it to the node's `attribute`."""

    of: Literal["terminals", "uavs"]
    """A view's `terminals` include every other node that makes tasks."""
    form: Literal["cut", "server", "amount", "velocity", "fractions", "subchannel"]
    what: str
    """A value, in the words of an error."""
    attribute: str
    top: str = ""
    """The node's attribute that bounds it. Without one an amount is at most 1."""
    stalls_at_zero: bool = False
    zero_is_allowed: bool = True
    needs: str = ""
    """A key that each of its groups must give."""
    replaces: str = ""
    """A key that none of its groups may give."""
    rival: str = ""
    """An earlier setting that decides the same thing."""
    on_uplink: bool = False
    """It does nothing on a node that sends only over `links`."""


_FREQUENCY = Setting(
    "terminals",
    "amount",
    "a frequency in Hz",
    "frequency_hz",
    "max_frequency_hz",
    stalls_at_zero=True,
    needs="device.frequency",
)
# In the order of an action vector, on which trained weights depend: add new ones at the end.
SETTINGS = {
    "cut": Setting("terminals", "cut", "a cut", "held_cut"),
    "fraction": Setting("terminals", "amount", "a fraction", "held_fraction", rival="cut"),
    "server": Setting("terminals", "server", "a server", "held_server"),
    "share": Setting(
        "terminals",
        "amount",
        "a share",
        "held_share",
        stalls_at_zero=True,
        zero_is_allowed=False,
        on_uplink=True,
    ),
    "power": Setting(
        "terminals",
        "amount",
        "a power in W",
        "power_w",
        "max_power_w",
        stalls_at_zero=True,
        on_uplink=True,
    ),
    "frequency": _FREQUENCY,
    "server_frequency": _FREQUENCY._replace(of="uavs"),
    "velocity": Setting(
        "uavs", "velocity", "a speed in m/s", "velocity", "max_speed", replaces="mobility"
    ),
    "subchannel": Setting("terminals", "subchannel", "a subchannel", "held_subchannel"),
    "iscc": Setting("uavs", "fractions", "each of b, s and c", "held_fractions"),
}
NAMES = tuple(name for name in SETTINGS if name != "iscc")
"""What `control.sets` may list. `iscc` belongs to the preset of that name."""


def groups_of(settings: Settings, of: str) -> dict[str, Group]:
    """The groups of a central controller's `view.terminals`, or of its `view.uavs`."""
    if of == "uavs":
        return dict(settings.uavs)
    return {**settings.terminals, **{name: group for _, name, group in settings.source_groups()}}


def check_sets(sets: Sequence[str], agents: str) -> None:
    """Raise a KeyProblem unless agents of that kind can set all of these together."""
    if len(set(sets)) < len(sets):
        raise KeyProblem(("sets",), "names a setting twice")
    for name in sets:
        if (rival := SETTINGS[name].rival) in sets:
            raise KeyProblem(("sets",), f"give {rival} or {name}, not both")
        if not _may_set(agents, name):
            raise KeyProblem(("sets",), f"{name} needs agents: uavs or central")


def check_control(settings: Settings) -> None:
    """Raise a KeyProblem unless the scenario's groups have what its controller sets."""
    control, path = settings.control, ("control", "sets")
    if control is None:
        if settings.policies.controller:
            raise KeyProblem(("policies", "controller"), "needs a control section")
        return
    if control.agents != "central" and not groups_of(settings, control.agents):
        raise KeyProblem(("control", "agents"), f"the scenario has no {control.agents}")
    setters: dict[tuple[str, str], str] = {}
    for name in control.sets:
        setting = SETTINGS[name]
        groups = groups_of(settings, setting.of)
        if not groups or (setting.on_uplink and not settings.terminals):
            raise KeyProblem(path, f"{name} needs {setting.of}")
        for group_name, group in groups.items():
            if (other := setters.setdefault((group_name, setting.attribute), name)) != name:
                cause = f"{group_name!r} makes tasks, so {other} and {name} would set the same"
                raise KeyProblem(path, f"{cause} thing there; give one of them")
            if setting.replaces and _given(group, setting.replaces):
                raise KeyProblem(path, f"{group_name!r} already has a {setting.replaces}")
            if setting.needs and not _given(group, setting.needs):
                lacking = setting.needs.replace(".", " ")
                raise KeyProblem(path, f"{group_name!r} has no {lacking} to set")


def fullest_controls() -> list[dict[str, object]]:
    """For each kind of agent, all that it can set at once: with one side of each rivalry."""
    rivals = {name: SETTINGS[name].rival for name in NAMES if SETTINGS[name].rival}
    names = [name for name in NAMES if name != "subchannel"]  # It needs a radio of its own.
    return [
        {"agents": agents, "sets": [n for n in names if n not in out and _may_set(agents, n)]}
        for out in (rivals.values(), rivals)
        for agents in ("central", "uavs", "terminals")
    ]


def _may_set(agents: str, name: str) -> bool:
    return agents != "terminals" or SETTINGS[name].of == "terminals"


def _given(group: object, key: str) -> bool:
    return bool(reduce(lambda owner, part: owner and getattr(owner, part), key.split("."), group))
