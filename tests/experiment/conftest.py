import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from sim import compiled
from sim.experiment.running.user_code import install
from sim.policy.plugins import plugin_files
from sim.policy.registry import user_entries

compiled.say_if_slow()  # Now, and not in the output of whichever test comes first.

STUDY = """\
duration: 3 s
replications: 4
radio: {channel: {type: fixed, rate: 100 Mbit/s}}
uavs: {relay: {count: 1}}
terminals:
  camera:
    count: 2
    arrivals: {type: poisson, rate: 40/s}
    mix: {urgent: 0.4, bulk: 0.6}
tasks:
  urgent: {server_time: 10 ms, deadline: 25 ms}
  bulk: {server_time: 10 ms, deadline: 2 s}
sweep:
  policies.scheduler: [fcfs, edf]
  terminals.camera.arrivals.rate: [35/s, 42/s]
"""

# A metric that logs each run's process, and stalls every run after the third while `hold` exists.
GATE = """\
import os, time
from pathlib import Path
from sim.policy.registry import register

@register("metric", "gate")
def gate(tasks):
    log = Path({folder!r}, "log")
    with log.open("a") as file:
        print(os.getpid(), file=file)
    if len(log.read_text().split()) > 3:
        while log.with_name("hold").exists():
            log.with_name("stalled").touch()
            time.sleep(0.02)
    return len(tasks)
"""


@pytest.fixture(autouse=True)
def fresh_place(tmp_path, monkeypatch):
    """An empty working folder and an empty registry."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    plugins, entries = plugin_files(), user_entries()
    install([], {})
    yield
    install([path for path in plugins if path.is_file()], entries)


@pytest.fixture
def study(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(STUDY)
    return path


@pytest.fixture
def gate(tmp_path):
    path = tmp_path / "gate.py"
    path.write_text(GATE.format(folder=str(tmp_path)))
    return path


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)

    return wait


@pytest.fixture
def stalled_run(study, gate, wait_for):
    """Starts `sim.run` into `out`, and returns its process once a few runs are on disk."""
    started = []

    def start(*options):
        Path("hold").touch()
        command = [sys.executable, "-m", "sim.run", study, "--out", "out", "--plugin", gate]
        process = subprocess.Popen(
            [*command, "--no-report", *options],
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A shell's background job, as this may be, passes on a Ctrl-C that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        started.append(process)
        wait_for(
            lambda: (
                process.poll() is not None
                or (Path("stalled").exists() and any(Path("out/unfinished").glob("*.tasks.arrow")))
            )
        )
        assert process.poll() is None, process.stderr.read()
        return process

    yield start
    Path("hold").unlink(missing_ok=True)
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def assert_same():
    def compare(one, other):
        for name in ("summary.csv", "runs.csv", "classes.csv", "comparisons.csv"):
            assert (one.folder / name).read_bytes() == (other.folder / name).read_bytes()
        assert len(one.tasks)
        pd.testing.assert_frame_equal(one.tasks, other.tasks, check_exact=True)
        pd.testing.assert_frame_equal(one.nodes, other.nodes, check_exact=True)

    return compare
