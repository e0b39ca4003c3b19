"""A ratio of speeds means something only if both sides do the same job."""

import runpy
from pathlib import Path

import pytest

HEADLINE = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "headline.py"))


def outcome(name, duration_s):
    tasks, latency = HEADLINE[name](duration_s)
    return tasks, latency()


def test_the_two_simpy_models_agree_on_the_same_arrivals():
    assert outcome("run_callbacks", 5) == pytest.approx(outcome("run_process_per_task", 5))


@pytest.mark.parametrize("name", ["run_callbacks", "run_in_memory"])
def test_the_job_is_the_one_that_queueing_theory_describes(name):
    tasks, latency_s = outcome(name, 60)
    assert tasks == pytest.approx(12 * 35 * 60, rel=0.03)
    # M/D/1 at a load of 0.7 waits 23.3 ms. The stages take 25 ms, and the UAV's wait is under 1.1.
    assert latency_s == pytest.approx(0.049, abs=0.003)
