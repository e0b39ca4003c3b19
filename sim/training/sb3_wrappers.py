"""What lay between a Stable-Baselines3 model and our environment, for its export to include.

Wrappers that scale observations or actions become part of the network. Any other must pass both on
unchanged, since a scenario runs the network without it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from sim.training.sb3_trials import inner_of, is_wrapper, passes_on

NORMALISERS: Any = (vec_env.VecNormalize, wrappers.NormalizeObservation)
_SCALING = (*NORMALISERS, wrappers.RescaleAction)
_HARMLESS = (
    *(Monitor, vec_env.VecMonitor, vec_env.VecCheckNan),
    *(wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.TimeLimit),
    *(wrappers.RecordEpisodeStatistics, wrappers.NormalizeReward),
    *(wrappers.ClipReward, wrappers.TransformReward),
)


def scaling_wrappers(model: BaseAlgorithm, env: Any) -> list[Any]:
    """Those of `env` and of the model's own, innermost first. Raises ValueError if in doubt."""
    given, own = _Stack.of(env), _Stack.of(model.get_env())
    bases = [chain[0] for chain in given.copies]
    if len(bases) == 1 and (same := [chain for chain in own.copies if chain[0] is bases[0]]):
        own = _Stack(own.vector, same, set())
    if hidden := (given.hidden | own.hidden) - given.names():
        raise ValueError(
            f"cannot see into {', '.join(sorted(hidden))} in another process; "
            "pass one environment with the same wrappers, made in this process"
        )
    inner = _either(own.single(), given.single())
    outer = _either(_scaling(own.vector), _scaling(given.vector))
    _require_those_of_training(model, env, inner + outer, own.vector + given.vector)
    return inner + outer


@dataclass(frozen=True)
class _Stack:
    vector: list[Any]  # The wrappers of a vector environment, innermost first.
    copies: list[list[Any]]  # Each environment in this process, and then its wrappers.
    hidden: set[str]  # The names of wrappers in other processes that may not be harmless.

    @classmethod
    def of(cls, env: Any) -> "_Stack":
        if not isinstance(env, vec_env.VecEnv):
            return cls([], [] if env is None else [_layers(env)], set())
        base, *vector = _layers(env)
        if isinstance(base, vec_env.SubprocVecEnv):
            # Such as <Monitor<PartitionEnv<sagsim/Partition-v0>>>, or <Monitor<IsccEnv instance>>.
            *names, _ = re.findall(r"<(\w+)(?=[< ])", base.env_method("__str__", indices=0)[0])
            return cls(vector, [], set(names) - {each.__name__ for each in _HARMLESS})
        return cls(vector, [_layers(each) for each in getattr(base, "envs", ())], set())

    def names(self) -> set[str]:
        return {type(layer).__name__ for chain in self.copies for layer in chain}

    def single(self) -> list[Any]:
        """The wrappers that scale in each copy."""
        first = _scaling(self.copies[0][1:]) if self.copies else []
        for chain in self.copies[1:]:
            if _effect(filter(_scales, chain)) != _effect(first):
                raise ValueError(
                    "the copies of the environment each scale observations in their own way; "
                    "pass the one to export, such as env.envs[0], or train under one VecNormalize"
                )
        return first


def _layers(env: Any) -> list[Any]:
    if is_wrapper(env):
        return [*_layers(inner_of(env)), env]
    return [env]


def _scales(wrapper: Any) -> bool:
    """By exact type, since a subclass may do anything."""
    if type(wrapper) is vec_env.VecNormalize:
        return wrapper.norm_obs
    return type(wrapper) in _SCALING


def _scaling(layers: Sequence[Any]) -> list[Any]:
    for wrapper in layers:
        known = type(wrapper) in (*_HARMLESS, *_SCALING)
        if not known and not passes_on(wrapper):
            raise ValueError(
                f"{type(wrapper).__name__} changes observations or actions, which the exported "
                "network would not; register a policy that does the same and calls model.predict"
            )
    return list(filter(_scales, layers))


def _effect(layers: Any) -> list[Any]:
    return [
        (each.obs_rms.mean.tolist(), each.obs_rms.var.tolist())
        if isinstance(each, NORMALISERS)
        else (type(each), each.action_space)
        for each in layers
    ]


def _either(own: list[Any], given: list[Any]) -> list[Any]:
    """A loaded model has no environment, and a user may pass the bare one or a new one."""
    fitted = [layers for layers in (own, given) if layers and not any(map(_is_new, layers))]
    if len(fitted) == 2 and _effect(own) != _effect(given):
        raise ValueError(
            "`env` scales observations or actions otherwise than the model's own environment; "
            "pass model.get_env(), or load the model with no environment"
        )
    return fitted[0] if fitted else own or given


def _is_new(wrapper: Any) -> bool:
    return isinstance(wrapper, NORMALISERS) and wrapper.obs_rms.count < 1


def _require_those_of_training(
    model: BaseAlgorithm, env: Any, scaling: list[Any], vector: list[Any]
) -> None:
    """A saved model keeps no wrappers, but it keeps traces of them."""
    normalisers = [each for each in scaling if isinstance(each, NORMALISERS)]
    for each in normalisers:
        updates = each.training if hasattr(each, "training") else each.update_running_mean
        expected = model.num_timesteps / (model.n_envs or 1) / 2 if updates else 1
        if model.num_timesteps and each.obs_rms.count < expected:
            raise ValueError(
                f"this {type(each).__name__} has seen too few observations to be the one that the "
                "model was trained under; restore its statistics, as VecNormalize.load does"
            )
    outermost = scaling[-1] if scaling else env
    spaces = outermost.observation_space, outermost.action_space
    if callable(spaces[0]):  # A parallel environment has them for each agent.
        spaces = tuple(space(env.possible_agents[0]) for space in spaces)
    last: Any = model._last_obs
    # Only VecNormalize makes an on-policy algorithm keep this.
    had_one = model._last_original_obs is not None and not isinstance(model, OffPolicyAlgorithm)
    if (
        (model.observation_space, model.action_space) != spaces
        or (had_one and not any(isinstance(each, vec_env.VecNormalize) for each in vector))
        or (last is not None and not normalisers and not all(map(spaces[0].contains, last)))
    ):
        raise ValueError(
            "the model was trained on other observations or actions than `env` gives; pass the "
            "environment with all its wrappers, such as VecNormalize.load(FILE, env)"
        )
