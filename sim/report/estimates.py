"""A metric's values and the ends of their intervals, from a table of results."""

import numpy as np
import pandas as pd

ESTIMATE = ["value", "low", "high"]


def estimates(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The columns of ESTIMATE, NaN where not finite. Format 1 kept only a symmetric half-width."""
    value, half = table[metric].to_numpy(float), table[f"{metric}_ci"].to_numpy(float)
    ends = [f"{metric}_low", f"{metric}_high"]
    if all(name in table for name in ends):
        found = np.column_stack([value, table[ends].to_numpy(float)])
    else:
        found = np.column_stack([value, value - half, value + half])
    return pd.DataFrame(np.where(np.isfinite(found), found, np.nan), table.index, ESTIMATE)
