"""sagsim: edge computing over UAVs and space-air-ground-sea networks.

results = sim.simulate(sim.load("sagsin_3uav"))
results.summary
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim import compiled

if TYPE_CHECKING:
    from sim.api import Results, open_results, simulate
    from sim.inputs.errors import InputError
    from sim.policy.registry import register
    from sim.scenario.loading import load
    from sim.world.checker import check_policy

__version__ = "0.1.0"
__all__ = ["InputError", "Results", "check_policy", "load", "open_results", "register", "simulate"]

sys.meta_path.insert(0, compiled.Finder)

# Imported on first use, so that `--help` does not wait for pandas.
_MODULES = {
    "InputError": "sim.inputs.errors",
    "Results": "sim.api",
    "check_policy": "sim.world.checker",
    "load": "sim.scenario.loading",
    "open_results": "sim.api",
    "register": "sim.policy.registry",
    "simulate": "sim.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
