import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sim.experiment.api import simulate
from sim.experiment.results import Results
from sim.inputs.errors import InputError
from sim.policy.registry import register
from sim.scenario.loading import load

STOPPER = """\
from pathlib import Path
from sim.policy.registry import register
import resume_helper

@register("metric", "stopper")
def stopper(tasks):
    if Path("stop").exists() and any(Path("out").glob("*/*.tasks.arrow")):
        raise KeyboardInterrupt
    return 0
"""


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_after_ctrl_c_or_a_kill_only_the_rest_is_run(
    study, gate, stalled_run, wait_for, assert_same, ctrl_c
):
    process = stalled_run("--workers", "2")
    children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    if ctrl_c:
        os.killpg(process.pid, signal.SIGINT)
        message = process.communicate(timeout=60)[1]
        assert process.returncode == 130
        assert "--resume" in message
        assert "Traceback" not in message
    else:
        process.kill()
    wait_for(lambda: all(map(is_gone, children)))
    Path("hold").unlink()
    Path("log").unlink()
    kept = len(list(Path("out/unfinished").glob("*.tasks.arrow")))
    with pytest.raises(InputError, match="--resume"):
        Results.open("out")

    resumed = simulate(study, out="out", plugins=[gate], resume=True)
    assert len(Path("log").read_text().split()) == 16 - kept
    assert not Path("out/unfinished").exists()
    assert_same(resumed, simulate(study, plugins=[gate]))


@pytest.fixture
def interrupted(study):
    Path("trace.csv").write_text("time\n0.1\n0.2\n")
    Path("stopper.py").write_text(STOPPER)
    Path("resume_helper.py").write_text("LIMIT = 1\n")
    text = study.read_text().replace("type: poisson, rate: 40/s", "type: trace, file: trace.csv")
    study.write_text(text.rpartition("  terminals.camera")[0])
    Path("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        simulate(study, out="out", plugins=["stopper.py"])
    Path("stop").unlink()
    return lambda scenario=study: simulate(scenario, out="out", plugins=["stopper.py"], resume=True)


@pytest.mark.parametrize(
    ("file", "addition", "named"),
    [
        ("study.yaml", "seed: 2\n", "the scenario"),
        ("trace.csv", "0.3\n", "inputs/trace.csv"),
        ("stopper.py", "x = 1\n", "plugins/stopper.py"),
        ("resume_helper.py", "LIMIT = 2\n", "plugins/resume_helper.py"),
    ],
)
def test_resume_refuses_a_change_and_names_it(interrupted, file, addition, named):
    before = contents("out")
    Path(file).write_text(Path(file).read_text() + addition)
    with pytest.raises(InputError, match=f"began: {named}$"):
        interrupted()
    assert contents("out") == before


def test_resume_allows_a_comment_and_runs_a_damaged_replication_again(
    study, interrupted, assert_same
):
    study.write_text(study.read_text() + "# A comment.\n")
    next(Path("out/unfinished").glob("*.tasks.arrow")).write_bytes(b"")
    assert_same(interrupted(), simulate(study))


def test_resume_from_the_saved_scenario_and_again_when_complete(interrupted):
    assert len(interrupted("out/scenario.yaml").runs) == 8
    before = contents("out")
    interrupted()
    assert contents("out") == before


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_with_anything_in_it_is_left_alone(study, resume):
    Path("out").mkdir()
    Path("out/scenario.yaml").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        simulate(study, out="out", resume=resume)
    assert contents("out") == {Path("out/scenario.yaml"): b"mine"}


def test_resume_notices_a_change_in_a_policy_without_a_file(study):
    def run(limit):
        register("metric", "slow")(lambda tasks: (tasks["latency_s"] > limit).mean())
        return simulate(load(study, {"replications": 1}), out="out", resume=True)

    run(0.1)
    run(0.1)
    with pytest.raises(InputError, match="the metric 'slow'"):
        run(0.2)


NOTEBOOK = """\
import dataclasses, hashlib, math
from sim.experiment.definitions import definition
NAMES = {{"a", "b", "c"}}
def helper(x):
    return x * {factor}
@dataclasses.dataclass
class Policy:
    weight: float = 0.5
    def __call__(self, task):
        return Policy, math.exp(helper(self.weight)), task in NAMES, task in {{"x", "y"}}
print(hashlib.sha256(definition(Policy)).hexdigest())
"""


def test_a_definition_is_the_same_in_another_session_until_its_helper_changes():
    def digest(factor, hash_seed, blank_lines=0):
        source = "\n" * blank_lines + NOTEBOOK.format(factor=factor)
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-c", source], env=environment)

    assert digest(2, "1") == digest(2, "2", blank_lines=3) != digest(3, "1")
