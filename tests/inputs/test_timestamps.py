import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from sim.inputs.errors import KeyProblem
from sim.inputs.timestamps import read_stamps

SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S.%fZ",
    "%Y.%m.%d_%H.%M.%S",
    "%Y-%m-%d-%H-%M-%S",
    "%Y_%m_%d %Hh%Mm%Ss",
    "%Y%m%d_%H%M%S",
    "%Y%m%dT%H%M%S.%fZ",
    "%Y%m%d%H%M%S",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %H:%M:%S UTC %Y",
    "%B %d, %Y %I:%M:%S %p",
    "%d.%m.%Y %H:%M:%S:%f",
    "%Y/%m/%d %H:%M:%S CET",
    "%Y年%m月%d日 %H:%M:%S",
]


@pytest.mark.parametrize(
    ("spelling", "is_given"),
    [
        *((one, False) for one in SPELLINGS),
        ("%j %y %S %M %H", True),
        ("%I%p %M:%S.%f %m/%d/%y", True),
    ],
)
def test_the_times_are_those_that_were_written(spelling, is_given):
    rng, start = random.Random(1), datetime(2023, 12, 1, tzinfo=UTC)
    times = [start + timedelta(microseconds=rng.randrange(6 * 10**12)) for _ in range(20)]
    texts = pa.array(["unused", *(time.strftime(spelling) for time in times)])[1:]
    stamps = read_stamps(texts, spelling if is_given else None)
    assert not stamps.unread.any()
    assert stamps.seconds.tolist() == [int(time.timestamp()) for time in times]
    assert stamps.nanoseconds.tolist() == [1000 * t.microsecond * ("%f" in spelling) for t in times]


def test_a_format_settles_day_and_month():
    texts = pa.array(["01/02/2024 10:00", "02/02/2024 10:00"])
    day_first, month_first = (read_stamps(texts, f"{o}/%Y %H:%M") for o in ("%d/%m", "%m/%d"))
    assert day_first.seconds[1] - day_first.seconds[0] == 86_400
    assert month_first.seconds[1] - month_first.seconds[0] == 31 * 86_400


def test_impossible_times_are_unread():
    cells = ["2024-01-01 10:00:00", "2024-01-01 10:61:00", "2024-01-01 25:00:00", "", "2024-13-41"]
    assert read_stamps(pa.array(cells)).unread.tolist() == [False, True, True, True, True]


def test_a_change_of_named_zone_is_refused():
    with pytest.raises(KeyProblem, match="time zone"):
        read_stamps(pa.array(["2024-03-31 01:59:00 CET", "2024-03-31 03:00:00 CEST"]))
