"""What users stored with sagsim 0.1.0 opens whole. `v1/make.py` shows how each file was made."""

import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch

import sim
from sim import plot, train
from sim.training.checkpoint import read_checkpoint
from sim.training.recipe import Recipe

V1 = Path(__file__).parent / "v1"
DECISIONS = json.loads((V1 / "decisions.json").read_text())
SMALL = ["hidden=4,4", "buffer=80"]
TRAININGS = {
    "a3c_ppo": ["workers=1", "rate=0.05"],
    "ppo_queue": [],
    "td3": SMALL,
    "d3pg_light": [*SMALL, "lstm=false"],
}


def copy_of(name, tmp_path):
    return shutil.copytree(V1 / name, tmp_path / "copy")


def test_a_scenario_and_its_profiles_are_read_back():
    scenario = sim.load(V1 / "source/study.yaml")
    settings = scenario.base
    assert (len(scenario), settings.duration, settings.seed) == (4, 0.6, 7)
    assert settings.tasks["alert"].deadline.mean == 0.035
    profiles = {profile.device: profile for profile in settings.used_profiles()}
    times = {name: [block.time for block in each.blocks] for name, each in profiles.items()}
    assert times == {"board": [0.004, 0.012, 0.02], "drone": [0.001, 0.003, 0.005]}
    assert [block.std for block in profiles["board"].blocks[:2]] == [0.0002, 0.0004]
    assert profiles["board"].correlation == 0.5


@pytest.mark.parametrize("name", ["summary", "runs", "classes", "comparisons"])
def test_every_cell_of_a_result_is_read_back(name):
    table = getattr(sim.open_results(V1 / "results"), name)
    with (V1 / f"results/{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(table) == len(rows) > 1
    for row, read in zip(rows, table.to_dict("records"), strict=True):
        for column, cell in row.items():
            if isinstance(read[column], str | bool):
                assert str(read[column]) == cell
            else:
                assert read[column] == pytest.approx(float(cell or "nan"), nan_ok=True)


def test_a_result_folder_plots(tmp_path):
    folder = copy_of("results", tmp_path)
    assert plot.main([str(folder)]) == 0
    assert "min_latency" in (folder / "report.html").read_text(encoding="utf-8")
    assert (folder / "figures/completion_rate.png").is_file()


def test_a_result_runs_again_from_its_own_scenario_to_the_same_tasks():
    before = sim.open_results(V1 / "results")
    after = sim.simulate(V1 / "results/scenario.yaml", workers=1, progress=False)
    assert (len(before.tasks), len(before.nodes)) == (4 * 2 * 36, 4 * 4)
    pd.testing.assert_frame_equal(
        after.tasks[before.tasks.columns],
        before.tasks,
        check_categorical=False,
        check_dtype=False,
        rtol=0,
        atol=1e-9,
    )


@pytest.mark.parametrize("name", ["interrupted", "results"])
def test_its_replications_are_never_mixed_with_new_ones(name, tmp_path):
    folder = copy_of(name, tmp_path)
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    with pytest.raises(sim.InputError, match=r"changed since the run began: .*the code of sagsim"):
        sim.simulate(V1 / "source/study.yaml", out=folder, resume=True)
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


@pytest.mark.parametrize("name", TRAININGS)
def test_a_checkpoint_resumes(name, tmp_path, monkeypatch):
    folder = copy_of(f"trainings/{name}", tmp_path)
    source, hyper = str(folder / "scenario.yaml"), TRAININGS[name]
    saved, curve = read_checkpoint(folder / "checkpoint.safetensors")
    learner = Recipe(name, source, "quick", hyper=hyper).learner()
    learner.restore(saved)
    state = learner.state()
    assert all(torch.equal(state[key], tensor) for key, tensor in saved.items())

    # Exporting and drawing take seconds, and have tests of their own.
    monkeypatch.setattr(type(learner), "export", lambda *_: [])
    monkeypatch.setattr("sim.training.session._draw", lambda *_: None)
    monkeypatch.setattr(sim, "__version__", "99.0")
    words = [name, source, "--preset", "quick", "--out", str(folder), "--resume"]
    assert train.main(words + [f"--hyper={change}" for change in hyper]) == 0
    resumed = pd.read_csv(folder / "curve.csv")
    assert len(curve) == 2 < len(resumed) == learner.rounds + 1
    assert resumed["wall_s"][1] == pytest.approx(curve[1]["wall_s"])


@pytest.mark.parametrize("name", DECISIONS)
def test_a_trained_policy_decides_as_it_did(name):
    run = DECISIONS[name]
    policy = run["policy"] | {"weights": str(V1 / run["policy"]["weights"])}
    scenario = sim.load(V1 / run["scenario"], run["changes"] | {f"policies.{run['kind']}": policy})
    results = sim.simulate(scenario, workers=1, progress=False)
    table = "tasks" if "tasks" in run else "slots"
    now = pd.read_parquet(results.folder / f"{table}.parquet")
    for column, then in run[table].items():
        assert now[column].tolist() == pytest.approx(then, abs=1e-6)
