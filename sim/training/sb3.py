"""Stable-Baselines3 on our environments: one network for many agents, and export as ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor, nn
from torch.distributions import Distribution

from sim.training.export import export_onnx


class _Deterministic(nn.Module):
    """What `model.predict(..., deterministic=True)` does, after any `VecNormalize`."""

    def __init__(self, model: BaseAlgorithm) -> None:
        super().__init__()
        self.policy = model.policy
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

    def forward(self, observation: Tensor) -> Tensor:
        if self.scaling:
            mean, std, most = self.scaling
            observation = ((observation - mean) / std).clamp(-most, most)
        action = self.policy._predict(observation, deterministic=True)
        if self.range is None:
            return action
        low, high = self.range[0], self.range[1]
        if self.policy.squash_output:
            return low + (action + 1) / 2 * (high - low)
        return action.clamp(low, high)


def export(model: BaseAlgorithm, env: Any, path: str | Path, command: str = "") -> None:
    """Write a trained model as weights that a scenario can name. `command` is kept in the file.

    `env` is the environment it was trained in. Its `exported_as` gives the kind of weights and
    the name of their output, and is None where no built-in policy sees what the agent saw.
    """
    exported_as = getattr(env.unwrapped, "exported_as", None)
    if exported_as is None:
        raise ValueError(
            "no built-in policy can run an agent of this environment or with an observation of "
            "your own; register a policy that calls model.predict on the same observation"
        )
    kind, output = exported_as
    example = torch.zeros(2, *model.observation_space.shape or ())
    network, device, validates = _Deterministic(model), model.device, Distribution._validate_args
    Distribution.set_default_validate_args(False)  # It branches on data, which cannot be traced.
    try:
        inputs, axes = {"observation": example}, {"observation": {0: "batch"}}
        export_onnx(network.cpu(), inputs, [output], axes, Path(path), kind, command)
    finally:
        Distribution.set_default_validate_args(validates)
        network.to(device)
