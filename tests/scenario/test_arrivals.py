import math

import numpy as np
import pytest
from pydantic import TypeAdapter

from sim.inputs.errors import InputError
from sim.inputs.model import validate
from sim.scenario.readers import columns
from sim.scenario.schema import arrivals

S = 10**9
ADAPTER = TypeAdapter(arrivals.Arrivals)
POISSON = {"type": "poisson", "rate": "35/s"}
BERNOULLI = {"type": "bernoulli", "slot": "10 ms", "p": 0.35}
MMPP = {"type": "mmpp", "rates": ["0/s", "140/s"], "dwell": ["300 ms", "100 ms"]}
PERIODIC = {"type": "periodic", "interval": f"{1 / 35} s", "offset": {"uniform": [0, "20 ms"]}}


def times(data, duration_ns, seed=1):
    return validate(ADAPTER, data).times_ns(np.random.default_rng(seed), duration_ns)


@pytest.mark.parametrize("data", [POISSON, BERNOULLI, MMPP, PERIODIC])
def test_rate_order_and_extension(data, monkeypatch):
    long = times(data, 20_000 * S)
    assert long.dtype == np.int64 and (np.diff(long, prepend=0) >= 0).all()
    assert len(long) == pytest.approx(700_000, rel=0.02)
    assert validate(ADAPTER, data).expected(20_000) == pytest.approx(700_000, rel=1e-4)
    monkeypatch.setattr(arrivals, "_block", lambda expected: 3)  # Forces the rare further draws.
    for duration_ns in (1, int(long[50]), int(long[50]) + 1, 7 * S):
        assert times(data, duration_ns).tolist() == long[long < duration_ns].tolist()


# Variance over mean of the count in 1 s. For the MMPP, with switching rates summing to k,
# it is 1 + 2·Var(rate)/(k·mean rate)·(1 − (1 − e^−k)/k).
K = 1 / 0.3 + 1 / 0.1
BURSTY = 1 + 2 * 140**2 * 0.25 * 0.75 / (K * 35) * (1 - (1 - math.exp(-K)) / K)


@pytest.mark.parametrize(("data", "dispersion"), [(POISSON, 1), (BERNOULLI, 0.65), (MMPP, BURSTY)])
def test_burstiness(data, dispersion):
    counts = np.bincount(times(data, 20_000 * S) // S)
    assert counts.var() / counts.mean() == pytest.approx(dispersion, rel=0.04)


def test_mmpp_starts_in_steady_state():
    counts = [len(times(MMPP, S // 20, seed)) for seed in range(2000)]
    assert np.mean(counts) == pytest.approx(35 / 20, rel=0.12)


def test_slots_are_exact():
    tenths = [k * S // 10 for k in range(10)]
    assert times({"type": "periodic", "interval": "0.1 s"}, S).tolist() == tenths
    assert times({"type": "bernoulli", "slot": "0.1 s", "p": 1}, S).tolist() == tenths
    assert len(times({"type": "bernoulli", "slot": "0.3 s", "p": 1}, S)) == 4
    assert not (times(BERNOULLI, 100 * S) % 10**7).any()


def test_idle_slots_cost_nothing():
    rare = times({"type": "bernoulli", "slot": "1 ns", "p": 1e-12}, 10**6 * S)
    assert len(rare) == pytest.approx(1000, rel=0.15)


@pytest.mark.parametrize(
    "change",
    [
        POISSON | {"rate": 0},
        POISSON | {"rate": "1e-305/s"},
        BERNOULLI | {"p": 0},
        BERNOULLI | {"p": 1e-300},
        MMPP | {"rates": [0, 0]},
        PERIODIC | {"offset": "1e300 s", "interval": "1e300 s"},
    ],
)
def test_silent_sources(change):
    assert len(times(change, 10 * S)) == 0


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"type": "periodic", "interval": "0 s"}, "interval: must be at least 1 ns"),
        (BERNOULLI | {"slot": "0.4 ns"}, "slot: must be at least 1 ns"),
        (BERNOULLI | {"p": 1.5}, "p: must be at most 1"),
        (MMPP | {"dwell": ["1 s"]}, "dwell: needs a time for each of the 2 rates"),
        (MMPP | {"dwell": ["1 s", "1 ns"]}, "dwell.1: must be at least"),
        ({"type": "backlog", "tasks": 0}, "tasks: must be at least 1"),
    ],
)
def test_refused(data, message):
    with pytest.raises(InputError, match=message):
        validate(ADAPTER, data)


def traced(tmp_path, text, **columns):
    (tmp_path / "a.csv").write_text(text)
    return validate(ADAPTER, {"type": "trace", "file": "a.csv", **columns}, folder=tmp_path)


def replayed(source, names):
    return [(ns.tolist(), tasks) for ns, tasks, _ in source.for_members(names, 3 * S, ["a", "B"])]


def test_trace_rows_go_to_their_terminals(tmp_path):
    text = "time,task,terminal\n2,A,cam-2\n0.3,b,CAM-0\n0.3,a,0\n3,a,cam-0\n1,a,ship-0"
    source, names = traced(tmp_path, text), ["cam-0", "cam-1", "cam-2"]
    source.check(names, ["a", "B"], others=["ship-0"])
    assert source.names_tasks
    assert replayed(source, names) == [([3 * 10**8] * 2, ["B", "a"]), ([], []), ([2 * S], ["a"])]


def test_without_a_terminal_column_each_member_replays_all(tmp_path):
    source = traced(tmp_path, "when\n1\n0\n5", time_column="when")
    assert replayed(source, ["a-0", "a-1"]) == [([0, S], None)] * 2
    assert (source.names_tasks, source.expected(3)) == (False, 2)


def test_a_trace_is_parsed_once_until_it_changes(tmp_path, monkeypatch):
    reads, read_text = [], columns.read_text
    monkeypatch.setattr(columns, "read_text", lambda *a: reads.append(a) or read_text(*a))
    source = traced(tmp_path, "time\n1")
    assert (source.expected(9), source.expected(9), len(reads)) == (1, 1, 1)
    assert traced(tmp_path, "time\n1\n2").expected(9) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time\n1\n-2", "a.csv:3: time: must not be negative"),
        ("time,task\n2,alert\n\n1,alret", "a.csv:4: task: unknown task 'alret'; did you mean"),
        ("time,terminal\n1,cam-0\n1,1", "a.csv:3: terminal: unknown terminal '1'"),
        ("time,task\n1,alert\n2,", "a.csv:3: task: is empty"),
        ("time,termnal\n1,cam-0", "a.csv:1: unknown column 'termnal'; did you mean 'terminal'"),
    ],
)
def test_bad_traces(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        traced(tmp_path, text).check(["cam-0"], ["alert"])
