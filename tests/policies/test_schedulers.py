"""Schedulers against plain restatements of their definitions."""

import math
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from worlds import tasks, trace

from sim.policies.schedulers import Triage, WeightedPriority, Wrt, WrtWt

NOW_S = 10.0


class Queue(list):
    station = SimpleNamespace(workers=1)

    def column(self, name):
        return np.array([getattr(task, name) for task in self])


class Task(SimpleNamespace):
    __eq__ = object.__eq__


def random_queue(rng, length, endless=0.0, spread_s=1.0):
    services_s = rng.uniform(0.02, 0.4, rng.choice([3, length]))
    queue = Queue()
    for queued_s in np.sort(NOW_S - rng.random(length)):
        deadline_s = math.inf if rng.random() < endless else NOW_S + rng.uniform(-0.3, spread_s)
        times = {"queued_s": queued_s, "service_s": rng.choice(services_s)}
        queue.append(Task(deadline_s=deadline_s, due_s=deadline_s - 0.1, **times))
    return queue


def equation_16(queue, alpha, beta, gamma):
    left = np.maximum(queue.column("deadline_s") - NOW_S, 0)
    service, wait = queue.column("service_s"), NOW_S - queue.column("queued_s")
    most_left = left[np.isfinite(left)].max(initial=0) or 1
    urgency = np.where(np.isfinite(left), 1 - left / most_left, 0)
    return (
        alpha * urgency
        + beta * (1 - service / service.max())
        + gamma * np.tanh(2 * wait / wait.max())
    )


@pytest.mark.parametrize("length", [2, 7, 200])
@pytest.mark.parametrize(
    "scheduler, weights",
    [(WeightedPriority(), (0.5, 0.25, 0.25)), (Wrt(), (1, 0, 0)), (WrtWt(), (2 / 3, 0, 1 / 3))],
)
def test_weighted_priority_picks_the_best_score(scheduler, weights, length):
    rng = np.random.default_rng(length)
    for _ in range(100):
        queue = random_queue(rng, length, endless=rng.choice([0, 0.3, 1]))
        scores = equation_16(queue, *weights)
        assert scores[queue.index(scheduler(queue, NOW_S))] == pytest.approx(scores.max(), abs=1e-8)


def most_on_time(queue, start_s):
    """By trying every subset, each in the order of its deadlines."""
    ordered = sorted(queue, key=lambda task: task.due_s)
    for size in range(len(queue), 0, -1):
        for subset in combinations(ordered, size):
            ends_s = start_s + np.cumsum([task.service_s for task in subset])
            if (ends_s <= [task.due_s for task in subset]).all():
                return size
    return 0


def test_triage_saves_as_many_tasks_as_can_be_saved():
    rng = np.random.default_rng(1)
    for _ in range(150):
        queue, now_s, saved = random_queue(rng, 7), NOW_S, 0
        best = most_on_time(queue, now_s)
        while queue:
            queue.remove(task := Triage()(queue, now_s))
            now_s += task.service_s
            saved += now_s <= task.due_s
        assert saved == best


def test_triage_picks_alike_from_a_long_queue_of_hopeless_tasks():
    rng = np.random.default_rng(2)
    for _ in range(50):
        queue = random_queue(rng, 20, endless=0.2, spread_s=2)
        hopeless = [Task(due_s=NOW_S, service_s=0.1) for _ in range(60)]
        assert Triage()(Queue(queue + hopeless), NOW_S) is Triage()(queue, NOW_S)


@pytest.mark.parametrize(
    "scheduler, order",
    [("fcfs", "abcd"), ("priority", "cabd"), ("edf", "bcad"), ("sjf", "dcba"), ("triage", "cabd")],
)
def test_the_order_of_service(tmp_path, scheduler, order):
    classes = {
        "a": {"server_time": "4 s", "deadline": "9 s"},
        "b": {"server_time": "3 s", "deadline": "2 s"},
        "c": {"server_time": "2 s", "deadline": "3 s", "priority": -1},
        "d": {"server_time": "1 s"},
    }
    table = tasks(
        terminal={"arrivals": trace(tmp_path, [0] * 4, task=list(classes))},
        tasks=classes,
        policies={"scheduler": scheduler},
    )
    assert "".join(table.sort_values("finish_s")["task"]) == order
