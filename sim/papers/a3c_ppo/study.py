"""Reproduce the A3C-PPO paper: Figures 3 to 10 and its claims, and test `ppo_queue`."""

import shutil
from pathlib import Path

import pandas as pd

from sim.papers.a3c_ppo.figures import figures
from sim.papers.a3c_ppo.findings import Findings
from sim.papers.a3c_ppo.runs import SCORES, Study
from sim.papers.a3c_ppo.verdicts import claims
from sim.papers.claims import Claim
from sim.papers.jobs import RUNS
from sim.report.charts.style import save


def reproduce(out: Path, quick: bool, workers: int | None) -> list[Claim]:
    study = Study(out, quick, workers)
    found = Findings(study)
    tables = {
        "seeds": found.seeds,
        "curves": found.curves,
        "latency_by_cut": pd.DataFrame(found.results["latency_by_cut"]),
        "joint_optimum": found.joint,
        "schedulers": found.schedulers,
        "under_load": found.under_load,
    }
    for name, table in tables.items():
        table.to_csv(out / f"{name}.csv", index=False, float_format="%.5g")
    for name, figure in figures(found).items():
        save(figure, out / "figures" / name)
    (out / "weights").mkdir(exist_ok=True)
    for kind in SCORES:
        shutil.copy(out / RUNS / study.weights(kind), out / "weights")
    return claims(found)
