import math

import pytest

from sim.inputs.errors import InputError
from sim.inputs.table import read_table
from sim.inputs.times import read_times
from sim.inputs.units import LENGTH, POWER

COLUMNS = {"time": ("time", "t", "timestamp"), "x": ("x",), "task": ("task",), "date": ("date",)}
CLEAN = "time,x,task\n0.5,1200,a\n1.25,-3.5,b\n"


def read(tmp_path, content):
    path = tmp_path / "a.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, columns=COLUMNS, required=("time",))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "A time trace,,\n\n# made today\nTIME , X,Task,\n,,\n0.5,1200,a\n# a, b\n1.25,-3.5,b,,",
        CLEAN.replace("a\n1", "a\ntime,x,task\n1") + "Total,1196.5,\n",
        'note,task,pos.x,"@timestamp"\n"two\nlines",a,"1,200",0.5\n,b,−3.5,1.25',
        "time;x;task\n0,5;1.200;a\n1,25;-3,5;b",
        "# time_ms,x (km),task\n500,1.2,a\n1250,-0.0035,b",
        "t,x,task\n500 ms,1.2 km,a\n1.25s,-3.5,b",
        "time,x,task,note\n0.5,1200,a,é\n1.25,-3.5,b,".encode("cp1252"),
    ],
)
def test_however_it_was_saved(tmp_path, content):
    table = read(tmp_path, content)
    assert len(table) == 2 and "task" in table
    assert read_times(table).seconds.tolist() == [0.5, 1.25]
    assert table.numbers("x", LENGTH).tolist() == [1200, -3.5]
    assert table.texts("task") == ["a", "b"]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2023-11-17 00:00:01.2500000", "2023-11-16 23:59:59.7500000"),
        ("2023-11-17T01:00:01.25+01:00", "2023-11-16T23:59:59.75Z"),
        ("17/11/2023 00:00:01.25", "16/11/2023 23:59:59.75"),
        ("11/17/2023 12:00:01.25 AM", "11/16/2023 11:59:59.75 PM"),
        ("02.01.2024 00:00:01,25", "01.01.2024 23:59:59,75"),
        ("01/02/2024 10:00:01.5", "01/02/2024 10:00"),
        ("Fri, 17 Nov 2023 00:00:01.25 GMT", "Thu, 16 Nov 2023 18:59:59.75 -0500"),
        ("10:00:01.25", "9:59:59.75"),
        ("1700179201.6", "1700179200.1"),
        ("1700179201600", "1700179200100"),
    ],
)
def test_timestamps_count_from_the_earliest(tmp_path, later, earlier):
    table = read(tmp_path, f"time;x\n{later};1\n{earlier};2")
    assert read_times(table).seconds.tolist() == [1.5, 0]


@pytest.mark.parametrize(
    ("content", "seconds"),
    [
        ("date,time\n2024-01-01,23:59:59\n2024-01-02,00:00:01", [0, 2]),
        ("time\n0,5\n1,25", [0.5, 1.25]),
        ("time (days)\n45246.5\n45246.75", [0, 21600]),
        ("time (s)\n45246.5", [45246.5]),
        ("time\n16.11.2023\n17.11.2023", [0, 86400]),
    ],
)
def test_other_times(tmp_path, content, seconds):
    assert read_times(read(tmp_path, content)).seconds.tolist() == seconds


def test_blanks_and_levels(tmp_path):
    table = read(tmp_path, "t,X [dBm]\n0,20\n1,\n2,N/A\n3")
    assert (table.header("x"), table.unit("x")) == ("X [dBm]", "dBm")
    watts = table.numbers("x", POWER, blank=math.nan).tolist()
    assert watts == pytest.approx([0.1, math.nan, math.nan, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("\n\n", None, "is empty"),
        ("time,x\n,\n", 1, "no rows"),
        ("Title\ntmie,x\n1,2", 2, "is 'tmie' meant"),
        ("0.5\n1.5", 1, "no column is headed 'time'"),
        ("time,Time\n1,2", 1, "two columns give time"),
        ("time,x\n\n1,2\n0,5,3", 4, "decimal comma needs quotes"),
        ('time,task\n1,"a\n2,b\n', 2, "quote left open"),
        ("time,x\n1,2\n\n2,", 4, "x: is empty"),
        ("time,x\n1,2\nnan,2", 3, "expected a number, got 'nan'"),
        ("time,x\n1,2\n#REF!,2", 3, "got '#REF!'"),
        ("time,x\n1,1e999", 2, "finite"),
        ("time,x\n1,2 km", 2, "expected a number"),
        ('time,x\n1,"1,200"', 2, "could be 1200 or 1.200"),
        ("time;x\n1;2.5\n2;2,5", 3, "decimal comma, unlike"),
        ("time (kHz),x\n1,2", 2, "measures a frequency"),
        ("time\n45246.99\n45247.01", 2, "a spreadsheet's dates"),
        ("time\n01/02/2024 10:00\n02/02/2024 10:00", 3, "either way round"),
        ("time\n2024-01-01 10:00Z\n2024-01-01 11:00", 3, "time zone"),
        ("time\n2024-01-01 10:00\n2024-02-30 11:00", 3, "2024-02-30"),
        ("time\n2024-01-01 10:00\n5", 3, "got '5'"),
        ("time\n23:59:59\n00:00:01", 3, "another day"),
        ("time\n17:03", 2, "hours or minutes"),
        ("time,x,task\n1,1,a\n2,1,é".encode("cp1252"), 3, "UTF-8"),
    ],
)
def test_refused(tmp_path, content, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        table = read(tmp_path, content)
        read_times(table).seconds, table.numbers("x"), table.texts("task")
    assert (caught.value.file, caught.value.line) == (tmp_path / "a.csv", line)
