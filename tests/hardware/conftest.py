import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper


@pytest.fixture
def residual_onnx(tmp_path):
    """A stem, a pool, a residual block and a head, for a batch of 3 × 8 × 8 images."""

    def node(kind, name, inputs, **attributes):
        return helper.make_node(kind, inputs, [f"{name}.out"], name, **attributes)

    shapes = {"w0": (4, 3, 1, 1), "w1": (4, 4, 1, 1), "w2": (4, 4, 1, 1), "w3": (64, 10)}
    graph = helper.make_graph(
        [
            node("Identity", "Identity_99", ["w2"]),  # A weight in flight blocks no cut.
            node("Conv", "Conv_0", ["image", "w0"]),
            node("Relu", "Relu_1", ["Conv_0.out"]),
            node("MaxPool", "MaxPool_2", ["Relu_1.out"], kernel_shape=[2, 2], strides=[2, 2]),
            node("Conv", "Conv_3", ["MaxPool_2.out", "w1"]),
            node("Conv", "Conv_30", ["Conv_3.out", "Identity_99.out"]),
            node("Add", "Add_31", ["Conv_30.out", "MaxPool_2.out"]),
            node("Flatten", "Flatten_32", ["Add_31.out"]),
            node("Gemm", "Gemm_33", ["Flatten_32.out", "w3"]),
        ],
        "residual",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, ["batch", 3, 8, 8])],
        [helper.make_tensor_value_info("Gemm_33.out", onnx.TensorProto.FLOAT, ["batch", 10])],
        [numpy_helper.from_array(np.ones(size, "f"), name) for name, size in shapes.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    onnx.save(model, tmp_path / "residual.onnx")
    return tmp_path / "residual.onnx"
