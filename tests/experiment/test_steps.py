"""steps.parquet, and memory that does not grow with the number of replications."""

import gc

import pytest

import sim
from sim.core.records import Records
from sim.world.world import World


def test_every_task_of_every_replication_has_its_steps(study):
    results = sim.simulate(sim.load(study, {"record_steps": True}), workers=1)
    keys = ["point", "replication", "id"]
    steps, tasks = results.steps.set_index(keys), results.tasks.set_index(keys)
    assert list(steps.index) == list(tasks.index) and tasks.index.levshape[:2] == (4, 4)
    assert steps[["node", "station"]].drop_duplicates().values.tolist() == [
        ["relay-0", "processor"]
    ]
    assert (steps["end_s"] - steps["start_s"]).to_numpy() == pytest.approx(0.01)
    assert steps["end_s"].equals(tasks["finish_s"].rename("end_s"))


def test_steps_are_kept_only_at_the_points_that_ask(study):
    results = sim.simulate(sim.load(study, {"sweep": {"record_steps": [False, True]}}), workers=1)
    assert set(results.steps["point"]) == {1}
    with pytest.raises(sim.InputError, match="record_steps: true"):
        _ = sim.simulate(study, workers=1).steps


def test_each_world_is_freed_before_the_next(study):
    def alive(tasks):
        return sum(type(one) is Records for one in gc.get_objects())

    gc.collect()
    before, thresholds = alive(None), gc.get_threshold()
    sim.register("metric", "worlds")(alive)
    gc.set_threshold(10**6)
    try:
        runs = sim.simulate(sim.load(study, {"sweep": {}}), workers=1).runs
        held = World(sim.load(study).base)
    finally:
        gc.set_threshold(*thresholds)
    assert list(runs["worlds"]) == [before] * 4
    assert held and alive(None) == before + 1
