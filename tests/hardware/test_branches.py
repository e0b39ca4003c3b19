"""Cuts that several tensors cross."""

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from torch import nn

from sim.hardware.catalogue import read_profiles
from sim.hardware.onnx_graph import find_onnx_blocks
from sim.hardware.onnx_timing import Runner
from sim.hardware.torch_graph import find_torch_blocks
from sim.profile import main

P3, P4, P5 = 8 * 8 * 8, 16 * 4 * 4, 32 * 2 * 2


def sizes(stretches):
    return {stretch.name: stretch.output_elements for stretch in stretches}


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.a, self.b = nn.Conv2d(width, width, 1), nn.Conv2d(width, width, 1)

    def forward(self, x):
        return x + self.b(self.a(x).relu())


class Detector(nn.Module):
    def __init__(self, tail):
        super().__init__()
        self.tail = nn.Sequential(*(nn.Conv1d(5, 5, 1) for _ in range(tail)))
        self.backbone = nn.ModuleList(
            nn.Sequential(nn.Conv2d(narrow, wide, 2, 2), Residual(wide))
            for narrow, wide in ((3, 8), (8, 16), (16, 32))
        )
        self.up = nn.Upsample(scale_factor=2)
        self.neck = nn.ModuleList([nn.Conv2d(48, 16, 1), nn.Conv2d(24, 8, 1)])
        self.head = nn.ModuleList(nn.Conv2d(width, 5, 1) for width in (8, 16, 32))

    def forward(self, x):
        p3, p4, p5 = [x := stage(x) for stage in self.backbone]
        n4 = self.neck[0](torch.cat([self.up(p5), p4], 1))
        n3 = self.neck[1](torch.cat([self.up(n4), p3], 1))
        found = [
            head(level).flatten(2) for head, level in zip(self.head, (n3, n4, p5), strict=True)
        ]
        return self.tail(torch.cat(found, 2))


@torch.inference_mode()
@pytest.mark.parametrize("tail", [0, 30])
def test_a_detector_is_cut_between_backbone_and_neck_and_in_no_residual_block(tail):
    found = sizes(find_torch_blocks(Detector(tail), torch.rand(1, 3, 16, 16)).stretches)
    assert list(found.items())[:8] == [
        ("backbone.0.0", P3),
        ("backbone.0", P3),
        ("backbone.1.0", P3 + P4),
        ("backbone.1", P3 + P4),
        ("backbone.2.0", P3 + P4 + P5),
        ("backbone.2", P3 + P4 + P5),
        ("neck.0", P3 + P4 + P5),
        ("neck.1", P3 + P4 + P5),
    ]


def decoder(path, layers=3, tail=0):
    """Tokens of 4 values with a cache, and a plain tail or reshapes that inference cannot size."""
    nodes = []

    def node(kind, name, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def value(name, *shape):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    x, inputs, outputs = "x", [value("x", "batch", 1, 4)], []
    for layer in range(layers):
        at = f"/layers.{layer}"
        inputs.append(value(f"past{layer}", "batch", "past", 4))
        key = node("MatMul", f"{at}/attention/key", x, "w")
        cache = node("Concat", f"{at}/attention/cache", f"past{layer}", key, axis=1)
        outputs.append(value(cache, "batch", None, 4))
        turned = node("Transpose", f"{at}/attention/turned", cache, perm=[0, 2, 1])
        scores = node("MatMul", f"{at}/attention/scores", x, turned)
        mixed = node("MatMul", f"{at}/attention/mixed", scores, cache)
        x = node("Add", f"{at}/attention/sum", x, mixed)
        hidden = node("MatMul", f"{at}/mlp/in", x, "w")
        shape = node("Shape", f"{at}/mlp/shape", hidden)
        shape = shape if tail else node("Abs", f"{at}/mlp/abs", shape)
        hidden = node("MatMul", f"{at}/mlp/out", hidden, "w")
        x = node("Add", f"{at}/mlp/sum", x, node("Reshape", f"{at}/mlp/reshaped", hidden, shape))
    for index in range(tail):
        x, outputs = node("MatMul", f"tail{index}", x, "w"), []
    weights = [numpy_helper.from_array(np.ones((4, 4), "f"), "w")]
    graph = helper.make_graph(
        nodes, "decoder", inputs, [value(x, None, None, 4), *outputs], weights
    )
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), path
    )
    return path


def test_a_decoder_sends_its_state_and_the_caches_of_the_layers_to_come(tmp_path):
    blocks = find_onnx_blocks(decoder(tmp_path / "decoder.onnx"), axes={"past": 10})
    assert sizes(blocks.stretches) == {
        "layers.0.attention": 4 + 80,
        "layers.0": 4 + 80,
        "layers.1.attention": 4 + 40,
        "layers.1": 4 + 40,
        "layers.2.attention": 4,
        "layers.2": None,
    }
    _, blocks_s = Runner(blocks, "CPUExecutionProvider", 1).chained()(1)
    assert len(blocks_s[0]) == 6


def test_a_second_input_hides_no_cut_in_a_small_part_of_a_large_model(tmp_path):
    blocks = find_onnx_blocks(decoder(tmp_path / "decoder.onnx", 2, tail=30), axes={"past": 10})
    assert sizes(blocks.stretches)["layers.0"] == 4 + 40


@pytest.mark.parametrize(
    ("axis", "message"), [([], "--axis past=SIZE"), (["--axis", "pasts=3"], "did you mean 'past'")]
)
def test_an_open_axis_is_asked_for_by_name(tmp_path, capsys, axis, message):
    command = ["measure", str(decoder(tmp_path / "decoder.onnx")), "--time", "10ms"]
    command += ["--threads", "1", "--out", str(tmp_path / "out.yaml")]
    assert main([*command, *axis]) == 2
    assert message in capsys.readouterr().err
    if axis:
        assert main([*command, "--axis", "past=3", "--batch", "2"]) == 0
        assert read_profiles(tmp_path / "out.yaml")[0].blocks[0].output_elements == 4 + 24
