"""claims.csv: what a paper says, beside what we measure."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sim.inputs.spreadsheet import write_csv


@dataclass(frozen=True)
class Claim:
    source: str  # Where the paper makes it, such as "Figure 6a".
    claim: str  # With the unit of the three values below.
    paper: float | None  # None if the paper gives no number.
    ours: float | None
    ours_ci: float | None  # Half-width of the 95 % interval.
    holds: bool | None  # None if it was not tested.
    note: str = ""  # The test applied, and whether it rests on fitted constants.

    @property
    def verdict(self) -> str:
        return "not tested" if self.holds is None else "yes" if self.holds else "no"


def lead(
    source: str,
    text: str,
    estimate: tuple[float, float],
    note: str = "",
    paper: float | None = None,
) -> Claim:
    """A difference holds if it has the paper's sign beyond noise, and half its size if given."""
    mean, half = estimate
    sign = -1 if paper and paper < 0 else 1
    doubt = ""
    if not sign * mean > half:
        doubt = "the opposite, beyond noise" if -sign * mean > half else "within noise"
    elif paper is not None and sign * mean < abs(paper) / 2:
        doubt = "less than half the paper's"
    return Claim(source, text, paper, mean, half, not doubt, "; ".join(filter(None, (doubt, note))))


def write_claims(path: Path, claims: Sequence[Claim]) -> None:
    rows = [
        asdict(claim)
        | {key: _rounded(getattr(claim, key), 6) for key in ("paper", "ours", "ours_ci")}
        | {"holds": claim.verdict}
        for claim in claims
    ]
    write_csv(path, [field.name for field in fields(Claim)], rows)


def print_claims(claims: Sequence[Claim]) -> None:
    table = Table("Source", "Claim", "Paper", "Ours", "Holds", box=None)
    for claim in claims:
        paper, ours, ci = _shown(claim.paper, 4), _shown(claim.ours, 4), _shown(claim.ours_ci, 2)
        cells = claim.source, claim.claim, paper, f"{ours} ± {ci}" if ci else ours, claim.verdict
        table.add_row(*map(Text, cells))
    Console().print(table)


def _rounded(value: float | None, digits: int) -> float | None:
    if value is None or math.isnan(value):
        return None
    return value if isinstance(value, int) else float(f"{value:.{digits}g}")


def _shown(value: float | None, digits: int) -> str:
    return "" if (rounded := _rounded(value, digits)) is None else f"{rounded:g}"
