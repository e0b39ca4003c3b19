import pandas as pd
import pytest

from sim.reproduce import main
from sim.reproduction.d3pg_light.verdicts import _gap


def test_the_quick_reproduction_makes_every_figure_and_table(tmp_path):
    assert main(["d3pg-light", "--quick", "--out", str(tmp_path), "--workers", "1"]) == 0
    drawn = {path.name[:7] for path in (tmp_path / "figures").glob("*.pdf")}
    assert drawn >= {"figure5", "figure6", "figure7", "figure8"}
    assert pd.read_csv(tmp_path / "table3_sensitivity.csv")["energy_j"].nunique() == 9
    claims = pd.read_csv(tmp_path / "claims.csv").set_index("claim")
    assert claims.loc["td3: total parameters", ["ours", "holds"]].tolist() == [421_898, "yes"]
    assert claims.loc["Runs in real time on a Jetson Orin Nano", "holds"] == "not tested"
    assert claims["ours"].isna().sum() == 1


@pytest.mark.parametrize(
    ("differences", "paper", "holds", "note"),
    [
        ([1.0, 1.1, 0.9], None, True, ""),
        ([1.0, -1.0, 3.0], None, False, "within noise"),
        ([1.0, 1.1, 0.9], 30, False, "less than half the paper's"),
        ([1.0, 1.1, 0.9], -1, False, "the opposite, beyond noise"),
        ([-1.0, -1.1, -0.9], -1.5, True, ""),
    ],
)
def test_a_gap_needs_the_papers_sign_and_size(differences, paper, holds, note):
    claim = _gap("", "", differences, paper)
    assert (claim.holds, claim.note) == (holds, note)
