"""Tasks from any node, links between any groups, and results, as timelines worked by hand."""

import math

import pytest
from pytest import approx
from worlds import ONCE, nodes, run, settings, tasks, trace

from sim.inputs.errors import InputError

JOB = {"input": "1 Mbit", "cycles": 2e9}
OFFLOAD = {"partitioner": "offload"}


def ghz(frequency, **more):
    return {"device": {"frequency": f"{frequency} GHz"}, **more}


def link(one, other, mbit, **more):
    return {"between": [one, other], "rate": f"{mbit} Mbit/s", "delay": "0 s", **more}


def scouting(**more):
    """A task takes 2 s on the drone, or 0.5 s to send and 0.2 s at the base."""
    return {
        "terminals": {},
        "uav": ghz(1, arrivals=ONCE),
        "servers": {"base": ghz(10, count=1)},
        "links": {"down": link("u", "base", 2)},
        "task": JOB,
    } | more


@pytest.mark.parametrize(
    "partitioner, server, stages",
    [("local", None, (2, 0, 0)), ("queue_aware", "base-0", (0, 0.5, 0.2))],
)
def test_a_drone_carries_its_own_camera(partitioner, server, stages):
    (task,) = run(**scouting(policies={"partitioner": partitioner})).tasks.to_pylist()
    assert (task["terminal"], task["server"]) == ("u-0", server)
    assert (task["terminal_s"], task["link_s"], task["server_s"]) == stages


def test_the_default_server_is_the_one_with_the_quickest_route_and_never_the_node_itself():
    given = scouting(policies=OFFLOAD)
    given["servers"]["far"] = ghz(100, count=1)
    given["links"]["fast"] = link("u", "far", 4)
    assert tasks(**given)["server"].tolist() == ["far-0"]


def test_a_drone_with_no_server_computes_its_own_tasks():
    table = tasks(terminals={}, uav=ghz(1, arrivals=ONCE), task=JOB, policies=OFFLOAD)
    assert table[["terminal_s", "latency_s"]].values.tolist() == [[2, 2]]


@pytest.mark.parametrize("partitioner", ["local", "queue_aware", "random"])
@pytest.mark.parametrize("task", [JOB, JOB | {"divisible": True}, {"model": "resnet18"}])
def test_a_node_without_a_device_offloads(partitioner, task):
    uav = {"device": {"name": "jetson-agx-orin-maxn", "frequency": "1 GHz"}}
    (row,) = tasks(uav=uav, task=task, policies={"partitioner": partitioner}).itertuples()
    assert (row.cut, row.terminal_s, row.status, row.server) == (0, 0, "on_time", "u-0")


def peers(**helper):
    return {
        "uavs": {},
        "terminals": {"t": ghz(1, count=1, arrivals=ONCE), "peer": ghz(4, count=1, **helper)},
        "links": {"side": link("t", "peer", 5)},
        "task": JOB,
    }


def test_a_terminal_computes_for_another_only_if_it_serves():
    (task,) = tasks(**peers(serves=True)).itertuples()
    assert (task.server, task.link_s, task.server_s) == ("peer-0", 0.2, 0.5)
    with pytest.raises(InputError, match="may be offloaded"):
        settings(**peers())


def test_a_terminal_out_of_coverage_relays_through_one_that_is_in():
    given = peers() | {"uavs": {"u": ghz(2, positions=[[0, 0, 100]], range=100)}}
    given["terminals"]["t"] |= {"positions": [[300, 0]]}
    given["terminals"]["peer"] |= {"positions": [[50, 0]]}
    given["task"] = JOB | {"result": "0.5 Mbit"}
    result = run(**given, policies=OFFLOAD, record_steps=True)
    steps = result.steps.to_pandas().query("station != 'propagation'")
    assert steps[["node", "station", "end_s"]].values.tolist() == [
        ["t-0", "side", 0.2],
        ["peer-0", "uplink", 1.2],
        ["u-0", "processor", 2.2],
        ["u-0", "downlink", 2.7],
        ["peer-0", "side", 2.8],
    ]


def test_a_link_between_a_terminal_and_a_uav_takes_the_place_of_the_cell():
    given = {"links": {"cable": link("t", "u", 0.25)}, "task": {"upload": "1 Mbit"}}
    assert tasks(**given)["link_s"].tolist() == [4]


# Results.

ANSWERED = {"upload": "1 Mbit", "server_time": "1 s", "result": "2 Mbit"}
FIXED = {"channel": {"type": "fixed", "rate": "1 Mbit/s"}}


@pytest.mark.parametrize(
    "radio, finish_s",
    [({}, [4, 6]), ({"downlink": "4 Mbit/s"}, [2.5, 3.5])],
)
def test_a_downlink_has_its_own_queue_and_by_default_the_uplinks_rate(tmp_path, radio, finish_s):
    terminal = {"arrivals": trace(tmp_path, [0, 0])}
    result = run(terminal=terminal, task=ANSWERED, radio=FIXED | radio)
    assert result.tasks["finish_s"].to_pylist() == finish_s
    stations = result.stations.to_pandas().set_index(["node", "station"])
    assert stations.loc[("t-0", "downlink"), "steps"] == 2


def test_a_downlink_has_shannons_rate_on_an_equal_share():
    table = tasks(
        radio={"channel": {"type": "los", "beta0": "-60 dB"}, "noise": "1e-12 W"},
        terminal={"positions": [[0, 0], [0, 0]], "power": "1 W"},
        uav={"bandwidth": "2 MHz"},
        task=ANSWERED,
    )
    assert table["link_s"].tolist() == approx([3 / math.log2(101)] * 2)


def test_the_sender_pays_for_a_downlink():
    radio = FIXED | {"downlink": {"power": "3 W"}}
    result = run(task=ANSWERED, radio=radio, terminal={"power": "1 W"}, uav={"energy": {}})
    assert nodes(result)["send_j"].tolist() == approx([1, 6])


def test_a_local_task_sends_no_result_back_and_the_partitioner_counts_it():
    """Offloading takes 1 + 0.2 s, and 2 s more with the result."""
    given = {"terminal": ghz(1), "uav": ghz(10)}
    assert tasks(**given, task=JOB)["cut"].tolist() == [0]
    (task,) = tasks(**given, task=JOB | {"result": "2 Mbit"}).itertuples()
    assert (task.cut, task.latency_s) == (1, 2)


@pytest.mark.parametrize("partitioner, latency_s", [("local", 2 + 1 + 2), ("offload", 1 + 0.2 + 2)])
def test_a_result_goes_on_to_the_nearest_member_of_a_group(partitioner, latency_s):
    result = run(
        terminal=ghz(1),
        uav=ghz(10),
        servers={"hq": {"positions": [[9000, 0], [100, 0]], "workers": 0}},
        links={"out": link("u", "hq", 0.5, range=1000)},
        task=JOB | {"result": "1 Mbit", "deliver_to": "hq"},
        policies={"partitioner": partitioner},
        record_steps=True,
    )
    assert result.tasks["latency_s"].to_pylist() == approx([latency_s])
    assert result.steps["to"].to_pylist()[-1] == "hq-1"


@pytest.mark.parametrize(
    "more, senders, finish_s",
    [
        ({}, ["u-0"], 9),  # It is still in the range of the UAV that it has left.
        ({"links": {"mesh": link("u", "u", 2)}}, ["u-0", "u-1"], 10),
    ],
)
def test_a_result_follows_its_terminal_through_a_handover(more, senders, finish_s):
    walk = {"type": "waypoints", "points": [[0, 0], [1000, 0]], "speed": "100 m/s", "loop": False}
    result = run(
        terminal={"count": 1, "mobility": walk},
        uav={"positions": [[0, 0, 100], [1000, 0, 100]]},
        task=ANSWERED | {"server_time": "6 s"},
        record_steps=True,
        **more,
    )
    sends = result.steps.to_pandas().query("bits == 2e6")
    assert (sends["node"].tolist(), sends["end_s"].max()) == (senders, finish_s)


def test_a_result_waits_for_its_terminal_to_come_back():
    """It leaves the range at 3 s, with half of the result, and is back at 7 s."""
    walk = {"type": "waypoints", "points": [[0.5, 0], [500.4, 0]], "speed": "100 m/s", "loop": True}
    result = run(terminal={"count": 1, "mobility": walk}, uav={"range": 300}, task=ANSWERED)
    assert result.tasks["finish_s"].to_pylist() == approx([9], abs=0.11)
    assert result.metrics["coverage_wait_s"] == approx(4, abs=0.11)


@pytest.mark.parametrize("down", ["terminal", "uav"])
def test_a_result_is_lost_with_either_end(down):
    table = tasks(task=ANSWERED, **{down: {"outages": [{"start": "3 s", "duration": "1 s"}]}})
    assert table[["status", "cause", "link_s"]].values.tolist() == [["lost", "outage", 2]]


def test_each_part_of_a_divided_task_has_its_share_of_the_result():
    task = JOB | {"divisible": True, "result": "2 Mbit"}
    policies = {"partitioner": {"name": "fixed", "cut": 0.5}}
    table = tasks(terminal=ghz(1), uav=ghz(10), task=task, policies=policies)
    assert table["latency_s"].tolist() == approx([0.5 + 0.1 + 1])


@pytest.mark.parametrize(
    "given, cause",
    [
        ({"task": {"upload": "1 bit", "deliver_to": "u"}}, "needs a result"),
        ({"task": ANSWERED | {"deliver_to": "v"}}, "unknown group 'v'"),
        ({"terminal": {"arrivals": None}}, "needs 'arrivals'"),
        ({"uav": {"workers": 0, "serves": True}}, "needs workers"),
        ({"terminals": {}, "uav": {"arrivals": ONCE}}, "no way to a server"),
    ],
)
def test_what_cannot_work_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        settings(**given)
