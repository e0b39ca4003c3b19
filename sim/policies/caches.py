"""Cache policies: what an item is worth to the node that holds it."""

from sim.policy.views import ItemView


def lru(item: ItemView) -> float:
    """The least recently used goes first."""
    return item.last_used_s


def lfu(item: ItemView) -> int:
    """The least often asked for since the run began goes first."""
    return item.uses


def popular(item: ItemView) -> float:
    """Keeps the items that are known to be the most popular for their size."""
    return item.popularity / item.bits
