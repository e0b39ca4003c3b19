"""`python -m sim.plot` on folders that it cannot use."""

import json
import shutil

import pytest

from sim.plot import main


@pytest.fixture(scope="module")
def intact(run):
    return run(sweep={"tasks.job.server_time": ["1 ms", "2 ms"]})


@pytest.fixture
def folder(intact, tmp_path):
    return shutil.copytree(intact, tmp_path / "run")


@pytest.fixture
def refusal(capsys):
    def message(*arguments):
        assert main(list(map(str, arguments))) == 2
        return capsys.readouterr().err

    return message


def test_the_wrong_place(folder, refusal):
    assert "no such folder" in refusal(folder / "nowhere")
    assert "this is a file" in refusal(folder / "summary.csv")
    assert f"did you mean {folder}?" in refusal(folder.parent)
    (folder / "manifest.json").unlink()
    assert "no manifest.json" in refusal(folder)
    (folder / "unfinished").mkdir()
    assert "--resume" in refusal(folder)


def test_a_newer_format(folder, refusal):
    (folder / "manifest.json").write_text(json.dumps({"format_version": 99, "axes": "changed"}))
    assert "upgrade sagsim" in refusal(folder)


def test_a_value_that_was_not_swept(folder, refusal):
    assert "choose from 1 ms, 2 ms" in refusal(folder, "--at", "tasks.job.server_time=3 ms")


FILES = ["manifest.json", "summary.csv", "classes.csv", "comparisons.csv", "tasks.parquet"]
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[:25],
    "replaced": lambda content: b"[1]\n",
    "not text": lambda content: bytes(range(128, 256)),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_nothing_is_written(folder, refusal, name, damage):
    (folder / name).write_bytes(DAMAGE[damage]((folder / name).read_bytes()))
    assert f"{name}: this file is damaged" in refusal(folder)
    assert not (folder / "figures").exists()


@pytest.mark.parametrize("name", [*FILES[1:], "nodes.parquet", "scenario.yaml"])
def test_a_missing_file_is_named(folder, refusal, name):
    (folder / name).unlink()
    assert f"{name}: this file is missing" in refusal(folder)


@pytest.mark.parametrize(
    "name, old, new, cause",
    [
        ("summary.csv", "latency_p95_s_ci", "renamed", "no column latency_p95_s_ci"),
        ("summary.csv", "latency_p95_s,", "renamed,", "no column latency_p95_s"),
        ("summary.csv", ",6,", ",six,", "tasks should hold numbers"),
        ("summary.csv", "0.002,1,", "0.002,5,", "2 sweep points"),
        ("classes.csv", "0.002,1,", "0.002,5,", "2 sweep points"),
        ("classes.csv", "0.002,1,", "0.002,0,", "twice"),
        ("manifest.json", '"higher_is_better"', '"renamed"', "higher_is_better"),
    ],
)
def test_an_edited_table(folder, refusal, name, old, new, cause):
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    assert cause in refusal(folder)


def test_damage_inside_the_task_records(folder, refusal):
    content = (folder / "tasks.parquet").read_bytes()
    (folder / "tasks.parquet").write_bytes(content[:4] + bytes(1500) + content[1504:])
    assert "tasks.parquet: this file is damaged" in refusal(folder)
