"""Caches, against Che's approximation and timelines worked by hand."""

import pytest
from pytest import approx
from worlds import registered, run, settings, tasks, trace

from sim.inputs.errors import InputError
from sim.policy.errors import PolicyError

SHORE = {
    "servers": {"shore": {"count": 1, "workers": 0}},
    "links": {"down": {"between": ["u", "shore"], "rate": "1 Mbit/s", "delay": "0 s"}},
}
JOB = {"server_time": "1 s", "needs": {"size": "2 Mbit", "from": "shore"}}


@pytest.mark.parametrize("policy, hit_rate", [("lru", 0.263), ("popular", 0.438), ("lfu", 0.438)])
def test_ten_places_for_a_hundred_items_under_zipf(policy, hit_rate):
    result = run(
        **SHORE,
        duration="400 s",
        warmup="50 s",
        terminal={"arrivals": {"type": "poisson", "rate": "100/s"}},
        uav={"cache": {"size": "10 bit", "policy": policy}},
        task={
            "server_time": "1 ms",
            "needs": {"items": 100, "zipf": 0.8, "size": "1 bit", "from": "shore"},
        },
    )
    assert result.metrics["hit_rate"] == approx(hit_rate, abs=0.01)


@pytest.mark.parametrize(
    "uav, hits, ends_s",
    [({"cache": {"size": "2 Mbit"}}, [0, 0, 1], [3, 4, 6]), ({}, [0, 0, 0], [3, 4, 8])],
)
def test_one_fetch_serves_all_who_wait_and_each_counts_as_a_miss(tmp_path, uav, hits, ends_s):
    table = tasks(**SHORE, terminal={"arrivals": trace(tmp_path, [0, 1, 5])}, uav=uav, task=JOB)
    assert (table["cache_hit"].tolist(), table["finish_s"].tolist()) == (hits, ends_s)
    assert table["link_wait_s"].tolist()[:2] == [2, 1]


@pytest.mark.parametrize("uav", [{}, {"cache": {"size": "2 Mbit"}}])
def test_the_wait_for_a_fetch_is_among_the_steps(uav):
    steps = run(**SHORE, uav=uav, task=JOB, record_steps=True).steps.to_pandas()
    waits = steps.loc[steps["station"] == "fetch", ["node", "queued_s", "end_s"]]
    assert waits.values.tolist() == [["u-0", 0, 2]]


def test_a_fetch_outlives_the_task_that_began_it(tmp_path):
    table = tasks(
        **SHORE,
        terminal={"arrivals": trace(tmp_path, [0, 3])},
        uav={"cache": {"size": "2 Mbit"}},
        task=JOB | {"deadline": "1.5 s"},
        on_late="abort",
    )
    assert table[["status", "cache_hit"]].values.tolist() == [["dropped", 0], ["on_time", 1]]


def test_placement_knows_where_an_item_is():
    """Each of two UAVs has room for one of two items, and a fetch is far slower than a hop."""
    mesh = {"mesh": {"between": ["u", "u"], "rate": "1 Gbit/s"}}

    def hit_rate(placement):
        return run(
            servers=SHORE["servers"],
            links=SHORE["links"] | mesh,
            duration="2000 s",
            terminal={
                "positions": [[0, 0], [300, 0]],
                "arrivals": {"type": "poisson", "rate": "0.1/s"},
            },
            uav={"positions": [[0, 0, 99], [300, 0, 99]], "cache": {"size": "2 Mbit"}},
            task={"upload": "1 kbit", "server_time": "1 ms", "needs": JOB["needs"] | {"items": 2}},
            policies={"placement": placement},
        ).metrics["hit_rate"]

    assert hit_rate("serving_uav") == approx(0.5, abs=0.1)
    assert hit_rate("earliest_finish") > 0.95


def test_an_unknown_origin_is_refused():
    with pytest.raises(InputError, match="'shore'"):
        settings(task=JOB)


def test_values_that_cannot_be_compared_blame_the_policy(tmp_path):
    terminal, uav = (
        {"arrivals": trace(tmp_path, [0, 5])},
        {"cache": {"size": "1 GB", "policy": "mine"}},
    )
    with registered("cache", lambda item: object()), pytest.raises(PolicyError, match="compare"):
        run(**SHORE, terminal=terminal, uav=uav, task=JOB)
