"""Run split ResNet18 for real, and simulate the same arrivals from a profile measured just before.

A terminal process computes up to the cut and sends the tensor through a paced socket on 127.0.0.1;
a server process computes the rest, in one case in batches and in another with a second server.
Each has one thread of computation. Use a quiet machine with two cores or more: whatever else runs
slows the real system and not the simulated one.

A second simulation is given each task's real computing times. It predicts nothing, but it tells an
error of the profile from an error of the simulator's queues and link.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from real_system import BLOCKS, RATE_BPS, Batching, really

from sim.experiment.api import simulate
from sim.hardware.batches import batch_timers, with_batches
from sim.hardware.measuring import measure
from sim.hardware.profile import Profile
from sim.hardware.replay import split
from sim.hardware.resnet import resnet18
from sim.hardware.torch_timing import torch_subject
from sim.hardware.writing import profile_yaml

LOADS = {"light": 0.3, "heavy": 0.75, "medium": 0.6}  # Utilisation of the busiest stage.
QUIET_SHARE = 0.95  # Of its computing time, for which a process must have had a core.
REFERENCE = Path(__file__).parent.parent / "results/reference/reality/comparison.csv"


class Case(NamedTuple):
    cuts: tuple[int, ...]
    load: str
    side: int = 224
    seconds: float = 18.0
    batching: Batching = Batching()

    @property
    def label(self) -> str:
        batches = f", batches to {self.batching.most}" * (self.batching.most > 1)
        return " and ".join(map(str, self.cuts)) + batches


# Cut 0 sends the image; 2 follows maxpool, 6 layer2.1, and 9 layer4.0.
CASES = {
    "two-way": [Case((cut,), load) for cut in (0, 6, 9) for load in ("light", "heavy")],
    # A processor gains from batches only on small images, where reading the weights dominates.
    "batching": [Case((0,), "medium", 128, 12.0, Batching(8, 0.005))],
    # The first and last stages may have to share a core, so both are short.
    "three-way": [Case((2, 9), "medium", seconds=15.0)],
}


def simulated(
    trace: pd.DataFrame, node: dict[str, str], batching: Batching | None = None, **settings: Any
) -> np.ndarray:
    """Each task's latency, with one terminal, one server and the paced link between them."""
    server: dict[str, Any] = {"positions": [[0, 0, 50]], **node}
    if batching and batching.most > 1:
        server["batch"] = {"max": batching.most, "wait": f"{batching.wait_s} s"}
    with tempfile.TemporaryDirectory() as folder:
        trace_file = Path(folder, "arrivals.csv")
        trace.to_csv(trace_file, index=False)
        arrivals = {"type": "trace", "file": str(trace_file)}
        scenario = {
            "duration": f"{trace.time.max() + 1} s",
            "radio": {"channel": {"type": "fixed", "rate": f"{RATE_BPS} bit/s"}},
            "uavs": {"server": server},
            "terminals": {"camera": {"count": 1, "arrivals": arrivals, **node}},
            **settings,
        }
        return simulate(scenario, workers=1, progress=False).tasks["latency_s"].to_numpy()


def predicted(profile: Profile, case: Case, arrivals_s: np.ndarray) -> np.ndarray:
    """Latencies from the profile alone, over five draws from its spread."""
    node = {"device": profile.device}
    settings: dict[str, Any] = {
        "tasks": {"frame": {"model": profile.model}},
        "policies": {"partitioner": {"name": "fixed", "cut": case.cuts[0]}},
    }
    if len(case.cuts) > 1:
        settings = {
            "servers": {"shore": {"count": 1, **node}},
            "links": {"backhaul": {"between": ["server", "shore"], "rate": f"{RATE_BPS} bit/s"}},
            "tasks": {"frame": {"model": profile.model, "across": ["source", "server", "shore"]}},
            "policies": {"partitioner": {"name": "fixed", "cut": list(case.cuts)}},
        }
    with tempfile.TemporaryDirectory() as folder:
        profile_file = Path(folder, "profile.yaml")
        profile_file.write_text(profile_yaml(profile), encoding="utf-8")
        return simulated(
            pd.DataFrame({"time": arrivals_s}),
            node,
            case.batching,
            replications=5,
            profiles=[str(profile_file)],
            replay="sample",
            **settings,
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


def profiled(case: Case) -> Profile:
    subject = torch_subject(resnet18(), (1, 3, case.side, case.side), "float32", False, threads=1)
    profile = measure(subject, "resnet18", "this-machine", case.seconds / 6)
    if case.batching.most == 1:
        return profile
    sizes = [2**power for power in range(case.batching.most.bit_length())]
    return with_batches(profile, batch_timers(subject, sizes), case.seconds / 4)


def slowdown(profile: Profile, batch: Any) -> Any:
    """A batch's time over that of one task."""
    return np.interp(batch, *zip(*profile.batch_curve() or [(1, 1.0)], strict=True))


def compare(pools: list[ProcessPoolExecutor], case: Case) -> dict[str, Any]:
    profile = profiled(case)
    costs, most = split(profile, [profile]), case.batching.most
    stages_s = np.diff([costs.terminal_s[cut] for cut in (0, *case.cuts, BLOCKS)])
    stages_s[-1] *= slowdown(profile, most) / most
    links_s = [costs.upload_bits[cut] / RATE_BPS for cut in case.cuts]
    rate_per_s = LOADS[case.load] / max(*stages_s, *links_s)
    tasks = max(round(rate_per_s * case.seconds), 3)
    rng = np.random.default_rng([*case.cuts, list(LOADS).index(case.load)])
    arrivals_s = rng.exponential(1 / rate_per_s, tasks).cumsum()
    real = really(pools, case.cuts, case.side, arrivals_s, case.batching)
    real_s, computing_s = real.latency_s, real.terminal_s + real.server_s
    simulated_s = predicted(profile, case, arrivals_s)
    replayed_s = np.array([np.nan])
    if len(case.cuts) == most == 1:
        replayed_s = replayed(real, costs.upload_bits[case.cuts[0]], arrivals_s)
    return {
        "cut": case.label,
        "load": case.load,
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
        "profile_computing_s": profile.total_s * slowdown(profile, real.batch).mean(),
        "real_batch": len(real) / (1 / real.batch).sum(),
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
        replay = "" if np.isnan(row["replayed_error"]) else f"{100 * row['replayed_error']:+.1f} %"
        lines.append(
            f"| {row['cut']} | {row['load']}, {row['rate_per_s']:.1f}/s | {row['tasks']} "
            f"| {ms['real_mean']} / {ms['simulated_mean']} | {100 * row['error']:+.1f} % "
            f"| {replay} | {ms['real_p95']} / {ms['simulated_p95']} "
            f"| {ms['real_computing']} / {ms['profile_computing']} "
            f"| {100 * row['real_cpu_share']:.0f} % |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=CASES, help="run these, and keep the file's other rows")
    add("--quick", action="store_true", help="one short case of each kind, on a 64 × 64 image")
    add("--out", type=Path, help="the CSV file (default: the reference result)")
    arguments = parser.parse_args()
    kinds = [cases for kind, cases in CASES.items() if kind in (arguments.only or CASES)]
    cases = [case for kind in kinds for case in kind]
    if arguments.quick:
        cases = [kind[len(kind) // 3]._replace(side=64, seconds=0.5) for kind in kinds]

    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in range(3)]
        table = pd.DataFrame([compare(pools, case) for case in cases])
    was_busy = table.profile_limits.any() or table.real_cpu_share.min() < QUIET_SHARE

    if out := arguments.out or (None if arguments.quick else REFERENCE):
        if arguments.only and out.exists():
            table = pd.concat([pd.read_csv(out, dtype={"cut": str}), table])
            table = table.groupby(["cut", "load"], sort=False).tail(1)
        out.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(out, index=False, float_format="%.5g")
    print(markdown(table.to_dict("records")))
    close = (table.error.abs() <= 0.1).sum()
    print(f"\n{close} of {len(table)} means are within 10 %, on {table.processor.iloc[-1]}.")
    if was_busy:
        print("The machine was busy, so the profile could not foresee the computing times.")


if __name__ == "__main__":
    main()
