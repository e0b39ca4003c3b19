"""CPU time of the channel, motion and orbit models, and of reading a track of a million rows."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from sim.inputs.model import validate
from sim.physics.globe import Globe
from sim.scenario.schema.channels import Channel
from sim.scenario.schema.constellations import Orbits
from sim.scenario.schema.fading import Fading, Shadowing
from sim.scenario.schema.mobility import Mobility, Start
from sim.world.network.sight import Sites, in_view

RNG = np.random.default_rng(1)
SHIP, UAV = (0.0, 0.0, 10.0), (700.0, 300.0, 90.0)
START = Start(0, 1, SHIP, (1000.0, 1000.0), None, 1e4, RNG)
ROWS = 1_000_000


def report(name: str, call: Callable[[float], object], calls: int = 50_000) -> None:
    """Print the time of a call, with the clock moving on by 100 ms each time."""
    times_s = [step / 10 for step in range(calls)]
    begin = time.process_time()
    for t_s in times_s:
        call(t_s)
    print(f"{name:44}{(time.process_time() - begin) / calls * 1e6:9.2f} µs")


def section(kind: Any, **data: object) -> Any:
    return validate(TypeAdapter(kind), data)


def radio() -> None:
    for kind in ("los", "free_space", "al_hourani", "tr36777", "two_ray"):
        carrier = {} if kind == "los" else {"frequency": "2 GHz"}
        gain = section(Channel, type=kind, **carrier).gain
        report(f"{kind} gain", lambda _, gain=gain: gain(SHIP, UAV))
    fading = section(Fading, k="10 dB", doppler="100 Hz")
    report("fading, a new link", lambda _: fading.process(RNG), 2000)
    report("fading, a block of 32 steps", fading.process(RNG))
    shadow = section(Shadowing, std="4 dB").process(RNG)
    report("shadowing", lambda _: shadow(SHIP, UAV))


def motion() -> None:
    for data in (
        {"type": "waypoints", "points": [[0, 0], [500, 0], [0, 500]], "loop": True},
        {"type": "circle", "radius": 100},
        {"type": "random_waypoint"},
        {"type": "gauss_markov"},
    ):
        model = section(Mobility, speed="10 m/s", **data)
        report(f"{model.type}, a new track", lambda _, m=model: m.track(START).position(0), 2000)
        report(f"{model.type} position", model.track(START).position)


def orbits() -> None:
    pattern = {"altitude": "780 km", "inclination": 86.4, "planes": 6, "per_plane": 11}
    positions = section(Orbits, type="walker", **pattern).constellation(0.0).positions
    ground = Sites.at(Globe(0, 0, True), RNG.uniform(0, 1e4, (100, 3)))
    satellites = positions(0)
    report("66 Walker positions", positions, 2000)
    report("in view, 100 × 66", lambda _: in_view(ground, satellites, 10), 2000)


def files(folder: Path) -> None:
    plain = "time,x,y,z\n" + "".join(f"{n / 10},{n % 977}.5,{n % 499}.25,80\n" for n in range(ROWS))
    stamps = (np.datetime64("2024-03-01T00:00:00") + np.arange(ROWS) // 50).astype(str).tolist()
    ais = "MMSI,BaseDateTime,LAT,LON\n" + "".join(
        f"{211_000_000 + n % 500},{stamp},{54 + n * 1e-7:.5f},{10 + n % 500 * 1e-3:.5f}\n"
        for n, stamp in enumerate(stamps)
    )
    for name, text in (("one vehicle", plain), ("AIS of 500 ships", ais)):
        (folder / name).write_text(text)
        begin = time.process_time()
        model = section(Mobility, type="track", file=folder / name)
        print(f"{f'reading {ROWS:,} rows, {name}':44}{time.process_time() - begin:9.2f} s")
        report(f"position, {name}", model.track(START).position)


if __name__ == "__main__":
    radio()
    motion()
    orbits()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
