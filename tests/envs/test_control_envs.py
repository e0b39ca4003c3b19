"""The two environments for control by slots, and the controllers that share their vectors."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pytest import approx
from worlds import registered

from sim.envs.control import ControlEnv
from sim.envs.control_parallel import ControlParallelEnv
from sim.inputs.errors import InputError
from sim.policy.slots import SlotCoding
from sim.scenario.loading import load
from sim.world.world import World

EVERYTHING = ["fraction", "server", "share", "power", "frequency", "server_frequency", "velocity"]
UAV = {"duration": "40 s", "sweep": {}}
EDGE = {"duration": "1 s", "terminals.user.count": 6, "sweep": {}}
# Handovers, tasks between ticks, batteries that run out, and a price on flight.
BUSY = UAV | {
    "uavs.uav.count": 2,
    "uavs.uav.battery": "6 kJ",
    "terminals.user.battery": "3 J",
    "terminals.user.arrivals": {"type": "poisson", "rate": "0.2/s"},
    "terminals.user.mobility.speed": "20 m/s",
    "refresh.handover": "0.7 s",
    "links": {"mesh": {"between": ["uav", "uav"], "rate": "5 Mbit/s"}},
    "objective.flight": "0.001/J",
    "control.sets": EVERYTHING,
}
CASES = {
    "uav_offloading": ("uav_offloading", UAV),
    "edge_deadlines": ("edge_deadlines", EDGE),
    "central": ("uav_offloading", BUSY),
    "uavs": ("uav_offloading", BUSY | {"control.agents": "uavs"}),
}
each_case = pytest.mark.parametrize("case", CASES)


def scenario(case, **changes):
    name, own = CASES[case]
    return load(name, own | changes)


@each_case
def test_both_pass_their_libraries_checks(case):
    loaded = scenario(case)
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make("sagsim/Control-v0", scenario=loaded).unwrapped)
        parallel_api_test(ControlParallelEnv(loaded), 50)
        parallel_seed_test(lambda: ControlParallelEnv(loaded))


def rule(observation, size):
    """An action that depends on every observed number."""
    return np.sin(observation.sum(dtype=float) * np.arange(1, size + 1)).astype(np.float32)


class Ruled:
    def __init__(self, settings):
        self.coding = SlotCoding(settings)

    def __call__(self, view):
        return self.coding.decode(view, rule(self.coding.observe(view), self.coding.actions))


def play_single(env):
    agents, size = len(env.agents), env.episodes.coding.actions
    observation, total, ended, over = env.reset()[0], 0.0, [], False
    while not over:
        action = np.concatenate([rule(own, size) for own in observation.reshape(agents, -1)])
        observation, reward, _, over, info = env.step(action)
        assert observation in env.observation_space
        total, ended = total + reward, [*ended, *info["ended"]]
    return total, ended


def play_parallel(env):
    observations, total, ended = env.reset()[0], 0.0, []
    while env.agents:
        actions = {a: rule(seen, env.episodes.coding.actions) for a, seen in observations.items()}
        observations, rewards, _, _, infos = env.step(actions)
        assert all(seen in env.observation_space(a) for a, seen in observations.items())
        total += sum(rewards.values())
        ended += [task for info in infos.values() for task in info["ended"]]
    return total, ended


@each_case
@pytest.mark.parametrize(
    ("make", "play"), [(ControlEnv, play_single), (ControlParallelEnv, play_parallel)]
)
def test_an_episode_is_a_plain_run_and_its_return_is_minus_the_cost(case, make, play):
    with registered("controller", Ruled) as name:
        settings = scenario(case, **{"policies.controller": name, "seed": 5}).base
        plain = World(settings, replication=1).run()
    env = make(scenario(case))
    env.reset(seed=5)
    total, ended = play(env)
    assert env.result().tasks.equals(plain.tasks) and env.result().nodes.equals(plain.nodes)
    assert total == approx(-plain.metrics["cost"] * len(plain.tasks))

    tasks = plain.tasks.to_pandas()
    slots = (tasks.arrival_s / settings.control.interval + 1e-9).astype(int)
    expected = sorted(zip(slots, tasks.terminal, tasks.status, tasks.cost, strict=True))
    assert len(expected) > 5
    assert sorted((t.slot, t.terminal, t.status, t.cost) for t in ended) == expected


def test_the_observation_by_hand():
    changes = {
        "radio.blocking": None,
        "terminals.user.count": None,
        "terminals.user.positions": [[200, 100]],
        "terminals.user.mobility": None,
        "terminals.user.arrivals.p": 1,
        "uavs.uav.count": None,
        "uavs.uav.positions": [[100, 100, 100]],
        "tasks.job.input": "2 Mbit",
    }
    env = ControlEnv(scenario("uav_offloading", **changes))
    rate = np.log1p(np.log2(1 + 0.1 * 1e-5 / 2e4 / 1e-13))
    task = [1, np.log(3), np.log(6), 0]
    assert env.reset(seed=0)[0] == approx([1, 0, -0.5, -0.5, 0, *task, 0, 0, rate, 0.5, 0])
    # It keeps the 5 s task, and hovers at 168.5 W where an even draw is 2,700 W.
    spare = 10 * (2700 - 168.49) / 108e3
    after = [39 / 40, 0, -0.5, -0.5, spare, *task, np.log(5), 0, rate, 0.5, 0]
    assert env.step(np.array([1, 0, 0]))[0] == approx(after, abs=1e-5)


def test_the_action_by_hand():
    env = ControlEnv(scenario("central", **{"terminals.user.count": 1}))
    env.reset(seed=0)
    vector = [0, -1, 1, -1, 0, 9, 1, 0, 1, 1, 0.2, 0]
    action = env.episodes.coding.decode(env.view[0], vector)
    assert np.allclose(action.pop("velocity"), [(25 / 2**0.5, 25 / 2**0.5), (5, 0)])
    assert action == {
        "fraction": [0.5],
        "server": [1],
        "share": [0.01],
        "power": [0.05],
        "frequency": [0.4e9],
        "server_frequency": [1.2e9, 0.6e9],
    }


def test_an_observation_and_a_reward_of_ones_own():
    env = ControlEnv(scenario("uav_offloading"), lambda view: [view.slot], lambda view: view.now_s)
    env.reset(seed=0)
    observation, reward, *_ = env.step(np.zeros(6))
    assert (env.observation_space.shape, list(observation), reward) == ((1,), [1], 1)


def test_misuse_is_explained():
    with pytest.raises(InputError, match="needs a control section"):
        ControlEnv("sagsin_3uav")
    env, parallel = ControlEnv(scenario("uav_offloading")), ControlParallelEnv(scenario("uavs"))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(6))
    env.reset(), parallel.reset()
    with pytest.raises(ValueError, match=r"shape \(6,\), not \(5,\)"):
        env.step(np.zeros(5))
    with pytest.raises(ValueError, match="NaN"):
        env.step(np.full(6, np.nan))
    with pytest.raises(ValueError, match="'uav-1' has no action"):
        parallel.step({"uav-0": parallel.action_space("uav-0").sample()})


@pytest.mark.parametrize("start", [[250, 250, 100], [0, 400, 100]])
def test_a_uav_answers_for_the_terminals_that_it_leaves_to_a_ground_server(start):
    each_second = {"type": "periodic", "interval": "1 s", "offset": "1 s"}
    scenario = {
        "duration": "4 s",
        "radio": {"channel": {"type": "fixed", "rate": "1 Mbit/s"}},
        "uavs": {"u": {"positions": [start], "range": "50 m", "max_speed": "100 m/s"}},
        "servers": {"s": {"positions": [[0, 0, 10]]}},
        "terminals": {"t": {"positions": [[250, 250]], "arrivals": each_second}},
        "tasks": {"job": {"upload": "100 kbit", "server_time": "0.5 s"}},
        "objective": {"latency": "1/s"},
        "control": {"interval": "1 s", "agents": "uavs", "sets": ["velocity"]},
    }
    env = ControlEnv(scenario)
    env.reset(seed=1)
    assert sum(env.step(np.ones(2))[1] for _ in range(4)) == approx(-3 * 0.6)
    assert set(env.result().tasks["server"].to_pylist()) == {"s-0"}
