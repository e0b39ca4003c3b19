import re
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from sim import run

PLUGIN = """\
import os
from sim.policy.registry import register

class Odd(Exception):
    def __init__(self, first, second):
        super().__init__(first)

@register("partitioner", "mine")
def mine(view):
    {body}
"""


def ran(capsys, *words):
    status = run.main([*map(str, words), "--no-report"])
    captured = capsys.readouterr()
    return status, captured.out, captured.err


def test_says_who_won_and_gives_each_run_its_own_folder(study, capsys):
    for _ in range(2):
        status, out, _ = ran(capsys, study)
    assert status == 0
    assert re.search(r"35/s +edf +[\d.]+ \([\d.]+ to [\d.]+\) .* wins", out)
    assert "edf has the highest completion rate, by more than noise, at 2 of 2 settings." in out
    assert "overloaded" not in out
    assert len(list(Path("results/study").glob("*/summary.csv"))) == 2


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["terminals.camera.arrivals.rate=100/s"], "overloaded at 2 of 2 sweep points"),
        (["terminals.camera.arrivals.rate=40/s"], "by more than noise. It leads fcfs by"),
        (["tasks.bulk.deadline=25ms"], "At each of the 2 settings, policies tie"),
        (["replications=1"], "One replication cannot tell"),
    ],
)
def test_verdicts(study, capsys, changes, expected):
    assert expected in ran(capsys, study, *(f"--set={change}" for change in changes))[1]


def test_names_are_not_read_as_markup(study, capsys):
    study.write_text(study.read_text() + '  variant: {"[/b] :cat:": {seed: 1}, b: {seed: 2}}\n')
    assert "[/b] :cat:" in ran(capsys, study, "--set=replications=1")[1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[fcfs, edf]", "[fcfs, efd]", r"study.yaml:14: .*'efd'; did you mean 'edf'"),
        ("sweep:", "policies: {scheduler: efd}\nsweep:", r"study.yaml:13: .*did you mean 'edf'"),
        ("sweep:", "metric: latency_p95\nsweep:", r"study.yaml:13: metric: .*'latency_p95_s'"),
        ("sweep:", "metric: energy_j\nsweep:", r"study.yaml:13: metric: "),
    ],
)
def test_bad_input_writes_nothing(study, capsys, old, new, message):
    study.write_text(study.read_text().replace(old, new))
    status, _, error = ran(capsys, study)
    assert status == 2
    assert re.search(message, error)
    assert list(Path().iterdir()) == [Path("study.yaml")]


def test_bad_places_for_results(study, capsys):
    assert "needs --out" in ran(capsys, study, "--resume")[2]
    assert "this is a file" in ran(capsys, study, "--out", study)[2]
    assert "cannot write results here" in ran(capsys, study, "--out", study / "below")[2]


@pytest.fixture
def with_policy(study):
    def options(body):
        Path("mine.py").write_text(PLUGIN.format(body=body))
        text = study.read_text().replace("server_time: 10 ms", "input: 1 kbit, cycles: 1 Mcycles")
        study.write_text(re.sub(r"count: (\d)\n", r"count: \1\n    DEVICE\n", text))
        text = study.read_text().replace("count: 1}", "count: 1, DEVICE}")
        study.write_text(text.replace("DEVICE", "device: {frequency: 1 GHz}"))
        return [study, "--plugin=mine.py", "--set=policies.partitioner=mine", "--workers=2"]

    return options


def test_a_policy_error_in_a_worker_is_one_clean_message(with_policy, capsys):
    status, _, error = ran(capsys, *with_policy("return 7"))
    assert status == 2
    assert re.fullmatch(r"error: partitioner 'mine' .*\nIn replication \d at .*fcfs.*\n", error)
    assert not Path("results").exists()


def test_a_dead_worker_is_one_clean_message(with_policy, capsys):
    status, _, error = ran(capsys, *with_policy("os._exit(1)"))
    assert (status, "worker process died" in error) == (2, True)


@pytest.mark.parametrize("body", ["return 1 / 0", "raise Odd('cannot be unpickled', 2)"])
def test_a_users_exception_keeps_its_traceback(with_policy, capsys, body):
    with pytest.raises((ZeroDivisionError, RuntimeError)) as caught:
        ran(capsys, *with_policy(body))
    assert 'mine.py", line 10, in mine' in "".join(traceback.format_exception(caught.value))


def test_an_input_error_needs_no_heavy_library(study):
    source = (
        "import sys; from sim.run import main; status = main(sys.argv[1:]);"
        "print(status, {'pandas', 'scipy', 'pyarrow', 'matplotlib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", source, study, "--set=policies.scheduler=efd"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "2 set()\n"
