"""A long sweep of short runs: its memory, its CPU time outside simulation, and a second worker.

    python benchmarks/sweep.py [RUNS]

Each case is `python -m sim.run --no-report` in a new process, so start-up and writing count.
Needs ten minutes and 8 GB of temporary disk at the default size,
and Linux for the workers' figures.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

REPLICATIONS = 10
TASKS_IN_A_RUN = 5_000

# Adds up the CPU time of building and running each world, in whichever process does it.
STOPWATCH = """\
import os, time
from sim.world.world import World

log = open(os.path.join(os.environ["STOPWATCH"], f"{os.getpid()}.cpu"), "a", buffering=1)

def timed(method):
    def wrapper(*arguments, **options):
        start = time.thread_time()
        result = method(*arguments, **options)
        print(time.thread_time() - start, file=log)
        return result
    return wrapper

World.__init__, World.run = timed(World.__init__), timed(World.run)
"""


@dataclass
class Measured:
    wall_s: float
    cpu_s: float
    simulation_s: float
    peak_mb: float


def scenario(runs: int) -> dict[str, object]:
    """The job of the speed benchmark, with a seed for each point."""
    return {
        "duration": f"{TASKS_IN_A_RUN / (12 * 35)} s",
        "replications": REPLICATIONS,
        "radio": {"channel": {"type": "fixed", "rate": "100 Mbit/s"}},
        "uavs": {"relay": {"count": 3, "max_terminals": 4}},
        "terminals": {"camera": {"count": 12, "arrivals": {"type": "poisson", "rate": "35/s"}}},
        "tasks": {"job": {"terminal_time": "20 ms", "upload": "200 kbit", "server_time": "3 ms"}},
        "sweep": {"seed": list(range(max(1, runs // REPLICATIONS)))},
    }


def measure(runs: int, workers: int) -> Measured:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sweep.yaml").write_text(json.dumps(scenario(runs)))
        (folder / "stopwatch.py").write_text(STOPWATCH)
        command = [sys.executable, "-m", "sim.run", "sweep.yaml", "--out=out", "--no-report"]
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--plugin=stopwatch.py", f"--workers={workers}"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"STOPWATCH": name},
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if status:
            sys.exit("the sweep failed")
        logs = (log.read_text().split() for log in folder.glob("*.cpu"))
        simulation_s = sum(float(line) for log in logs for line in log)
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Measured(wall_s, usage.ru_utime + usage.ru_stime, simulation_s, peak_mb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=10_000)
    runs = parser.parse_args().runs
    print(f"Runs of {TASKS_IN_A_RUN:,} tasks")
    print("  runs  workers  wall s   CPU s  outside simulation  peak MB")
    walls = []
    for size, workers in ((runs // 10, 1), (runs // 10, 2), (runs, 1)):
        found = measure(size, workers)
        walls.append(found.wall_s)
        print(
            f"{size:6,}  {workers:7}  {found.wall_s:6.1f}  {found.cpu_s:6.1f}"
            f"  {1 - found.simulation_s / found.cpu_s:18.1%}  {found.peak_mb:7.0f}",
            flush=True,
        )
    print(f"Speed-up from a second worker: {walls[0] / walls[1]:.2f}x")


if __name__ == "__main__":
    main()
