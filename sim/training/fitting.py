"""The loop around any learner: rounds, the learning curve, checkpoints and resuming."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from sim.training.algorithm import Learner
from sim.training.checkpoint import read_checkpoint, write_checkpoint

Curve = list[dict[str, float]]
CHECKPOINT_EVERY_S = 15


def fit(learner: Learner, checkpoint: Path) -> Iterator[Curve]:
    """Train from `checkpoint` if it exists, and yield the curve so far after every round.

    The first row is the untrained policy's. `cpu_s` (this process) and `wall_s` count training
    alone, not measuring.
    """
    with _one_thread():
        if checkpoint.exists():
            tensors, curve = read_checkpoint(checkpoint)
            learner.restore(tensors)
        else:
            curve = [{"round": 0, **learner.measure(), "cpu_s": 0.0, "wall_s": 0.0}]
        yield curve
        saved_at = time.monotonic()
        for index in range(len(curve) - 1, learner.rounds):
            cpu_s, wall_s = time.process_time(), time.monotonic()
            learner.train_round(index)
            spent = {
                "cpu_s": curve[-1]["cpu_s"] + time.process_time() - cpu_s,
                "wall_s": curve[-1]["wall_s"] + time.monotonic() - wall_s,
            }
            curve.append({"round": index + 1, **learner.measure(), **spent})
            if index + 1 == learner.rounds or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                write_checkpoint(checkpoint, learner.state(), curve)
                saved_at = time.monotonic()
            yield curve


@contextmanager
def _one_thread() -> Iterator[None]:
    """Networks this small gain nothing from threads, whose number would change the result."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
