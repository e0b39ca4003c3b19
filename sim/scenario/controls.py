"""What a controller can set: one table, read by the schema, the world and the environments."""

from typing import Literal, NamedTuple


class Setting(NamedTuple):
    """The world checks a value by its `form`, and assigns it to the node's `attribute`."""

    of: Literal["terminals", "uavs"]
    form: Literal["cut", "server", "amount", "velocity", "fractions"]
    what: str
    """A value, in the words of an error."""
    attribute: str
    top: str = ""
    """The node's attribute that bounds it. Without one an amount is at most 1."""
    stalls_at_zero: bool = False
    zero_is_allowed: bool = True


# In the order of an action vector, on which trained weights depend: add new ones at the end.
SETTINGS = {
    "cut": Setting("terminals", "cut", "a cut", "held_cut"),
    "fraction": Setting("terminals", "amount", "a fraction", "held_fraction"),
    "server": Setting("terminals", "server", "a server", "held_server"),
    "share": Setting("terminals", "amount", "a share", "held_share", "", True, False),
    "power": Setting("terminals", "amount", "a power in W", "power_w", "max_power_w", True),
    "frequency": Setting(
        "terminals", "amount", "a frequency in Hz", "frequency_hz", "max_frequency_hz", True
    ),
    "server_frequency": Setting(
        "uavs", "amount", "a frequency in Hz", "frequency_hz", "max_frequency_hz", True
    ),
    "velocity": Setting("uavs", "velocity", "a speed in m/s", "velocity", "max_speed"),
    "iscc": Setting("uavs", "fractions", "each of b, s and c", "held_fractions"),
}
"""`iscc` belongs to the preset of that name, and is not for `control.sets`."""
