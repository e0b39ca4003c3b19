"""Tasks per CPU-second in the main scenario, with each built-in policy in turn."""

import time

import sim
from sim.policy.builtin import BUILTIN
from sim.world.world import World

KINDS = ("scheduler", "partitioner", "allocator", "association", "placement", "trajectory")
LOADS = (0.2, 0.3, 0.45)


def speed(kind, name, load):
    choice = {"name": name, "cut": 7} if name == "fixed" else name
    given = {"sweep": None, "terminals.camera.arrivals.p": load, f"policies.{kind}": choice}
    settings, speeds = sim.load("sagsin_3uav", given).point(0).settings, []
    for replication in range(3):
        start = time.process_time()
        reported = len(World(settings, replication).run().tasks)
        simulated = reported * settings.duration / (settings.duration - settings.warmup)
        speeds.append(simulated / (time.process_time() - start))
    return sorted(speeds)[1]


def main():
    print(f"{'p':>31}" + "".join(f"{load:>9}" for load in LOADS))
    for kind in KINDS:
        for name in filter("agent".__ne__, BUILTIN[kind]):  # That one needs a user's weights.
            speeds = "".join(f"{speed(kind, name, load):9,.0f}" for load in LOADS)
            print(f"{kind:12} {name:18}{speeds}")


if __name__ == "__main__":
    main()
