"""Against a real scheduler and worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from sim.experiment.api import simulate
from sim.experiment.results import Results
from sim.experiment.running import cluster
from sim.inputs.errors import InputError
from sim.policy.registry import register

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_process(kind, folder, first, *options):
    source = f"{first}\nfrom distributed.cli.dask_{kind} import main\nmain()"
    command = [sys.executable, "-c", source, *LOOPBACK, *map(str, options)]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Cluster:
    def __init__(self, folder, client, wait_for):
        self.folder, self.client, self.wait_for = folder, client, wait_for
        self.address = client.scheduler.address

    @contextmanager
    def worker(self, first=""):
        count = len(self.client.nthreads())
        options = ["--no-nanny", "--nthreads", 2, "--local-directory", self.folder, self.address]
        with dask_process("worker", self.folder, first, *options) as process:
            self.wait_for(lambda: len(self.client.nthreads()) > count)
            yield process
        self.wait_for(lambda: len(self.client.nthreads()) == count)


@pytest.fixture(scope="module")
def dask(tmp_path_factory, wait_for):
    """One worker, and a scheduler that cannot import sagsim."""
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    hide = "import sys; sys.modules['sim'] = None"
    with dask_process("scheduler", folder, hide, "--port", 0, "--scheduler-file", file):
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            running = Cluster(folder, client, wait_for)
            with running.worker():
                yield running


TRAVELLER = """\
from pathlib import Path
from sim.policy.registry import register
import travel_helper

register("metric", "helper")(lambda tasks: travel_helper.VALUE)
register("metric", "copied")(lambda tasks: "sagsim-" in travel_helper.__file__)

@register("partitioner", "from_file")
class FromFile:
    def __init__(self, weights: str):
        assert Path(weights).read_text() == "0"
        assert ("sagsim-" in weights) == ("sagsim-" in __file__)

    def __call__(self, view):
        return 0
"""


def test_files_and_code_travel_and_a_second_job_gets_its_own(dask, study):
    Path("trace.csv").write_text("time\n0.1\n0.2\n")
    Path("weights.txt").write_text("0")
    Path("traveller.py").write_text(TRAVELLER)
    text = study.read_text().replace(
        "type: poisson, rate: 40/s", "type: trace, rows: copied, file: trace.csv"
    )
    policy = "policies: {partitioner: {name: from_file, weights: weights.txt}}"
    study.write_text(text.partition("sweep:")[0].replace("count: 2", "count: 1") + policy)
    for value in (1, 2):
        Path("travel_helper.py").write_text(f"VALUE = {value}")
        register("metric", "inline")(lambda tasks, value=value: value * len(tasks))
        runs = simulate(study, plugins=["traveller.py"], cluster=dask.address).runs
        found = runs[["tasks", "helper", "copied", "inline"]].to_numpy().tolist()
        assert found == [[2, value, 1, 2 * value]] * 4


def test_a_killed_worker_changes_nothing(dask, study, gate, stalled_run, wait_for, assert_same):
    with dask.worker() as doomed:
        client = stalled_run("--cluster", dask.address)
        wait_for(lambda: str(doomed.pid) in Path("log").read_text().split())
    Path("hold").unlink()
    assert client.wait() == 0
    assert_same(Results.open("out"), simulate(study, plugins=[gate], workers=1))


def test_a_killed_client_resumes(dask, study, gate, stalled_run, assert_same):
    client = stalled_run("--cluster", dask.address)
    client.kill()
    client.wait()
    Path("hold").unlink()
    resumed = simulate(study, out="out", plugins=[gate], resume=True, cluster=dask.address)
    assert_same(resumed, simulate(study, plugins=[gate], workers=1))


def test_a_worker_on_another_version(dask, study):
    with dask.worker("import sim; sim.__version__ = '0.0.1'"):
        with pytest.raises(InputError, match=r"127.0.0.1:\d+ has sagsim 0.0.1, and this machine"):
            simulate(study, out="out", cluster=dask.address)
        assert not Path("out").exists()


def test_a_policy_error_arrives_as_itself(dask, study):
    register("metric", "text")(lambda tasks: "high")
    with pytest.raises(InputError, match="metric 'text' must return one number"):
        simulate(study, cluster=dask.address)


def test_an_unreachable_scheduler(study, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and never listening.
        with pytest.raises(InputError, match="no Dask scheduler answered"):
            simulate(study, out="out", cluster=f"127.0.0.1:{closed.getsockname()[1]}")
    assert not Path("out").exists()


def test_a_local_cluster_listens_on_loopback_only(study, gate, stalled_run, assert_same):
    client = stalled_run("--cluster", "local", "--workers", "1")
    parent = psutil.Process(client.pid)
    listening = [
        connection.laddr.ip
        for process in (parent, *parent.children(recursive=True))
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert set(listening) == {"127.0.0.1"}
    Path("hold").unlink()
    assert (client.communicate()[1], client.returncode) == ("", 0)
    assert_same(Results.open("out"), simulate(study, plugins=[gate], workers=1))
