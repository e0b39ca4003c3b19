"""Writing a profile as YAML that a person can read and edit: one line to a block."""

from typing import Any

from sim.hardware.profile import Block, Profile
from sim.inputs.document import dump_yaml


def profile_yaml(profile: Profile) -> str:
    head: dict[str, Any] = {
        "version": profile.version,
        "model": profile.model,
        "device": profile.device,
        "provenance": profile.provenance.model_dump(exclude_defaults=True),
        "input": size_text(profile.input),
    }
    if profile.unsplit_time is not None:
        head["unsplit_time"] = _time_text(profile.unsplit_time)
    if profile.correlation:
        head["correlation"] = profile.correlation
    lines = [f"  - {dump_yaml(_entry(block))}" for block in profile.blocks]
    return "".join([dump_yaml(head), "blocks:\n", *lines])


def size_text(bits: float) -> str:
    return f"{bits:.15g} bit" if bits % 8 else f"{bits / 8:.15g} B"


def _time_text(seconds: float) -> str:
    return f"{seconds * 1000:.12g} ms"


def _entry(block: Block) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": block.name, "time": _time_text(block.time)}
    if block.std:
        entry["std"] = _time_text(block.std)
    if block.output_elements is not None:
        entry["output_elements"] = block.output_elements
    if block.output is not None:
        entry["output"] = size_text(block.output)
    return entry
