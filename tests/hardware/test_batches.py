from types import SimpleNamespace

import onnx
import pytest
from torch import nn

from sim.hardware import torch_timing
from sim.hardware.batches import batch_timers, with_batches
from sim.hardware.catalogue import Catalogue, read_profiles
from sim.hardware.measuring import measure
from sim.hardware.replay import split
from sim.inputs.errors import InputError
from sim.profile import main

YAML = """\
model: net
device: gpu
input: 1 kB
blocks: [{name: a, time: 1 ms, output: 1 kB}, {name: b, time: 3 ms}]
batches:
  - {size: 8, time: 10 ms}
  - {size: 1, time: 4 ms}
  - {size: 2, time: 3.9 ms}
"""
TABLE = """\
model,device,block,batch,time_ms,output_bytes
net,gpu,input,,,1000
,,a,1,1,1000
,,b,,3,
,,total,2,3.9,
,,a,8,4,8000
,,b,8,6,
"""
CURVE = ((1, 1.0), (2, 1.0), (8, 2.5))


def read(folder, name, text):
    (folder / name).write_text(text)
    return read_profiles(folder / name)[0]


def test_the_t4_has_nvidias_times_and_serves_an_orin_at_every_cut():
    t4, orin = (Catalogue().get("resnet50", name) for name in ("t4", "jetson-agx-orin-30w"))
    assert t4.total_s == pytest.approx(7.34e-3)
    assert t4.total_s * dict(t4.batch_curve())[8] == pytest.approx(23.41e-3)
    assert len(split(orin, [t4]).blocks) == len(orin.blocks)
    assert Catalogue().get("resnet18", "jetson-nano-5w").batch_curve() == ()


def test_a_curve_rises_from_one_and_survives_an_import(tmp_path, capsys):
    assert read(tmp_path, "p.yaml", YAML).batch_curve() == CURVE
    assert read(tmp_path, "p.csv", TABLE).batch_curve() == CURVE
    assert main(["import", str(tmp_path / "p.csv"), "--out", str(tmp_path / "q.yaml")]) == 0
    assert "8     10.000       2.50     800.0" in capsys.readouterr().out
    (imported,) = read_profiles(tmp_path / "q.yaml")
    assert (imported.batch_curve(), imported.total_s) == (CURVE, 0.004)


def test_a_table_needs_no_size_on_its_blocks_and_one_size_is_no_curve(tmp_path):
    blocks = TABLE.partition(",,total")[0]
    unstated = blocks.replace("a,1,", "a,,") + ",,Total,8,10,\n"
    assert read(tmp_path, "p.csv", unstated).batch_curve() == ((1, 1), (8, 2.5))
    profile = read(tmp_path, "q.csv", blocks.replace("a,1,", "a,16,"))
    assert (profile.batch_curve(), profile.total_s) == ((), 0.004)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("p.yaml", "size: 1", "size: 4", "needs the time at size 1"),
        ("p.yaml", "size: 2", "size: 8", ":8: .*given twice"),
        ("p.yaml", "size: 2", "size: 0", ":8: .*at least 1"),
        ("p.yaml", "10 ms", "1.25 ms", "not of each input"),
        ("p.csv", ",,b,8,6,\n", "", ":6: batch: size 8 needs the same blocks"),
        ("p.csv", "total,2", "total,2.5", ":5: batch: expected a whole number"),
        ("p.csv", "a,1,", "a,4,", "needed at a batch size of 1"),
    ],
)
def test_a_bad_curve_is_refused(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, (YAML if name == "p.yaml" else TABLE).replace(old, new))


def test_a_torch_model_is_timed_at_each_size(monkeypatch):
    clock = SimpleNamespace(now_s=0, perf_counter=lambda: clock.now_s)
    monkeypatch.setattr(torch_timing, "time", clock)

    class Costly(nn.Linear):
        def forward(self, x):
            clock.now_s += 3 + len(x)
            return super().forward(x)

    subject = torch_timing.torch_subject(Costly(2, 2), (1, 2), "float32", False, None)
    profile = with_batches(measure(subject, "m", "d", 1), batch_timers(subject, [5, 2]), 1)
    assert profile.batch_curve() == ((1, 1), (2, 1.25), (5, 2))


def test_an_onnx_file_is_timed_at_each_size_if_its_batch_axis_is_open(residual_onnx, capsys):
    out = residual_onnx.with_suffix(".yaml")
    command = ["measure", str(residual_onnx), "--time", "20ms", "--threads", "1", "--out", str(out)]
    assert main([*command, "--batch", "4, 1024", "--shape", "2x3x8x8"]) == 2
    assert main([*command, "--batch", "4, 1024"]) == 0
    assert [size for size, _ in read_profiles(out)[0].batch_curve()] == [1, 4, 1024]

    model = onnx.load(residual_onnx)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    onnx.save(model, residual_onnx)
    assert main([*command, "--force", "--batch", "2"]) == 2
    assert "fixed first axis" in capsys.readouterr().err
