"""A ten-step fork and join: sagsim against SimPy with callbacks. Then planning 1,000 steps.

12 Poisson terminals at 10/s. A step of 5 ms on the terminal sends 200 kbit at 100 Mbit/s to one
of 3 UAVs, whose 4 workers run eight steps of 1 to 8 ms and then one of 2 ms that joins them.
Both sides keep a row for each task in memory. sagsim's time includes checking the scenario.
"""

import random
import statistics
import time
from collections import deque

import simpy

import sim
from sim.policies.planners import Heft, QueueAware

TERMINALS, UAVS, WORKERS, RATE = 12, 3, 4, 10.0
FIRST_S, LINK_S, LAST_S = 0.005, 0.002, 0.002
PARTS_S = [0.001 * part for part in range(1, 9)]
DURATION_S, ROUNDS = 300, 5


def run_sagsim():
    parts = {
        f"part{k}": {"after": "first", "time": {"relay": f"{s} s"}} for k, s in enumerate(PARTS_S)
    }
    steps = {
        "first": {"time": {"source": f"{FIRST_S} s"}, "output": "200 kbit"},
        **parts,
        "last": {"after": list(parts), "time": {"relay": f"{LAST_S} s"}},
    }
    scenario = {
        "duration": f"{DURATION_S} s",
        "radio": {"channel": {"type": "fixed", "rate": "100 Mbit/s"}},
        "uavs": {"relay": {"count": UAVS, "max_terminals": TERMINALS // UAVS, "workers": WORKERS}},
        "terminals": {
            "camera": {"count": TERMINALS, "arrivals": {"type": "poisson", "rate": f"{RATE}/s"}}
        },
        "tasks": {"job": {"steps": steps}},
    }
    return sim.World(sim.load(scenario).base).run().tasks["latency_s"].to_numpy()


def run_callbacks():
    """SimPy's event queue alone. A task is [arrival, parts still to end]."""
    env, rows = simpy.Environment(), []
    timeout, gap_s = env.timeout, random.Random(1).expovariate

    def station(free):
        waiting = deque()

        def join(service_s, task, pass_on):
            nonlocal free
            if free:
                free -= 1
                timeout(service_s, (task, pass_on)).callbacks.append(finish)
            else:
                waiting.append((service_s, (task, pass_on)))

        def finish(event):
            nonlocal free
            if waiting:
                timeout(*waiting.popleft()).callbacks.append(finish)
            else:
                free += 1
            task, pass_on = event.value
            pass_on(task)

        return join

    def start_source(processor, link, server):
        def arrive(_event):
            if (now := env.now) < DURATION_S:
                processor(FIRST_S, [now, len(PARTS_S)], send)
                timeout(gap_s(RATE)).callbacks.append(arrive)

        def send(task):
            link(LINK_S, task, fork)

        def fork(task):
            for service_s in PARTS_S:
                server(service_s, task, part_ended)

        def part_ended(task):
            task[1] -= 1
            if not task[1]:
                server(LAST_S, task, ended)

        timeout(gap_s(RATE)).callbacks.append(arrive)

    def ended(task):
        rows.append(env.now - task[0])

    servers = [station(WORKERS) for _ in range(UAVS)]
    for terminal in range(TERMINALS):
        start_source(station(1), station(1), servers[terminal % UAVS])
    env.run()
    return rows


def planning_ms(planner, width):
    """The median over five graphs of 1,000 steps, on five nodes."""
    times_ms = []

    def timed(task):
        start = time.process_time()
        placement = planner(task)
        times_ms.append(1e3 * (time.process_time() - start))
        return placement

    sim.register("planner", name := f"timed_{type(planner).__name__.lower()}_{width}")(timed)
    device = {"frequency": "2 GHz"}
    scenario = {
        "duration": "500 s",
        "uavs": {"relay": {"count": 4, "device": device}},
        "links": {"mesh": {"between": ["relay", "relay"], "rate": "100 Mbit/s"}},
        "terminals": {
            "camera": {
                "count": 1,
                "device": device,
                "arrivals": {"type": "periodic", "interval": "100 s"},
            }
        },
        "tasks": {"job": {"graph": {"steps": 1000, "cycles": 1e7, "width": width / 100}}},
        "policies": {"planner": name},
    }
    world = sim.World(sim.load(scenario).base)
    start = time.process_time()
    tasks = world.run().tasks
    return statistics.median(times_ms), 1e3 * (time.process_time() - start) / len(tasks)


def main():
    speeds = {run_sagsim: [], run_callbacks: []}
    run_sagsim()  # So that imports are left out.
    for _ in range(ROUNDS):
        for run, found in speeds.items():
            start = time.process_time()
            latencies_s = run()
            found.append((len(latencies_s) / (time.process_time() - start), latencies_s))
    for run, found in speeds.items():
        speed, mean_s = statistics.median(s for s, _ in found), statistics.fmean(found[0][1])
        print(f"{run.__name__:14} {speed:10,.0f} tasks/CPU-s, mean latency {1e3 * mean_s:.1f} ms")
    ratios = [ours[0] / theirs[0] for ours, theirs in zip(*speeds.values(), strict=True)]
    print(f"ratio {statistics.median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})\n")
    for planner in (Heft(), QueueAware()):
        for width in (20, 50):
            plan_ms, whole_ms = planning_ms(planner, width)
            print(
                f"{type(planner).__name__:10} width {width / 100}: {plan_ms:.0f} ms to plan "
                f"1,000 steps, {whole_ms:.0f} ms to draw, plan and run them"
            )


if __name__ == "__main__":
    main()
