"""Utilisation, load and overload, by station."""

import numpy as np
import pytest
from pytest import approx
from worlds import run, trace


def every(interval, **more):
    return {"arrivals": {"type": "periodic", "interval": interval}, **more}


def stations(result):
    return result.stations.to_pandas().set_index(["node", "station"])


def overloaded(result):
    table = stations(result)
    assert result.metrics["overloaded"] == table["overloaded"].any()
    return table.index[table["overloaded"]].tolist()


def shuttle(**more):
    """There and back in 40 s."""
    path = {"type": "waypoints", "points": [[0, 0], [400, 0]], "speed": "20 m/s", "loop": True}
    return {"count": 1, "mobility": path, **more}


def test_each_stations_figures(tmp_path):
    task = {"upload": "1 Mbit", "server_time": "3 s"}
    table = stations(run(terminal={"arrivals": trace(tmp_path, [0, 0])}, task=task))
    figures = table[["utilisation", "load", "steps", "wait_s"]]
    assert figures.loc["t-0", "uplink"].tolist() == approx([0.2, 0.2, 2, 0.5])
    assert figures.loc["u-0", "processor"].tolist() == approx([0.6, 0.6, 2, 1])


@pytest.mark.parametrize("interval, service", [("1 s", "2.5 s"), ("1 s", "1.1 s")])
@pytest.mark.parametrize("rule", ["finish", "abort"])
def test_more_work_than_it_can_serve_is_an_overload_in_a_short_run_too(interval, service, rule):
    task = {"server_time": service, "deadline": "3 s"}
    result = run(duration="30 s", terminal=every(interval), task=task, on_late=rule)
    assert overloaded(result) == [("u-0", "processor")]


def test_chance_seldom_makes_a_busy_station_overloaded():
    poisson = {"arrivals": {"type": "poisson", "rate": "0.9/s"}}
    flags = [run(duration="100 s", terminal=poisson, seed=seed) for seed in range(60)]
    assert np.mean([result.metrics["overloaded"] for result in flags]) <= 0.05


def test_a_closed_loop_is_not_overloaded():
    terminal = {"count": 40, "arrivals": {"type": "backlog", "tasks": 100}}
    result = run(duration="30 s", terminal=terminal)
    assert (result.metrics["server_utilisation"], overloaded(result)) == (1, [])


@pytest.mark.parametrize("rule", ["finish", "drop", "abort"])
def test_waiting_for_coverage_is_neither_work_nor_overload(rule):
    """It is in range for 4 s in 40, so a task waits 36²/80 s on average."""
    result = run(
        duration="400 s",
        rate="100 Mbit/s",
        terminal=every("100 ms"),
        uav=shuttle(range=40),
        task={"upload": "10 kbit", "deadline": "1 s"},
        on_late=rule,
    )
    assert stations(result).loc[("t-0", "uplink"), "utilisation"] < 0.0011
    assert overloaded(result) == []
    if rule == "finish":
        assert result.metrics["coverage_wait_s"] == approx(36**2 / 80, rel=0.02)


def test_a_terminal_that_leaves_for_good_is_not_overloaded():
    path = {"type": "waypoints", "points": [[0, 0], [900, 0]], "speed": "20 m/s", "loop": False}
    terminal = every("2 s", count=1, mobility=path)
    given = {"duration": "200 s", "drain": "0 s", "task": {"upload": "1 Mbit"}}
    assert overloaded(run(terminal=terminal, uav={"range": 200}, **given)) == []


@pytest.mark.parametrize("rate, named", [("2 Mbit/s", [("u-0", "down")]), ("20 Mbit/s", [])])
def test_contacts_too_short_for_the_traffic_are_an_overload(rate, named):
    """A contact lasts about a fifth of the time, and 1 Mbit/s is offered."""
    result = run(
        duration="400 s",
        rate="100 Mbit/s",
        terminal=every("1 s"),
        uav=shuttle(workers=0),
        servers={"shore": {"positions": [[400, 0, 100]]}},
        links={"down": {"between": ["u", "shore"], "rate": rate, "range": 80}},
        task={"upload": "1 Mbit"},
    )
    assert overloaded(result) == named
