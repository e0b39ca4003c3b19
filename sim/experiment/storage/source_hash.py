"""A hash of sagsim's own code and data, which change more often than its version."""

import hashlib
from functools import cache
from pathlib import Path

import sim
from sim.scenario.bundled import weights_folder

_SOURCES = (".py", ".yaml", ".csv")


@cache
def sources_digest(*left_out: str, root: Path = Path(sim.__file__).parent) -> str:
    """`left_out` names the folders and files that have no part in the result."""
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        place = path.relative_to(root)
        if path.suffix in _SOURCES and path.is_file() and set(place.parts).isdisjoint(left_out):
            digest.update(place.as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    for path in sorted(weights_folder().glob("*.onnx")):  # Outside the package, in a checkout.
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
