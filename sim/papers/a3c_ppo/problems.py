"""The test problems. Their seeds are apart from those of training, validation and tuning."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from sim.scenario.loading import load
from sim.scenario.schema.settings import Settings
from sim.training.a3c_ppo.rounds import Rounds, read_rounds
from sim.training.a3c_ppo.variety import DEVICES, MODELS

PAPER_SCENARIO, MAIN_SCENARIO = "a3c_ppo_paper", "sagsin_3uav"
TEST_SEED, TUNING_SEED = 1, 100
TEST_ROUNDS = 10  # Of Figure 5.
BATCH_TASKS = 108  # Of Figure 10, fitted to the paper's percentages.
TABLE_3 = {"model": "resnet18-table3"}
MEASURED = [
    *((model, device) for model in MODELS for device in DEVICES[:2]),
    ("resnet18", "jetson-nano-5w"),
    ("resnet18", "epyc-1-thread"),
]


def cell(
    distances_m: Iterable[float],
    tasks: Sequence[dict[str, Any]],
    bandwidth_mhz: float,
    devices: Sequence[str] = ("a3c-ppo-terminal",),
    server: str = "a3c-ppo-uav",
) -> Settings:
    """One UAV under the paper's radio, with a task for each terminal at 0 s."""
    terminals = {
        f"t{k}": {
            "positions": [[math.sqrt(distance_m**2 - 40**2), 0]],
            "device": devices[k % len(devices)],
            "arrivals": {"type": "periodic", "interval": "1 h"},
            "mix": {f"task{k % len(tasks)}": 1},
        }
        for k, distance_m in enumerate(distances_m)
    }
    uav = {"positions": [[0, 0, 40]], "bandwidth": f"{bandwidth_mhz} MHz", "device": server}
    data = {
        "duration": "1 s",
        "radio": {"channel": {"type": "los", "beta0": "-20 dB"}, "noise": "-170 dBm/Hz"},
        "uavs": {"uav": uav | {"workers": "unlimited"}},
        "terminals": terminals,
        "tasks": {f"task{k}": task for k, task in enumerate(tasks)},
    }
    return load(data).base


@cache
def paper_tasks(count: int) -> Rounds:
    """Figure 5: a bandwidth from 20 to 60 MHz for each task, of which it has a third."""
    rounds = read_rounds([load(PAPER_SCENARIO).base])
    return rounds.draw(np.random.default_rng(TEST_SEED), TEST_ROUNDS * count, band_spread=0.5)


@cache
def unseen_hardware(count: int) -> dict[str, Rounds]:
    """Each measured model and terminal, at 50 to 3,000 m, 20 to 60 MHz, and 8 and 32 bits."""
    rng, found = np.random.default_rng(TEST_SEED), {}
    for model, device in MEASURED:
        tasks = [{"model": model, "activation_bits": bits} for bits in (8, 32)]
        cells = [
            cell(rng.uniform(50, 3000, size), tasks, 40, [device], DEVICES[-1])
            for size in (2, 4, 8)
        ]
        found[f"{model} on {device}"] = read_rounds(cells).draw(rng, count, band_spread=0.5)
    return found


@cache
def unequal_sizes(count: int) -> Rounds:
    """2 to 8 terminals at 50 to 3,000 m. The largest upload is 16 to 128 times the smallest."""
    rng, cells = np.random.default_rng(TEST_SEED), []
    for size in rng.integers(2, 9, count):
        span = rng.uniform(4, 7)
        bits = 16_384 * 2 ** np.append([0, span], rng.uniform(0, span, size - 2))
        tasks = [{"upload": f"{round(amount)} bit"} for amount in bits]
        cells.append(cell(rng.uniform(50, 3000, size), tasks, rng.uniform(20, 60)))
    return read_rounds(cells)


@cache
def mixed_models(count: int) -> Rounds:
    """2 to 8 terminals at 50 to 3,000 m, each with its own measured model, device and precision."""
    rng, cells = np.random.default_rng(TEST_SEED), []
    for size in rng.integers(2, 9, count):
        drawn = zip(
            rng.choice(MODELS, size).tolist(), rng.choice([8, 32], size).tolist(), strict=True
        )
        tasks = [{"model": model, "activation_bits": bits} for model, bits in drawn]
        devices = rng.choice(DEVICES[:2], size).tolist()
        distances_m = rng.uniform(50, 3000, size)
        cells.append(cell(distances_m, tasks, rng.uniform(20, 60), devices, DEVICES[-1]))
    return read_rounds(cells)


@cache
def four_terminals(count: int) -> Rounds:
    """Figure 7: the paper's stated area, with four terminals for each UAV and 20 to 60 MHz."""
    changes = {
        "sweep": {},
        "uavs.relay.bandwidth": "40 MHz",
        "uavs.relay.device": "a3c-ppo-uav",
        "terminals.camera.device": "a3c-ppo-terminal",
        "terminals.camera.arrivals.p": 1,
        **{f"tasks.{name}": TABLE_3 for name in ("alert", "survey", "inspect")},
    }
    base = load(MAIN_SCENARIO, changes).base
    runs = [base.model_copy(update={"seed": TEST_SEED + k}) for k in range(1 + count // 10)]
    return read_rounds(runs, 12).draw(np.random.default_rng(TEST_SEED), count, band_spread=0.5)


@cache
def three_distances() -> Rounds:
    """Figure 8."""
    return read_rounds([cell([500, 300, 50], [TABLE_3], 60)])


def one_terminal(interval_ms: int, scheduler: str) -> Settings:
    """Figure 10: tasks at fixed intervals. The mix is fitted to the paper's percentages."""
    kinds = [
        (f"{label}_{service_ms}", service_ms, deadline_ms, share / 3)
        for label, deadline_ms, share in (("urgent", 80, 0.2), ("ordinary", 600, 0.8))
        for service_ms in (8, 27, 42)
    ]
    terminal = {
        "count": 1,
        "arrivals": {"type": "periodic", "interval": f"{interval_ms} ms"},
        "mix": {name: share for name, _, _, share in kinds},
    }
    data = {
        "duration": f"{BATCH_TASKS * interval_ms} ms",
        "seed": TEST_SEED,
        "terminals": {"terminal": terminal},
        "tasks": {
            name: {"terminal_time": f"{service_ms} ms", "deadline": f"{deadline_ms} ms"}
            for name, service_ms, deadline_ms, _ in kinds
        },
        "policies": {"scheduler": scheduler},
    }
    return load(data).base
