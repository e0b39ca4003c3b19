"""The shipped weights."""

import numpy as np
import pytest

import sim
from sim.inputs.errors import InputError
from sim.papers.a3c_ppo import problems
from sim.papers.a3c_ppo.simulating import completion_rates
from sim.policies.learned.weights import TRAINED, open_weights
from sim.scenario.schema.choices import Choice
from sim.world.world import World

SHIPPED = {"ppo": "partitioner", "ppo_queue": "partitioner", "a3c": "allocator"}


def run(settings, **policies):
    chosen = settings.policies.model_copy(update={k: Choice(v) for k, v in policies.items()})
    return World(settings.model_copy(update={"policies": chosen})).run().tasks.to_pandas()


@pytest.mark.parametrize(("name", "kind"), SHIPPED.items())
def test_it_keeps_the_contract_and_names_its_command(name, kind):
    sim.check_policy(kind, name)
    command = open_weights(name, name).get_modelmeta().custom_metadata_map["command"]
    assert command.startswith("python -m sim.train ") and "--preset fast" in command


@pytest.mark.parametrize(("share_mhz", "cut"), [(6.668743, 5), (13.330940, 4)])
def test_ppo_picks_the_papers_positions(share_mhz, cut):
    settings = problems.cell([3026], [problems.TABLE_3], share_mhz)
    assert run(settings, partitioner="ppo")["cut"].tolist() == [cut]


@pytest.mark.parametrize("model", ["resnet50", "vgg16", "mobilenet_v2"])
def test_ppo_serves_models_that_it_never_saw(model):
    tasks = [{"model": model, "activation_bits": 8}]
    devices = ["jetson-agx-orin-15w", "jetson-agx-orin-30w"]
    settings = problems.cell(np.linspace(50, 3000, 12), tasks, 40, devices, "jetson-agx-orin-maxn")
    ppo, best = (
        run(settings, partitioner=name).latency_s.mean() for name in ("ppo", "min_latency")
    )
    assert best <= ppo < 1.005 * best


def test_a3c_serves_more_terminals_than_it_saw():
    tasks = [{"upload": f"{2**k} kbit"} for k in range(4, 11)]
    settings = problems.cell(np.linspace(50, 3000, 20), tasks, 40)
    equal, a3c, optimal = (
        run(settings, allocator=name).latency_s.mean()
        for name in ("equal_active", "a3c", "optimal")
    )
    assert (equal - a3c) / (equal - optimal) == pytest.approx(1, abs=0.1)


def test_ppo_queue_holds_a_load_that_the_best_fixed_cut_does_not():
    def on_time(partitioner):
        changes = ["sweep={}", "duration=6 s", "policies.scheduler=triage"]
        scenario = sim.load("sagsin_3uav", [*changes, f"policies.partitioner={partitioner}"])
        return completion_rates(scenario.base, 1)[0]

    assert on_time("ppo_queue") > 0.995 > 0.985 > on_time("{name: fixed, cut: 7}")


@pytest.mark.parametrize(("name", "kind"), SHIPPED.items())
def test_wrong_weights_are_refused_before_the_run(name, kind, tmp_path):
    (tmp_path / "cut.onnx").write_bytes((TRAINED / f"{name}.onnx").read_bytes()[:900])
    other = TRAINED / ("ppo.onnx" if name != "ppo" else "ppo_queue.onnx")
    for path, message in ((tmp_path / "cut.onnx", "damaged"), (other, f"but '{name}' are needed")):
        choice = f"policies.{kind}={{name: {name}, weights: {path}}}"
        with pytest.raises(InputError, match=message):
            sim.simulate(sim.load("a3c_ppo_paper", ["sweep={}", choice]))
