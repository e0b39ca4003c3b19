"""Experience for `ppo_queue`: worlds played side by side, and the blame for missed deadlines."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from sim.policy.codings import most_cuts
from sim.policy.features import QueueObserver, split_queue_observation
from sim.scenario.schema.settings import Settings
from sim.training.a3c_ppo.ppo import Experience, Ppo
from sim.world.workload.task import Task
from sim.world.world import World


class Player:
    """One world, paused at its next cut.

    Each server's decisions are one trajectory, since other servers' queues hardly depend on them.
    """

    def __init__(self, settings: Settings, cuts: int, original: int) -> None:
        self._world = World(settings, external=["partitioner"])
        self.observe, self.original = QueueObserver(settings, cuts), original
        self._trajectories: dict[object, list[tuple[Task, int]]] = defaultdict(list)
        self.task: Any = self._next()

    def decide(self, cut: int, row: int) -> None:
        self._trajectories[self.task.options.server].append((self.task, row))
        self._world.answer(cut)
        self.task = self._next()

    def _next(self) -> Task | None:
        decision = self._world.advance()
        return decision.view if decision else None

    def settle(self, experience: Experience) -> None:
        """A miss costs 1 at the task's own step, which earlier steps see in their returns.

        A later task can overtake it, so the steps until its deadline are charged for it too.
        """
        now_s = self._world.now_s if self.task else math.inf
        for steps in self._trajectories.values():
            pending = [now_s <= task.deadline_s < math.inf for task, _ in steps]
            decided = steps[: [*pending, True].index(True) + 1]
            arrivals_s, rows = (
                [task.arrival_s for task, _ in steps],
                np.array([r for _, r in steps]),
            )
            for at, ((task, row), (_, after)) in enumerate(pairwise(decided)):
                experience.following[row] = after
                if task.deadline_s < math.inf and task.status != "on_time":
                    experience.rewards[row] = -1
                    experience.blame[rows[at + 1 : bisect_left(arrivals_s, task.deadline_s)]] += 1


def play(
    ppo: Ppo,
    worlds: Sequence[Settings],
    copies: int,
    steps: int,
    rng: np.random.Generator | None = None,
) -> Experience:
    """One pass of the network decides for all the worlds. Without `rng` it does not explore."""
    cuts = max(map(most_cuts, worlds))
    everyone = [Player(each, cuts, k) for k, each in enumerate(worlds) for _ in range(copies)]
    observations, last_cuts, actions, twins = [], list[int](), list[int](), list[int]()
    for step in range(steps):
        if not (players := [player for player in everyone if player.task]):
            break
        observations.append(np.array([player.observe(player.task) for player in players]))
        last_cuts += [player.task.options.last_cut for player in players]
        allowed = np.array(last_cuts[len(actions) :])[:, None] >= np.arange(cuts)
        chosen = ppo.choose(split_queue_observation(observations[-1]), allowed, rng)
        for player, cut in zip(players, chosen.tolist(), strict=True):
            player.decide(cut, len(actions))
            actions.append(cut)
            twins.append(step * len(worlds) + player.original)
    experience = Experience(
        split_queue_observation(np.concatenate(observations)),
        np.array(last_cuts)[:, None] >= np.arange(cuts),
        np.array(actions),
        rewards=np.zeros(len(actions)),
        following=np.full(len(actions), -1),
        blame=np.zeros(len(actions)),
        twins=np.array(twins),
    )
    for player in everyone:
        player.settle(experience)
    return experience
