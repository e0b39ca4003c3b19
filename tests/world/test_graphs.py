"""Tasks that are graphs, against published schedules and timelines worked by hand."""

import itertools

import pytest
from pytest import approx
from worlds import ONCE, registered, run, settings, tasks, trace

import sim
from sim.inputs.errors import InputError
from sim.policy.errors import PolicyError


def ghz(frequency, **more):
    return {"device": {"frequency": f"{frequency} GHz"}, **more}


def link(one, other, rate, **more):
    return {"between": [one, other], "rate": rate, "delay": "0 s", **more}


def computed(result):
    steps = result.steps.to_pandas()
    return steps[steps["station"] == "processor"].sort_values("start_s")


# Topcuoglu, Hariri and Wu (2002), figure 3. A bit takes a second between any two processors.
HEFT_TIMES = [
    (14, 16, 9), (13, 19, 18), (11, 13, 19), (13, 8, 17), (12, 13, 10),
    (13, 16, 9), (7, 15, 11), (5, 11, 14), (18, 12, 20), (21, 7, 16),
]  # fmt: skip
HEFT_EDGES = {
    (1, 2): 18, (1, 3): 12, (1, 4): 9, (1, 5): 11, (1, 6): 14, (2, 8): 19, (2, 9): 16,
    (3, 7): 23, (4, 8): 27, (4, 9): 23, (5, 9): 13, (6, 8): 15, (7, 10): 17, (8, 10): 11,
    (9, 10): 13,
}  # fmt: skip


def heft_example(**more):
    steps = {
        f"n{step}": {
            "time": {f"p{k}": f"{time} s" for k, time in enumerate(times, 1)},
            "after": [f"n{a}" for a, b in HEFT_EDGES if b == step],
            "output": {f"n{b}": f"{bits} bit" for (a, b), bits in HEFT_EDGES.items() if a == step},
        }
        for step, times in enumerate(HEFT_TIMES, 1)
    }
    pairs = itertools.combinations(("p1", "p2", "p3"), 2)
    return {
        "duration": "200 s",
        "terminals": {},
        "uavs": {},
        "servers": {"p1": {"count": 1, "arrivals": ONCE}, "p2": {"count": 1}, "p3": {"count": 1}},
        "links": {a + b: link(a, b, "1 bit/s", radios=10) for a, b in pairs},
        "task": {"steps": steps},
        "record_steps": True,
    } | more


@pytest.mark.parametrize("scheduler", ["fcfs", "critical_path"])
def test_heft_gives_its_papers_schedule(scheduler):
    result = run(**heft_example(policies={"planner": "heft", "scheduler": scheduler}))
    assert result.tasks["latency_s"].to_pylist() == [80]
    steps = computed(result)
    ran = sorted(zip(steps["node"], steps["end_s"] - steps["start_s"], strict=True))
    places = [3, 1, 3, 2, 3, 2, 3, 1, 2, 2]
    assert ran == sorted((f"p{p}-0", t[p - 1]) for p, t in zip(places, HEFT_TIMES, strict=True))


def test_no_placement_beats_the_exhaustive_one_and_the_forecast_is_what_happens():
    forecasts = []

    def any_placement(task, *, rng):
        placement = rng.integers(3, size=10)
        forecasts.append(task.graph.finish_s(placement))
        return placement

    given = heft_example()
    for place, step in enumerate(given["task"]["steps"].values()):  # So that nothing ties.
        step["time"] = {k: f"{t[:-2]}.{37 * place**2 % 997:03} s" for k, t in step["time"].items()}
    given["links"] = {name: each | {"radios": 1} for name, each in given["links"].items()}
    (best_s,) = tasks(**given, policies={"planner": "exhaustive"})["latency_s"]
    with registered("planner", any_placement) as name:
        runs = [tasks(**given, seed=seed, policies={"planner": name}) for seed in range(20)]
    latencies_s = [table["latency_s"][0] for table in runs]
    assert best_s <= min(latencies_s)
    assert latencies_s == approx(forecasts)


def test_queue_aware_comes_within_three_percent_of_exhaustive_on_an_idle_network():
    given = PAIR | {
        "duration": "400 s",
        "terminal": ghz(1, arrivals={"type": "periodic", "interval": "10 s"}),
        "uav": ghz(2, count=2),
        "links": {"mesh": link("u", "u", "2 Mbit/s")},
        "task": {"graph": {"steps": 5, "cycles": 5e8, "ccr": 0.03}},
    }
    best_s, ours_s, heft_s = (
        tasks(**given, policies={"planner": planner})["latency_s"].mean()
        for planner in ("exhaustive", "queue_aware", "heft")
    )
    assert best_s <= ours_s <= min(1.03 * best_s, heft_s)


@pytest.mark.parametrize(
    "plan, makespan_s",
    [("0000", 7.0), ("0100", 5.057143), ("0010", 6.014286), ("0110", 8.3), ("1111", 8.242857)],
)
def test_the_makespans_of_metarl_offloading(plan, makespan_s):
    """There an offloaded step uploads its own input and downloads its output; no more is sent."""
    sizes = [(1, 0.25), (2, 0.5), (3, 0.25), (1, 0.125)]
    steps, ends = {}, []
    for step, before in enumerate([[], [0], [0], [1, 2]]):
        (given, output), name = sizes[step], f"s{step}"
        if plan[step] == "0":
            steps[name] = {
                "after": [ends[b] for b in before],
                "time": f"{given} s",
                "run_on": "source",
            }
            ends.append(name)
            continue
        # Its upload waits for a local predecessor's end, or an offloaded one's upload.
        sent = [ends[b] if plan[b] == "0" else f"up{b}" for b in before]
        steps[f"up{step}"] = {"after": sent, "input": f"{given} MiB", "time": "0 s", "run_on": "u"}
        after = [f"up{step}", *(f"s{b}" for b in before if plan[b] == "1")]
        steps[name] = {"after": after, "time": f"{given / 10} s", "run_on": "u"}
        steps[f"down{step}"] = {"after": name, "time": f"{output * 8 / 7} s", "run_on": "air"}
        ends.append(f"down{step}")
    air = {"air": {"count": 1, "workers": "unlimited"}}
    table = tasks(
        rate=f"{7 * 2**20} bit/s",
        servers=air,
        links={"on": link("u", "air", "1 bit/s")},
        task={"steps": steps},
    )
    assert table["latency_s"].tolist() == approx([makespan_s], abs=1e-6)


FORK = {
    "decode": {"cycles": 1e9, "output": "1 Mbit", "run_on": "source"},
    "detect": {"after": "decode", "cycles": 8e9, "output": "100 kbit"},
    "track": {"after": "decode", "cycles": 2e9, "output": "200 kbit"},
    "fuse": {"after": ["detect", "track"], "time": "0.5 s", "run_on": "source"},
}
RADIO = {"channel": {"type": "fixed", "rate": "1 Mbit/s"}, "downlink": {"rate": "1 Mbit/s"}}
PAIR = {"terminal": ghz(1), "uav": ghz(4), "radio": RADIO, "duration": "20 s"}


@pytest.mark.parametrize(
    "planner, latency_s, on_source, sent",
    [
        ("local", 11.5, 4, []),
        # One upload serves both; `track` waits for `detect`, and its output is the last back.
        ("offload", 1 + 1 + 2 + 0.5 + 0.2 + 0.5, 2, [1e6, 1e5, 2e5]),
        ("queue_aware", 1 + 1 + 2 + 0.1 + 0.5, 3, [1e6, 1e5]),
        ("exhaustive", 1 + 1 + 2 + 0.1 + 0.5, 3, [1e6, 1e5]),
    ],
)
def test_a_fork_and_join(planner, latency_s, on_source, sent):
    result = run(**PAIR, task={"steps": FORK}, policies={"planner": planner}, record_steps=True)
    (task,) = result.tasks.to_pylist()
    assert (task["latency_s"], task["cut"]) == (approx(latency_s), on_source)
    assert result.steps["bits"].drop_null().to_pylist() == sent


def test_the_input_goes_once_to_the_first_steps_and_the_result_comes_back():
    steps = {"a": {"time": "1 s"}, "b": {"time": "1 s"}}
    task = {"steps": steps, "input": "2 Mbit", "result": "1 Mbit"}
    table = tasks(**PAIR, task=task, policies={"planner": "offload"})
    assert table["latency_s"].tolist() == [2 + 1 + 1 + 0.5]


def test_a_trace_gives_each_graph_its_input(tmp_path):
    terminal = {"arrivals": trace(tmp_path, [0, 5], size=["1 Mbit", "3 Mbit"])}
    task = {"steps": {"a": {"time": "1 s", "run_on": "u"}}, "input": "2 Mbit"}
    assert tasks(terminal=terminal, task=task)["latency_s"].tolist() == [2, 4]


def test_a_result_is_delivered_to_another_group():
    task = {"steps": {"a": {"time": "1 s", "output": "3 Mbit"}}, "deliver_to": "u"}
    for planner, latency_s in [("local", 4), ("offload", 1), ("queue_aware", 1)]:
        assert tasks(**PAIR, task=task, policies={"planner": planner})["latency_s"][0] == latency_s


def test_schedulers_see_the_path_that_remains():
    steps = {
        "short": {"time": "1 s", "run_on": "source"},
        "long": {"time": "1 s", "run_on": "source"},
        "rest": {"after": "long", "time": "5 s", "run_on": "u"},
    }
    for scheduler, latency_s in [("fcfs", 7), ("critical_path", 6)]:
        table = tasks(task={"steps": steps}, policies={"scheduler": scheduler})
        assert table["latency_s"].tolist() == [latency_s]


def test_a_graph_is_read_from_a_file(tmp_path):
    (path := tmp_path / "two.dot").write_text(
        'digraph G {\n1 [size="2000000000"]\n2 [size="8000000000"]\n1 -> 2 [size="62500"]\n}'
    )
    table = tasks(**PAIR, task={"graph": str(path), "input": "9 Mbit"})
    assert table["latency_s"].tolist() == [2 + 0.5 + 2]


def test_a_graphs_file_is_found_beside_its_scenario_and_kept_with_the_results(tmp_path):
    (tmp_path / "one.dot").write_text('digraph G {\n1 [size="2000000000"]\n}')
    (path := tmp_path / "s.yaml").write_text(
        "duration: 5 s\nsweep: {tasks.job.graph: [one.dot]}\ntasks: {job: {graph: one.dot}}\n"
        "servers: {s: {count: 1, device: {frequency: 1 GHz}, arrivals: {type: periodic, "
        "interval: 1 h}}}"
    )
    assert sim.simulate(path).tasks["latency_s"].tolist() == [2]


def test_every_planner_meets_the_same_random_graphs():
    task = {"graph": {"steps": {"uniform": [3, 9]}, "cycles": 1e7}}
    terminal = ghz(4, arrivals={"type": "poisson", "rate": "1/s"})

    def work_s(planner):
        given = PAIR | {"terminal": terminal, "policies": {"planner": planner}}
        steps = computed(run(**given, task=task, record_steps=True))
        return (steps["end_s"] - steps["start_s"]).groupby(steps["id"]).sum().tolist()

    assert len(set(work_s("local"))) > 10
    assert work_s("local") == approx(work_s("random"), abs=1e-7)


def test_a_step_whose_only_node_is_down_loses_the_task():
    uav = {"outages": [{"start": "0 s", "duration": "5 s"}]}
    (task,) = run(uav=uav, task={"steps": {"a": {"time": "1 s", "run_on": "u"}}}).tasks.to_pylist()
    assert (task["status"], task["cause"]) == ("lost", "no_server")


@pytest.mark.parametrize(
    "task, message",
    [
        (
            {"steps": {"a": {"time": "1 s", "after": "b"}, "b": {"time": "1 s", "after": "a"}}},
            "a cycle",
        ),
        ({"steps": {"a": {"time": "1 s", "after": "c"}}}, "unknown step 'c'"),
        ({"steps": {"a": {"time": "1 s", "cycles": 1}}}, "one of cycles, time and model"),
        ({"steps": {"a": {"time": "1 s", "run_on": "shore"}}}, "'shore'"),
        ({"steps": {"a": {"time": {"v": "1 s"}}}}, "unknown group 'v'"),
        ({"steps": {"a": {"cycles": 1}}}, "has a frequency"),
        ({"steps": {"a": {"time": "1 s", "output": {"a": "1 bit"}}}}, "unknown successor"),
        ({"graph": {"steps": 20_000, "cycles": 1}}, "10,000 steps"),
        ({"graph": {"steps": 2, "cycles": 1}, "model": "resnet18"}, "does not go with"),
        (
            {"graph": {"steps": 2, "cycles": 1}, "variants": {"v": {"input": "1 bit"}}},
            "variants: does not go with graph",
        ),
    ],
)
def test_bad_graphs_are_refused(task, message):
    with pytest.raises(InputError, match=message):
        settings(task=task)


@pytest.mark.parametrize(
    "answer, message",
    [([0], "each of the 4 steps"), ([0, 2, 0, 0], "from 0 to 1"), ([1] * 4, "cannot run it")],
)
def test_an_impossible_placement_blames_the_planner(answer, message):
    with registered("planner", lambda task: answer), pytest.raises(PolicyError, match=message):
        run(**PAIR, task={"steps": FORK}, policies={"planner": "mine"})


def test_exhaustive_refuses_a_large_graph():
    with pytest.raises(PolicyError, match="limit of 1,000,000"):
        run(**PAIR, task={"graph": {"steps": 30, "cycles": 1}}, policies={"planner": "exhaustive"})


def test_servers_that_are_equally_near_are_offered_in_turn():
    servers = {"far": ghz(9, count=2)}
    given = {
        "terminal": {"count": 2},
        "servers": servers,
        "links": {"on": link("u", "far", "1 Gbit/s")},
    }
    table = tasks(**given, task={"steps": {"a": {"cycles": 1e9}}}, policies={"planner": "heft"})
    assert table["server"].tolist() == ["far-0", "far-1"]
