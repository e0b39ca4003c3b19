"""manifest.json: what a result was made from, and what is needed to read its tables."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import sim
from sim.experiment.analysis.axes import Column
from sim.experiment.running.preflight import Workload
from sim.experiment.storage.folder import FORMAT_VERSION
from sim.scenario.loading import Scenario

_PACKAGES = ("numpy", "scipy", "simpy", "pyarrow", "onnxruntime")


def manifest(
    scenario: Scenario,
    workload: Workload,
    columns: Sequence[Column],
    fingerprint: Mapping[str, str],
) -> dict[str, Any]:
    first = scenario.point(0).settings
    versions = {"sagsim": sim.__version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "name": scenario.name,
        "description": first.description,
        "metric": workload.ranking.metric,
        "higher_is_better": workload.ranking.higher_is_better,
        "replications": max(workload.replications),
        "duration_s": first.duration,
        "warmup_s": first.warmup,
        "area_m": first.area,
        "axes": [asdict(column) for column in columns],
        "profiles": [profile.summary() for profile in workload.profiles],
        "free_bits": workload.free_bits,
        "graphs": workload.graphs,
        "packages": versions | {name: version(name) for name in _PACKAGES},
        "fingerprint": fingerprint,
    }
