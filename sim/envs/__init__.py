"""Gymnasium and PettingZoo views of the world. Importing this registers the environments."""

import gymnasium

gymnasium.register("sagsim/Partition-v0", "sim.envs.partition:PartitionEnv")
gymnasium.register("sagsim/Bandwidth-v0", "sim.envs.bandwidth:BandwidthEnv")
gymnasium.register(  # It checks the order of calls itself, so it needs no wrappers.
    "sagsim/Control-v0",
    "sim.envs.control:ControlEnv",
    order_enforce=False,
    disable_env_checker=True,
)
gymnasium.register(
    "sagsim/ISCC-v0", "sim.envs.iscc:IsccEnv", vector_entry_point="sim.envs.iscc:IsccVectorEnv"
)
