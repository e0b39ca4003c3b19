"""Tasks per CPU-second on one job: sagsim against two SimPy models and Ciw.

12 Poisson terminals at 35/s; 20 ms on the terminal, 200 kbit at 100 Mbit/s, 3 ms on one of 3 UAVs.
The peers keep a row for each task in memory and write nothing. sagsim is timed twice. "In memory"
covers checking the scenario, the run and its table of tasks. "Written" covers all of
`sim.simulate`, which adds the statistics and the result folder. Imports are left out.
"""

import gc
import random
import statistics
import tempfile
import time
from collections import deque
from pathlib import Path

import ciw
import simpy

import sim
from sim.world.world import World

TERMINALS, UAVS, RATE = 12, 3, 35.0
TERMINAL_S, LINK_S, SERVER_S = 0.020, 0.002, 0.003
DURATION_S, ROUNDS = 500, 7


def scenario(duration_s, terminals=TERMINALS, uavs=UAVS):
    return {
        "duration": f"{duration_s} s",
        "radio": {"channel": {"type": "fixed", "rate": "100 Mbit/s"}},
        "uavs": {"relay": {"count": uavs, "max_terminals": terminals // uavs}},
        "terminals": {
            "camera": {"count": terminals, "arrivals": {"type": "poisson", "rate": f"{RATE}/s"}}
        },
        "tasks": {"job": {"terminal_time": "20 ms", "upload": "200 kbit", "server_time": "3 ms"}},
    }


def run_sagsim(duration_s):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        row = sim.simulate(scenario(duration_s), out=out, workers=1, progress=False).summary.iloc[0]
    return int(row["tasks"]), lambda: row["latency_mean_s"]


def run_in_memory(duration_s):
    tasks = World(sim.load(scenario(duration_s)).base).run().tasks
    return len(tasks), lambda: tasks["latency_s"].to_numpy().mean()


def run_callbacks(duration_s):
    """SimPy as an expert would use it for speed: its event queue, and no processes or resources.

    Each task takes four events, and ends as the same row as with a process per task.
    """
    env, rows = simpy.Environment(), []
    timeout, gap_s = env.timeout, random.Random(1).expovariate

    def station(service_s, pass_on):
        """Returns the way in. A task is a tuple, which gains the time when its service starts."""
        waiting, serving = deque(), None

        def join(task, now):
            nonlocal serving
            if serving:
                waiting.append(task)
            else:
                serving = (*task, now)
                timeout(service_s).callbacks.append(finish)

        def finish(_event):
            nonlocal serving
            done, now = serving, env.now
            if waiting:
                serving = (*waiting.popleft(), now)
                timeout(service_s).callbacks.append(finish)
            else:
                serving = None
            pass_on(done, now)

        return join

    def start_source(terminal, join):
        def arrive(_event):
            if (now := env.now) < duration_s:
                join((terminal, now), now)
                timeout(gap_s(RATE)).callbacks.append(arrive)

        timeout(gap_s(RATE)).callbacks.append(arrive)

    servers = [station(SERVER_S, lambda task, now: rows.append((*task, now))) for _ in range(UAVS)]
    for terminal in range(TERMINALS):
        start_source(terminal, station(TERMINAL_S, station(LINK_S, servers[terminal % UAVS])))
    env.run()
    return len(rows), lambda: statistics.fmean(row[-1] - row[1] for row in rows)


def run_process_per_task(duration_s):
    env, rng, rows = simpy.Environment(), random.Random(1), []
    servers = [simpy.Resource(env) for _ in range(UAVS)]

    def task(terminal, processor, link, server):
        arrival = env.now
        with processor.request() as turn:
            yield turn
            started = env.now
            yield env.timeout(TERMINAL_S)
        with link.request() as turn:
            yield turn
            sent = env.now
            yield env.timeout(LINK_S)
        with server.request() as turn:
            yield turn
            served = env.now
            yield env.timeout(SERVER_S)
        rows.append((terminal, arrival, started, sent, served, env.now))

    def source(terminal):
        stations = simpy.Resource(env), simpy.Resource(env), servers[terminal % UAVS]
        while True:
            yield env.timeout(rng.expovariate(RATE))
            if env.now >= duration_s:
                return
            env.process(task(terminal, *stations))

    for terminal in range(TERMINALS):
        env.process(source(terminal))
    env.run()
    return len(rows), lambda: statistics.fmean(row[-1] - row[1] for row in rows)


def run_ciw(duration_s):
    nodes = 2 * TERMINALS + UAVS
    following = [*range(TERMINALS, 2 * TERMINALS)] + [
        2 * TERMINALS + terminal % UAVS for terminal in range(TERMINALS)
    ]
    routers = [ciw.routing.Direct(to=node + 1) for node in following]
    times_s = [TERMINAL_S] * TERMINALS + [LINK_S] * TERMINALS + [SERVER_S] * UAVS
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(RATE) for _ in range(TERMINALS)]
        + [None] * (nodes - TERMINALS),
        service_distributions=[ciw.dists.Deterministic(time_s) for time_s in times_s],
        number_of_servers=[1] * nodes,
        routing=ciw.routing.NetworkRouting(routers + [ciw.routing.Leave() for _ in range(UAVS)]),
    )
    ciw.seed(1)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(duration_s)
    done = simulation.nodes[-1].all_individuals
    return len(done), lambda: statistics.fmean(
        task.data_records[-1].exit_date - task.data_records[0].arrival_date for task in done
    )


def timed(run, duration_s):
    """Tasks per CPU-second, and their mean latency, which is worked out off the clock."""
    gc.collect()  # Or each would pay for clearing away the records of the one before.
    start = time.process_time()
    tasks, latency = run(duration_s)
    return tasks / (time.process_time() - start), latency()


def main():
    ours = {
        "sagsim, in memory": (run_in_memory, DURATION_S),
        "sagsim, written": (run_sagsim, DURATION_S),
    }
    runners = ours | {
        "SimPy, callbacks": (run_callbacks, DURATION_S),
        "SimPy, a process per task": (run_process_per_task, DURATION_S // 5),
        "Ciw": (run_ciw, DURATION_S // 20),
    }
    speeds = {name: [] for name in runners}
    latency_s = {}
    run_sagsim(1)
    for _ in range(ROUNDS):  # In turns, so that a busy machine slows all alike.
        for name, (run, duration_s) in runners.items():
            speed, latency_s[name] = timed(run, duration_s)
            speeds[name].append(speed)
    medians = {name: statistics.median(values) for name, values in speeds.items()}
    print(f"{'':54}sagsim's speed over this")
    print(f"{'':28}{'tasks/CPU-s':>12}{'mean latency':>14}{'in memory':>13}{'written':>11}")
    for name, speed in medians.items():
        in_memory, written = (medians[own] / speed for own in ours)
        ratios = "" if name in ours else f"{in_memory:12.2f}x{written:10.2f}x"
        print(f"{name:28}{speed:12,.0f}{latency_s[name] * 1e3:11.1f} ms{ratios}")


if __name__ == "__main__":
    main()
