"""How much faster than real time a large moving network runs, on one core.

100 UAVs of 20 MHz and 2,000 terminals all move. Each terminal sends 200 kbit a second. Links are
refreshed every 100 ms, and handovers and routes every second. Tasks run on the UAVs, or else all
go through 66 satellites to the shore.
"""

import time

import sim
from sim.world.world import World

DURATION_S = 20
ORBITS = {"altitude": "780 km", "inclination": "86.4 deg", "planes": 6, "per_plane": 11}
NETWORK = {
    "duration": f"{DURATION_S} s",
    "area": ["10 km", "10 km"],
    "refresh": {"links": "100 ms", "handover": "1 s", "routes": "1 s"},
    "radio": {"channel": {"type": "al_hourani", "frequency": "2 GHz", "environment": "suburban"}},
    "terminals": {
        "sensor": {
            "count": 2000,
            "arrivals": {"type": "poisson", "rate": "1/s"},
            "mobility": {"type": "random_waypoint", "speed": "5 m/s"},
        }
    },
    "uavs": {
        "relay": {
            "count": 100,
            "bandwidth": "20 MHz",
            "mobility": {"type": "gauss_markov", "speed": "15 m/s"},
        }
    },
    "satellites": {"leo": {"orbits": {"type": "walker", "pattern": "star", **ORBITS}}},
    "servers": {"shore": {"positions": [["200 km", 0]], "workers": "unlimited"}},
    "links": {
        "up": {"between": ["relay", "leo"], "rate": "50 Mbit/s"},
        "down": {"between": ["leo", "shore"], "rate": "1 Gbit/s"},
    },
    "tasks": {"frame": {"upload": "200 kbit", "server_time": "5 ms", "deadline": "500 ms"}},
}
FADING = {"k": "10 dB", "speed": "15 m/s", "frequency": "2 GHz"}
CASES = {
    "on the UAVs": {},
    "by satellite": {"uavs.relay.workers": 0},
    "on the UAVs, with fading": {"radio.fading": FADING},
}


def main():
    for name, changes in CASES.items():
        settings, times_s = sim.load(NETWORK, changes).point(0).settings, []
        for _ in range(3):
            start = time.process_time()
            run = World(settings).run()
            times_s.append(time.process_time() - start)
        on_time = (run.tasks["status"].to_pandas() == "on_time").mean()
        print(
            f"{name:26}{DURATION_S / sorted(times_s)[1]:5.1f}x real time; {len(run.tasks):,} tasks,"
            f" {on_time:.1%} on time, {run.metrics['handovers']} handovers"
        )


if __name__ == "__main__":
    main()
