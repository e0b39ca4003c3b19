import sys
from pathlib import Path

import pytest
import torch

from sim.hardware.catalogue import Catalogue
from sim.hardware.profile import read_profile
from sim.hardware.replay import split
from sim.profile import main
from sim.report.charts.profiles import split_figure

NET = """\
from torch import nn
def build(width=5):
    return nn.Sequential(nn.Linear(4, width), nn.ReLU(), nn.Linear(width, 2))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("little_net.py").write_text(NET)


@pytest.mark.parametrize(
    ("reference", "width"), [("little_net:build", 5), ("little_net.py:build(width=7)", 7)]
)
def test_measure_a_users_module(reference, width):
    options = ["--shape", "1,4", "--time", "1ms", "--input-size", "1 kB", "--by", "Our lab"]
    assert main(["measure", reference, *options]) == 0
    profile = read_profile(Path("build-my-cpu.yaml"))
    assert [block.output_elements for block in profile.blocks] == [width, None]
    assert (profile.input, profile.provenance.kind) == (8000, "measured")
    assert profile.provenance.source.startswith("Our lab")
    assert torch.__version__ in profile.provenance.settings["runtime"]


def test_a_profile_is_replaced_only_by_force(residual_onnx, capsys):
    words = ["measure", str(residual_onnx), "--time", "1ms", "--threads", "1", "--out", "p.yaml"]
    Path("p.yaml").write_text("mine")
    assert main(words) == 2
    assert "--force" in capsys.readouterr().err
    assert Path("p.yaml").read_text() == "mine"
    assert main([*words, "--force"]) == 0
    assert len(read_profile(Path("p.yaml")).blocks) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("measure resnet50", "torchvision.models:resnet50"),
        ("measure little_net:missing", "AttributeError"),
        ("measure little_net:build", "set --shape"),
        ("measure little_net:build --device cuda:0", "no CUDA device"),
        ("measure builtins:dict", "torch.nn.Module"),
        ("measure missing.onnx", "missing.onnx"),
        ("measure resnet18 --time 5", "--time: 5 needs a unit"),
        ("import missing.json", "no such file"),
        ("show resnet81", "did you mean 'resnet18'"),
        ("show --terminal a --server b", "name one model"),
        ("show resnet18 --terminal jetson-nano-5w", "go together"),
        ("show resnet18 --device jetson-nano", "did you mean 'jetson-nano-5w'"),
        (
            "show vgg16 --terminal jetson-agx-orin-15w --server jetson-agx-orin-15w --rate 0",
            "above",
        ),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(words, message, capsys, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().glob("*.yaml"))


def test_import_then_show(capsys):
    Path("t.csv").write_text("block,time_ms,output_bits\ninput,,8e6\na,10,4e6\nb,50,\n")
    assert main(["import", "t.csv", "--model", "m", "--device", "d"]) == 0
    assert main(["show", "m-d.yaml", "--terminal", "d", "--server", "d"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["1", "a", "500.0", "10.000", "40.000", "50.000", "100.000"] in rows
    assert Path("m-cuts.png").read_bytes().startswith(b"\x89PNG")
    assert main(["show"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["resnet18-table3", "a3c-ppo-uav", "fitted", "8", "4.600"] in rows


def test_the_figure_marks_the_best_cut():
    terminal, uav = (
        Catalogue().get("resnet18-table3", name) for name in ("a3c-ppo-terminal", "a3c-ppo-uav")
    )
    by_cut, by_rate = split_figure(split(terminal, [uav]), terminal, uav, 84.5e6).axes
    assert by_cut.lines[0].get_xdata() == [5]
    rows, edges_mbps, _ = by_rate.patches[0].get_data()
    cut_at = {tick.get_position()[1]: tick.get_text()[0] for tick in by_rate.get_yticklabels()}
    assert [cut_at[rows[edges_mbps.searchsorted(rate) - 1]] for rate in (84.5, 155.6)] == ["5", "4"]
    assert "a3c-ppo-uav (fitted)" in by_cut.figure.get_suptitle()
