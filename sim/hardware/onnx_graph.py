"""The blocks of an ONNX file."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from sim.hardware.graph import Operation, Stretch, find_blocks
from sim.hardware.measuring import stored_input_bits
from sim.inputs.errors import InputError


@dataclass(frozen=True)
class OnnxBlocks:
    model: onnx.ModelProto  # With fixed input shapes, and inferred ones for the rest.
    inputs: dict[str, tuple[tuple[int, ...], np.dtype]]
    stretches: list[Stretch]

    @property
    def input_bits(self) -> int:
        return sum(stored_input_bits(shape, kind.itemsize) for shape, kind in self.inputs.values())


def find_onnx_blocks(path: Path, shape: tuple[int, ...] | None = None) -> OnnxBlocks:
    """`shape` is that of the first input. Weights kept in other files are not read."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", file=path) from None
    except DecodeError:
        raise InputError("this is not an ONNX model", file=path) from None
    weights = {tensor.name for tensor in model.graph.initializer}
    sources = [value for value in model.graph.input if value.name not in weights]
    if not sources or not model.graph.node:
        raise InputError("this is not an ONNX model with an input", file=path)
    inputs = {
        value.name: (
            _fix_shape(value, shape if value is sources[0] else None, path),
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in sources
    }
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    graph = model.graph
    elements: dict[Hashable, int] = {
        value.name: math.prod(dim.dim_value for dim in value.type.tensor_type.shape.dim)
        for value in (*graph.input, *graph.value_info, *graph.output)
        if value.type.tensor_type.HasField("shape")  # An unknown size reads as 0: no cut there.
    }
    operations = [
        Operation(
            name=node.name or f"{node.op_type}_{index}",
            kind=node.op_type,
            reads=tuple(_reads(node)),
            writes=tuple(name for name in node.output if name),
            scopes=_scopes(node, weights),
        )
        for index, node in enumerate(graph.node)
    ]
    outputs = [value.name for value in graph.output]
    return OnnxBlocks(model, inputs, find_blocks(operations, list(inputs), outputs, elements))


def _fix_shape(
    value: onnx.ValueInfoProto, given: tuple[int, ...] | None, path: Path
) -> tuple[int, ...]:
    dims = value.type.tensor_type.shape.dim
    declared = [max(dim.dim_value, 0) for dim in dims]
    text = "x".join(str(size or "?") for size in declared)
    shape = given or tuple(size or int(axis == 0) for axis, size in enumerate(declared))
    if 0 in shape:
        raise InputError(f"input {value.name!r} has the open shape {text}; set --shape", file=path)
    if len(shape) != len(dims) or any(
        fixed not in (0, size) for fixed, size in zip(declared, shape, strict=True)
    ):
        raise InputError(f"--shape does not fit input {value.name!r}, which is {text}", file=path)
    for dim, size in zip(dims, shape, strict=True):
        dim.dim_value = size
    return shape


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """Its inputs, and what the body of an If or a Loop takes from outside without listing it."""
    yield from (name for name in node.input if name)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _reads(inner)


def _scopes(node: onnx.NodeProto, weights: set[str]) -> tuple[str, ...]:
    """The torch modules that a node came from, as far as its exporter left a trace of them."""
    weight = next((name for name in node.input if name in weights), "")
    notes = {entry.key: entry.value for entry in node.metadata_props}
    if node.name.startswith("/"):  # "/layer1/layer1.0/conv1/Conv"
        path = ["", *node.name.split("/")[1:-1]]
        parts = [inner.removeprefix(f"{outer}.") for outer, inner in pairwise(path)]
    elif weight.endswith(".weight"):  # Before the notes, which credit a folded Conv to its norm.
        parts = weight.split(".")[:-1]
    else:  # "['', 'layer1', 'layer1.0', 'conv2d']"
        return tuple(re.findall(r"'([^']*)'", notes.get("pkg.torch.onnx.name_scopes", ""))[1:-1])
    return tuple(accumulate(parts, lambda outer, inner: f"{outer}.{inner}"))
