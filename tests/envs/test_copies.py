"""Vector environments send an environment to their workers by pickle."""

import cloudpickle
import numpy as np
import pytest

from sim.envs.bandwidth import BandwidthEnv
from sim.envs.control import ControlEnv
from sim.envs.control_parallel import ControlParallelEnv
from sim.envs.partition import PartitionEnv


@pytest.mark.parametrize("make", [PartitionEnv, BandwidthEnv, ControlEnv, ControlParallelEnv])
def test_a_pickled_environment_plays_the_same_episode(make):
    env = make("uav_offloading", reward=lambda _: 7)
    first = env.reset(seed=4)
    copy = cloudpickle.loads(cloudpickle.dumps(env))
    np.testing.assert_equal(copy.reset(seed=4), first)
    if make is ControlParallelEnv:
        action = {"central": env.action_space("central").sample()}
    else:
        action = env.action_space.sample()
    np.testing.assert_equal(copy.step(action), env.step(action))
