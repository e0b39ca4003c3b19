"""Users' SimPy processes, on the world's own clock."""

import numpy as np
import pytest
import simpy
from pytest import approx
from worlds import registered, run, settings, trace

from sim.inputs.errors import InputError
from sim.world.world import World

ON_DEMAND = {"arrivals": "on_demand"}


def with_process(process, **given):
    with registered("process", process):
        return run(processes=["mine"], **given).tasks.to_pandas()


def test_a_closed_loop_waits_for_each_task_and_stops_at_the_duration():
    seen = []

    def client(env, network):
        while True:
            task = yield network["t-0"].submit("job")
            seen.append((env.now, task.status, task.elapsed_s))
            yield env.timeout(2.5)

    table = with_process(client, terminal=ON_DEMAND)
    assert table["arrival_s"].tolist() == [0, 3.5, 7]
    assert seen == [(time_s, "on_time", 1) for time_s in (1, 4.5, 8)]


def test_clients_that_think_give_the_machine_repair_models_throughput():
    """Three clients, who think for 2 s, at a server of 1 s: it is idle 4/19 of the time."""

    def clients(env, network, *, rng):
        def client(node):
            while True:
                yield env.timeout(rng.exponential(2))
                yield node.submit()

        for node in network.group("t"):
            env.process(client(node))

    given = {"terminal": ON_DEMAND | {"count": 3}, "task": {"server_time": {"exponential": "1 s"}}}
    assert len(with_process(clients, duration="20000 s", **given)) == approx(20000 * 15 / 19, 0.02)


def test_submitted_tasks_join_those_drawn_ahead_and_leave_them_unchanged():
    def once(env, network):
        yield env.timeout(0.25)
        network["t-0"].submit()

    task = {"server_time": {"exponential": "1 ms"}, "deadline": {"uniform": ["1 s", "2 s"]}}
    given = {"terminal": {"arrivals": {"type": "periodic", "interval": "1 s"}}, "task": task}
    plain, table = run(**given).tasks.to_pandas(), with_process(once, **given)
    assert table["id"].is_unique and table["arrival_s"][1] == 0.25
    assert 1 < table["deadline_s"][1] < 2 and table["server_s"][1] not in set(plain["server_s"])
    assert table.drop(1).reset_index(drop=True).equals(plain)


def test_failing_a_node_is_an_outage(tmp_path):
    def storm(env, network):
        yield env.timeout(1.3)
        network["u-0"].fail()
        network["u-0"].fail()
        yield env.timeout(2.2)
        network["u-0"].repair()

    task = {"upload": "100 kbit", "server_time": "400 ms"}
    given = {"terminal": {"arrivals": trace(tmp_path, range(6))}, "task": task}
    scheduled = run(uav={"outages": [{"start": "1.3 s", "duration": "2.2 s"}]}, **given)
    assert with_process(storm, **given).equals(scheduled.tasks.to_pandas())


@pytest.mark.parametrize("sharing, finish_s", [("none", [4, 5]), ("equal", [4.5, 5])])
def test_a_paused_processor_keeps_its_queue_and_its_progress(tmp_path, sharing, finish_s):
    def shift(env, network):
        yield env.timeout(0.5)
        network["u-0"].pause()
        yield env.timeout(3)
        network["u-0"].resume()

    given = {"terminal": {"arrivals": trace(tmp_path, [0, 1])}, "uav": {"sharing": sharing}}
    table = with_process(shift, **given)
    assert table["finish_s"].tolist() == finish_s
    assert table["server_wait_s"][1] == (3 if sharing == "none" else 2.5)


def test_resources_interrupts_and_conditions_act_as_in_plain_simpy():
    def program(env, log):
        desk, rng = simpy.Resource(env), np.random.default_rng(1)

        def customer(number):
            with desk.request() as turn:
                try:
                    got = yield turn | env.timeout(int(rng.integers(1, 4)) / 4)
                    yield env.timeout(0.5 * (turn in got))
                    log.append((env.now, number, turn in got))
                except simpy.Interrupt:
                    log.append((env.now, number, "interrupted"))

        for number in range(30):
            process = env.process(customer(number))
            yield env.timeout(int(rng.integers(0, 3)) / 4)
            if number % 7 == 0 and process.is_alive:
                process.interrupt()

    plain, theirs, ours = simpy.Environment(), [], []
    plain.process(program(plain, theirs))
    plain.run()
    with_process(lambda env, network: program(env, ours), duration="100 s")
    assert ours == theirs and len(ours) == 30


def test_running_the_environment_moves_the_tasks_on(tmp_path):
    given = settings(terminal={"arrivals": trace(tmp_path, [0, 0, 0])})
    world = World(given)
    world.env.run(until=1.5)
    assert world.env.now == 1.5
    assert world.network.uavs[0].processor.queue_length == 1
    assert world.run().tasks.equals(World(given).run().tasks)


def forever(env, network):
    network["t-0"].fail()
    while True:
        yield network["t-0"].submit()


@pytest.mark.parametrize(
    "process, cause",
    [
        (lambda env, network: network["t-1"], "unknown node 't-1'"),
        (lambda env, network: network["t-0"].submit("jop"), "did you mean 'job'"),
        (lambda env, network: network["u-0"].submit(), "arrivals: on_demand"),
        (lambda env, network: 3, "must yield SimPy events"),
        (forever, "must also wait for a timeout"),
    ],
)
def test_a_mistake_is_explained(process, cause, monkeypatch):
    monkeypatch.setattr("sim.world.processes._MOST_AT_ONE_INSTANT", 100)
    with pytest.raises(InputError, match=cause):
        with_process(process)
