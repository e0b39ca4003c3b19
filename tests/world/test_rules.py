"""The rules of the world, as timelines worked by hand."""

import math

import numpy as np
import pytest
from pytest import approx
from worlds import ONCE, nodes, on_time, registered, run, settings, tasks, trace

from sim.world.validation import metric_names
from sim.world.world import World

POISSON = {"type": "poisson", "rate": "20/s"}
PROFILE = """
model: toy
device: {device}
provenance: {{kind: assumed, source: a test}}
input: 8 Mbit
blocks:
  - {{name: a, time: {0} ms, output: 4 Mbit}}
  - {{name: b, time: {1} ms, output: 1 Mbit}}
  - {{name: c, time: {2} ms, output: 0 bit}}
"""


def at(folder, *times, **columns):
    return {"arrivals": trace(folder, times, **columns)}


def test_a_megabyte_takes_eight_seconds_at_a_megabit():
    assert tasks(task={"upload": "1 MB"})["latency_s"].tolist() == [8]


def test_a_task_passes_its_three_stations_in_turn():
    task = {"terminal_time": "20 ms", "upload": "200 kbit", "server_time": "3 ms"}
    (row,) = tasks(task=task).itertuples()
    assert (row.terminal_s, row.link_s, row.server_s, row.latency_s) == (0.02, 0.2, 0.003, 0.223)
    assert (row.terminal, row.server, row.task, row.status) == ("t-0", "u-0", "job", "on_time")


@pytest.mark.parametrize(
    "partitioner, cut, latency_s",
    [
        ("offload", 0, 0.086),
        ({"name": "fixed", "cut": 1}, 1, 0.055),
        ("min_latency", 2, 0.043),
        ("queue_aware", 2, 0.043),
        ("local", 3, 0.060),
    ],
)
def test_each_cut_of_a_model(tmp_path, partitioner, cut, latency_s):
    for device, times in (("slow", (10, 20, 30)), ("fast", (1, 2, 3))):
        (tmp_path / f"{device}.yaml").write_text(PROFILE.format(*times, device=device))
    (row,) = tasks(
        profiles=[str(path) for path in tmp_path.iterdir()],
        rate="100 Mbit/s",
        terminal={"device": "slow"},
        uav={"device": "fast"},
        task={"model": "toy"},
        policies={"partitioner": partitioner},
    ).itertuples()
    assert (row.cut, row.latency_s) == (cut, approx(latency_s))


def test_a_terminal_computes_one_task_while_it_sends_another(tmp_path):
    table = tasks(terminal=at(tmp_path, 0, 0), task={"terminal_time": "1 s", "upload": "1 Mbit"})
    assert table["finish_s"].tolist() == [2, 3]


@pytest.mark.parametrize(
    "workers, finish_s", [(1, [1, 2, 3]), (2, [1, 1, 2]), ("unlimited", [1, 1, 1])]
)
def test_every_worker_is_used(tmp_path, workers, finish_s):
    table = tasks(terminal=at(tmp_path, 0, 0, 0), uav={"workers": workers})
    assert table["finish_s"].tolist() == finish_s


def test_short_tasks_wait_for_no_tick(tmp_path):
    table = tasks(terminal=at(tmp_path, 0, 0, 0), task={"server_time": "20 ms"})
    assert table["server_wait_s"].tolist() == [0, 0.02, 0.04]


@pytest.mark.parametrize("workers, finish_s", [(1, [1.5, 2]), (2, [1, 1.5])])
def test_a_shared_processor_slows_its_tasks_alike(tmp_path, workers, finish_s):
    table = tasks(terminal=at(tmp_path, 0, 0.5), uav={"sharing": "equal", "workers": workers})
    assert table["finish_s"].tolist() == finish_s


URGENT_AND_NOT = {
    "slow": {"server_time": "1 s", "priority": 1},
    "urgent": {"server_time": "1 s", "priority": 0},
}


@pytest.mark.parametrize(
    "times, finish_s",
    [
        ((0, 0, 0), [2, 3, 1]),  # An idle station sees all of an instant's arrivals.
        ((0, 0.5, 1), [1, 3, 2]),  # One that has just finished does too.
        ((0, 0.5, 1.5), [1, 2, 3]),  # Nothing is preempted.
    ],
)
def test_stations_pick_after_completions_and_arrivals(tmp_path, times, finish_s):
    terminal = at(tmp_path, *times, task=["slow", "slow", "urgent"])
    table = tasks(terminal=terminal, tasks=URGENT_AND_NOT, policies={"scheduler": "priority"})
    assert table["finish_s"].tolist() == finish_s


def test_each_kind_of_station_has_its_own_scheduler(tmp_path):
    terminal = at(tmp_path, 0, 0, task=["slow", "urgent"])
    finish_s = {
        station: tasks(
            terminal=terminal, tasks=URGENT_AND_NOT, policies={"scheduler": {station: "priority"}}
        )["finish_s"].tolist()
        for station in ("link", "server")
    }
    assert finish_s == {"link": [1, 2], "server": [2, 1]}


def test_round_slots_keep_their_ties():
    """0.1 + 0.2 is not 0.3 in floating point, but these tasks are exactly on time."""
    task = {"terminal_time": "100 ms", "upload": "200 kbit", "deadline": "300 ms"}
    arrivals = {"type": "periodic", "interval": "200 ms"}
    table = tasks(duration="100 s", terminal={"arrivals": arrivals}, task=task)
    assert (len(table), on_time(table), table["link_wait_s"].max()) == (500, 1, 0)


@pytest.mark.parametrize("allocator, finish_s", [("equal_active", [1.5, 2]), ("equal", [2, 2.5])])
def test_the_band_is_shared_again_in_mid_transfer(tmp_path, allocator, finish_s):
    table = tasks(
        radio={"channel": {"type": "fixed", "efficiency": 1}},
        uav={"bandwidth": "8 MHz"},
        terminal={"count": 2} | at(tmp_path, 0, 0.5, terminal=["t-0", "t-1"]),
        task={"upload": "8 Mbit"},
        policies={"allocator": allocator},
    )
    assert table["finish_s"].tolist() == finish_s


def test_the_default_rate_is_shannons_on_an_equal_share():
    table = tasks(
        radio={"channel": {"type": "los", "beta0": "-20 dB"}, "noise": "-170 dBm/Hz"},
        terminal={"positions": [[0, 0], [300, 0]], "power": "0.4 W"},
        task={"upload": "100 Mbit"},
    )
    gains = 0.01 / np.array([100**2, 100**2 + 300**2])
    assert table["link_s"].tolist() == approx(1e8 / (1e7 * np.log2(1 + gains * 0.4 / 1e-13)))


@pytest.mark.parametrize(
    "rule, statuses, server_s",
    [
        ("finish", ["on_time", "late", "late"], [1, 1, 1]),
        ("drop", ["on_time", "late", "dropped"], [1, 1, 0]),
        ("abort", ["on_time", "dropped", "dropped"], [1, 0.5, 0]),
    ],
)
def test_late_tasks(tmp_path, rule, statuses, server_s):
    task = {"server_time": "1 s", "deadline": "1.5 s"}
    table = tasks(terminal=at(tmp_path, 0, 0, 0), task=task, on_late=rule)
    assert (table["status"].tolist(), table["server_s"].tolist()) == (statuses, server_s)
    dropped = table["status"] == "dropped"
    assert (table["cause"][dropped] == "deadline").all()
    assert table["latency_s"].isna().tolist() == dropped.tolist()


@pytest.mark.parametrize("rule", ["drop", "abort"])
def test_at_its_deadline_a_task_may_end_but_not_start(tmp_path, rule):
    task = {"server_time": "1 s", "deadline": "1 s"}
    table = tasks(terminal=at(tmp_path, 0, 0), task=task, on_late=rule)
    assert table["status"].tolist() == ["on_time", "dropped"]


def test_a_finite_queue_drops_the_excess():
    arrivals = {"type": "periodic", "interval": "250 ms"}
    table = tasks(
        duration="1000 s", terminal={"arrivals": arrivals, "capacity": 5}, task={"upload": "1 Mbit"}
    )
    assert np.mean(table["cause"] == "queue_full") == approx(0.75, abs=0.002)
    assert table["link_wait_s"].max() == 5


def test_warmup_duration_and_drain():
    arrivals = {"type": "periodic", "interval": "1 s"}
    table = tasks(
        duration="5 s",
        warmup="2 s",
        drain="3 s",
        terminal={"arrivals": arrivals},
        task={"server_time": "2 s"},
    )
    assert table["arrival_s"].tolist() == [2, 3, 4]
    assert table["status"].tolist() == ["on_time", "on_time", "unfinished"]
    assert table["finish_s"].tolist()[:2] == [6, 8]


@pytest.mark.parametrize("rate, throughput, overloaded", [(20, 10, 1), (5, 5, 0)])
def test_overload_is_noticed(rate, throughput, overloaded):
    arrivals = {"type": "poisson", "rate": f"{rate}/s"}
    metrics = run(
        duration="500 s", terminal={"arrivals": arrivals}, task={"server_time": "100 ms"}
    ).metrics
    assert metrics["throughput_per_s"] == approx(throughput, rel=0.05)
    assert metrics["server_utilisation"] == approx(throughput / 10, rel=0.05)
    assert metrics["overloaded"] == overloaded


def test_a_busy_server_that_keeps_up_is_not_overloaded(tmp_path):
    # A task for each 100 ms of service, and a burst of ten that the server never quite works off.
    arrivals = trace(tmp_path, [*np.arange(2000) / 10, *[100.0] * 10])
    metrics = run(
        duration="200 s", terminal={"arrivals": arrivals}, task={"server_time": "100 ms"}
    ).metrics
    assert (metrics["server_utilisation"], metrics["overloaded"]) == (approx(1), 0)


def busy(count=2, **more):
    return {
        "terminal": {"count": count, "arrivals": POISSON, "device": {"frequency": "1 GHz"}},
        "uav": {"device": {"frequency": "4 GHz"}},
        "task": {"input": {"exponential": "10 kbit"}, "cycles_per_bit": 1000},
    } | more


def test_identical_terminals_have_independent_arrivals():
    table = tasks(**busy(duration="100 s"))
    one, other = (
        np.bincount((own["arrival_s"] * 10).astype(int), minlength=1000)
        for _, own in table.groupby("terminal")
    )
    assert abs(np.corrcoef(one, other)[0, 1]) < 4 / math.sqrt(1000)


def test_policies_meet_the_same_tasks():
    local, random = (tasks(**busy(policies={"partitioner": name})) for name in ("local", "random"))
    assert local["arrival_s"].equals(random["arrival_s"])
    kept = random["cut"] == 1
    assert 0.4 < kept.mean() < 0.6
    assert local["terminal_s"][kept].equals(random["terminal_s"][kept])


def test_adding_a_terminal_leaves_the_others_unchanged():
    two, three = (run(**busy(count, policies={"partitioner": "local"})) for count in (2, 3))
    columns = ["arrival_s", "terminal_s"]
    others = three.tasks.to_pandas().query("terminal != 't-2'")
    assert two.tasks.to_pandas()[columns].equals(others[columns].reset_index(drop=True))
    assert nodes(two)["x_m"].iloc[:2].equals(nodes(three)["x_m"].iloc[:2])


def test_seeds_and_replications_differ_and_repeat():
    first, again, reseeded, next_one = (
        World(settings(**busy(seed=seed)), replication).run().tasks
        for seed, replication in ((1, 0), (1, 0), (2, 0), (1, 1))
    )
    assert first.equals(again)
    assert len({table["arrival_s"][0].as_py() for table in (first, reseeded, next_one)}) == 3


def instants(given):
    """At how many instants anything happens before `duration`."""
    world, count = World(given), 0
    engine, clock = world._engine, world.clock
    while not engine.advance(clock.now, clock.now) and engine.next_time < given.duration * 1e9:
        clock.now, count = engine.next_time, count + 1
    return count


def test_idle_terminals_add_no_events():
    def events(idle):
        groups = {
            "t": {"positions": [[0, 0]], "arrivals": POISSON},
            "idle": {"count": idle, "arrivals": {"type": "poisson", "rate": "0/s"}},
        }
        return instants(settings(terminals=groups, task={"upload": "1 kbit"}))

    assert events(1) == events(1000) > 200


@pytest.mark.parametrize("uavs", [1, 2])
def test_nothing_ticks_while_no_task_can_be_affected(uavs):
    circling = {"count": uavs, "mobility": {"type": "circle", "radius": 100, "speed": "7 m/s"}}
    given = {"uav": circling, "terminal": {"arrivals": {"type": "periodic", "interval": "1 h"}}}
    assert instants(settings(**given, duration="10 h", task={"upload": "1 kbit"})) < 10 * 10


def test_a_task_after_a_long_sleep_goes_to_the_uav_that_is_nearest_then():
    """The two swap places every 50 s."""
    circling = {"type": "circle", "centre": [100, 0], "radius": 100, "speed": f"{2 * math.pi} m/s"}
    given = {
        "uav": {"count": 2, "mobility": circling},
        "terminal": {"arrivals": {"type": "periodic", "interval": "3650 s"}},
        "task": {"upload": "1 kbit"},
    }
    result = run(**given, duration="4 h")
    assert result.tasks["server"].to_pylist() == ["u-1", "u-0", "u-1", "u-0"]
    assert math.isnan(result.metrics["handovers"])


def test_each_fixed_uplink_has_the_rate_of_its_own_server():
    servers = {"edge": {"positions": [[0, 0, 100], [900, 0, 100]], "bandwidth": "2 MHz"}}
    table = tasks(
        uavs={},
        servers=servers,
        radio={"channel": {"type": "los", "beta0": "-60 dB"}, "noise": "1e-12 W"},
        terminal={"positions": [[0, 0], [900, 0]], "power": "1 W"},
        task={"upload": "1 Mbit"},
    )
    assert table["link_s"].tolist() == approx([1 / math.log2(1 + 100)] * 2)


def test_a_policy_sees_queues_and_hears_of_each_end_once(tmp_path):
    seen, ended = [], []

    class Watcher:
        def __call__(self, task):
            uplink = task.terminal.uplink
            seen.append((len(uplink.serving), len(uplink.waiting), uplink.backlog_s()))
            return 0

        def task_ended(self, task):
            ended.append((task.arrival_s, task.status, task.elapsed_s))

    device = {"device": {"frequency": "1 GHz"}}
    with registered("partitioner", Watcher) as name:
        tasks(
            terminal=device | at(tmp_path, 0, 0, 0, 0.5),
            uav=device,
            task={"input": "1 Mbit", "cycles": 0},
            policies={"partitioner": name},
        )
    assert seen[-1] == (1, 2, 2.5)
    assert ended == [(0, "on_time", 1), (0, "on_time", 2), (0, "on_time", 3), (0.5, "on_time", 3.5)]


def test_sampled_times_have_the_profiles_spread_and_policies_see_the_mean():
    expected = set()

    def note(task):
        expected.add(task.options.terminal_s[-1])
        return len(task.options.total_s) - 1

    device = {"device": "jetson-agx-orin-15w"}
    with registered("partitioner", note) as name:
        times_s = tasks(
            duration="100 s",
            replay="sample",
            terminal=device | {"arrivals": POISSON},
            uav=device,
            task={"model": "resnet18"},
            policies={"partitioner": name},
        )["terminal_s"]
    (mean_s,) = expected
    assert times_s.std() > 0
    assert times_s.mean() == approx(mean_s, abs=4 * times_s.sem())


def test_a_paused_world_gives_the_records_of_a_plain_run():
    given = settings(**busy(policies={"partitioner": "offload", "allocator": "equal_active"}))
    world = World(given, external={"partitioner", "allocator"})
    with pytest.raises(RuntimeError, match="no decision"):
        world.answer(0)
    while decision := world.advance():
        assert world.advance() is decision
        if decision.kind == "partitioner":
            world.answer(0)
        else:
            world.answer(dict.fromkeys(decision.view.senders, 1 / len(decision.view.senders)))
    assert world.result().tasks.equals(World(given).run().tasks)


@pytest.mark.parametrize(
    "more", [{}, {"terminal": {"arrivals": ONCE, "battery": "1 J"}}, {"objective": {"missed": 1}}]
)
def test_metrics_are_known_before_the_run(more):
    assert metric_names(settings(**more)) == list(run(**more).metrics)
