"""`ppo_queue`: PPO in the event world, rewarded for the deadlines that all tasks keep."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sim.envs.episodes import Episodes
from sim.policy.codings import most_cuts
from sim.policy.features import QUEUE_FEATURES, QueueObserver, split_queue_observation
from sim.scenario.loading import Scenario
from sim.scenario.schema import Settings
from sim.training.a3c_ppo.hyperparameters import QueueSettings
from sim.training.a3c_ppo.networks import QueueNetwork
from sim.training.a3c_ppo.ppo import Experience, Ppo
from sim.training.a3c_ppo.variety import at_load, random_network
from sim.training.checkpoint import restore_parts, state_of_parts
from sim.training.export import export_onnx
from sim.world.task import Task
from sim.world.world import World

VALIDATION_SEED = 2**32  # Training's worlds have seeds above this, and a user's are below.
LOADS = 0.9, 1.55  # Multiples of the scenario's own.


PACE = [1.0]


class Player:
    """One world, paused at its next cut. It writes rewards and links into shared lists.

    Each server's decisions are one trajectory, since other servers' queues hardly depend on them.
    A task that misses its deadline costs 1 at the trajectory's latest step.
    """

    def __init__(
        self, settings: Settings, cuts: int, rewards: list[float], following: list[int], h
    ):
        self._world = World(settings, external=("partitioner",))
        self.observe = QueueObserver(settings, cuts)
        self._rewards, self._following = rewards, following
        self._latest: dict[object, int] = {}
        self.h = h
        self.rows = {}
        self.steps = {}
        self.task = self._next()

    def decide(self, cut: int) -> None:
        assert self.task
        step, server = len(self._rewards), self.task.options.server
        if server in self._latest:
            self._following[self._latest[server]] = step
        self._latest[server] = step
        self.rows[self.task] = step
        self.steps.setdefault(server, []).append((self.task.arrival_s, step, self.task.terminal))
        self._rewards.append(0.0)
        self._following.append(-1)
        self._world.answer(cut)
        self.task = self._next()

    def _next(self) -> Task | None:
        decision = self._world.advance()
        return decision.view if decision else None

    def settle(self, harm):
        from bisect import bisect

        now = self._world.now_s if self.task else 1e99
        own = self.h.own
        mean = np.mean([t.options.server_s[0] for t in self.rows])
        for task, row in self.rows.items():
            if task.deadline_s >= now:
                if own:
                    self._following[row] = -1
            elif task.status != "on_time":
                w = (mean / task.options.server_s[0]) ** self.h.alpha
                self._rewards[row] -= w
                harm[row] += w * self.h.selfish * PACE[0]
                steps = self.steps[task.options.server]
                for _, r, other in steps[
                    bisect(steps, (task.arrival_s, row + 0.5)) : bisect(
                        steps, (task.deadline_s, 1e99)
                    )
                ]:
                    if other is task.terminal or task.server_work:
                        harm[r] += w * self.h.back


class QueueLearner:
    def __init__(self, scenario: Scenario, hyperparameters: QueueSettings, seed: int) -> None:
        self.settings = Episodes(scenario, "partitioner").settings
        if not any(task.deadline for task in self.settings.tasks.values()):
            cause = "ppo_queue learns to keep deadlines, and no task has one; train ppo instead"
            raise scenario.blame(None, ("tasks",), cause)
        self.h, self.seed, self.rounds = hyperparameters, seed, hyperparameters.rounds
        torch.manual_seed(seed)
        self.ppo = Ppo(QueueNetwork(), hyperparameters)
        self.ppo.network.prices[-1].bias.data[5] = -self.h.prior
        self._steps = torch.zeros((), dtype=torch.int64)
        self._parts: Any = {"network": self.ppo.network, "adam": self.ppo.descent.adam}

    def train_round(self, index: int) -> None:
        h, rng = self.h, np.random.default_rng([self.seed, index])
        for update in range(h.updates):
            PACE[0] = 1 - (index + update / h.updates) / h.rounds
            experience = self._play(
                [w for _ in range(h.worlds // h.copies) for w in [self._draw(rng)] * h.copies],
                h.steps,
                rng,
            )
            self._steps += len(experience.actions)
            done = (index + update / h.updates) / h.rounds
            self.ppo.learn(experience, rng, 1 - done if h.anneal else 1.0)

    def _draw(self, rng: np.random.Generator) -> Settings:
        if rng.random() < self.h.variety:
            settings = random_network(self.settings, self.h.steps, rng)
        else:
            settings = at_load(self.settings, rng.uniform(*LOADS))
        return settings.model_copy(update={"seed": VALIDATION_SEED + int(rng.integers(1, 2**32))})

    def _play(
        self, worlds: list[Settings], steps: int, rng: np.random.Generator | None
    ) -> Experience:
        """Run the worlds side by side, so that one pass of the network decides for them all."""
        cuts = max(map(most_cuts, worlds))
        rewards: list[float] = []
        following: list[int] = []
        players = [Player(settings, cuts, rewards, following, self.h) for settings in worlds]
        observations, counts, actions, twins = [], [], [], []
        everyone = players
        for k, p in enumerate(players):
            p.group = k // self.h.copies
        for step in range(steps):
            if not (players := [player for player in players if player.task]):
                break
            tasks: list[Any] = [player.task for player in players]
            observations.append(
                np.array([p.observe(t) for p, t in zip(players, tasks, strict=True)])
            )
            counts.append(np.array([[task.options.last_cut] for task in tasks]) >= np.arange(cuts))
            actions.append(
                self.ppo.choose(split_queue_observation(observations[-1]), counts[-1], rng)
            )
            twins += [step * len(worlds) + p.group for p in players]
            for player, cut in zip(players, actions[-1].tolist(), strict=True):
                player.decide(cut)
        harm = [0.0] * len(rewards)
        for p in everyone:
            p.settle(harm)
        return Experience(
            split_queue_observation(np.concatenate(observations)),
            np.concatenate(counts),
            np.concatenate(actions),
            np.array(rewards),
            np.array(following),
            np.array(twins) if self.h.copies > 1 else None,
            np.array(harm),
        )

    def measure(self) -> dict[str, float]:
        loads = np.linspace(*LOADS, 2 * self.h.validation_runs + 1)[1::2]
        worlds = [
            at_load(self.settings, load).model_copy(update={"seed": VALIDATION_SEED})
            for load in loads.tolist()
        ]
        rewards = self._play(worlds, 4 * self.h.steps, None).rewards
        return {"steps": int(self._steps), "completion_rate": 1 + float(rewards.mean())}

    def state(self) -> dict[str, Tensor]:
        return state_of_parts(self._parts) | {"steps": self._steps}

    def restore(self, state: dict[str, Tensor]) -> None:
        restore_parts(self._parts, state)
        self._steps = state["steps"]

    def export(self, folder: Path, command: str) -> list[Path]:
        path = folder / "ppo_queue.onnx"
        inputs = {"queues": torch.ones(2, QUEUE_FEATURES), "cuts": torch.ones(2, 5, 3)}
        axes = {"queues": {0: "batch"}, "cuts": {0: "batch", 1: "cuts"}}
        export_onnx(self.ppo.network, inputs, ["scores"], axes, path, "ppo_queue", command)
        return [path]
