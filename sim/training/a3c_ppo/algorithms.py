"""The learners of the A3C-PPO paper."""

from sim.training.algorithm import Algorithm

ALGORITHMS: dict[str, Algorithm] = {}
