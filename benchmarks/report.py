"""The commands around the simulation: start-up, input errors, and figures for large results."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROW_GROUP_ROWS = 262_144
BAD_INPUT = 2
THOUSAND_POINTS = {
    "terminals.camera.arrivals.p": [step / 100 for step in range(1, 51)],
    "uavs.relay.bandwidth": ["5 MHz", "10 MHz", "20 MHz", "40 MHz"],
    "policies.scheduler": ["fcfs", "wrt", "wrt_wt", "weighted_priority", "triage"],
}


def measure(name: str, *arguments: str | Path, expected: int = 0) -> None:
    """Print the times and peak memory of a `sagsim` command in a new process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "sim", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if expected else None,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if os.waitstatus_to_exitcode(status) != expected:
        sys.exit(f"{arguments} did not end with status {expected}")
    print(f"{name:<44} {wall_s:6.2f} {cpu_s:6.2f} {usage.ru_maxrss / 1e3:8.0f}", flush=True)


def repeat_tasks(path: Path, total: int) -> None:
    """Repeat each point's tasks as further replications, which is quicker than simulating them."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    tasks = pq.read_table(path)
    points = pc.unique(tasks["point"]).to_pylist()
    column = tasks.schema.get_field_index("replication")
    with pq.ParquetWriter(path, tasks.schema) as writer:
        for point in points:
            own = tasks.filter(pc.equal(tasks["point"], point))
            span = pc.max(own["replication"]).as_py() + 1
            copies = [
                own.set_column(column, "replication", pc.add(own["replication"], span * copy))
                for copy in range(total // len(points) // len(own) + 1)
            ]
            writer.write_table(pa.concat_tables(copies)[: total // len(points)], ROW_GROUP_ROWS)


def main() -> None:
    print(f"{'':<44} wall s  CPU s  peak MB")
    measure("--help", "run", "--help")
    measure("check", "check", "sagsin_3uav")
    run = ("run", "sagsin_3uav")
    measure("An input error in run", *run, "--set=policies.scheduler=efd", expected=BAD_INPUT)
    question = ("--vary=uavs.relay.count", "--between", "3", "8", "--target=99")
    measure("An input error in plan", "plan", "sagsin_3uav", *question, expected=BAD_INPUT)
    with tempfile.TemporaryDirectory() as scratch:
        whole, wide, long = (Path(scratch, name) for name in ("whole", "wide", "long"))
        measure("The main job, with its report", *run, "--out", whole)
        measure("  its report alone", "plot", whole)
        brief = ("--set=duration=1.2 s", "--set=replications=1")
        sweep = f"--set=sweep={json.dumps(THOUSAND_POINTS)}"
        measure("1,000 points of 1.2 s, with their report", *run, *brief, sweep, "--out", wide)
        measure("  their report alone", "plot", wide)
        # With a single load, the close-up figures have to read every task.
        one_load = ("--set=terminals.camera.arrivals.p=0.35", "--no-report", "--out", long)
        subprocess.run(
            [sys.executable, "-m", "sim", *run, *one_load], check=True, capture_output=True
        )
        # In a process of its own, or its memory would count towards the peak of later children.
        subprocess.run([sys.executable, __file__, long / "tasks.parquet"], check=True)
        measure("The report for ten million tasks", "plot", long)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        repeat_tasks(Path(sys.argv[1]), 10_000_000)
    else:
        main()
