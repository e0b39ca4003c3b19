"""Rules that a change to the world could break while every other result still looked plausible."""

import itertools
import math

import numpy as np
import pytest
import yaml
from worlds import ONCE, nodes, registered, run, tasks, trace

# With 1 W through `faint`, this noise gives an SNR of 1.
NOISE = "-60 dBm"
CYCLES = {"input": "1 Mbit", "cycles_per_bit": 1000}
GHZ = {"device": {"frequency": "1 GHz"}}


def faint(sender, receiver):
    return 1e-9


def ground(x=0, **keys):
    return {"positions": [[x, 0, 10]], **keys}


def profiles(folder, std_ms, **block_ms):
    """A model of two equal blocks, on each of these devices."""
    for device, time_ms in block_ms.items():
        block = {"time": f"{time_ms} ms", "std": f"{std_ms} ms", "output": "2 Mbit"}
        blocks = [block | {"name": name} for name in ("front", "back")]
        profile = {"model": "net", "device": device, "input": "2 Mbit", "blocks": blocks}
        (folder / f"{device}.yaml").write_text(yaml.safe_dump(profile))
    return [str(folder / f"{device}.yaml") for device in block_ms]


def seen_by_each_task(look, **given):
    """What `look(task)` returns as each task arrives. Every task is offloaded whole."""
    seen = []

    def offload(task):
        seen.append(look(task))
        return 0

    with registered("partitioner", offload) as name:
        run(**{"task": CYCLES, "policies": {"partitioner": name}} | given)
    return seen


def test_each_link_fades_by_itself():
    rates = {}

    def listen(task, servers):
        for server in servers:
            link = task.terminal.name, server.name
            rates.setdefault(link, []).append(task.terminal.rate_bps(server))
        return servers[0]

    with registered("channel", faint) as channel, registered("placement", listen) as placement:
        run(
            duration="600 s",
            radio={"channel": channel, "noise": NOISE, "fading": {"doppler": "20 Hz"}},
            terminal={
                "count": 2,
                "power": "1 W",
                "arrivals": {"type": "periodic", "interval": "1 s"},
            },
            uavs={},
            servers={"s": {"count": 2, "bandwidth": "2 MHz"}},
            task={"upload": "1 bit", "server_time": "1 ms"},
            policies={"placement": placement},
        )
    # Rayleigh power is below ln 2 of its mean half of the time, so two links are at once a quarter.
    faded = [np.array(each) < 1e6 * math.log2(1 + math.log(2)) for each in rates.values()]
    assert [each.mean() for each in faded] == pytest.approx([0.5] * 4, abs=0.08)
    both = [(one & other).mean() for one, other in itertools.combinations(faded, 2)]
    assert both == pytest.approx([0.25] * 6, abs=0.08)


def test_antenna_gain_raises_a_backhaul_rate():
    with registered("channel", faint) as channel:
        link = {"channel": channel, "bandwidth": "1 MHz", "power": "1 W", "delay": "0 s"}
        table = tasks(
            radio={"channel": {"type": "fixed", "rate": "1 Mbit/s"}, "noise": NOISE},
            uav={"workers": 0},
            servers={"s": ground()},
            links={"down": {"between": ["u", "s"], "antenna_gain": 15, **link}},
            task={"upload": "1 Mbit", "server_time": "1 s"},
        )
    # 1 s up, then 1 Mbit at 1 MHz × log2(1 + 15), then 1 s of computing.
    assert table.latency_s[0] == pytest.approx(2.25)


@pytest.mark.parametrize("form", ["cycles", "mean", "sample"])
def test_a_task_handed_to_another_server_takes_that_servers_time(tmp_path, form):
    if form == "cycles":
        devices = {"frequency": "1 GHz"}, {"frequency": "4 GHz"}
        given = {"task": {"input": "2 Mbit", "cycles_per_bit": 2000}}
    else:
        devices = "slow", "fast"
        given = {"task": {"model": "net"}, "replay": form}
        given["profiles"] = profiles(tmp_path, std_ms=1, slow=2000, fast=500)
    crossing = {"type": "waypoints", "points": [[0, 0], [400, 0]], "speed": "400 m/s"}
    with registered("partitioner", lambda task: 0) as offload:
        table = tasks(
            terminal={"device": devices[0], "mobility": crossing},
            uavs={
                "west": {"positions": [[0, 0, 100]], "device": devices[0]},
                "east": {"positions": [[400, 0, 100]], "device": devices[1]},
            },
            policies={"partitioner": offload},
            **given,
        )
    # The upload begins under `west`, where the work takes 4 s, and ends 2 s later under `east`.
    assert table.server[0] == "east-0"
    assert table.server_s[0] == pytest.approx(1, abs=0.01)


def test_utilisation_leaves_out_the_warm_up(tmp_path):
    result = run(
        warmup="4 s",
        terminal={"arrivals": trace(tmp_path, [0, 3])},
        task={"terminal_time": "1.3 s", "upload": "1.5 Mbit", "server_time": "1.8 s"},
    )
    # Of the 6 s from 4 s on, the terminal works until 4.3 s, the link from then to 5.8 s, and the
    # server until 4.6 s and again from 5.8 s to 7.6 s.
    expected = pytest.approx([0.3 / 6, 1.5 / 6, 2.4 / 6])
    metrics = [f"{station}_utilisation" for station in ("terminal", "link", "server")]
    assert [result.metrics[name] for name in metrics] == expected
    terminal, server = (nodes(result).loc[name] for name in ("t-0", "u-0"))
    assert [terminal.utilisation, terminal.link_utilisation, server.utilisation] == expected
    assert sorted(result.stations["utilisation"].to_pylist()) == expected


def test_an_expected_wait_is_shared_among_the_workers(tmp_path):
    def waits(task):
        processor = task.options.server.processor
        return processor.wait_s(task), processor.backlog_s()

    seen = seen_by_each_task(
        waits,
        rate="1000 Gbit/s",
        terminal=GHZ | {"arrivals": trace(tmp_path, [0, 0, 0, 0, 0.5])},
        uav=GHZ | {"workers": 2},
    )
    # Two workers have done 1 s of the 4 s of work, and share the rest.
    assert seen[-1] == pytest.approx((1.5, 1.5), abs=1e-4)


def test_triage_keeps_a_long_task_that_a_second_worker_can_save():
    table = tasks(
        terminals={
            "one": {"count": 1, "arrivals": ONCE, "mix": {"long": 1}},
            "three": {"count": 3, "arrivals": ONCE, "mix": {"short": 1}},
        },
        uav={"workers": 2},
        tasks={
            "long": {"server_time": "3 s", "deadline": "3 s"},
            "short": {"server_time": "1 s", "deadline": "3.6 s"},
        },
        policies={"scheduler": "triage"},
    )
    # One worker would have to give up the long task. Of two, the other serves the short ones.
    assert table.latency_s.tolist() == [3, 1, 2, 3]


def two_hops(folder, times, **middle):
    return {
        "rate": "1000 Gbit/s",
        "terminal": GHZ | {"arrivals": trace(folder, times)},
        "uav": {"workers": 0},
        "servers": {"middle": ground(100, workers=0, **middle), "far": ground(200, **GHZ)},
        "links": {
            "first": {"between": ["u", "middle"], "rate": "250 kbit/s"},
            "second": {"between": ["middle", "far"], "rate": "500 kbit/s"},
        },
    }


def hop_backlogs_s(task):
    return [hop.backlog_s() for hop in task.options.hops]


def test_backhaul_hops_count_the_work_that_is_on_its_way_to_them(tmp_path):
    seen = seen_by_each_task(hop_backlogs_s, **two_hops(tmp_path, [0, 0, 1]))
    # 1 Mbit takes 4 s on the first hop and 2 s on the second.
    assert np.array(seen) == pytest.approx(np.array([[0, 0], [4, 2], [7, 4]]), abs=1e-4)


def test_a_hop_counts_a_task_that_had_no_route_when_it_arrived(tmp_path):
    outages = [{"start": "0 s", "duration": "1 s"}]
    seen = seen_by_each_task(hop_backlogs_s, **two_hops(tmp_path, [0.5, 2], outages=outages))
    assert seen[0] == []
    assert seen[1][0] == pytest.approx(3)  # It has been sent for 1 s of its 4 s.


def test_the_terminal_and_the_server_draw_their_times_apart(tmp_path):
    with registered("partitioner", lambda task: 1) as halfway:
        table = tasks(
            duration="1000 s",
            rate="1 Gbit/s",
            replay="sample",
            profiles=profiles(tmp_path, std_ms=10, board=100),
            terminal={"device": "board", "arrivals": {"type": "periodic", "interval": "1 s"}},
            uav={"device": "board"},
            task={"model": "net"},
            policies={"partitioner": halfway},
        )
    # Two independent spreads of 10 ms add up to 14.1 ms; one draw for both would give 20 ms.
    spreads_s = [table[column].std() for column in ("terminal_s", "server_s", "latency_s")]
    assert spreads_s == pytest.approx([0.01, 0.01, 0.01 * math.sqrt(2)], rel=0.1)
