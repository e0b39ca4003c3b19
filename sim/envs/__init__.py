"""Gymnasium and PettingZoo views of the world. Importing this registers the environments."""

import gymnasium

for _name in ("Partition", "Bandwidth", "Control"):
    gymnasium.register(  # Each checks the order of calls itself, so it needs no wrappers.
        f"sagsim/{_name}-v0",
        f"sim.envs.{_name.lower()}:{_name}Env",
        order_enforce=False,
        disable_env_checker=True,
    )
gymnasium.register(
    "sagsim/ISCC-v0", "sim.envs.iscc:IsccEnv", vector_entry_point="sim.envs.iscc:IsccVectorEnv"
)
