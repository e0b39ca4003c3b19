"""A build is used only with its own sources, and a run without one says so once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sim import compiled

SCENARIO = "sagsin_3uav", "--set=duration=1.1 s", "--set=sweep={}"
SIMULATE_TWICE = """
import sim
for _ in range(2):
    sim.simulate(sim.load("sagsin_3uav", {"duration": "1.1 s", "sweep": {}}), workers=1)
"""


@pytest.fixture
def checkout(tmp_path):
    """The package, with a stand-in for a build of it in which `heap` knows that it is built."""
    for folder in ("sim", "scenarios", "policies"):
        shutil.copytree(compiled.ROOT / folder, tmp_path / folder)
    build = tmp_path / compiled.BUILD
    shutil.copytree(tmp_path / "sim", build / "sim")
    (build / "shared__mypyc.py").touch()
    append(build / "sim/core/heap.py", "BUILT = True")
    return tmp_path


def append(path: Path, line):
    path.write_text(f"{path.read_text()}{line}\n")


def python(checkout, *arguments, **changes):
    kept = {name: value for name, value in os.environ.items() if name != "SAGSIM_PURE"}
    environment = kept | {"PYTHONPATH": str(checkout)} | changes
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=checkout, env=environment, capture_output=True, text=True, check=True
    )


def test_an_edit_to_any_compiled_source_sets_the_build_aside(checkout):
    ask = "-c", "from sim.core import heap; print(hasattr(heap, 'BUILT'))"
    assert python(checkout, *ask).stdout == "True\n"
    assert python(checkout, *ask, SAGSIM_PURE="1").stdout == "False\n"
    for source in (compiled.SOURCES[0], compiled.SOURCES[-1]):
        before = (checkout / source).read_bytes()
        append(checkout / source, "EDITED = True")
        assert python(checkout, *ask).stdout == "False\n"
        (checkout / source).write_bytes(before)
    assert python(checkout, *ask).stdout == "True\n"


@pytest.mark.parametrize(
    "arguments",
    [("-m", "sim.run", *SCENARIO, "--no-report", "--workers=2"), ("-c", SIMULATE_TWICE)],
    ids=["command", "api"],
)
def test_a_run_says_once_that_the_core_is_not_compiled(checkout, arguments):
    append(checkout / compiled.SOURCES[0], "EDITED = True")
    assert python(checkout, *arguments).stderr.count("the core is not compiled") == 1


def test_a_run_with_a_build_says_nothing(checkout):
    assert python(checkout, "-c", SIMULATE_TWICE).stderr == ""
