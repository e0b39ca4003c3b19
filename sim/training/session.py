"""One training run and its folder, which is claimed and resumed like that of a simulation."""

import shutil
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.progress import Progress, TextColumn

from sim.experiment.folder import FORMAT_VERSION, MANIFEST, UNFINISHED, claim, reclaim, write_json
from sim.experiment.snapshot import Snapshot
from sim.experiment.user_code import UserCode
from sim.inputs.errors import InputError
from sim.inputs.spreadsheet import write_csv
from sim.report.curves import learning_curve
from sim.report.style import save
from sim.training.algorithm import Learner
from sim.training.fitting import Curve, fit
from sim.training.recipe import Recipe

CHECKPOINT = "checkpoint.safetensors"


def train(
    recipe: Recipe, learner: Learner, code: UserCode, out: Path, resume: bool
) -> tuple[Curve, list[Path]]:
    """Returns the learning curve and the exported policies."""
    snapshot = Snapshot(recipe.scenario, code)
    fingerprint = snapshot.fingerprint() | {
        "the algorithm": recipe.name,
        "the seed": str(recipe.seed),
        "the hyperparameters": recipe.hyperparameters.model_dump_json(),
    }
    if not (resume and reclaim(out, fingerprint)):
        claim(out, fingerprint)
    elif (out / MANIFEST).exists():
        raise InputError("this training has already finished", file=out)
    snapshot.write(out)

    score, console = recipe.algorithm.score, Console(stderr=True)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[status]}"))
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(recipe.name, total=learner.rounds, status="")
        try:
            for curve in fit(learner, out / CHECKPOINT):
                done, status = len(curve) - 1, f"{score} {curve[-1][score]:.5g}"
                bar.update(task, completed=done, status=status)
                if bar.disable and done % max(learner.rounds // 10, 1) == 0:
                    console.print(f"round {done}/{learner.rounds}: {status}", highlight=False)
                write_csv(out / "curve.csv", list(curve[-1]), curve)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"To go on, repeat the command with --out {out} --resume")
            raise

    _draw(recipe, curve, out / "curve")
    policies = learner.export(out, recipe.command)
    manifest = {
        "format_version": FORMAT_VERSION,
        "command": recipe.command,
        "hyperparameters": recipe.hyperparameters.model_dump(mode="json"),
        "fingerprint": fingerprint,
    }
    write_json(out / MANIFEST, manifest)
    shutil.rmtree(out / UNFINISHED)
    return curve, policies


def _draw(recipe: Recipe, curve: Curve, path: Path) -> None:
    score = recipe.algorithm.score
    rows = pd.DataFrame(curve).rename(columns={"steps": "step", score: "value"})
    rows = rows.assign(label=recipe.name, seed=recipe.seed)
    save(learning_curve(rows, y_label=f"Validation {score.replace('_', ' ')}"), path)
