"""The planner `queue_aware` against `heft` under load, and against `exhaustive` when idle.

Twelve terminals, three UAVs and a shore server. Each network but the first is drawn from its
seed, as its graphs are. The planner's defaults were chosen on networks 0 and 1, and on no other.
Every number is assumed. A task may take 2.5 times heft's mean latency when idle.
The load is raised until `heft`, under its best scheduler, misses a tenth of the deadlines.
"""

import math
import sys

import numpy as np

import sim

NETWORKS = range(8)
SCHEDULERS = ("fcfs", "edf", "sjf", "triage", "critical_path")
TASKS, IDLE_TASKS = 1500, 240
HEFT_WITH_QUEUES = {"name": "heft", "queues": True}


def network(seed):
    rng = np.random.default_rng(seed)

    def about(middle, spread=2.0):
        return middle * spread ** rng.uniform(-1, 1) if seed else middle

    def computer(ghz, **more):
        return {"device": {"frequency": f"{about(ghz)} GHz"}, **more}

    def link(other, mbit, delay_ms):
        rate, delay = f"{about(mbit)} Mbit/s", f"{about(delay_ms)} ms"
        return {"between": ["relay", other], "rate": rate, "delay": delay}

    graph = {"cycles": 5e7, "ccr": about(0.5, 3), "width": about(0.5, 1.4), "density": about(0.4)}
    return {
        "seed": seed,
        "radio": {"downlink": {"rate": f"{about(100)} Mbit/s"}},
        "terminals": {"camera": computer(1, count=12)},
        "uavs": {"relay": computer(4, count=3)},
        "servers": {"shore": computer(10, count=1, workers=int(about(2.5)))},
        "links": {"mesh": link("relay", 80, 1), "backhaul": link("shore", 40, 5)},
        "tasks": {"job": {"graph": graph, "result": "50 kbit"}},
    }


def run(seed, arrivals, duration_s, steps, deadline_s, planner, scheduler="fcfs"):
    data = network(seed)
    data["terminals"]["camera"]["arrivals"] = arrivals
    data["tasks"]["job"]["graph"]["steps"] = {"uniform": steps}
    data["tasks"]["job"]["deadline"] = deadline_s and f"{deadline_s} s"
    data |= {
        "duration": f"{duration_s} s",
        "policies": {"planner": planner, "scheduler": scheduler},
    }
    return sim.World(sim.load(data).base).run().tasks


def idle_s(seed, steps, planner):
    arrivals = {"type": "poisson", "rate": "0.00001/s"}
    tasks = run(seed, arrivals, IDLE_TASKS / 12e-5, steps, None, planner)
    return tasks["latency_s"].to_numpy().mean()


def missed(seed, rate, deadline_s, planner, scheduler):
    arrivals = {"type": "poisson", "rate": f"{rate}/s"}
    tasks = run(seed, arrivals, TASKS / (12 * rate), [10, 30], deadline_s, planner, scheduler)
    return np.mean(tasks["status"].to_numpy() != "on_time")


def at_best(seed, rate, deadline_s, planner):
    return min((missed(seed, rate, deadline_s, planner, each), each) for each in SCHEDULERS)


def load_for_a_tenth(seed, deadline_s):
    low, high = 0.2, 5.0
    for _ in range(7):
        rate = math.sqrt(low * high)
        low, high = (
            (rate, high) if at_best(seed, rate, deadline_s, "heft")[0] < 0.1 else (low, rate)
        )
    return math.sqrt(low * high)


def main():
    print("network  tasks/s   missed: heft, heft with queues, queue_aware   idle: over exhaustive")
    for seed in map(int, sys.argv[1:] or NETWORKS):
        deadline_s = 2.5 * idle_s(seed, [10, 30], "heft")
        rate = load_for_a_tenth(seed, deadline_s)
        found = [
            at_best(seed, rate, deadline_s, p) for p in ("heft", HEFT_WITH_QUEUES, "queue_aware")
        ]
        best_s, heft_s, ours_s = (
            idle_s(seed, [4, 6], p) for p in ("exhaustive", "heft", "queue_aware")
        )
        misses = "  ".join(f"{share:5.1%} {scheduler:13}" for share, scheduler in found)
        over = f"heft {heft_s / best_s - 1:+.1%}, queue_aware {ours_s / best_s - 1:+.1%}"
        print(f"{seed:7}  {12 * rate:7.1f}   {misses} {over}", flush=True)


if __name__ == "__main__":
    main()
