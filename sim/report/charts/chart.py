"""A figure with the words that go with it."""

from dataclasses import dataclass

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    name: str
    """The file name in figures/, without a suffix."""
    title: str
    caption: str
    """What is shown, and for which sweep points."""
    figure: Figure
