"""The sizes of an ONNX model's tensors: those that inference gives, and those that a run shows."""

import math
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from sim.hardware.operations import Operation

# What follows these has a size that depends on the input's values, so one run does not tell it.
_VARYING = {"NonZero", "NonMaxSuppression", "Compress", "Unique", "Loop"}


def inferred_sizes(graph: onnx.GraphProto) -> dict[Hashable, int]:
    """An unknown size is left out, or reads as 0."""
    return {
        value.name: math.prod(dim.dim_value for dim in value.type.tensor_type.shape.dim)
        for value in (*graph.input, *graph.value_info, *graph.output)
        if value.type.tensor_type.HasField("shape")
    }


def observed_sizes(
    model: onnx.ModelProto,
    folder: Path,
    inputs: Mapping[str, tuple[tuple[int, ...], np.dtype]],
    operations: Sequence[Operation],
    known: Mapping[Hashable, int],
) -> dict[Hashable, int]:
    """Sizes that inference misses, as it does after most shapes that an export computes.

    There are none if ONNX Runtime cannot run the model, which may be meant for TensorRT.
    """
    varying: set[Hashable] = set()
    for operation in operations:
        if operation.kind in _VARYING or not varying.isdisjoint(operation.reads):
            varying.update(operation.writes)
    values = (*model.graph.value_info, *model.graph.output)
    others = {value.name for value in values if value.type.WhichOneof("value") != "tensor_type"}
    unknown = [
        str(tensor)
        for operation in operations
        for tensor in operation.writes
        if not known.get(tensor) and tensor not in varying and tensor not in others
    ]
    if not unknown:
        return {}
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probes = [f"@size@{tensor}" for tensor in unknown]
    for tensor, probe in zip(unknown, probes, strict=True):
        probed.graph.node.append(onnx.helper.make_node("Shape", [tensor], [probe]))
        probed.graph.output.add(name=probe)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnx.load_external_data_for_model(probed, str(folder))
        session = onnxruntime.InferenceSession(
            probed.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        shapes = session.run(probes, {name: np.zeros(*form) for name, form in inputs.items()})
    except Exception:  # ONNX Runtime's errors share no narrower base.
        return {}
    return {tensor: int(shape.prod()) for tensor, shape in zip(unknown, shapes, strict=True)}
