"""Stable-Baselines3 on our environments: one network for many agents, and export as ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn
from torch.distributions import Distribution

from sim.envs.control_parallel import ControlParallelEnv
from sim.training.export import export_onnx


class SharedAgents(VecEnv):
    """The agents of a parallel environment as one vector environment, to train one network."""

    def __init__(self, env: ControlParallelEnv) -> None:
        self.env, self._agents = env, env.possible_agents
        first = self._agents[0]
        super().__init__(len(self._agents), env.observation_space(first), env.action_space(first))

    def reset(self) -> Any:
        observations, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return np.stack(list(observations.values()))

    def step_async(self, actions: Any) -> None:
        self._actions = dict(zip(self._agents, actions, strict=True))

    def step_wait(self) -> Any:
        *by_agent, infos = self.env.step(self._actions)
        observations, rewards, _, over = (np.array(list(each.values())) for each in by_agent)
        if over.any():
            for info, last in zip(infos.values(), observations, strict=True):
                info.update({"terminal_observation": last, "TimeLimit.truncated": True})
            observations = self.reset()
        return observations, rewards.astype(np.float32), over, list(infos.values())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.env.close()


class _Actor(nn.Module):
    """The deterministic action after any `VecNormalize`, or the mean and spread to sample from."""

    def __init__(self, model: BaseAlgorithm, sample: bool) -> None:
        super().__init__()
        self.policy: Any = model.policy
        self.sample = sample
        space = model.action_space
        self.range = (
            torch.tensor(np.array([space.low, space.high])) if isinstance(space, Box) else None
        )
        self.scaling: tuple[Tensor, Tensor, float] | None = None
        wrapper: Any = model.get_vec_normalize_env()
        if wrapper and wrapper.norm_obs:
            spread = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
            mean, std = (torch.tensor(x).float() for x in (wrapper.obs_rms.mean, spread))
            self.scaling = mean, std, wrapper.clip_obs

    def forward(self, observation: Tensor) -> Any:
        if self.scaling:
            mean, std, most = self.scaling
            observation = ((observation - mean) / std).clamp(-most, most)
        if self.sample:
            normal = self.policy.get_distribution(observation).distribution
            return normal.loc, normal.scale
        action = self.policy._predict(observation, deterministic=True)
        if self.range is None:
            return action
        low, high = self.range[0], self.range[1]
        if self.policy.squash_output:
            return low + (action + 1) / 2 * (high - low)
        return action.clamp(low, high)


def export(
    model: BaseAlgorithm, env: Any, path: str | Path, command: str = "", *, sample: bool = False
) -> None:
    """Write a trained model as weights that a scenario can name. `command` is kept in the file.

    `env` is the environment it was trained in. Its `exported_as` gives the kind of weights and
    the name of their output, and is None where no built-in policy sees what the agent saw.

    With `sample`, a controller draws its actions as in training, and does not take their mean.
    Agents that share a network need that, or they all rush to the same server.
    """
    source = env.unwrapped
    if isinstance(source, VecEnv):
        exported_as = source.get_attr("exported_as")[0] if source.has_attr("exported_as") else None
    else:
        exported_as = getattr(source, "exported_as", None)
    if exported_as is None:
        raise ValueError(
            "no built-in policy can run an agent of this environment or with an observation of "
            "your own; register a policy that calls model.predict on the same observation"
        )
    kind, output = exported_as
    if sample and not isinstance(
        getattr(model.policy, "action_dist", None), DiagGaussianDistribution
    ):
        raise ValueError("sample=True needs Gaussian actions, as PPO and A2C have for a controller")
    outputs = [output, "spread"] if sample else [output]
    example = torch.zeros(2, *model.observation_space.shape or ())
    network, device, validates = _Actor(model, sample), model.device, Distribution._validate_args
    Distribution.set_default_validate_args(False)  # It branches on data, which cannot be traced.
    try:
        inputs, axes = {"observation": example}, {"observation": {0: "batch"}}
        export_onnx(network.cpu(), inputs, outputs, axes, Path(path), kind, command)
    finally:
        Distribution.set_default_validate_args(validates)
        network.to(device)
