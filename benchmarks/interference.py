"""What interference costs: the CPU time of a run with it, over that of the same run without.

100 UAVs of 20 MHz on one band serve 2,000 terminals over 10 km x 10 km. Each terminal sends one
task a second, of a size that sets how many are on the air at once.
"""

import gc
import time

import sim
from sim.world.world import World

NETWORK = {
    "duration": "60 s",
    "area": ["10 km", "10 km"],
    "radio": {"channel": {"type": "al_hourani", "frequency": "2 GHz", "environment": "suburban"}},
    "terminals": {"sensor": {"count": 2000, "arrivals": {"type": "poisson", "rate": "1/s"}}},
    "uavs": {"relay": {"count": 100, "bandwidth": "20 MHz"}},
    "tasks": {"frame": {"upload": "200 kbit", "server_time": "5 ms", "deadline": "500 ms"}},
}
MOVING = {
    "duration": "20 s",
    "refresh.handover": "1 s",
    "terminals.sensor.mobility": {"type": "random_waypoint", "speed": "5 m/s"},
    "uavs.relay.mobility": {"type": "gauss_markov", "speed": "15 m/s"},
}
CASES = {
    "200 kbit": {},
    "1 Mbit": {"tasks.frame.upload": "1 Mbit"},
    "200 kbit, exact": {"radio.tolerance": 0},
    "200 kbit, shared among senders": {"policies.allocator": "equal_active"},
    "200 kbit, all moving": MOVING,
}


def timed(settings):
    gc.collect()
    start = time.process_time()
    run = World(settings).run()
    on_air = run.tasks["link_s"].to_numpy().sum() / settings.duration
    return time.process_time() - start, on_air


def main():
    for name, changes in CASES.items():
        pair = [
            sim.load(NETWORK, changes | {"radio.interference": on}).point(0).settings
            for on in (False, True)
        ]
        # In turn, and the best of each, so that other work on the machine favours neither.
        rounds = [[timed(settings) for settings in pair] for _ in range(5)]
        (plain_s, _), (coupled_s, on_air) = map(min, zip(*rounds, strict=True))
        print(
            f"{name:32}{coupled_s / plain_s:5.1f}x: {coupled_s:.2f} s against {plain_s:.2f} s,"
            f" with {on_air:.0f} on the air"
        )


if __name__ == "__main__":
    main()
