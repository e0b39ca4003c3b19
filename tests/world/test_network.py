"""Motion, handover, backhaul and placement, as timelines worked by hand."""

import math

import numpy as np
import pytest
from pytest import approx
from worlds import nodes, on_time, registered, run, tasks, trace

import sim
from sim.scenario.schema.fading import Fading
from sim.world.world import World

TWO_UAVS = {"positions": [[0, 0, 100], [1000, 0, 100]]}
CLOUD = {"cloud": {"positions": [[0, 0]]}}


def crossing(folder, *times):
    """From under one UAV to under the other, passing halfway just before 5 s."""
    mobility = {
        "type": "waypoints",
        "points": [[1, 0], [1001, 0]],
        "speed": "100 m/s",
        "loop": False,
    }
    return {"count": 1, "mobility": mobility, "arrivals": trace(folder, times)}


def radio(**handover):
    return {"channel": {"type": "fixed", "rate": "1 Mbit/s"}, "handover": handover}


def test_later_tasks_go_to_the_new_uav(tmp_path):
    result = run(terminal=crossing(tmp_path, 1, 4.8, 5, 9), uav=TWO_UAVS, task={"upload": "1 kbit"})
    assert result.tasks["server"].to_pylist() == ["u-0", "u-0", "u-1", "u-1"]
    assert result.metrics["handovers"] == 1


def test_hysteresis_delays_the_handover(tmp_path):
    """6.02 dB is half the distance, which comes at x = 674.3 m."""
    table = tasks(
        terminal=crossing(tmp_path, 6.7, 6.8),
        uav=TWO_UAVS,
        task={"upload": "1 kbit"},
        radio=radio(hysteresis="6.02 dB"),
    )
    assert table["server"].tolist() == ["u-0", "u-1"]


@pytest.mark.parametrize(
    "handover, finish_s, cause",
    [
        ({}, 6.001, None),
        ({"interruption": "250 ms"}, 6.251, None),
        ({"interruption": "250 ms", "transfer": "restart"}, 7.251, None),
        ({"transfer": "fail"}, None, "handover"),
    ],
)
def test_a_transfer_through_a_handover(tmp_path, handover, finish_s, cause):
    (row,) = run(
        terminal=crossing(tmp_path, 4),
        uav=TWO_UAVS,
        task={"upload": "2 Mbit", "server_time": "1 ms"},
        radio=radio(**handover),
    ).tasks.to_pylist()
    assert (row["finish_s"], row["cause"]) == (finish_s, cause)
    assert cause or row["server"] == "u-1"


@pytest.mark.parametrize(
    "transfer, finish_s, cause", [("resume", 8, None), ("fail", None, "coverage")]
)
def test_a_transfer_through_a_gap_in_coverage(tmp_path, transfer, finish_s, cause):
    """It is out of range from 3 s to 7 s."""
    (row,) = run(
        terminal=crossing(tmp_path, 2),
        uav=TWO_UAVS | {"range": 300},
        task={"upload": "2 Mbit"},
        radio=radio(transfer=transfer),
    ).tasks.to_pylist()
    assert (row["finish_s"], row["cause"]) == (finish_s, cause)


def test_a_terminal_that_is_never_covered_computes_locally_or_waits():
    device = {"device": {"frequency": "1 GHz"}}
    statuses = [
        tasks(
            terminal=device | {"positions": [[400, 0]]},
            uav=device | {"range": 300},
            task={"input": "1 kbit", "cycles": 1e9},
            policies={"partitioner": partitioner},
        )["status"][0]
        for partitioner in ("queue_aware", "offload")
    ]
    assert statuses == ["on_time", "unfinished"]


def test_the_rate_follows_a_moving_terminal(tmp_path):
    radio = {"channel": {"type": "los", "beta0": "-60 dB"}, "noise": "1e-12 W"}
    terminal = crossing(tmp_path, 0) | {"power": "1 W"}
    x_m = 1 + 10 * np.arange(50)  # At each refresh of the first five seconds.
    bits = 0.1 * 1e6 * np.log2(1 + 1e6 / (x_m**2 + 100**2)).sum()
    table = tasks(
        radio=radio, terminal=terminal, uav={"bandwidth": "1 MHz"}, task={"upload": f"{bits} bit"}
    )
    assert table["finish_s"][0] == approx(5)


def test_shares_are_whole_subchannels():
    table = tasks(
        radio={"channel": {"type": "fixed", "efficiency": 1}, "subchannel": "1 MHz"},
        uav={"bandwidth": "4.5 MHz"},
        terminal={"count": 3},
        task={"upload": "2 Mbit"},
    )
    assert sorted(table["link_s"]) == [1, 2, 2]


def test_a_blocked_link_carries_nothing():
    blocking = {"probability": 0.25, "interval": "10 ms"}
    table = tasks(
        duration="100 s", radio=radio() | {"blocking": blocking}, task={"upload": "60 Mbit"}
    )
    assert table["link_s"][0] == approx(60 / 0.75, rel=0.02)


def relayed(link, **more):
    link = {"between": ["u", "cloud"], "delay": "0 s"} | link
    return {"uav": {"workers": 0}, "servers": CLOUD, "links": {"backhaul": link}} | more


def test_relaying_adds_each_hop():
    task = {"upload": "1 Mbit", "server_time": "5 ms"}
    (row,) = tasks(**relayed({"rate": "100 Mbit/s"}, rate="10 Mbit/s", task=task)).itertuples()
    assert (row.latency_s, row.link_s, row.server) == (0.115, 0.11, "cloud-0")


def test_propagation_does_not_hold_the_link(tmp_path):
    given = relayed({"rate": "1 Mbit/s", "delay": "250 ms"}, task={"upload": "1 kbit"})
    table = tasks(**given, rate="1e15 bit/s", terminal={"arrivals": trace(tmp_path, [0, 0])})
    assert table["finish_s"].tolist() == [0.251, 0.252]


def test_a_chain_of_uavs_relays_within_its_range():
    links = {
        name: {"between": ["u", end], "rate": "1 Mbit/s", "range": 1100}
        for name, end in (("mesh", "u"), ("down", "cloud"))
    }
    table = tasks(
        uav={"positions": [[x, 0, 100] for x in (0, 1000, 2000)], "workers": 0},
        servers={"cloud": {"positions": [[3000, 0, 100]]}},
        links=links,
        task={"upload": "1 Mbit"},
    )
    assert table["latency_s"][0] == approx(4 + 3000 / 299_792_458, abs=1e-8)


def test_a_task_waits_out_a_gap_in_the_backhaul():
    """The UAV comes within range of the shore at 7.5 s, which the routes learn at 8 s."""
    mobility = {"type": "waypoints", "points": [[0, 0, 100], [900, 0, 100]], "speed": "100 m/s"}
    given = relayed({"rate": "1 Mbit/s", "range": 250}, task={"upload": "1 Mbit"})
    given["uav"] |= {"count": 1, "mobility": mobility}
    (row,) = tasks(**given | {"servers": {"cloud": {"positions": [[1000, 0, 100]]}}}).itertuples()
    assert (row.link_wait_s, row.finish_s) == (7, 9)


def test_a_satellite_adds_the_time_of_light_up_and_down():
    orbits = {
        "type": "walker",
        "altitude": "780 km",
        "inclination": "0 deg",
        "planes": 1,
        "per_plane": 1,
    }
    links = {end: {"between": [end, "leo"], "rate": "1 Gbit/s"} for end in ("u", "cloud")}
    table = tasks(
        rate="1 Gbit/s",
        origin={"latitude": 0, "longitude": 0},
        uav={"workers": 0},
        satellites={"leo": {"orbits": orbits}},
        servers=CLOUD,
        links=links,
        task={"upload": "1 kbit"},
    )
    assert table["latency_s"][0] == approx(2 * 780e3 / 299_792_458, rel=0.01)


@pytest.mark.parametrize(
    "placement, servers",
    [
        ("serving_uav", ["u-0"] * 4),
        ("least_loaded", ["u-0", "cloud-0", "cloud-0", "cloud-0"]),
        ("earliest_finish", ["u-0", "u-0", "cloud-0", "u-0"]),
        ({"name": "random", "among": "cloud"}, ["cloud-0"] * 4),
    ],
)
def test_placement(tmp_path, placement, servers):
    """A task takes 1 s on the UAV, or 0.1 s in the cloud, which is 2.5 s away."""
    table = tasks(
        **relayed({"rate": "1e12 bit/s", "delay": "2.5 s"})
        | {"servers": {"cloud": CLOUD["cloud"] | {"device": {"frequency": "10 GHz"}}}}
        | {"uav": {"device": {"frequency": "1 GHz"}}},
        rate="1e12 bit/s",
        terminal={"device": {"frequency": "1 MHz"}, "arrivals": trace(tmp_path, [0, 0, 0, 0.5])},
        task={"input": "1 kbit", "cycles": 1e9},
        policies={"placement": placement},
    )
    assert table["server"].tolist() == servers


def test_a_terminal_reaches_each_ground_server_on_its_own_link(tmp_path):
    with registered("placement", lambda task, servers: servers[task.arrival_s > 0]) as name:
        table = tasks(
            uavs={},
            servers={"edge": {"positions": [[100, 0, 0], [0, 300, 0]], "bandwidth": "1 MHz"}},
            radio={"channel": {"type": "los", "beta0": "-60 dB"}, "noise": "1e-12 W"},
            terminal={"power": "1 W", "arrivals": trace(tmp_path, [0, 5])},
            task={"upload": "1 Mbit"},
            policies={"placement": name},
        )
    assert table["server"].tolist() == ["edge-0", "edge-1"]
    assert table["link_s"].tolist() == approx([1 / math.log2(1 + 1e6 / d**2) for d in (100, 300)])


def test_a_uav_that_follows_the_load_flies_to_it_at_its_top_speed():
    def link_s(trajectory, offset):
        arrivals = {"type": "periodic", "interval": "1000 s", "offset": offset}
        return tasks(
            duration="30 s",
            radio={"channel": {"type": "los", "beta0": "-60 dB"}, "noise": "1e-12 W"},
            terminal={"positions": [[400, 0]], "power": "1 W", "arrivals": arrivals},
            uav={"bandwidth": "1 MHz", "max_speed": "20 m/s"},
            task={"upload": "100 kbit"},
            policies={"trajectory": trajectory},
        )["link_s"][0]

    found = [link_s("hover", "25 s"), link_s("follow_load", "10 s"), link_s("follow_load", "25 s")]
    assert found == approx([0.1 / math.log2(1 + 1e6 / (x**2 + 100**2)) for x in (400, 200, 0)])


def test_uavs_without_positions_cover_the_clusters():
    positions = [[0, 0], [20, 0], [400, 400], [400, 440]]
    table = nodes(run(terminal={"positions": positions}, uav={"count": 2}))
    assert table.loc[["u-0", "u-1"], ["x_m", "y_m"]].to_numpy().tolist() == [[10, 0], [400, 420]]


def test_halving_the_refresh_interval_hardly_moves_completion():
    rates = [
        on_time(
            tasks(
                duration="60 s",
                area=[2000, 2000],
                refresh={"links": interval},
                radio={"channel": {"type": "los", "beta0": "-70 dB"}},
                terminal={"count": 12, "arrivals": {"type": "poisson", "rate": "8/s"}},
                uav={"count": 3, "mobility": {"type": "random_waypoint", "speed": "25 m/s"}},
                task={"upload": "200 kbit", "deadline": "50 ms"},
            )
        )
        for interval in ("100 ms", "50 ms")
    ]
    assert 0.2 < rates[0] < 0.9
    assert abs(rates[0] - rates[1]) < 0.005


def test_a_fading_step_ten_times_finer_hardly_moves_completion():
    fading = {"k": "0 dB", "speed": "10 m/s", "frequency": "2 GHz"}
    finer = {"step": f"{Fading.model_validate(fading).step_s / 10} s"}
    rates = [
        on_time(
            tasks(
                duration="100 s",
                radio={"channel": {"type": "los", "beta0": "-80 dB"}, "fading": fading | step},
                terminal={"arrivals": {"type": "poisson", "rate": "20/s"}},
                task={"upload": "100 kbit", "deadline": "6 ms"},
            )
        )
        for step in ({}, finer)
    ]
    assert 0.2 < rates[0] < 0.9
    assert abs(rates[0] - rates[1]) < 0.01


def test_a_run_that_reads_no_expected_times_equals_one_that_does():
    changes = {
        "sweep": {},
        "tasks.frame": {"upload": "1 Mbit", "server_time": "20 ms", "deadline": "1 s"},
        "uavs.relay.workers": 0,
    }
    # With equal priorities, `priority` serves in the order of arrival too.
    blind, reading = (
        World(sim.load("maritime_sagsin", changes | {"policies.scheduler": name}).base).run().tasks
        for name in ("fcfs", "priority")
    )
    assert "on_time" in blind["status"].to_pylist()
    assert blind.equals(reading)
