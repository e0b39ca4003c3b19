import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import sim
from sim.policies.learned.actors import KIND, D3pgLight
from sim.policies.learned.weights import open_weights
from sim.train import main
from sim.training.checkpoint import read_checkpoint
from sim.training.d3pg.learner import Learner
from sim.training.recipe import Recipe

QUICK = ["d3pg_light", "iscc_single_uav", "--preset", "quick", "--set", "duration=80ms"]


def test_training_is_interrupted_resumed_and_exported(tmp_path, monkeypatch, capsys):
    out = tmp_path / "run"
    command = [*QUICK, "--hyper", "actor_rate=0.003", "--out", str(out)]
    train_round = Learner.train_round

    def interrupted(self, index):
        if index == 1:
            raise KeyboardInterrupt
        train_round(self, index)

    with monkeypatch.context() as patch:
        patch.setattr("sim.training.fitting.CHECKPOINT_EVERY_S", -1)
        patch.setattr(Learner, "train_round", interrupted)
        assert main(command) == 130
    assert "--resume" in capsys.readouterr().err

    assert main(command) == 2
    assert main([*command, "--resume", "--seed", "1"]) == 2
    assert "changed since the run began: the seed" in capsys.readouterr().err
    assert main([*command, "--resume", "--hyper", "tau=0.5"]) == 2
    assert "the hyperparameter tau, which was" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    assert main([*command, "--resume"]) == 2
    assert pd.read_csv(out / "curve.csv")["steps"].tolist() == [0, 32, 64]
    assert (out / "curve.png").is_file()

    stamp = open_weights(out / "actor.onnx", KIND).get_modelmeta().custom_metadata_map
    assert stamp["command"] == json.loads((out / "manifest.json").read_text())["command"]
    assert "--seed 0 --hyper actor_rate=0.003 --set duration=80ms" in stamp["command"]
    assert b"networks.py" not in (out / "actor.onnx").read_bytes()

    # ONNX and torch agree over many chained steps, in which an error in the memory would grow.
    learner = Recipe("d3pg_light", "iscc_single_uav", "quick").learner()
    learner.restore(read_checkpoint(out / "checkpoint.safetensors")[0])
    in_torch, in_onnx = learner.pilot(1), D3pgLight(out / "actor.onnx")
    observations = np.random.default_rng(0).normal(size=(200, 9)).astype(np.float32)
    expected = [in_torch(seen[None]) for seen in observations]
    views = (SimpleNamespace(iscc=SimpleNamespace(observation=seen)) for seen in observations)
    assert np.std(expected, axis=0).max() > 1e-3
    np.testing.assert_allclose([in_onnx(view)["iscc"] for view in views], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["d3pg-light", "iscc_single_uav"], "did you mean 'd3pg_light'"),
        (["td3", "iscc_single_uav", "--preset", "papr"], "did you mean 'paper'"),
        (["td3", "iscc_single_uav", "--hyper", "gama=0.9"], "did you mean 'gamma'"),
        (["td3", "iscc_single_uav", "--hyper", "gamma=2"], "gamma"),
        (["td3", "iscc_single_uav", "--hyper", "gamma"], "NAME=VALUE"),
        (["td3", "sagsin_3uav"], "no 'iscc' section"),
        (["ppo", "edge_deadlines"], "control: ppo does not learn to set cut, server"),
        (["ppo_queue", "edge_deadlines", "--set", "policies.controller=random"], "overrule"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, tmp_path, capsys):
    assert main([*arguments, "--out", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "changes",
    [
        ["control=null", "policies.controller=null"],
        ["control.sets=[server]", "policies.controller=random"],
    ],
)
def test_control_is_no_obstacle_once_left_out_or_run_by_another_controller(changes):
    assert Recipe("ppo", "edge_deadlines", "quick", settings=changes).learner().rounds == 1


def test_resuming_notices_a_change_in_a_file_that_a_plugin_reads(tmp_path, monkeypatch, capsys):
    gain = tmp_path / "gain.txt"
    gain.write_text("1e-9")
    monkeypatch.setattr("sim.policy.registry._registered", {})
    sim.register("channel", "told")(lambda sender, receiver: float(gain.read_text()))

    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sim.training.session._draw", stop)
    command = ["only_ppo", "sagsin_3uav", "--preset", "quick", "--set", "radio.channel=told"]
    command += ["--out", str(tmp_path / "run"), "--resume"]
    assert [main(command), main(command)] == [130, 130]
    gain.write_text("1e-12")
    assert main(command) == 2
    assert "something that a plugin reads has changed" in capsys.readouterr().err


def test_show_lists_what_hyper_accepts(capsys):
    assert main(["td3", "iscc_single_uav", "--preset", "paper", "--show"]) == 0
    assert "critic_rate=1e-06" in capsys.readouterr().out


def test_without_torch_help_works_and_training_says_what_to_install():
    code = (
        "import sys; sys.modules['torch'] = None; from sim.train import main\n"
        "print(main(['td3', 'iscc_single_uav'])); main(['--help'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("2\n") and "d3pg_light" in done.stdout
    assert "pip install 'sagsim[train]'" in done.stderr
