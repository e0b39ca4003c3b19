import json
import subprocess
import sys
from pathlib import Path

import pytest

from sim.cli import main
from sim.scenario import bundled
from sim.scenario.loading import load


def test_help_names_commands_that_exist(capsys):
    assert main([]) == 0
    listing = capsys.readouterr().out.partition("commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    assert {"run", "plan", "plot", "list", "new", "check", "schema"} <= set(commands)
    for command in commands:
        with pytest.raises(SystemExit) as caught:
            main([command, "--help"])
        assert caught.value.code == 0


def test_a_misspelt_command():
    done = subprocess.run([sys.executable, "-m", "sim", "rnu"], capture_output=True, text=True)
    assert (done.returncode, "did you mean 'run'" in done.stderr) == (2, True)


def test_list(capsys, gate):
    assert main(["list", "--plugin", str(gate)]) == 0
    out = " ".join(capsys.readouterr().out.split())
    description = " ".join(load("sagsin_3uav").base.description.split())
    assert description
    for expected in (f"sagsin_3uav {description}", "triage", "metric gate", "jetson", "resnet18"):
        assert expected in out
    main(["list", "models"])
    assert "triage" not in capsys.readouterr().out


def test_new_copies_input_files_and_never_overwrites(study, tmp_path, monkeypatch, capsys):
    shelf = tmp_path / "shelf"
    (shelf / "data").mkdir(parents=True)
    (shelf / "data/t.csv").write_text("time\n1\n")
    text = study.read_text().replace(
        "type: poisson, rate: 40/s", "type: trace, rows: copied, file: data/t.csv"
    )
    (shelf / "traced.yaml").write_text("# Kept.\n" + text.partition("sweep:")[0])
    monkeypatch.setattr(bundled, "folder", lambda: shelf)

    assert main(["new", "traced", "mine/a.yaml"]) == 0
    assert load("mine/a.yaml").files == [tmp_path / "mine/data/t.csv"]
    assert Path("mine/a.yaml").read_text().startswith("# Kept.")
    assert main(["new", "traced", "mine/a.yaml"]) == 2
    assert main(["new", "traced", "mine/b.yaml"]) == 0
    Path("mine/data/t.csv").write_text("time\n2\n")
    assert main(["new", "traced", "mine/c.yaml"]) == 2
    assert not Path("mine/c.yaml").exists()
    assert Path("mine/data/t.csv").read_text() == "time\n2\n"
    assert main(["new", "tracde"]) == 2
    assert "did you mean 'traced'" in capsys.readouterr().err


def test_check_says_what_would_run_and_writes_nothing(study, capsys):
    assert main(["check", str(study)]) == 0
    out = capsys.readouterr().out
    # 2 terminals x 3 s x (35 + 42)/s x 2 schedulers x 4 replications.
    for expected in ("16, over 4 sweep points", "about 3,696", "completion_rate", "35/s, 42/s"):
        assert expected in out
    assert main(["check", str(study), "--set", "policies.scheduler=efd"]) == 2
    assert list(Path().iterdir()) == [Path("study.yaml")]


@pytest.mark.parametrize(("cut", "status"), [(0, 0), (-1, 2)])
def test_check_tries_the_policies_of_a_plugin(study, capsys, cut, status):
    Path("p.py").write_text(
        "from sim.policy.registry import register\n"
        f"register('partitioner', 'mine')(lambda view: {cut})"
    )
    assert main(["check", str(study), "--plugin", "p.py"]) == status
    assert "mine" in capsys.readouterr()[bool(status)]


PILOTS = """\
from sim.policy.registry import register

@register("controller")
def pilot(view, *, east: float):
    (uav,) = view.uavs
    return {"velocity": [(east, 0)]}

@register("controller")
def unused(view):
    (terminal,) = view.terminals
    return {"cut": [0]}

@register("controller")
def halves(view):
    return {"iscc": [(0.5, 0.5, 0.5)]}
"""


@pytest.mark.parametrize(("east", "status"), [(3, 0), (12, 2)])
def test_check_tries_a_controller_as_the_scenario_uses_it(study, capsys, east, status):
    Path("p.py").write_text(PILOTS)
    changes = [
        "uavs.relay={count: 2, max_speed: 10 m/s}",
        "control={interval: 20 ms, agents: uavs, sets: [velocity]}",
        f"sweep={{policies.controller: [none, {{name: pilot, east: {east}}}]}}",
    ]
    options = [f"--set={change}" for change in changes]
    assert main(["check", str(study), "--plugin", "p.py", *options]) == status
    assert "pilot" in capsys.readouterr()[bool(status)]


def test_schema(capsys):
    assert main(["schema"]) == 0
    assert "duration" in json.loads(capsys.readouterr().out)["properties"]


def test_a_reader_that_stops_early_causes_no_traceback():
    command = [sys.executable, "-m", "sim", "list"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listing:
        listing.stdout.close()
        assert listing.stderr.read() == b""
