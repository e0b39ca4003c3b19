"""How this folder was made from `source/`, with sagsim 0.1.0 on the path. Never run it again."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import gymnasium
import pandas as pd
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import sim
from sim import train
from sim.envs.control_parallel import ControlParallelEnv
from sim.experiment import jobs
from sim.training import fitting, sb3
from sim.training.recipe import Recipe

STUDY, ISCC = "source/study.yaml", "source/iscc.yaml"
SMALL = ["--hyper", "hidden=4,4", "--hyper", "buffer=80"]
SLOTS = ("b", "s", "c")
TRAININGS = {
    "a3c_ppo": ["a3c_ppo", STUDY, "--hyper", "workers=1", "--hyper", "rate=0.05"],
    "ppo_queue": ["ppo_queue", STUDY],
    "td3": ["td3", ISCC, *SMALL],
    "d3pg_light": ["d3pg_light", ISCC, *SMALL],
}
runs = {}


def stopping_at(call, function):
    calls = iter(range(1, 10**6))

    def stops(*arguments):
        if next(calls) == call:
            raise KeyboardInterrupt
        return function(*arguments)

    return stops


def keep_decisions(name, kind, policy, scenario=STUDY, **changes):
    choice = {"name": policy, "weights": f"policies/{name}.onnx"}
    changes = {"sweep": {}, "replications": 1, **changes}
    run = {"scenario": scenario, "kind": kind, "policy": choice, "changes": changes}
    choice = choice | {"weights": str(Path(choice["weights"]).absolute())}
    results = sim.simulate(sim.load(scenario, changes | {f"policies.{kind}": choice}), workers=1)
    if scenario == ISCC:
        slots = pd.read_parquet(results.folder / "slots.parquet")
        run["slots"] = {key: slots[key].tolist() for key in SLOTS}
    else:
        run["tasks"] = {key: results.tasks[key].round(9).tolist() for key in ("cut", "latency_s")}
    runs[name] = run


def export_agent(name, env, algorithm=PPO, sample=False):
    model = algorithm("MlpPolicy", env, seed=1, policy_kwargs={"net_arch": [8]})
    if isinstance(env, VecNormalize):
        model.learn(1)
    for weights in model.policy.parameters():  # Large, so that decisions follow the observation.
        torch.nn.init.normal_(weights, std=1.0 if weights.ndim > 1 else 0.1)
    if algorithm is PPO and isinstance(env.action_space, gymnasium.spaces.Box):
        model.policy.action_net.weight.data *= 0.3  # Or the actions are always at their bounds.
        if isinstance(env, sb3.SharedAgents):
            model.policy.action_net.bias.data[0] -= 0.9
    sb3.export(model, env, f"policies/{name}.onnx", sample=sample)


def main():
    os.chdir(Path(__file__).parent)
    sim.simulate(STUDY, out="results", workers=1)
    with patch.object(jobs, "execute", stopping_at(4, jobs.execute)), suppress(KeyboardInterrupt):
        sim.simulate(STUDY, out="interrupted", workers=1)

    Path("policies").mkdir()
    for name, words in TRAININGS.items():
        words = [*words, "--preset", "quick"]
        train.main([*words, "--out", "whole"])
        for path in list(Path("whole").glob("*.onnx")):
            path.rename(f"policies/{name if path.stem == 'actor' else path.stem}.onnx")
        shutil.rmtree("whole")
        if name == "d3pg_light":  # The LSTM and its optimiser would take a megabyte.
            words += ["--hyper", "lstm=false"]
        learner = type(Recipe(words[0], words[1], "quick").learner())
        with (
            patch.object(fitting, "CHECKPOINT_EVERY_S", -1),
            patch.object(learner, "train_round", stopping_at(2, learner.train_round)),
        ):
            train.main([*words, "--out", f"trainings/{name}"])
    keep_decisions("ppo", "partitioner", "ppo")
    keep_decisions("ppo_queue", "partitioner", "ppo_queue")
    offload = {"policies.partitioner": "offload", "uavs.relay.bandwidth": "5 MHz"}
    keep_decisions("a3c", "allocator", "a3c", **offload)
    keep_decisions("td3", "controller", "td3", ISCC)
    keep_decisions("d3pg_light", "controller", "d3pg_light", ISCC)

    def make(name, changes=(), **options):
        scenario = sim.load(STUDY, dict(changes))
        return gymnasium.make(f"sim.envs:sagsim/{name}-v0", scenario=scenario, **options)

    export_agent("sb3_partition", VecNormalize(DummyVecEnv([lambda: make("Partition")])))
    keep_decisions("sb3_partition", "partitioner", "agent")
    export_agent("sb3_queue_free", make("Partition", queue_free=True))
    keep_decisions("sb3_queue_free", "partitioner", "agent")
    export_agent("sb3_bandwidth", make("Bandwidth", offload), SAC)
    keep_decisions("sb3_bandwidth", "allocator", "agent", **offload)
    central = {"control": {"interval": "50 ms", "agents": "central", "sets": ["cut", "share"]}}
    export_agent("sb3_control", make("Control", central))
    keep_decisions("sb3_control", "controller", "agent", **central)
    each = {"control": central["control"] | {"agents": "terminals"}}
    for name, sample in (("sb3_parallel", False), ("sb3_sampling", True)):
        env = sb3.SharedAgents(ControlParallelEnv(sim.load(STUDY, each)))
        export_agent(name, env, sample=sample)
        keep_decisions(name, "controller", "agent", **each)
    lines = (f"{json.dumps(name)}: {json.dumps(run)}" for name, run in runs.items())
    Path("decisions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
