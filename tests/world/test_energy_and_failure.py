"""Energy, batteries and outages, as timelines worked by hand."""

import numpy as np
import pytest
from pytest import approx
from worlds import nodes, run, tasks, trace

EVERY_SECOND = {"arrivals": {"type": "periodic", "interval": "1 s"}}


def test_idle_and_busy_power():
    result = run(uav={"energy": {"idle": "10 W", "busy": "30 W"}}, task={"server_time": "2 s"})
    assert (result.metrics["energy_j"], result.metrics["server_utilisation"]) == (140, 0.2)
    assert result.tasks["energy_j"].to_pylist() == [40]


def test_energy_covers_warmup_to_duration():
    uav = {"energy": {"idle": "10 W", "busy": "30 W"}}
    result = run(uav=uav, task={"server_time": "2 s"}, warmup="1 s")
    assert result.metrics["energy_j"] == 30 + 8 * 10


def test_senders_pay_for_their_own_hops():
    result = run(
        terminal={"power": "0.5 W", "energy": {}},
        uav={"workers": 0},
        servers={"cloud": {"positions": [[0, 0]]}},
        links={"up": {"between": ["u", "cloud"], "rate": "4 Mbit/s", "power": "6 W"}},
        task={"upload": "2 Mbit"},
    )
    assert nodes(result)["send_j"].tolist() == approx([1, 3, 0])
    assert result.tasks["energy_j"].to_pylist() == approx([4])


def test_tasks_on_a_shared_processor_share_its_power(tmp_path):
    uav = {"sharing": "equal", "energy": {"busy": "10 W"}}
    table = tasks(uav=uav, terminal={"arrivals": trace(tmp_path, [0, 0.5])})
    assert table["energy_j"].tolist() == approx([10, 10])


def test_flight_power_follows_the_speed():
    """Zeng, Xu and Zhang's airframe draws 168.5 W in a hover and 126.0 W at 10 m/s."""
    points = [[0, 0, 100], [40, 0, 100]]
    mobility = {"type": "waypoints", "points": points, "speed": "10 m/s", "loop": False}
    result = run(uav={"count": 1, "mobility": mobility, "energy": {"flight": "rotary_wing"}})
    assert nodes(result).loc["u-0", "flight_j"] == approx(4 * 126.0 + 6 * 168.5, rel=1e-3)


def test_a_battery_runs_out_and_its_tasks_are_lost(tmp_path):
    result = run(
        duration="20 s",
        terminal={
            "arrivals": trace(tmp_path, [9, 9.5, 12]),
            "battery": "100 J",
            "energy": {"idle": "10 W"},
        },
        task={"terminal_time": "1 s"},
    )
    table = result.tasks.to_pandas()
    assert table["status"].tolist() == ["on_time", "lost", "lost"]
    assert table["cause"].tolist()[1:] == ["battery", "battery"]
    assert table["terminal_wait_s"].tolist() == [0, 0.5, 0]
    assert nodes(result).loc["t-0", ["energy_j", "battery_j"]].tolist() == [100, 0]


def test_work_brings_the_end_of_a_battery_forward():
    uav = {"battery": "100 J", "energy": {"idle": "10 W", "busy": "25 W"}}
    (row,) = tasks(uav=uav, task={"server_time": "5 s"}).itertuples()
    assert (row.cause, row.server_s) == ("battery", 4)


def test_a_dead_battery_is_exactly_empty():
    result = run(uav={"battery": "1 J", "energy": {"idle": "3 W"}})
    assert nodes(result).loc["u-0", "battery_j"] == 0


def test_an_outage_loses_what_is_there_and_terminals_wait_for_the_repair():
    table = tasks(
        duration="6 s",
        terminal=EVERY_SECOND,
        uav={"outages": [{"start": "1.3 s", "duration": "2.2 s"}]},
        task={"upload": "100 kbit", "server_time": "400 ms"},
    )
    assert table["cause"].tolist()[1] == "outage"
    assert table["finish_s"].dropna().tolist() == [0.5, 4.0, 4.4, 4.8, 5.5]


def test_terminals_move_to_another_uav_and_back():
    outage = {"start": "1.5 s", "duration": "2 s", "members": [0]}
    table = tasks(
        duration="5 s",
        terminal=EVERY_SECOND,
        uav={"positions": [[0, 0, 100], [300, 0, 100]], "outages": [outage]},
        task={"upload": "100 kbit", "server_time": "100 ms"},
    )
    assert table["server"].tolist() == ["u-0", "u-0", "u-1", "u-1", "u-0"]
    assert (table["status"] == "on_time").all()


def test_a_task_is_sent_again_around_a_relay_that_fails():
    """Its first hop breaks at 1.5 s, and it takes the slow link instead."""
    rates = {("u", "relay"): 1, ("relay", "cloud"): 1, ("u", "cloud"): 0.25}
    table = tasks(
        uav={"workers": 0},
        servers={
            "relay": {"count": 1, "workers": 0, "outages": [{"start": "1.5 s"}]},
            "cloud": {"count": 1},
        },
        links={
            "-".join(ends): {"between": list(ends), "rate": f"{rate} Mbit/s", "delay": "0 s"}
            for ends, rate in rates.items()
        },
        task={"upload": "1 Mbit"},
    )
    assert table["finish_s"].tolist() == [5.5]


@pytest.mark.parametrize("second_start", ["2 s", "3 s"])
def test_outages_that_overlap_or_touch_are_one(second_start):
    outages = [{"start": "1 s", "duration": "2 s"}, {"start": second_start, "duration": "2.5 s"}]
    table = tasks(
        duration="5 s", terminal=EVERY_SECOND | {"outages": outages}, task={"terminal_time": "1 ms"}
    )
    assert table["status"].tolist() == ["on_time", *["lost"] * 4]


def test_random_failures_give_the_stated_availability():
    failures = {"mean_up": "3 s", "mean_down": "1 s"}
    table = tasks(
        duration="5000 s",
        terminal=EVERY_SECOND | {"failures": failures},
        task={"terminal_time": "1 us"},
    )
    assert np.mean(table["status"] == "on_time") == approx(0.75, abs=0.025)


def test_a_drone_on_the_ground_draws_no_flight_power(tmp_path):
    """It waits for 10 s, takes 20 s to climb, hover and land, and then stays down."""
    (path := tmp_path / "flight.csv").write_text(
        "time,x,y,z\n0,0,0,0\n10,0,0,0\n15,0,0,20\n25,0,0,20\n30,0,0,0\n50,0,0,0.2\n"
    )
    drone = {"count": 1, "mobility": {"type": "track", "file": str(path)}}
    result = run(duration="100 s", terminal=drone | {"energy": {"flight": "rotary_wing"}})
    assert nodes(result).loc["t-0", "flight_j"] == approx(20 * 168.5 + 20 * 20, rel=1e-3)
