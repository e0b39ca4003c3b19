"""CPU time and peak memory of `python -m sim.plot`, for the main job and for ten million tasks."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROW_GROUP_ROWS = 262_144


def run(*arguments: str | Path) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a Python command."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def repeat_tasks(path: Path, total: int) -> None:
    """Repeat each point's tasks as further replications, which is quicker than simulating them."""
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
    with tempfile.TemporaryDirectory() as scratch:
        whole, one_load = Path(scratch, "whole"), Path(scratch, "one_load")
        simulate = ("-m", "sim.run", "sagsin_3uav", "--no-report", "--out")
        run(*simulate, whole)
        # With a single load, the close-up figures have to read every task.
        run(*simulate, one_load, "--set", "terminals.camera.arrivals.p=0.35")
        # In a process of its own, or its memory would count towards the peak of later children.
        run(__file__, one_load / "tasks.parquet")
        imports_s, _ = run("-c", "import sim.report.build")
        print(f"Importing the libraries takes {imports_s:.1f} s of each of these.")
        for name, folder in (("The main job", whole), ("Ten million tasks", one_load)):
            cpu_s, peak_mb = min(run("-m", "sim.plot", folder) for _ in range(2))
            print(f"{name:<18} {cpu_s:5.1f} s of CPU {peak_mb:6.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        repeat_tasks(Path(sys.argv[1]), 10_000_000)
    else:
        main()
