"""Routing policies, contacts to come, and queues that are limited in bytes."""

import math

import pytest
from pytest import approx
from worlds import ONCE, registered, run, tasks, trace

import sim
from sim.inputs.errors import InputError
from sim.policy.errors import PolicyError

JOB = {"upload": "1 Mbit", "server_time": "1 ns"}
LINK = {"rate": "1 Mbit/s", "delay": "0 s"}


def flight(start, end, speed="10 m/s"):
    return {
        "count": 1,
        "workers": 0,
        "mobility": {"type": "waypoints", "points": [start, end], "speed": speed},
    }


def network(links, **given):
    """Without terminals. `links` has each pair of one-letter groups, with its own keys."""
    named = {pair: LINK | {"between": list(pair)} | keys for pair, keys in links.items()}
    usual = {"terminals": {}, "uavs": {}, "task": JOB, "record_steps": True}
    return run(**usual | given, links=named)


def path(result, task=0):
    steps = result.steps.to_pandas().query("id == @task and station != 'propagation'")
    return "".join(to[0] for to in steps.to.dropna())


def ferries(routing, **source):
    """`f` flies to the server at 10 m/s, and `g` at 20; `a` flies away."""
    return network(
        {pair: {"range": 105} for pair in ("sa", "sf", "sg", "ad", "fd", "gd")},
        servers={
            "s": {"positions": [[0, 0, 0]], "workers": 0, "arrivals": ONCE} | source,
            "d": {"positions": [[1000, 0, 0]]},
            "a": flight([0, 0, 0], [-1000, 0, 0]),
            "f": flight([0, 0, 0], [1000, 0, 0]),
            "g": flight([0, 0, 0], [1000, 0, 0], "20 m/s"),
        },
        policies={"routing": routing},
    )


def test_a_task_boards_the_carrier_that_delivers_it_first():
    result = ferries("contacts")
    # `g` is within 105 m of the server from 44.75 s on.
    assert (path(result), result.tasks["latency_s"].to_pylist()) == ("gd", approx([46]))


@pytest.mark.parametrize("routing", ["quickest", {"name": "contacts", "horizon": "20 s"}])
def test_without_looking_that_far_it_waits_in_place(routing):
    assert ferries(routing).tasks["cause"].to_pylist() == ["no_server"]


def test_a_task_changes_carriers_and_its_result_finds_a_way_back():
    # `f` shuttles between 0 and 500 m, and `g` between 1,000 and 500 m. They meet at 50 and 150 s.
    f, g = flight([0, 0, 0], [500, 0, 0]), flight([1000, 0, 0], [500, 0, 0])
    for ferry in (f, g):
        ferry["mobility"]["loop"] = True
    result = network(
        {pair: {"range": 45} for pair in ("sf", "fg", "gd")},
        servers={
            "s": {"positions": [[0, 0, 0]], "workers": 0, "arrivals": ONCE},
            "d": {"positions": [[1000, 0, 0]]},
            "f": f,
            "g": g,
        },
        task=JOB | {"result": "1 Mbit"},
        drain="300 s",
    )
    assert (path(result), result.tasks["latency_s"].to_pylist()) == ("fgdgfs", approx([197]))


def test_a_result_rides_the_satellite_that_will_pass_over_its_terminal():
    # One satellite, eastwards over the equator: the buoy at 0°, the gateway at 60°, the buoy again.
    orbits = {"type": "walker", "altitude": "550 km", "inclination": 0, "planes": 1, "per_plane": 1}
    result = run(
        uavs={},
        satellites={"leo": {"orbits": orbits, "direct": True}},
        servers={"gateway": {"positions": [{"latitude": 0, "longitude": 60}]}},
        links={"down": {"between": ["leo", "gateway"], "rate": "1 Gbit/s"}},
        task={"upload": "1 bit", "server_time": "1 ms", "result": "1 bit"},
        refresh={"routes": "10 s"},
        drain="2 h",
        origin={"latitude": 0, "longitude": 0},
    )
    drift = math.sqrt(3.986004418e14 / 6921e3**3) - 7.2921159e-5
    rises_s = 10 * math.ceil(math.radians(360 - 14.9676) / drift / 10)
    assert result.tasks["latency_s"].to_pylist() == approx([rises_s], abs=0.01)


def diamond(folder, routing, times=(0, 0, 0, 0), **link):
    """From `s` to `d` through `a`, or a little more slowly through `b`."""
    relay = {"count": 1, "workers": 0}
    return network(
        {"sa": link, "ad": {}, "sb": {"delay": "100 ms"}, "bd": {}},
        servers={
            "s": relay | {"arrivals": trace(folder, times)},
            "a": relay,
            "b": relay,
            "d": {"count": 1},
        },
        policies={"routing": routing},
    )


def test_routing_by_queues_uses_both_ways(tmp_path):
    assert diamond(tmp_path, "quickest").tasks["latency_s"].to_pylist() == approx([2, 3, 4, 5])
    result = diamond(tmp_path, "least_queued")
    assert [path(result, task) for task in range(4)] == ["ad", "bd", "ad", "bd"]
    assert result.tasks["latency_s"].to_pylist() == approx([2, 2.1, 3, 3.1])


def test_a_policy_of_ones_own_sees_the_hop_and_may_wait(tmp_path):
    seen = []

    def detour(hop):
        ways = {way.to.group: way for way in hop.ways}
        seen.append((hop.node.group, hop.hops, hop.previous and hop.previous.group))
        if len(seen) <= 2:
            assert (hop.usual, hop.target.group, hop.bits) == (ways["a"], "d", 1e6)
            assert (hop.remaining_s, ways["b"].remaining_s, ways["b"].delay_s) == (2, 1, 0.1)
            return None
        return ways.get("b", hop.usual)

    with registered("routing", detour) as name:
        result = diamond(tmp_path, name, [0])
    assert seen == [("s", 0, None)] * 3 + [("b", 1, "s")]
    assert (path(result), result.tasks["latency_s"].to_pylist()) == ("bd", approx([4.1]))


def test_one_radio_turns_to_the_neighbour_that_the_policy_chose(tmp_path):
    def last(hop):
        return hop.ways[-1 - hop.task.number % 2] if hop.node.group == "s" else hop.usual

    with registered("routing", last) as name:
        result = network(
            {"sr": {"radios": 1}, "rd": {}},
            servers={
                "s": {"count": 1, "workers": 0, "arrivals": trace(tmp_path, [0, 0, 0])},
                "r": {"count": 2, "workers": 0},
                "d": {"count": 1},
            },
            policies={"routing": name},
        )
    assert result.steps.to_pandas().query("station == 'sr'").to.tolist() == ["r-1", "r-0", "r-1"]


def test_a_wrong_answer_or_an_endless_round_is_blamed_on_the_policy(tmp_path):
    with registered("routing", lambda hop: hop.target) as name:
        with pytest.raises(PolicyError, match=r"one of `hop\.ways`"):
            diamond(tmp_path, name)
        with pytest.raises(PolicyError):
            sim.check_policy("routing", name)
    with (
        registered("routing", lambda hop: hop.ways[0]) as name,
        pytest.raises(PolicyError, match="round and round"),
    ):
        diamond(tmp_path, name, [0], rate="1e9 Gbit/s")


def test_a_queue_holds_so_many_bytes(tmp_path):
    # The first is sent at once. Of 400 kB, the second takes 300, and only the fourth still fits.
    sizes = ["900 kB", "300 kB", "200 kB", "100 kB", "1 B", "300 kB"]
    arrivals = trace(tmp_path, [0, 0, 1, 2, 3, 8], upload=sizes)
    table = tasks(terminal={"arrivals": arrivals, "capacity": "400 kB"}, task=JOB)
    assert (table.cause == "queue_full").tolist() == [False, False, True, False, True, False]


def test_a_processors_queue_counts_what_was_sent_to_it(tmp_path):
    task = {"upload": "1 kB", "server_time": "1 s"}
    arrivals = trace(tmp_path, [0] * 5)
    table = tasks(terminal={"arrivals": arrivals}, uav={"capacity": "2.5 kB"}, task=task)
    assert table.status.tolist() == ["on_time"] * 3 + ["dropped"] * 2
    with pytest.raises(InputError, match="none waits"):
        tasks(uav={"capacity": "2 kB", "sharing": "equal"})


def test_what_waits_for_a_route_takes_room_too(tmp_path):
    result = ferries("quickest", capacity="250 kB", arrivals=trace(tmp_path, [0, 1, 2]))
    assert result.tasks["status"].to_pylist() == ["unfinished", "unfinished", "dropped"]
