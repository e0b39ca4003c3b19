"""The environments and learned policies where any node makes tasks, sends results, or is driven."""

import numpy as np
import pytest
from pytest import approx
from worlds import ONCE, registered

import sim
from sim.envs.bandwidth import BandwidthEnv
from sim.envs.control import ControlEnv
from sim.envs.partition import PartitionEnv
from sim.inputs.errors import InputError
from sim.policy.features import QUEUE_FEATURES
from sim.world.world import World

GHZ = {"device": {"frequency": "1 GHz"}}
# A frame takes 4 s on its drone; or 1 s to send, 1 s at the base, and 0.5 s for its result.
DRONES = {
    "duration": "4 s",
    "uavs": {"scout": {"count": 1, "arrivals": ONCE, **GHZ}},
    "servers": {"base": {"count": 1, "device": {"frequency": "4 GHz"}}},
    "links": {"down": {"between": ["scout", "base"], "rate": "1 Mbit/s"}},
    "tasks": {"frame": {"input": "1 Mbit", "cycles": 4e9, "result": "0.5 Mbit", "deadline": "8 s"}},
    "objective": {"latency": "1/s"},
    "control": {"interval": "0.5 s", "sets": ["cut"]},
}
BUSY = {"type": "poisson", "rate": "2/s"}
MIXED = {
    "uavs.scout.count": 2,
    "uavs.scout.arrivals": BUSY,
    "terminals": {
        "phone": {"count": 2, "arrivals": BUSY, "serves": True, **GHZ},
        "sensor": {"count": 1, "arrivals": BUSY},
        "idle": {"count": 1, "serves": True, **GHZ},
    },
    "links.near": {"between": ["phone", "idle"], "rate": "5 Mbit/s"},
    "tasks.frame.cycles": 2e8,
    "tasks.frame.divisible": True,
    "control.sets": ["fraction", "server", "share", "power", "server_frequency", "velocity"],
    "processes": ["mine"],
}


def restless(env, network):
    network["base-0"].pause()
    yield env.timeout(1.2)
    network["base-0"].resume()
    network["scout-1"].fail()
    yield network["sensor-0"].submit()
    network["scout-1"].repair()


def play(env):
    env.action_space.seed(0)
    observation, total, over = env.reset(seed=1)[0], 0.0, False
    while not over:
        assert observation in env.observation_space
        observation, reward, _, over, _ = env.step(env.action_space.sample())
        total += reward
    return total


@pytest.mark.parametrize(
    ("make", "agents"),
    [(PartitionEnv, "central"), (BandwidthEnv, "central")]
    + [(ControlEnv, agents) for agents in ("central", "uavs", "terminals")],
)
def test_every_action_is_possible_and_the_return_is_minus_the_cost(make, agents):
    sets = MIXED["control.sets"][: 4 if agents == "terminals" else None]
    with registered("process", restless):
        env = make(sim.load(DRONES, MIXED | {"control.agents": agents, "control.sets": sets}))
        total = play(env)
    tasks = env.result().tasks.to_pandas()
    assert {name.split("-")[0] for name in tasks.terminal} == {"scout", "phone", "sensor"}
    assert total == approx(-tasks.cost.sum())


@pytest.mark.parametrize(
    "policies",
    [{"controller": name} for name in ("lyapunov", "random")]
    + [{"partitioner": name, "allocator": "a3c"} for name in ("ppo", "ppo_queue")],
)
def test_the_built_in_controllers_and_networks_run_there(policies):
    with registered("process", restless):
        tasks = World(sim.load(DRONES, MIXED | {"policies": policies}).base).run().tasks.to_pandas()
    assert (tasks.status == "on_time").mean() > 0.5
    assert (tasks.cut[tasks.terminal == "sensor-0"] == 0).all()


def test_a_drone_sees_its_link_and_its_result():
    env = PartitionEnv(sim.load(DRONES, {"uavs.scout.arrivals.interval": "0.5 s"}))
    assert env.reset(seed=0)[0][QUEUE_FEATURES:] * 8 == approx([0, 0, 2.5, 4, 0, 0])
    assert env.step(0)[0][1] * 8 == approx(0.5)  # What is left of the first frame's upload.


def test_a_drone_is_a_controllers_terminal():
    env = ControlEnv(sim.load(DRONES, {"control.agents": "terminals"}))
    task = [1, np.log(2), np.log(9), np.log(17)]
    assert env.agents == ["scout-0"]
    assert env.reset(seed=0)[0] == approx([1, 0, 0, *task, 0, 0, np.log(2)])
    assert env.step([-1])[0] == approx([7 / 8, 0, np.log(3), 0, 0, 0, 0, 0, np.log(2), np.log(2)])


def test_a_drones_model_has_all_its_cuts():
    device = {"name": "jetson-agx-orin-15w"}
    changes = {"uavs.scout.device": device, "servers.base.device": device}
    env = PartitionEnv(sim.load(DRONES, changes | {"tasks.frame": {"model": "resnet18"}}))
    env.reset(seed=0)
    assert env.action_space.n == len(env.view.options.total_s) > 2


@pytest.mark.parametrize(("result", "cut"), [("0.5 Mbit", 0), ("3 Mbit", 1)])
@pytest.mark.parametrize("policies", [{"controller": "lyapunov"}, {"partitioner": "ppo"}])
def test_a_large_result_keeps_the_task_at_home(policies, result, cut):
    scenario = sim.load(DRONES, {"tasks.frame.result": result, "policies": policies})
    if "controller" in policies:
        scenario = scenario.with_overrides({"policies.controller": {"name": "lyapunov", "v": 100}})
    assert World(scenario.base).run().tasks["cut"].to_pylist() == [cut]


@pytest.mark.parametrize(
    ("make", "changes", "message"),
    [
        (BandwidthEnv, {}, "no terminal shares a band"),
        (PartitionEnv, {"uavs.scout.device": None}, "no node that makes tasks has a device"),
        (ControlEnv, {"control.sets": ["power"]}, "power needs terminals"),
        (ControlEnv, {"control.sets": ["frequency", "server_frequency"]}, "set the same thing"),
        (ControlEnv, {"control.sets": ["frequency"], "uavs.scout.device": None}, "no device freq"),
    ],
)
def test_what_has_nothing_to_decide_is_refused(make, changes, message):
    with pytest.raises(InputError, match=message):
        make(sim.load(DRONES, changes))
