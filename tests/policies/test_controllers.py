"""The controllers for control by slots that need no training."""

import numpy as np
import pytest
from pytest import approx
from worlds import nodes, run, settings, tasks

from sim.inputs.errors import KeyProblem
from sim.scenario.loading import load
from sim.world.contracts import check_policy
from sim.world.world import World

GHZ = {"device": {"frequency": "1 GHz"}}
JOB = {"input": "1 Mbit", "cycles_per_bit": 1000}


def lyapunov(sets, v=1e6, **given):
    control = {"interval": "1 s", "sets": sets}
    policies = {"controller": {"name": "lyapunov", "v": v}, "partitioner": "local"}
    return {
        "terminal": GHZ,
        "uav": GHZ,
        "task": JOB,
        "control": control,
        "policies": policies,
    } | given


@pytest.mark.parametrize("name", ["none", "random", "lyapunov"])
def test_it_keeps_the_contract(name):
    check_policy("controller", name)


def test_a_large_v_finds_the_cheapest_fraction_and_a_small_one_the_least_drift():
    # Keeping x takes x s here, or (1 - x)·(2 + 1) s there: equal at 3/4.
    # The drift x² + (2(1 - x))² + (1 - x)² is least at 5/6.
    given = {"task": JOB | {"divisible": True}, "rate": "0.5 Mbit/s"}
    assert tasks(**lyapunov(["fraction"], **given)).cut[0] == approx(3 / 4)
    assert tasks(**lyapunov(["fraction"], 1e-6, **given)).cut[0] == approx(5 / 6, abs=1 / 80)


@pytest.mark.parametrize(("deadline", "latency_s"), [("100 s", 2), ("1.3 s", 1.29)])
def test_it_finds_the_cheapest_frequency_that_meets_the_deadline(deadline, latency_s):
    # C/f + 4κf²C is least at f = (8κ)^(-1/3), which is 0.5 GHz.
    given = {
        "terminal": GHZ | {"energy": {"kappa": 1e-27}},
        "task": JOB | {"deadline": deadline},
        "objective": {"latency": "1/s", "energy": "4/J", "missed": 20},
    }
    (task,) = tasks(**lyapunov(["cut", "frequency"], **given, rate="1 kbit/s")).itertuples()
    assert (task.status, task.latency_s) == ("on_time", approx(latency_s, abs=0.02))


def test_one_agent_spreads_tasks_that_arrive_together():
    given = {
        "terminal": {"count": 4, "device": {"frequency": "1 MHz"}},
        "uavs": {},
        "servers": {"edge": GHZ | {"count": 2}},
        "rate": "1 Gbit/s",
    }
    assert list(tasks(**lyapunov(["cut", "server"], **given)).server.value_counts()) == [2, 2]


def test_it_flies_to_its_terminal():
    given = {"radio": {"noise": "-100 dBm"}, "uav": GHZ | {"positions": [[90, 90, 100]]}}
    world = World(settings(**lyapunov(["velocity"], **given)))
    world.run()
    assert np.hypot(*world.network.uavs[0].position[:2]) < 3


@pytest.mark.parametrize("agents", ["uavs", "central"])
def test_it_flies_to_a_terminal_that_is_out_of_range(agents):
    """At 20 m/s, the edge of its coverage reaches the terminal after 10 s."""
    given = lyapunov(["velocity"], 1, duration="30 s", on_late="abort", rate="10 Mbit/s")
    given["control"]["agents"] = agents
    arrivals = {"type": "periodic", "interval": "1 s"}
    given["terminal"] = {"positions": [[300, 0]], "arrivals": arrivals}
    given |= {"uav": {"range": 100}, "task": {"upload": "1 Mbit", "deadline": "0.5 s"}}
    assert tasks(**given).status.tolist() == ["dropped"] * 10 + ["on_time"] * 20


def test_it_sees_the_queue_at_a_relay():
    """The relay takes 1 s a task, so the third is sooner done in 2.5 s on its terminal."""
    given = {
        "terminal": {"count": 3, "device": {"frequency": "0.4 GHz"}},
        "uav": GHZ | {"workers": 0},
        "servers": {"cloud": {"count": 1, "device": {"frequency": "1000 GHz"}}},
        "links": {"up": {"between": ["u", "cloud"], "rate": "1 Mbit/s"}},
        "rate": "1 Gbit/s",
    }
    assert tasks(**lyapunov(["cut", "server_frequency"], **given)).cut.tolist() == [0, 0, 1]


def test_it_keeps_to_a_battery_that_hovering_would_empty():
    changes = {"duration": "100 s", "uavs.uav.battery": "15.5 kJ", "sweep": {}}
    left_j = [
        nodes(World(load("uav_offloading", changes | choice).base).run()).battery_j["uav-0"]
        for choice in ({}, {"policies.controller": "lyapunov"})
    ]
    assert left_j[0] == approx(0, abs=1e-6) and left_j[1] > 100


def test_it_refuses_what_it_cannot_set():
    with pytest.raises(KeyProblem, match="nothing to do"):
        run(**lyapunov(["power"]))
