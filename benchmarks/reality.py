"""Run split ResNet18 for real, and simulate the same arrivals from a profile measured just before.

A terminal process computes up to the cut and sends the tensor through a paced socket on 127.0.0.1;
a server process computes the rest. Each has one thread of computation. Use a quiet machine with
two cores or more: whatever else runs slows the real system and not the simulated one.

A second simulation is given each task's real computing times. It predicts nothing, but it tells an
error of the profile from an error of the simulator's queues and link.
"""

import argparse
import multiprocessing
import os
import queue
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn

from sim.experiment.api import simulate
from sim.hardware.measuring import measure
from sim.hardware.profile import Profile
from sim.hardware.replay import split
from sim.hardware.resnet import resnet18
from sim.hardware.torch_timing import torch_subject
from sim.hardware.writing import profile_yaml

RATE_BPS = 200e6
CUTS = (0, 6, 9)  # The image itself, after layer2.1, and after layer4.0.
LOADS = {"light": 0.3, "heavy": 0.75}  # Utilisation of the busiest of the three stages.
CHUNK_BYTES = 32_768
TIMEOUT_S = 60
QUIET_SHARE = 0.95  # Of its computing time, for which a process must have had a core.
REFERENCE = Path(__file__).parent.parent / "results/reference/reality/comparison.csv"


class Span(NamedTuple):
    """One task's computation in one process."""

    started_s: float
    finished_s: float
    cpu_s: float


@contextmanager
def timed(spans: list[Span]) -> Iterator[None]:
    started_s, cpu_s = time.monotonic(), time.thread_time()
    yield
    cpu_s = time.thread_time() - cpu_s  # A system call, in which the core can be lost: so first.
    spans.append(Span(started_s, time.monotonic(), cpu_s))


def halves(cut: int) -> tuple[nn.Module, nn.Module]:
    """ResNet18 before and after a cut, numbered as in its profile."""
    model: Any = resnet18().eval()
    residual = [block for stage in model[4:8] for block in stage]
    blocks = [model[:3], model.maxpool, *residual, model[8:10], model.fc]
    return nn.Sequential(*blocks[:cut]), nn.Sequential(*blocks[cut:])


def prepare(core: int, cut: int, side: int) -> tuple[Callable[[], torch.Tensor], Any]:
    """Keep this process on a core of its own. Gives the terminal's work and the server's."""
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[core % len(cores)]})
    head, tail = halves(cut)
    image = torch.randint(256, (1, 3, side, side), dtype=torch.uint8)
    like = head(image / 255) if cut else image

    def on_terminal() -> torch.Tensor:
        return head(image / 255) if cut else image

    def on_server(payload: bytearray) -> None:
        tensor = torch.frombuffer(payload, dtype=like.dtype).view(like.shape)
        tail(tensor if cut else tensor / 255)

    for _ in range(3):
        on_server(bytearray(on_terminal().numpy().tobytes()))
    return on_terminal, on_server


def sleep_until(moment_s: float) -> None:
    time.sleep(max(moment_s - time.monotonic(), 0))


def run_terminal(
    link: socket.socket, cut: int, side: int, arrivals_s: np.ndarray
) -> tuple[float, list[Span]]:
    """Gives the time at which the arrivals began, and when each task was computed."""
    on_terminal, _ = prepare(0, cut, side)
    ready: queue.SimpleQueue[memoryview] = queue.SimpleQueue()

    def send_all() -> None:
        for _ in arrivals_s:
            payload = ready.get(timeout=TIMEOUT_S)
            started_s = time.monotonic()
            for first in range(0, len(payload), CHUNK_BYTES):
                chunk = payload[first : first + CHUNK_BYTES]
                sleep_until(started_s + (first + len(chunk)) * 8 / RATE_BPS)
                link.sendall(chunk)

    link.settimeout(TIMEOUT_S)
    link.recv(1)  # The server is warm.
    sender = threading.Thread(target=send_all, daemon=True)
    sender.start()
    origin_s, spans = time.monotonic(), list[Span]()
    for arrival_s in arrivals_s:
        sleep_until(origin_s + arrival_s)
        with timed(spans):
            tensor = on_terminal()
        ready.put(tensor.numpy().data.cast("B"))
    sender.join()
    return origin_s, spans


def run_server(link: socket.socket, cut: int, side: int, tasks: int) -> list[Span]:
    on_terminal, on_server = prepare(1, cut, side)
    size = on_terminal().nbytes
    received: queue.SimpleQueue[bytearray] = queue.SimpleQueue()

    def receive_all() -> None:
        with link.makefile("rb") as stream:
            for _ in range(tasks):
                payload = bytearray(size)
                if stream.readinto(payload) < size:
                    raise ConnectionError("the terminal stopped sending")
                received.put(payload)

    link.settimeout(TIMEOUT_S)
    threading.Thread(target=receive_all, daemon=True).start()
    link.sendall(b"!")
    spans: list[Span] = []
    for _ in range(tasks):
        payload = received.get(timeout=TIMEOUT_S)
        with timed(spans):
            on_server(payload)
    return spans


def really(
    pools: list[ProcessPoolExecutor], cut: int, side: int, arrivals_s: np.ndarray
) -> pd.DataFrame:
    """A row for each task: its latency, its time on either side, and the CPU time within those."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as near,
        listener.accept()[0] as far,
    ):
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        terminal = pools[0].submit(run_terminal, near, cut, side, arrivals_s)
        server = pools[1].submit(run_server, far, cut, side, len(arrivals_s))
        origin_s, spans = terminal.result()
        head, tail = pd.DataFrame(spans), pd.DataFrame(server.result())
    return pd.DataFrame(
        {
            "latency_s": tail.finished_s - origin_s - arrivals_s,
            "terminal_s": head.finished_s - head.started_s,
            "server_s": tail.finished_s - tail.started_s,
            "cpu_s": head.cpu_s + tail.cpu_s,
        }
    )


def simulated(trace: pd.DataFrame, node: dict[str, str], **settings: Any) -> np.ndarray:
    """Each task's latency, with one terminal, one server and the paced link between them."""
    with tempfile.TemporaryDirectory() as folder:
        trace_file = Path(folder, "arrivals.csv")
        trace.to_csv(trace_file, index=False)
        arrivals = {"type": "trace", "file": str(trace_file)}
        scenario = {
            "duration": f"{trace.time.max() + 1} s",
            "radio": {"channel": {"type": "fixed", "rate": f"{RATE_BPS} bit/s"}},
            "uavs": {"server": {"positions": [[0, 0, 50]], **node}},
            "terminals": {"camera": {"count": 1, "arrivals": arrivals, **node}},
            **settings,
        }
        return simulate(scenario, workers=1, progress=False).tasks["latency_s"].to_numpy()


def predicted(profile: Profile, cut: int, arrivals_s: np.ndarray) -> np.ndarray:
    """Latencies from the profile alone, over five draws from its spread."""
    with tempfile.TemporaryDirectory() as folder:
        profile_file = Path(folder, "profile.yaml")
        profile_file.write_text(profile_yaml(profile), encoding="utf-8")
        return simulated(
            pd.DataFrame({"time": arrivals_s}),
            {"device": profile.device},
            replications=5,
            profiles=[str(profile_file)],
            replay="sample",
            tasks={"frame": {"model": profile.model}},
            policies={"partitioner": {"name": "fixed", "cut": cut}},
        )


def replayed(real: pd.DataFrame, upload_bits: float, arrivals_s: np.ndarray) -> np.ndarray:
    """Latencies when each task computes for as long as it really did."""
    tasks = {
        f"frame-{index}": {
            "terminal_time": f"{terminal_s} s",
            "upload": f"{upload_bits} bit",
            "server_time": f"{server_s} s",
        }
        for index, (terminal_s, server_s) in enumerate(real[["terminal_s", "server_s"]].to_numpy())
    }
    trace = pd.DataFrame({"time": arrivals_s, "task": list(tasks)})
    return simulated(trace, {}, replications=1, tasks=tasks)


def compare(
    pools: list[ProcessPoolExecutor], cut: int, load: str, side: int, seconds: float
) -> dict[str, Any]:
    subject = torch_subject(resnet18(), (1, 3, side, side), "float32", cuda=False, threads=1)
    profile = measure(subject, "resnet18", "this-machine", seconds / 6)
    costs = split(profile, [profile])
    busiest_s = max(
        costs.terminal_s[cut],
        costs.upload_bits[cut] / RATE_BPS,
        costs.server_s[profile.device][cut],
    )
    rate_per_s = LOADS[load] / busiest_s
    tasks = max(round(rate_per_s * seconds), 3)
    rng = np.random.default_rng([cut, list(LOADS).index(load)])
    arrivals_s = rng.exponential(1 / rate_per_s, tasks).cumsum()
    real = really(pools, cut, side, arrivals_s)
    real_s, computing_s = real.latency_s, real.terminal_s + real.server_s
    simulated_s = predicted(profile, cut, arrivals_s)
    replayed_s = replayed(real, costs.upload_bits[cut], arrivals_s)
    return {
        "cut": cut,
        "load": load,
        "rate_per_s": rate_per_s,
        "tasks": tasks,
        "real_mean_s": real_s.mean(),
        "simulated_mean_s": simulated_s.mean(),
        "error": simulated_s.mean() / real_s.mean() - 1,
        "replayed_mean_s": replayed_s.mean(),
        "replayed_error": replayed_s.mean() / real_s.mean() - 1,
        "real_p95_s": np.quantile(real_s, 0.95),
        "simulated_p95_s": np.quantile(simulated_s, 0.95),
        "real_computing_s": computing_s.mean(),
        "profile_computing_s": profile.total_s,
        "real_cpu_share": real.cpu_s.sum() / computing_s.sum(),
        "processor": profile.provenance.settings["processor"],
        "runtime": profile.provenance.settings["runtime"],
        "profile_limits": profile.provenance.limits,
    }


def markdown(rows: list[dict[str, Any]]) -> str:
    lines = [
        "| Cut | Load | Tasks | Mean, real / simulated (ms) | Error | Replay error "
        "| 95th percentile, real / simulated (ms) | Computing, real / profile (ms) | Core share |",
        "|---|---|---|---|---|---|---|---|---|",
    ]
    for row in rows:
        ms = {key[:-2]: f"{1e3 * value:.1f}" for key, value in row.items() if key.endswith("_s")}
        lines.append(
            f"| {row['cut']} | {row['load']}, {row['rate_per_s']:.1f}/s | {row['tasks']} "
            f"| {ms['real_mean']} / {ms['simulated_mean']} | {100 * row['error']:+.1f} % "
            f"| {100 * row['replayed_error']:+.1f} % | {ms['real_p95']} / {ms['simulated_p95']} "
            f"| {ms['real_computing']} / {ms['profile_computing']} "
            f"| {100 * row['real_cpu_share']:.0f} % |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one short case, on a 64 × 64 image")
    parser.add_argument("--out", type=Path, help="the CSV file (default: the reference result)")
    arguments = parser.parse_args()
    side, seconds = (64, 0.5) if arguments.quick else (224, 18.0)
    cases = [(6, "light")] if arguments.quick else [(cut, load) for cut in CUTS for load in LOADS]

    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as terminal, ProcessPoolExecutor(1, spawn) as server:
        pools = [terminal, server]
        rows = [compare(pools, cut, load, side, seconds) for cut, load in cases]

    print(markdown(rows))
    close = sum(abs(row["error"]) <= 0.1 for row in rows)
    print(f"\n{close} of {len(rows)} means are within 10 %, on {rows[0]['processor']}.")
    if any(row["profile_limits"] or row["real_cpu_share"] < QUIET_SHARE for row in rows):
        print("The machine was busy, so the profile could not foresee the computing times.")
    if out := arguments.out or (None if arguments.quick else REFERENCE):
        out.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(rows).to_csv(out, index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
