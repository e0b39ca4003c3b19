import gc
import weakref

import pytest

import sim
from sim.scenario import bundled
from sim.world.world import World


@pytest.mark.parametrize("name", bundled.names())
def test_a_world_left_in_mid_run_is_freed(name):
    kind = "controller" if name.startswith("iscc") else "partitioner"
    world = World(sim.load(name, {"sweep": {}}).base, external=[kind])
    assert world.advance()
    network = weakref.ref(world._parts.traffic)
    del world
    gc.collect()
    assert network() is None
