"""Checkpoints: tensors in a safetensors file, with JSON in its header. Never a pickle."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from sim.inputs.errors import InputError
from sim.inputs.writing import atomically

Parts = Mapping[str, nn.Module | Optimizer]


def write_checkpoint(path: Path, tensors: Mapping[str, Tensor], notes: Any) -> None:
    """One file, replaced atomically, so that a kill leaves the old checkpoint or the new."""
    apart = {name: tensor.clone() for name, tensor in tensors.items()}  # It refuses views.
    with atomically(path) as draft:
        draft.write_bytes(save(apart, {"notes": json.dumps(notes)}))


def read_checkpoint(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            return tensors, json.loads((file.metadata() or {})["notes"])
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"the checkpoint is damaged: {error}", file=path) from None


def state_of_parts(parts: Parts) -> dict[str, Tensor]:
    """The tensors of named modules and optimisers, in one flat table."""
    state: dict[str, Tensor] = {}
    for name, part in parts.items():
        if isinstance(part, Optimizer):
            for index, moments in part.state_dict()["state"].items():
                state |= {f"{name}/{index}.{key}": value for key, value in moments.items()}
        else:
            state |= {f"{name}/{key}": value for key, value in part.state_dict().items()}
    return state


def restore_parts(parts: Parts, state: Mapping[str, Tensor]) -> None:
    for name, part in parts.items():
        prefix = f"{name}/"
        own = {key[len(prefix) :]: value for key, value in state.items() if key.startswith(prefix)}
        if isinstance(part, Optimizer):
            moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in own.items():
                index, moment = key.split(".", 1)
                moments[int(index)][moment] = value
            part.load_state_dict(part.state_dict() | {"state": moments})
        else:
            part.load_state_dict(own)
