"""The checker, the registry, and models as plugins."""

import random

import numpy as np
import pytest
from pytest import approx
from worlds import nodes, registered, run, settings, tasks

import sim
from sim.inputs.errors import KeyProblem
from sim.policy import registry
from sim.policy.builtin import BUILTIN
from sim.policy.errors import PolicyError

GENERAL = ("scheduler", "partitioner", "allocator", "association", "placement", "trajectory")
# `agent` needs a user's weights, and is tested with the environments.
READY = [(kind, name) for kind in GENERAL for name in BUILTIN[kind] if name != "agent"]


@pytest.mark.parametrize("kind, name", READY)
def test_every_built_in_policy_keeps_its_contract(kind, name):
    sim.check_policy(kind, name, **{"cut": 1} if name == "fixed" else {})


def sorts_the_queue(waiting, now_s):
    waiting.sort(key=lambda task: -task.queued_s)
    return waiting[0]


def moves_the_deadline(task):
    task.deadline_s = 0.0
    return 0


class RanksAsNan:
    def rank(self, task):
        return task.deadline_s - task.deadline_s


@pytest.mark.parametrize(
    "kind, policy, cause",
    [
        ("scheduler", lambda waiting, now_s: 0, "one of the waiting tasks"),
        ("scheduler", sorts_the_queue, "read-only"),
        ("scheduler", RanksAsNan, "ranked a task as nan"),
        ("partitioner", moves_the_deadline, "read-only"),
        ("partitioner", lambda task: 99, "a cut from 0 to"),
        ("partitioner", lambda task: -1, "a cut from 0 to"),
        ("partitioner", lambda task: None, "not None"),
        ("partitioner", lambda task: 0.5, "not divisible"),
        ("partitioner", lambda task: random.randrange(2), "two results for one seed"),
        ("allocator", lambda cell: dict.fromkeys(cell.links, 0.6), "times the band"),
        ("allocator", lambda cell: {}, "no share"),
        ("allocator", lambda cell: [1.0], "a mapping"),
        ("association", lambda view: [0] * len(view.present), "out of range"),
        ("association", lambda view: [0], "5 whole numbers"),
        ("placement", lambda task, servers: 0, "one of the servers"),
        ("trajectory", lambda view: {"velocity": [(100, 0)]}, "a speed"),
        ("channel", lambda sender, receiver: -80, "a gain"),
        ("arrivals", lambda rng, duration_s: [-1], "at least 0 s"),
        ("mobility", lambda start: [(0, 0, 0)], "rows of finite"),
        ("energy", lambda hz: float("nan"), "a power"),
        ("objective", lambda task: "high", "a finite number"),
        ("metric", lambda table: table["latency_s"], "a number"),
    ],
)
def test_a_broken_contract_is_an_error_that_names_the_policy(kind, policy, cause):
    with registered(kind, policy), pytest.raises(PolicyError, match=f"{kind} 'mine' .*{cause}"):
        sim.check_policy(kind, "mine")


@pytest.mark.parametrize(
    "policies, cause",
    [
        ({"scheduler": "triag"}, "did you mean 'triage'"),
        ({"scheduler": {"server": "edff"}}, "did you mean 'edf'"),
        ({"scheduler": {"name": "weighted_priority", "alfa": 1}}, "did you mean 'alpha'"),
        ({"scheduler": {"name": "weighted_priority", "alpha": -1}}, "at least 0"),
        ({"partitioner": "fixed"}, "cut"),
        ({"placement": {"name": "least_loaded", "among": "clod"}}, "clod"),
    ],
)
def test_names_and_parameters_are_checked_before_the_run(policies, cause):
    with pytest.raises(KeyProblem, match=cause):
        settings(policies=policies)


def test_association_cannot_pass_a_uavs_cap():
    with (
        registered("association", lambda view: [0, 0]),
        pytest.raises(PolicyError, match="too many"),
    ):
        run(
            terminal={"count": 2},
            uav={"count": 2, "max_terminals": 1},
            policies={"association": "mine"},
        )


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(sim.InputError, match="built-in"):
        sim.register("scheduler", "Triage")(sorts_the_queue)


def test_a_channel_plugin():
    def cubic(sender, receiver, *, beta: float):
        return beta / np.linalg.norm(np.subtract(sender, receiver)) ** 3

    with registered("channel", cubic):
        table = tasks(
            radio={"channel": {"type": "mine", "beta": 3e-6}, "noise": "1e-12 W"},
            terminal={"power": "1 W"},
            task={"upload": "40 Mbit"},
        )
    assert table["link_s"].tolist() == [1]  # 20 MHz at an SNR of 3.


def test_an_arrival_plugin():
    with registered("arrivals", lambda rng, duration_s: [duration_s, 4, 1.5]):
        assert tasks(terminal={"arrivals": {"type": "mine"}})["arrival_s"].tolist() == [1.5, 4]


def test_mobility_and_energy_plugins():
    with (
        registered("mobility", lambda start: [(0, 0, 0, 100), (4, 12, 16, 100)]),
        registered("energy", lambda speed: 10 + speed**2),
    ):
        uav = {"mobility": {"type": "mine"}, "energy": {"flight": {"type": "mine"}}}
        assert nodes(run(uav=uav)).loc["u-0", "flight_j"] == approx(4 * 35 + 6 * 10)


def test_an_installed_entry_point_is_found(tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text("def newest(waiting, now_s): return waiting[-1]")
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sagsim.scheduler]\nlifo = their_package:newest\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    table = tasks(terminal={"count": 3}, policies={"scheduler": "lifo"})
    assert table["finish_s"].tolist() == [3, 2, 1]
