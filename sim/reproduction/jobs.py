"""The runs of a reproduction: on every core, each kept as it ends, so that a study resumes."""

import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sim
from sim.experiment.folder import require_empty, write_json
from sim.experiment.workers import process_pool, worker_count
from sim.inputs.errors import InputError
from sim.inputs.stored import FORMAT_VERSION, read_record

RUNS = "runs"


@dataclass(frozen=True)
class Job:
    """`function(checkpoint, **arguments)`, a module's function from plain data to plain data.

    `checkpoint` is a path for `sim.training.fitting.fit`, removed when the job ends. A kept result
    is used again only for the same name, arguments and version of sagsim.
    """

    name: str
    function: Callable[..., Any]
    arguments: Mapping[str, Any]

    def path(self, out: Path) -> Path:
        identity = json.dumps([sim.__version__, self.arguments], sort_keys=True)
        digest = hashlib.sha256(identity.encode()).hexdigest()[:10]
        return out / RUNS / f"{self.name}-{digest}.json"


def open_study(out: Path, name: str) -> None:
    """Claim an empty folder, or accept one that this same study has used."""
    marker = out / RUNS / "study.json"
    if marker.is_file():
        if (other := read_record(marker).get("study")) != name:
            raise InputError(f"the folder holds {other}, not {name}; choose another", file=out)
        return
    require_empty(out)
    try:
        marker.parent.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot write results here: {error.strerror}", file=out) from None
    write_json(marker, {"format_version": FORMAT_VERSION, "study": name})


def run_jobs(jobs: Sequence[Job], out: Path, workers: int | None) -> dict[str, Any]:
    """Each job's result by its name. Jobs start in the order given."""
    waiting = [job for job in jobs if not job.path(out).exists()]
    for done, name in enumerate(_finish(waiting, out, workers), len(jobs) - len(waiting) + 1):
        print(f"[{done}/{len(jobs)}] {name}", file=sys.stderr, flush=True)
    return {job.name: read_record(job.path(out))["result"] for job in jobs}


def _finish(jobs: Sequence[Job], out: Path, workers: int | None) -> Iterator[str]:
    count = worker_count(workers, len(jobs), math.inf)
    if count == 1:
        yield from (_run(job, out) for job in jobs)
        return
    with process_pool(count) as pool:
        futures = [pool.submit(_run, job, out) for job in jobs]
        yield from (future.result() for future in as_completed(futures))
        pool.shutdown()  # Gently, so that a worker can end any A3C workers of its own.


def _run(job: Job, out: Path) -> str:
    path = job.path(out)
    checkpoint = path.with_suffix(".safetensors")
    result = job.function(checkpoint, **job.arguments)
    write_json(path, {"format_version": FORMAT_VERSION, "result": result})
    checkpoint.unlink(missing_ok=True)
    return job.name
