"""Writing a profile as YAML that a person can read and edit: one line to a block."""

import json
import re
from typing import Any

from sim.hardware.profile import Block, Profile
from sim.inputs.document import dump_yaml


def profile_yaml(profile: Profile) -> str:
    head: dict[str, Any] = {
        "version": profile.version,
        "model": profile.model,
        "device": profile.device,
        "provenance": profile.provenance.model_dump(exclude_defaults=True),
        "input": _size_text(profile.input),
    }
    if profile.unsplit_time is not None:
        head["unsplit_time"] = _time_text(profile.unsplit_time)
    if profile.correlation:
        head["correlation"] = profile.correlation
    lines = [dump_yaml(head), "blocks:\n", *map(_line, profile.blocks)]
    if profile.batches:
        lines.append("batches:\n")
    lines += (
        f"  - {{size: {one.size}, time: {_time_text(one.time)}}}\n" for one in profile.batches
    )
    return "".join(lines)


def _size_text(bits: float) -> str:
    return f"{bits:.15g} bit" if bits % 8 else f"{bits / 8:.15g} B"


def _time_text(seconds: float) -> str:
    return f"{seconds * 1000:.12g} ms"


def _line(block: Block) -> str:
    is_plain = re.fullmatch(r"(?i)(?!(null|true|false)$)[a-z_][\w.]*", block.name)
    name = block.name if is_plain else json.dumps(block.name, ensure_ascii=False)
    entries = [f"name: {name}", f"time: {_time_text(block.time)}"]
    if block.std:
        entries.append(f"std: {_time_text(block.std)}")
    if block.output_elements is not None:
        entries.append(f"output_elements: {block.output_elements}")
    if block.output is not None:
        entries.append(f"output: {_size_text(block.output)}")
    return f"  - {{{', '.join(entries)}}}\n"
