"""How the cost of a task changes with the network's size, the run's length and overload."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from headline import RATE, run_sagsim, scenario

import sim
from sim.policy.builtin import BUILTIN
from sim.world.world import World


def microseconds_a_task(data):
    """Building the world, running it and making its tables; the least of three."""
    settings, costs = sim.load(data).point(0).settings, []
    for _ in range(3):
        start = time.process_time()
        tasks = len(World(settings).run().tasks)
        costs.append((time.process_time() - start) / tasks * 1e6)
    return min(costs)


def network_size():
    print("µs a task, in runs of 350,000 tasks")
    for terminals in (12, 1_000, 10_000):
        data = scenario(350_000 / (terminals * RATE), terminals, terminals // 4)
        print(f"{terminals:>8,} terminals {microseconds_a_task(data):6.1f}")


def overload():
    print("µs a task, with twice the work that one server can do, and late tasks finished")
    print(f"{'tasks':>20}{2_000:>8,}{20_000:>8,}")
    for scheduler in BUILTIN["scheduler"]:
        costs = []
        for tasks in (2_000, 20_000):
            data = scenario(tasks / RATE, 1, 1) | {"policies": {"scheduler": scheduler}}
            time_s = {"exponential": f"{2 / RATE} s"}
            data["tasks"] = {"job": {"server_time": time_s, "deadline": "500 ms"}}
            costs.append(microseconds_a_task(data))
        print(f"{scheduler:>20}{costs[0]:8.1f}{costs[1]:8.1f}")


def peak_megabytes(tasks):
    run_sagsim(tasks / (12 * RATE))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    # First, since a child's peak starts from its parent's size.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        print(f"A million tasks, written: {fresh.submit(peak_megabytes, 1e6).result():.0f} MB")
    network_size()
    overload()


if __name__ == "__main__":
    main()
