"""The example plugins in policies/: one of each kind, each with an effect worked by hand."""

from pathlib import Path

import pytest
import worlds
from pytest import approx

import sim
from sim.policy import plugins, registry
from sim.world.world import World

EXAMPLES = Path(__file__).parents[2] / "policies/examples"
GHZ = {"device": {"frequency": "1 GHz"}}
SECOND_OF_WORK = {"input": "1 kbit", "cycles": 1e9}


@pytest.fixture(autouse=True)
def examples():
    entries = registry.user_entries()
    registry.set_user_entries({})
    plugins.forget_plugins()
    plugins.load_plugins(sorted(EXAMPLES.glob("*.py")))
    yield
    registry.set_user_entries(entries)
    plugins.forget_plugins()


@pytest.mark.parametrize("kind", registry.KINDS)
def test_each_kind_has_one_that_keeps_its_contract(kind):
    (name,) = (name for its_kind, name in registry.user_entries() if its_kind == kind)
    assert name in (EXAMPLES / f"{kind}.py").read_text().splitlines()[0]
    sim.check_policy(kind, name)


def test_least_slack_puts_the_hopeless_last(tmp_path):
    arrivals = worlds.trace(tmp_path, [0, 0, 0], deadline=[9, 0.5, 3])
    tasks = worlds.tasks(terminal={"arrivals": arrivals}, policies={"scheduler": "least_slack"})
    assert tasks.latency_s.tolist() == approx([2, 3, 1])


def test_overflow_offloads_behind_a_backlog(tmp_path):
    terminal = GHZ | {"arrivals": worlds.trace(tmp_path, [0, 0.5, 0.96])}
    policies = {"partitioner": "overflow"}
    tasks = worlds.tasks(terminal=terminal, uav=GHZ, task=SECOND_OF_WORK, policies=policies)
    assert tasks.cut.tolist() == [1, 0, 1]


def test_by_queue_gives_three_tasks_three_quarters(tmp_path):
    terminals = {
        name: {"count": 1, "arrivals": worlds.trace(tmp_path, [0] * tasks)}
        for name, tasks in (("a", 3), ("b", 1))
    }
    tasks = worlds.tasks(
        terminals=terminals,
        uav={"bandwidth": "1 MHz"},
        radio={"channel": {"type": "fixed", "efficiency": 1}},
        task={"upload": "3 Mbit"},
        policies={"allocator": "by_queue"},
    )
    assert tasks.latency_s.min() == approx(4)


def test_balanced_uses_the_far_uav_too():
    uav = {"positions": [[0, 0, 100], [400, 0, 100]]}
    terminal = {"positions": [[0, 0], [1, 0]]}
    tasks = worlds.tasks(terminal=terminal, uav=uav, policies={"association": "balanced"})
    assert tasks.server.tolist() == ["u-0", "u-1"]


def test_two_choices_of_two_takes_the_idle_server():
    tasks = worlds.tasks(
        terminal={"count": 2},
        uav={"count": 2},
        links={"mesh": {"between": ["u", "u"], "rate": "1 Gbit/s"}},
        policies={"placement": "two_choices"},
    )
    assert sorted(tasks.server) == ["u-0", "u-1"]


def test_circle_and_out_and_back_end_where_they_should():
    world = World(
        worlds.settings(
            terminal={"mobility": {"type": "out_and_back", "distance": "75 m"}},
            refresh={"trajectory": "5 s"},
            policies={"trajectory": {"name": "circle", "period": "20 s"}},
            task={"server_time": "10 s"},
        )
    )
    world.run()
    assert world.network.uavs[0].position == approx((50, 50, 100))
    assert world.network.terminals[0].position == approx((50, 0, 0))


def test_sprint_takes_it_easy_and_leaky_adds_its_leak():
    (task,) = worlds.tasks(
        terminal=GHZ | {"energy": {"compute": "leaky"}},
        uav=GHZ,
        task=SECOND_OF_WORK,
        control={"interval": "1 s", "sets": ["frequency"]},
        policies={"controller": "sprint", "partitioner": "local"},
    ).itertuples()
    assert (task.latency_s, task.energy_j) == approx((2, 2 * (0.5 + 0.125)))


def test_foliage_loses_five_decibels_in_a_hundred_metres():
    assert registry.find("channel", "foliage")((0, 0, 0), (0, 0, 100)) == approx(10**-8.5)


def test_bursts_queue_and_so_are_tardy_and_jitter():
    tasks = worlds.tasks(
        terminal={"arrivals": {"type": "bursts", "every": "10 s"}},
        task={"server_time": "1 s", "deadline": "1.5 s"},
        objective="tardiness",
    )
    assert tasks.cost.tolist() == approx([0, 0.5, 1.5])
    assert registry.find("metric", "jitter_s")(tasks) == approx(1)


def test_maintenance_adds_its_pauses_to_a_task():
    (task,) = worlds.tasks(processes=["maintenance"], task={"server_time": "0.5 s"}).itertuples()
    assert task.latency_s == approx(0.6)
