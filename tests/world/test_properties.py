"""What must hold in any scenario, audited from outside at every instant of random ones."""

from collections import Counter, defaultdict
from math import log2

import numpy as np
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pytest import approx
from worlds import registered, settings

from sim.core.sharing import SharedStation
from sim.policy.builtin import BUILTIN
from sim.world.measure.tasks import STAGES
from sim.world.network.links import probe
from sim.world.world import World

IDLE_W, BUSY_W, RELAY_W, STANDBY_W = 1.0, 4.0, 2.0, 0.5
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


@st.composite
def general_scenarios(draw):
    """With tasks from any node, links between terminals, results, and a process that meddles."""
    data = draw(scenarios(lively=True))
    groups = ["t", "u", *data.get("servers", ())]
    ends = st.sampled_from([{}, {"result": "200 kbit"}, {"result": {"exponential": "100 kbit"}}])
    data["tasks"] = {name: task | draw(ends) for name, task in TASKS.items()}
    pairs = draw(st.sets(one_of(("t", "t"), ("t", groups[-1]))))
    link = {"rate": "20 Mbit/s", "power": f"{RELAY_W} W", "range": 200}
    pairs |= set() if "links" in data else {("u", "u")}
    links = {"-".join(pair): link | {"between": list(pair)} for pair in sorted(pairs)}
    data["links"] = data.get("links", {}) | links
    data["terminal"]["serves"] = draw(st.booleans())
    data["uav"]["count"] += 1
    if data["uav"].get("workers", 1):
        data["uav"] |= {key: data["terminal"][key] for key in ("arrivals", "mix")}
    for task in data["tasks"].values():
        if "result" in task and draw(st.booleans()):
            task["deliver_to"] = draw(st.sampled_from(groups))
    data["processes"] = draw(one_of([], ["meddler"]))
    return data | {"record_steps": True}


@st.composite
def coupled_scenarios(draw):
    """With the laws under which links disturb one another, and with batteries that recharge."""
    data = draw(st.one_of(scenarios(lively=False), scenarios(lively=True), general_scenarios()))
    law = one_of(
        {"interference": True},
        {"interference": True, "subchannel": "3 MHz"},
        {"interference": True, "user_bandwidth": "5 MHz"},
        {"interference": True, "access": "noma"},
        {"access": "noma"},
        {"rates": "spread", "interference": True},
    )
    limits = {"delay": "3 ms", "max_rate": "30 Mbit/s", "packet_loss": 0.2}
    limits |= {"reports": {"delay": "40 ms"}}
    data["radio"].pop("subchannel", None)
    data["radio"] |= draw(section(draw(law), **{k: st.just(v) for k, v in limits.items()}))
    data["uav"]["band"] = [draw(one_of("a", "a", "b")) for _ in range(data["uav"]["count"])]
    harvest = one_of(
        {"power": "3 W"},
        {"power": {"exponential": "2 W"}, "interval": "30 ms"},
        {"solar": "4 W", "efficiency": 0.5},
    )
    for key in ("terminal", "uav"):
        if "energy" in data[key]:
            energy = data[key]["energy"] | {"standby": f"{STANDBY_W} W"}
            keys = {"battery": one_of("0.2 J", "1 J"), "energy": energy, "harvest": harvest}
            data[key] |= draw(section(keys, charge=one_of(0, 0.5), wake=one_of(0.3, 1)))
    return data


def spread(band):
    """The law of interference between cells, as its formula reads."""
    rates = []
    for one in band.senders:
        others = (other for other in band.senders if other.server is not one.server)
        rest_w = sum(other.gain_to(one.server) * other.power_w for other in others)
        rest_w *= one.bandwidth_hz / one.server.cell.bandwidth_hz
        rates.append(one.bandwidth_hz * log2(1 + one.gain * one.power_w / (one.noise_w + rest_w)))
    return rates


def meddler(env, network, *, rng):
    nodes = list(network.values())[:6]
    while True:
        node = nodes[rng.integers(len(nodes))]
        act = rng.choice(["fail", "repair", "repair", "pause", "resume", "resume"])
        getattr(node, act)()
        yield network["t-0"].submit() | env.timeout(0.02)
        yield env.timeout(0.005)


class Audit:
    """Integrates work and power between instants, from the stations' rates alone."""

    def __init__(self, world):
        self.world, self.network = world, world.network
        self.work = defaultdict(float)
        self.energy_j = Counter()
        self.left_j = {
            n: n.spec.charge * n.spec.battery for n in self.network.nodes if n.spec.battery
        }
        self.probes = {}
        self.ended = []
        world.listeners.append(self.task_ended)

    def run(self):
        """One instant at a time."""
        world, clock, end = self.world, self.world.clock, round(self.world.settings.end_s * 1e9)
        duration, engine = round(world.settings.duration * 1e9), world._engine
        while True:
            assert not engine.advance(clock.now, clock.now)
            due = engine.next_time
            is_live = world._dispatch.records.live
            if due > duration and (due > end or not is_live):
                self.look((end - clock.now) / 1e9 if is_live else 0)
                return world.run()
            self.look((due - clock.now) / 1e9)
            clock.now = due

    def look(self, span_s):
        radio = self.world.settings.radio
        if radio.is_coupled and not radio.subchannel and span_s:
            self.check_rates(radio)
        for node in self.network.nodes if span_s else ():
            self.spend(node, span_s)
            for station in node.stations():
                assert station.queue_length == len(station.waiting)
                assert not (node.down and (station.waiting or station.serving))
                if station.free < 0:  # Paused.
                    assert station.rate == 0
                elif isinstance(station, SharedStation):
                    assert not station.waiting
                else:
                    assert len(station.serving) <= station.workers
                    assert not station.waiting or len(station.serving) == station.workers
                for step in station.serving:
                    speed = min(station.workers / len(station.serving), 1) * station.rate
                    self.work[step.task, station] += speed * span_s
            if node.cell and radio.has_shares:
                shares = [link.share for link in node.cell.links if self.is_using(link)]
                assert sum(shares) <= 1 + 1e-9 and all(shares)

    def spend(self, node, span_s):
        spent_j = self.watts(node) * span_s
        if node in self.left_j:
            assert node.battery_j == approx(self.left_j[node], abs=1e-6)
            had_j = self.left_j[node] + node.meter._harvest_w * span_s
            spent_j = min(spent_j, had_j) if node.down else spent_j
            self.left_j[node] = min(had_j - spent_j, node.spec.battery)
        self.energy_j[node] += spent_j

    def check_rates(self, radio):
        """Of the uplinks, from nothing but who sends where, at what power and with what gains."""
        links = [node.radio.sending for node in self.network.terminals if node.radio.sending]
        links = [link for link in links if link.sent_w()]
        for link in links:
            cell, width_hz, signal_w = link.cell, link.width_hz(), self.heard_w(link, link.cell)
            rest_w = radio.noise.value * width_hz
            for other in links:
                if other.cell is cell:
                    order = list(cell.senders).index  # Of equals, the earlier is decoded first.
                    is_weaker = (self.heard_w(other, cell), order(link)) < (signal_w, order(other))
                    rest_w += self.heard_w(other, cell) * (radio.access == "noma" and is_weaker)
                elif radio.interference and band_of(other.cell) == band_of(cell):
                    rest_w += self.heard_w(other, cell) * width_hz / cell.bandwidth_hz
            rate = min(width_hz * log2(1 + signal_w / rest_w), radio.max_rate or np.inf)
            assert link.terminal.uplink.rate == approx(rate * (1 - radio.packet_loss))

    def heard_w(self, link, cell):
        if (link.terminal, cell) not in self.probes:
            shared = self.network.medium.propagation
            self.probes[link.terminal, cell] = probe(link.terminal, cell, shared, 0)
        return self.probes[link.terminal, cell].present_gain() * link.terminal.power_w

    def is_using(self, link):
        sends = link.terminal.radio.sending is link or not self.network.medium.is_live
        return sends and link.terminal.uplink.serving

    def watts(self, node):
        if node.down:
            return node.spec.energy.standby if node.spec.energy else 0
        radios = [radio.station for radio in node.radios if radio.name != "downlink"]
        watts = sum(RELAY_W for radio in radios if radio.serving)
        watts += node.power_w * bool(node.uplink.serving and node.uplink.rate)
        processor = node.processor
        busy = min(len(processor.serving), processor.workers) if processor.rate else 0
        return watts + (IDLE_W + (BUSY_W - IDLE_W) * busy if node.spec.energy else 0)

    def task_ended(self, task):
        self.ended.append(task)
        assert task.arrival + task.elapsed == self.world.clock.now
        if task.status not in ("on_time", "late") or task.kind.divisible:
            return
        source = task.terminal
        if source.is_edge and not task.kind.deliver_to:
            sent, bits = self.work[task, source.uplink], task.options.upload_bits[task.cut]
            restarts = self.world.settings.radio.handover.transfer == "restart"
            assert sent == approx(bits, abs=1) or (restarts and sent > bits)
        server = self.network.hosts[task.server_number] if task.server_number >= 0 else None
        if server and not task.kind.is_sampled:
            assert server is not source and server.serves
            own_s, _, server_s = (column[task.cut] for column in task.work_at(server))
            assert self.work[task, server.processor] == approx(server_s, abs=1e-8)
            assert self.work[task, source.processor] == approx(own_s, abs=1e-8)


def band_of(cell):
    return cell.server.spec.band_of(cell.server.member)


def audit(data):
    world = World(settings(**data))
    watcher = Audit(world)
    watcher.result = watcher.run()
    table = watcher.result.tasks.to_pandas()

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
    assert not any(s.serving or s.queue_length or s.ledger.count for s in world.network.stations())
    return world, watcher, table


@hypothesis_settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(scenarios(lively=False))
def test_static_networks(data):
    audit(data)


def check_energy(world, watcher, table):
    by_use = np.array([node.meter.spent_j() for node in world.network.nodes])
    assert table["energy_j"].sum() == approx(by_use[:, :2].sum())
    for node in world.network.nodes:
        assert node.energy_j == approx(watcher.energy_j[node])
        if node.spec.battery:
            harvested_j, wasted_j = node.meter.harvest_j()
            had_j = node.spec.charge * node.spec.battery + harvested_j
            assert node.energy_j + wasted_j + node.battery_j == approx(had_j, abs=1e-7)


@hypothesis_settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(scenarios(lively=True))
def test_networks_that_move_relay_and_fail(data):
    check_energy(*audit(data))


@hypothesis_settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(general_scenarios())
def test_tasks_from_any_node_with_results_and_processes(data):
    with registered("process", meddler, "meddler"):
        world, watcher, table = audit(data)
    check_energy(world, watcher, table)

    # The steps of a chain follow one another without a gap, and end where the result is wanted.
    steps = defaultdict(list)
    for step in watcher.result.steps.to_pylist():
        steps[step["id"]].append(step)
    for task in table[table["finish_s"].notna() & (table["task"] != "divisible")].itertuples():
        path, spec = steps[task.id], data["tasks"][task.task]
        times_s = [task.arrival_s, *(step["end_s"] for step in path)]
        assert [*(step["queued_s"] for step in path), task.finish_s] == times_s
        last = (path[-1]["to"] or path[-1]["node"]) if path else task.terminal
        if "deliver_to" in spec:
            assert last.startswith(spec["deliver_to"])
        elif "result" in spec:
            assert last == task.terminal


@hypothesis_settings(max_examples=70, derandomize=True, deadline=None, database=None)
@given(coupled_scenarios())
def test_links_that_interfere_and_batteries_that_recharge(data):
    with registered("process", meddler, "meddler"), registered("rates", spread, "spread"):
        world, watcher, table = audit(data)
    if world.settings.models_energy:
        check_energy(world, watcher, table)
