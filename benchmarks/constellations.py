"""How much faster than real time large constellations run, on one core.

100 ground stations are spread over the Earth between 50° south and north, and make 1,000 tasks a
second. A task crosses a grid of satellites to the nearest of five stations that compute or, in the
harder case, to any other, picked at random. Links and routes are worked out anew each second. Each
case runs in a process of its own, for its memory.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import sim
from sim.world.world import World

CASES = {
    "1,584 satellites, to the nearest of 5": (72, 22, 60, False),
    "1,584 satellites, to any of 100": (72, 22, 60, True),
    "10,000 satellites, to any of 100": (100, 100, 15, True),
}


def network(planes, per_plane, duration_s, to_any=True):
    orbits = {"type": "walker", "altitude": "550 km", "inclination": 53, "phasing": "alternate"}
    station = {"count": 100, "region": {"latitude": [-50, 50]}, "workers": "unlimited"}
    sources = station | {"count": 100 if to_any else 95, "workers": "unlimited" if to_any else 0}
    sources["arrivals"] = {"type": "poisson", "rate": f"{1000 / sources['count']}/s"}
    servers = {"station": sources} | ({} if to_any else {"centre": station | {"count": 5}})
    ground = {"rate": "1 Gbit/s", "min_elevation": 25}
    return {
        "duration": f"{duration_s} s",
        "refresh": {"routes": "1 s"},
        "satellites": {"leo": {"orbits": orbits | {"planes": planes, "per_plane": per_plane}}},
        "servers": servers,
        "links": {
            "grid": {"between": ["leo", "leo"], "rate": "10 Gbit/s", "topology": "grid"},
            **{name: ground | {"between": [name, "leo"]} for name in servers},
        },
        "tasks": {"job": {"upload": "100 kbit", "server_time": "1 ms", "deadline": "200 ms"}},
        "policies": {"placement": "random"} if to_any else {},
    }


def measure(planes, per_plane, duration_s, to_any):
    settings = sim.load(network(planes, per_plane, duration_s, to_any)).point(0).settings
    World(sim.load(network(planes, per_plane, 0.01, to_any)).base).run()  # Imports are not timed.

    start = time.process_time()
    run = World(settings).run()
    spent_s = time.process_time() - start
    tasks = run.tasks.to_pandas()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    on_time, mean_ms = (tasks.status == "on_time").mean(), 1e3 * tasks.latency_s.mean()
    return (
        f"{duration_s / spent_s:5.1f}x real time in {peak_mb:,.0f} MB; {len(tasks):,} tasks, "
        f"{on_time:.1%} on time, {mean_ms:.0f} ms on average"
    )


def main():
    for name, case in CASES.items():
        with ProcessPoolExecutor(1) as process:
            print(f"{name:40}{process.submit(measure, *case).result()}")


if __name__ == "__main__":
    main()
