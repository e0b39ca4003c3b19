"""Playing a wrapped environment to see what a wrapper does, without changing its statistics."""

import copy
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common import vec_env

TRIAL_STEPS = 200


def is_wrapper(env: Any) -> bool:
    return isinstance(env, gymnasium.Wrapper | vec_env.VecEnvWrapper)


def inner_of(wrapper: Any) -> Any:
    return getattr(wrapper, _inner_name(wrapper))


def _inner_name(wrapper: Any) -> str:
    return "venv" if isinstance(wrapper, vec_env.VecEnv) else "env"


class _Spy:
    """Stands in for the environment inside a wrapper, and notes what crosses."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self.crossed: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def step_async(self, action: Any) -> None:
        self.crossed.append(copy.deepcopy(action))
        self._env.step_async(action)

    def step_wait(self) -> Any:
        return self._noted(self._env.step_wait())

    def step(self, action: Any) -> Any:
        self.crossed.append(copy.deepcopy(action))
        return self._noted(self._env.step(action))

    def _noted(self, result: Any) -> Any:
        self.crossed.append(copy.deepcopy(result[0]))
        return result


def passes_on(wrapper: Any) -> bool:
    """Found by playing, which is the only way to tell a wrapper that only shapes rewards."""
    inner = inner_of(wrapper)
    if (wrapper.observation_space, wrapper.action_space) != (
        inner.observation_space,
        inner.action_space,
    ):
        return False
    trial, spy = frozen(wrapper), _Spy(_frozen_chain(inner))
    setattr(trial, _inner_name(wrapper), spy)
    for outside in random_play(trial):
        if len(spy.crossed) != 2 or not all(map(np.array_equal, outside, spy.crossed)):
            return False
        spy.crossed.clear()
    return True


def random_play(env: Any) -> Iterator[tuple[Any, Any]]:
    """Each action, with the observation that follows it."""
    space, is_vector = copy.deepcopy(env.action_space), isinstance(env, vec_env.VecEnv)
    space.seed(0)
    env.reset()
    for _ in range(TRIAL_STEPS):
        action = (
            np.array([space.sample() for _ in range(env.num_envs)]) if is_vector else space.sample()
        )
        observation, _, *ends, _ = env.step(copy.deepcopy(action))
        yield action, observation
        if not is_vector and any(ends):
            env.reset()


def frozen(wrapper: Any) -> Any:
    """A copy of a wrapper that learns nothing from what it is shown."""
    twin = object.__new__(type(wrapper))  # VecNormalize's own copy leaves its environment behind.
    vars(twin).update(vars(wrapper))
    if isinstance(twin, vec_env.VecNormalize):
        twin.training = False
    elif isinstance(twin, wrappers.NormalizeObservation):
        twin.update_running_mean = False
    return twin


def _frozen_chain(env: Any) -> Any:
    if isinstance(env, vec_env.DummyVecEnv):
        twin = frozen(env)
        twin.envs = list(map(_frozen_chain, env.envs))
        return twin
    if not is_wrapper(env):
        return env
    twin = frozen(env)
    setattr(twin, _inner_name(env), _frozen_chain(inner_of(env)))
    return twin
