"""Schedulers against plain restatements of their definitions."""

import math
from itertools import combinations

import numpy as np
import pytest
from worlds import registered, tasks, trace


def equation_16(alpha, beta, gamma):
    def scheduler(queue, now_s):
        left = np.maximum(queue.column("deadline_s") - now_s, 0)
        service, wait = queue.column("service_s"), now_s - queue.column("queued_s")
        most_left = left[np.isfinite(left)].max(initial=0) or 1
        urgency = np.where(np.isfinite(left), 1 - left / most_left, -1e-9)
        scores = alpha * urgency + beta * (1 - service / service.max())
        scores += gamma * np.tanh(2 * wait / (wait.max() or 1))
        return queue[int((scores > scores.max() - 1e-12).argmax())]

    return scheduler


def moore_hodgson(queue, now_s):
    kept = []
    for task in sorted(queue, key=lambda task: task.due_s):
        if now_s + task.service_s <= task.due_s < math.inf:
            kept.append(task)
            if now_s + sum(each.service_s for each in kept) > task.due_s:
                kept.remove(max(reversed(kept), key=lambda each: each.service_s))
    return kept[0] if kept else queue[0]


def overload(scheduler, seconds, deadline_s, **more):
    """Three times the work that the server can do, of mixed sizes and deadlines."""
    classes = {
        "drawn": {
            "server_time": {"exponential": "1 s"},
            "deadline": {"uniform": ["1 s", f"{deadline_s} s"]},
        },
        "fixed": {"server_time": "0.7 s", "deadline": f"{deadline_s / 2} s"},
        "patient": {"server_time": "1.5 s"},
    }
    mix = {"drawn": 0.6, "fixed": 0.3, "patient": 0.1}
    terminal = {"arrivals": {"type": "poisson", "rate": "3/s"}, "mix": mix}
    policies = {"scheduler": scheduler}
    return tasks(
        duration=f"{seconds} s", terminal=terminal, tasks=classes, policies=policies, **more
    )


@pytest.mark.parametrize("rule", ["finish", "drop", "abort"])
@pytest.mark.parametrize(
    "name, plain, seconds, deadline_s",
    [
        ("weighted_priority", equation_16(0.5, 0.25, 0.25), 500, 400),
        ("wrt", equation_16(1, 0, 0), 100, 40),
        ("wrt_wt", equation_16(2 / 3, 0, 1 / 3), 100, 40),
        ("triage", moore_hodgson, 150, 20),
    ],
)
def test_it_serves_as_its_plain_definition_would(name, plain, seconds, deadline_s, rule):
    with registered("scheduler", plain):
        expected = overload("mine", seconds, deadline_s, on_late=rule)
    assert overload(name, seconds, deadline_s, on_late=rule).equals(expected)


def at_once(folder, services_s, deadlines_s):
    arrivals = trace(folder, [0] * len(services_s), server_time=services_s, deadline=deadlines_s)
    table = tasks(drain="1 h", terminal={"arrivals": arrivals}, policies={"scheduler": "triage"})
    return (table["status"] == "on_time").sum()


def most_on_time(services_s, deadlines_s):
    """By trying every subset, each in the order of its deadlines."""
    ordered = np.argsort(deadlines_s)
    for size in range(len(ordered), 0, -1):
        for subset in map(list, combinations(ordered, size)):
            if (services_s[subset].cumsum() <= deadlines_s[subset]).all():
                return size
    return 0


def test_triage_saves_as_many_tasks_as_can_be_saved(tmp_path):
    rng = np.random.default_rng(1)
    for _ in range(150):
        given = rng.uniform(0.02, 0.4, 7).round(6), rng.uniform(0.01, 1, 7).round(6)
        assert at_once(tmp_path, *given) == most_on_time(*given)


def test_triage_does_so_in_a_queue_too_long_to_weigh_at_each_pick(tmp_path):
    """The least time in which k tasks can all be on time, by dynamic programming."""
    rng = np.random.default_rng(2)
    services_s, deadlines_s = rng.uniform(0.1, 2, 2000).round(6), np.sort(rng.uniform(1, 600, 2000))
    least_s = np.append(0.0, np.full(2000, np.inf))
    for service_s, deadline_s in zip(services_s, deadlines_s, strict=True):
        longer_s = least_s[:-1] + service_s
        least_s[1:] = np.minimum(least_s[1:], np.where(longer_s <= deadline_s, longer_s, np.inf))
    assert at_once(tmp_path, services_s, deadlines_s) == np.isfinite(least_s).sum() - 1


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
