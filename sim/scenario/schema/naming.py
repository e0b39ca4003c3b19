"""What the nodes are called."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sim.inputs.names import same_name
from sim.scenario.readers.series import members_named


def kept_names(given: Mapping[str, Sequence[str]], groups: Sequence[str]) -> dict[str, list[str]]:
    """The members' names in each group that a file names.

    A name that is missing, is given twice, or reads as a member's key gives way to its own key.
    """
    given = {group: names for group, names in given.items() if not _are_row_numbers(names)}
    uses = Counter(same_name(name) for names in given.values() for name in names)
    kept = {}
    for group, names in given.items():
        keys = {at for other in groups for at in members_named(names, other).values()}
        kept[group] = [
            name if name and at not in keys and uses[same_name(name)] == 1 else f"{group}-{at}"
            for at, name in enumerate(names)
        ]
    return kept


def _are_row_numbers(names: Sequence[str]) -> bool:
    """A trace means a member's place in its group by such a number."""
    return all(name.isdecimal() and len(name) < 10 and int(name) <= len(names) for name in names)
