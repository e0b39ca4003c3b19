"""Reproduce the D3PG-Light paper: Figures 5 to 8, Tables 2 and 3, and its claims."""

from pathlib import Path

import pandas as pd

from sim.papers.claims import Claim
from sim.papers.d3pg_light.figures import figures
from sim.papers.d3pg_light.findings import Findings
from sim.papers.d3pg_light.runs import LIGHT, WEIGHTS, jobs
from sim.papers.d3pg_light.verdicts import TABLE_3, UNITS, claims
from sim.papers.jobs import run_jobs
from sim.report.charts.style import save
from sim.training.d3pg.algorithms import ALGORITHMS, Hyperparameters
from sim.training.d3pg.networks import parameter_counts

# The paper's Table 2: parameters, and storage in MB.
TABLE_2 = {
    LIGHT: (48_008, 0.4578),
    "d3pg": (178_184, 1.6993),
    "ddpg": (281_096, 2.6807),
    "td3": (421_898, 4.0235),
}


def reproduce(out: Path, quick: bool, workers: int | None) -> list[Claim]:
    listed = jobs(quick)
    results = run_jobs([job for _, _, job in listed], out, workers)
    found = Findings((variant, seed, results[job.name]) for variant, seed, job in listed)
    summary, complexity = found.summary(), _complexity()
    tables = {
        "runs": found.runs,
        "summary": summary,
        "curves": found.curves[["setting", "controller", "seed", "episodes", "return"]],
        "table2_complexity": complexity,
        "table3_sensitivity": _sensitivity(summary),
    }
    for name, table in tables.items():
        table.to_csv(out / f"{name}.csv", index=False, float_format="%.5g")
    for name, figure in figures(found).items():
        save(figure, out / "figures" / name)
    return claims(found, complexity)


def _complexity() -> pd.DataFrame:
    rows = []
    for name, paper in TABLE_2.items():
        actor, total = parameter_counts(Hyperparameters(**ALGORITHMS[name].presets["fast"]))
        rows.append((name, actor, total, 4 * actor / 1e6, *paper))  # Stored as float32.
    columns = ["actor_parameters", "total_parameters", "actor_mb", "paper_parameters", "paper_mb"]
    return pd.DataFrame(rows, columns=["algorithm", *columns])


def _sensitivity(summary: pd.DataFrame) -> pd.DataFrame:
    """Beside the learner is greedy, which shows each weight's effect without training noise."""
    rows = summary.set_index(["controller", "setting"])
    ours = rows.loc[LIGHT, [name for metric in UNITS for name in (metric, f"{metric}_ci")]]
    greedy = rows.loc["greedy", list(UNITS)].add_prefix("greedy_")
    paper = pd.DataFrame(TABLE_3, index=list(UNITS)).T.add_prefix("paper_")
    table = pd.concat([ours, greedy, paper], axis=1).loc[["base", *WEIGHTS]]
    return table.rename_axis("setting").reset_index()
