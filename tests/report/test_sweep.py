import math

import pandas as pd
import pytest

from sim.inputs.errors import InputError
from sim.report.manifest import Axis
from sim.report.sweep import Sweep, evenly, typed_numbers


def axis(name, labels, texts=None):
    is_policy = name.startswith("policies") and isinstance(labels[0], str)
    middle = 0 if isinstance(labels[0], str) else labels.index(sorted(labels)[len(labels) // 2])
    texts = texts or list(map(str, labels))
    return Axis(name=name, labels=labels, texts=texts, is_policy=is_policy, middle=middle)


def sweep(*axes, at=()):
    """Later points are better."""
    return Sweep(axes, pd.Series(range(math.prod(map(len, axes))), dtype=float), at)


POLICY = axis("policies.scheduler", ["fcfs", "edf"])
LOAD = axis("load", [4, 1, 3, 2, 5])
BAND = axis("band", [5e6, 1e7, 2e7], ["5 MHz", "10 MHz", "20 MHz"])
CHANNEL = axis("radio.channel", ["los", "two_ray", "free_space", "a", "b", "c"])


@pytest.mark.parametrize(
    "axes, lines, across, panels",
    [
        ((), [""], None, []),
        ((POLICY,), ["fcfs", "edf"], None, []),
        ((LOAD,), [""], LOAD, []),
        ((LOAD, BAND), ["5 MHz", "10 MHz", "20 MHz"], LOAD, []),
        ((POLICY, CHANNEL), ["fcfs", "edf"], CHANNEL, []),
        ((BAND, CHANNEL, POLICY), ["fcfs", "edf"], BAND, [CHANNEL]),
        ((LOAD, POLICY, BAND), ["fcfs", "edf"], LOAD, [BAND]),
        ((POLICY, axis("load", [1])), ["fcfs", "edf"], None, []),
    ],
)
def test_each_axis_gets_a_role(axes, lines, across, panels):
    roles = sweep(*axes)
    assert (list(roles.lines), roles.across, roles.panel_axes) == (lines, across, panels)


def test_two_policy_axes_make_a_line_for_each_pair():
    both = sweep(POLICY, axis("policies.partitioner", ["local", "offload"]))
    assert both.lineup().points["edf + local"] == 2


def test_close_ups_are_at_the_middle_value_and_feature_the_best_policy():
    roles = sweep(POLICY, LOAD)
    lineup = roles.lineup()
    assert (lineup.points, lineup.where) == ({"fcfs": 2, "edf": 7}, ", at load = 3")
    assert roles.featured(lineup) == 7


def test_the_reader_can_choose_the_setting():
    roles = sweep(POLICY, BAND, at=["band = 20.0mhz", "policies.scheduler=FCFS"])
    assert roles.lineup().points == {"fcfs": 2, "edf": 5}
    assert roles.featured(roles.lineup()) == 2


@pytest.mark.parametrize(
    "choice, message",
    [("bnad=1", "did you mean 'band'"), ("band=7 MHz", "5 MHz, 10 MHz"), ("band", "path=value")],
)
def test_a_setting_that_was_not_run_is_refused(choice, message):
    with pytest.raises(InputError, match=message):
        sweep(BAND, at=[choice])


def test_pictures_come_from_the_nearest_setting_that_has_them_all():
    lineup = sweep(LOAD, POLICY).lineup(lambda point: point < 5)
    assert (lineup.points, lineup.where) == ({"fcfs": 2, "edf": 3}, ", at load = 1")


def test_of_a_thousand_policies_the_best_are_shown():
    roles = sweep(axis("policies", [f"p{index}" for index in range(1000)]))
    assert list(roles.lines) == [f"p{index}" for index in range(982, 1000)]


def test_of_a_thousand_values_a_few_stand_side_by_side():
    points = sweep(axis("load", list(range(1000)))).lineup().points
    assert list(points.values()) == [0, 200, 400, 599, 799, 999]


@pytest.mark.parametrize(
    "texts, expected",
    [
        (["-3 dBm", "20dBm"], ([-3, 20], "dBm")),
        (["5/s", "1e2/s"], ([5, 100], "1/s")),
        (["500 kHz", "2 MHz"], None),
    ],
)
def test_an_axis_keeps_the_unit_that_was_typed(texts, expected):
    assert typed_numbers(axis("x", [1, 2], texts)) == expected


def test_evenly_keeps_a_short_list_whole():
    assert evenly("abc", 3) == ["a", "b", "c"]
