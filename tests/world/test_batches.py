"""Batching servers, against timelines worked by hand and a separate simulation."""

import pytest
from pytest import approx
from worlds import run, settings, tasks, trace

from sim.inputs.errors import InputError
from sim.policy.builtin import BUILTIN

JOB = {"server_time": "1 s"}


def ends(folder, times, batch, task=JOB, uav=(), **more):
    uav = {"batch": {"setup": "2 s", **batch}, **dict(uav)}
    terminal = {"arrivals": trace(folder, times)}
    table = tasks(terminal=terminal, uav=uav, task=task, drain="100 s", **more)
    return table["finish_s"].fillna(-1).tolist()


def test_five_plus_two_n_ms_at_300_a_second():
    """23.1 ms comes from a separate simulation of 400,000 tasks."""
    result = run(
        duration="500 s",
        terminal={"arrivals": {"type": "poisson", "rate": "300/s"}},
        uav={"batch": {"max": 8, "setup": "5 ms"}},
        task={"server_time": "2 ms"},
    )
    assert result.tasks.to_pandas()["latency_s"].mean() == approx(0.0231, rel=0.02)
    assert not result.metrics["overloaded"]
    assert 0.9 < result.metrics["server_utilisation"] < 1


@pytest.mark.parametrize("scheduler", BUILTIN["scheduler"])
def test_a_free_worker_takes_all_that_wait_up_to_the_most(tmp_path, scheduler):
    found = ends(tmp_path, [0, 1, 1.5, 2], {"max": 2}, policies={"scheduler": scheduler})
    assert found == [3, 7, 7, 10]


def test_a_batch_closes_when_it_is_full_or_its_oldest_has_waited(tmp_path):
    assert ends(tmp_path, [0, 0.5], {"max": 3, "wait": "1 s"}) == [5, 5]
    assert ends(tmp_path, [0, 0.5], {"max": 2, "wait": "1 s"}) == [4.5, 4.5]


def test_each_worker_has_its_own_batch(tmp_path):
    assert ends(tmp_path, [0, 0, 0, 1], {"max": 2}, uav={"workers": 2}) == [4, 4, 3, 6]


def test_the_deadline_policy_waits_only_while_another_could_still_join(tmp_path):
    # With two waiting a third would make it 5 s, so the batch closes 5 s before the first is due.
    batch, task = {"max": 4, "policy": "deadline"}, JOB | {"deadline": "9 s"}
    assert ends(tmp_path, [0, 1], batch, task) == [8, 8]
    assert ends(tmp_path, [0, 1], batch) == [3, 6]


def test_an_aborted_task_leaves_its_batch_running(tmp_path):
    found = ends(tmp_path, [0, 1, 2, 4], {"max": 2}, JOB | {"deadline": "5.5 s"}, on_late="abort")
    assert found == [3, -1, 7, -1]


def test_classes_are_batched_apart_and_the_scheduler_says_whose_turn_it_is(tmp_path):
    arrivals = trace(tmp_path, [0, 1, 1.5, 2], task=["low", "low", "high", "low"])
    table = tasks(
        terminal={"arrivals": arrivals},
        uav={"batch": {"max": 8, "setup": "2 s"}},
        tasks={"low": JOB | {"priority": 1}, "high": JOB},
        policies={"scheduler": "priority"},
        drain="10 s",
    )
    assert table["finish_s"].tolist() == [3, 10, 6, 10]


def test_without_a_setup_time_a_batch_follows_the_profiles_curve(tmp_path):
    given = {
        "rate": "1e15 bit/s",
        "terminal": {"count": 8},
        "uav": {"device": "t4", "batch": {"max": 8}},
        "task": {"model": "resnet50"},
    }
    assert tasks(**given)["server_s"].tolist() == approx([0.0234] * 8, rel=0.01)
    given["terminal"]["count"] = 1
    assert tasks(**given)["server_s"].tolist() == approx([0.0073], rel=0.01)


def test_expected_waits_allow_for_batches():
    """Eight at once take 2 + 8 x 0.1 s on the server, and each 5 s at home."""
    table = tasks(
        rate="1e12 bit/s",
        terminal={"count": 8, "device": {"frequency": "0.02 GHz"}},
        uav={"device": {"frequency": "1 GHz"}, "batch": {"max": 8, "setup": "2 s"}},
        task={"input": "1 bit", "cycles": 1e8},
    )
    assert table["latency_s"].tolist() == approx([2.8] * 8)


@pytest.mark.parametrize(
    "uav, task, message",
    [
        ({"batch": {"max": 8}}, JOB, "needs a `setup` time or a batch curve"),
        ({"batch": {"max": 99}, "device": "t4"}, {"model": "resnet50"}, "ends at 64"),
        ({"batch": {"max": 2, "setup": "1 s"}, "sharing": "equal"}, JOB, "sharing: equal"),
    ],
)
def test_a_batch_whose_time_is_unknown_is_refused(uav, task, message):
    with pytest.raises(InputError, match=message):
        settings(uav=uav, task=task)
