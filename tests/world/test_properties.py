"""What must hold in any scenario, audited from outside at every instant of random ones."""

from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pytest import approx
from worlds import settings

from sim.policy.builtin import BUILTIN
from sim.world.nodes import Terminal
from sim.world.records import STAGES
from sim.world.shared_station import SharedStation
from sim.world.world import World

IDLE_W, BUSY_W, RELAY_W = 1.0, 4.0, 2.0
TASKS = {
    "model": {"model": "resnet18", "activation_bits": 8, "deadline": "80 ms"},
    "plain": {"input": {"exponential": "300 kbit"}, "cycles_per_bit": 100, "priority": 1},
    "divisible": {
        "input": "500 kbit",
        "cycles": "30 Mcycles",
        "divisible": True,
        "deadline": "100 ms",
    },
    "stages": {
        "terminal_time": "10 ms",
        "upload": "1 Mbit",
        "server_time": "20 ms",
        "deadline": {"uniform": ["20 ms", "300 ms"]},
    },
}
ORBITS = {
    "type": "walker",
    "altitude": "780 km",
    "inclination": "60 deg",
    "planes": 4,
    "per_plane": 12,
}


def one_of(*values):
    return st.sampled_from(values)


def section(required, **optional):
    fixed = {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in required.items()}
    return st.fixed_dictionaries(fixed, optional=optional)


def group(most, lively, required, **optional):
    device = {"name": "jetson-agx-orin-15w", "frequency": "1 GHz"}
    required |= {"count": st.integers(1, most), "device": device}
    if lively:
        required["energy"] = {"idle": f"{IDLE_W} W", "busy": f"{BUSY_W} W"}
        optional |= {
            "mobility": st.just({"type": "random_waypoint", "speed": "600 m/s"}),
            "battery": one_of("1 J", "3 J"),
            "outages": st.just([{"start": "200 ms", "duration": "100 ms", "members": [0]}]),
            "failures": st.just({"mean_up": "300 ms", "mean_down": "50 ms"}),
        }
    return section(required, capacity=st.integers(0, 3), **optional)


@st.composite
def scenarios(draw, lively):
    arrivals = one_of(
        {"type": "poisson", "rate": "50/s"},
        {"type": "bernoulli", "slot": "10 ms", "p": 0.4},
        {"type": "periodic", "interval": "20 ms"},
        {"type": "mmpp", "rates": ["0/s", "200/s"], "dwell": ["100 ms", "30 ms"]},
        {"type": "backlog", "tasks": 20},
    )
    names = draw(st.sets(one_of(*TASKS), min_size=1))
    mix = dict.fromkeys(names, 1 / len(names))
    computing = {"workers": one_of(2, "unlimited"), "sharing": st.just("equal")}
    policies = {
        "scheduler": one_of(*BUILTIN["scheduler"]),
        "partitioner": one_of("offload", "random", "queue_aware", "min_latency", "local"),
        "allocator": one_of("equal", "equal_active", "random", "optimal"),
        "association": one_of(*BUILTIN["association"]),
    }
    data = {
        "duration": "500 ms",
        "drain": one_of("20 s", "100 ms", "0 s"),
        "seed": st.integers(0, 1000),
        "on_late": one_of("finish", "drop", "abort"),
        "replay": one_of("mean", "sample"),
        "tasks": TASKS,
        "terminal": group(5, lively, {"arrivals": arrivals, "mix": mix}),
        "uav": group(3, lively, {}, range=st.just(200), **computing),
    }
    radio = {"subchannel": st.just("3 MHz")}
    if lively:
        data["drain"] = one_of("1 s", "100 ms", "0 s")
        data["refresh"] = {"links": "50 ms", "routes": "100 ms", "trajectory": "100 ms"}
        policies["placement"] = one_of(*BUILTIN["placement"])
        policies["trajectory"] = one_of(*BUILTIN["trajectory"])
        radio |= {
            "fading": st.just({"k": "3 dB", "speed": "2 m/s", "frequency": "2 GHz"}),
            "blocking": st.just({"probability": 0.3, "interval": "30 ms"}),
            "handover": section(
                {"transfer": one_of("resume", "restart", "fail")},
                interruption=st.just("20 ms"),
                hysteresis=st.just("3 dB"),
            ),
        }
    data = draw(section(data | {"policies": section(policies), "radio": section({}, **radio)}))
    if lively and draw(st.booleans()):
        data["servers"] = {"s": draw(group(2, lively, {}, direct=st.just(True), **computing))}
        pairs = [("u", "s"), *draw(st.sets(one_of(("u", "u"), ("u", "leo"), ("s", "leo"))))]
        data["origin"] = {"latitude": 0, "longitude": 0}
        data["satellites"] = {"leo": {"orbits": ORBITS}}
        data["links"] = {
            "-".join(pair): {"between": list(pair), "rate": "20 Mbit/s", "power": f"{RELAY_W} W"}
            | ({} if "leo" in pair else {"range": 200})
            for pair in pairs
        }
        if draw(st.booleans()):
            data["uav"]["workers"] = 0
    return data


class Audit:
    """Integrates work and power between instants, from the stations' rates alone."""

    def __init__(self, world):
        self.world, self.network = world, world.network
        self.work = defaultdict(float)
        self.energy_j = Counter()
        self.ended = []
        self.last = 0
        world.listeners.append(self.task_ended)
        step = world.clock.env.step
        world.clock.env.step = lambda: (self.look(), step())

    def look(self):
        if not (span_s := (self.world.clock.now - self.last) / 1e9):
            return
        self.last = self.world.clock.now
        for node in self.network.nodes:
            self.energy_j[node] += self.watts(node) * span_s
            for station in node.stations():
                assert station.queue_length == len(station.waiting)
                assert not (node.down and (station.waiting or station.serving))
                if isinstance(station, SharedStation):
                    assert not station.waiting
                else:
                    assert len(station.serving) <= station.workers
                    assert not station.waiting or len(station.serving) == station.workers
                for task in station.serving:
                    speed = min(station.workers / len(station.serving), 1) * station.rate
                    self.work[task, station] += speed * span_s
            if cell := getattr(node, "cell", None):
                shares = [link.share for link in cell.links if self.is_using(link)]
                assert sum(shares) <= 1 + 1e-9 and all(shares)

    def is_using(self, link):
        sends = link.terminal.sending is link or not self.network.radio.is_live
        return sends and link.terminal.uplink.serving

    def watts(self, node):
        if node.down or not node.spec.energy:
            return sum(RELAY_W for hop in node.stations()[1:] if hop.serving and not node.down)
        processor, *links = node.stations()
        watts = IDLE_W + (BUSY_W - IDLE_W) * min(len(processor.serving), processor.workers)
        send_w = node.power_w if isinstance(node, Terminal) else RELAY_W
        return watts + sum(send_w for link in links if link.serving and link.rate)

    def task_ended(self, task):
        self.ended.append(task)
        assert task.arrival + sum(task.spent) == self.world.clock.now
        if task.status in ("on_time", "late") and not task.kind.divisible:
            sent = self.work[task, task.terminal.uplink]
            restarts = self.world.settings.radio.handover.transfer == "restart"
            assert sent == approx(task.bits, abs=1) or (restarts and sent > task.bits)
            if task.server_work:
                computed = self.work[task, task.server.processor]
                assert computed == approx(task.server_work, abs=1e-8)


def audit(data):
    world = World(settings(**data))
    watcher = Audit(world)
    table = world.run().tasks.to_pandas()

    assert len(watcher.ended) == len(set(watcher.ended)) == len(table)
    assert table["status"].notna().all()
    stranded = (table["status"] == "unfinished") & (table["cause"] == "no_server")
    assert table["cause"].notna().equals(table["status"].isin(["dropped", "lost"]) | stranded)
    finished = table["status"].isin(["on_time", "late"])
    assert table["latency_s"].notna().equals(finished)
    done = table[finished]
    assert (table[list(STAGES)] >= 0).all(axis=None)
    assert np.allclose(done[list(STAGES)].sum(axis=1), done["latency_s"], rtol=0, atol=1e-12)
    assert (done["latency_s"] > done["deadline_s"]).equals(done["status"] == "late")
    assert not any(s.serving or s.queue_length or s.backlog_s() for s in world.network.stations())
    return world, watcher, table


@hypothesis_settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(scenarios(lively=False))
def test_static_networks(data):
    audit(data)


@hypothesis_settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(scenarios(lively=True))
def test_networks_that_move_relay_and_fail(data):
    world, watcher, table = audit(data)
    by_use = np.array([node.meter.spent_j() for node in world.network.nodes])
    assert table["energy_j"].sum() == approx(by_use[:, :2].sum())
    for node in world.network.nodes:
        assert node.energy_j <= (node.spec.battery or np.inf) + 1e-7
        if watcher.last == world.clock.now:
            assert node.energy_j == approx(watcher.energy_j[node])
