"""Arrival and link traces: their formats, their names, their work and their clocks."""

import math

import pytest
import yaml
from user_files import EVERY_4_S, scenario, tasks

import sim
from sim.browse import check_main
from sim.inputs.errors import InputError

TRACE = {"type": "trace", "file": "a"}
LINKS = {"type": "trace", "file": "l"}
AT_10_DB_S = 1 / (20 * math.log2(11))  # 1 Mbit over 20 MHz.


@pytest.mark.parametrize(
    ("text", "keys", "seconds"),
    [
        (
            "Timestamp,SNR\n2025.05.14_08.00.00,0\n2025.05.14_08.00.01,-\n2025.05.14_08.00.04,10",
            {},
            [0.05, AT_10_DB_S, AT_10_DB_S],
        ),
        (
            "Time,Id2,My SNR\n 8:00:00.0,,0\n 8:00:01.0,4,\n 8:00:08.0,,10\n\nFiles\nC:\\1.log",
            {"columns": {"snr": "My SNR"}},
            [0.05, 0.05, AT_10_DB_S],
        ),
        ("0  5.0\n4  10.0\n 8 50.0\n", {"unit": "Mbit/s"}, [0.2, 0.1, 0.02]),
        (
            "a 0 5\nb 4 10\n",
            {"columns": {"time": 2, "rate": {"number": 3, "unit": "MB/s"}}},
            [0.025, 0.0125, 0.0125],
        ),
        ("time,rate (megabits per second)\n0,5", {}, [0.2] * 3),
        ("1\n", {}, [1 / 12] * 3),  # Mahimahi's own example of 12 Mbit/s.
        ("2\n2\n2\n4\n", {}, [1 / 12] * 3),
    ],
)
def test_link_traces(tmp_path, text, keys, seconds):
    table = tasks(tmp_path, {"l": text}, channel=LINKS | keys)
    assert table["link_s"].tolist() == pytest.approx(seconds)


def test_a_mahimahi_trace_keeps_its_gaps_and_repeats(tmp_path):
    channel = scenario(tmp_path, {"l": "50\n100\n300\n"}, channel=LINKS).base.radio.channel
    assert [channel.value(0, k / 10) / 120_000 for k in range(6)] == pytest.approx([2, 0, 1] * 2)


def two_groups(tmp_path, rows, **keys):
    groups = {name: {"count": 1, "arrivals": EVERY_4_S} for name in ("ship", "buoy")}
    files = {"l": f"time,terminal,rate_mbps\n{rows}"}
    table = tasks(tmp_path, files, channel=LINKS | keys, terminals=groups)
    return table.groupby("terminal", observed=True)["link_s"].last().to_dict()


def test_a_link_series_goes_to_the_terminal_that_it_names(tmp_path):
    right = pytest.approx({"ship-0": 0.02, "buoy-0": 0.5})
    assert two_groups(tmp_path, "0,ship-0,10\n0,Buoy-0,2\n5,ＳＨＩＰ-0,50") == right
    assert two_groups(tmp_path, "0,ship,50\n0,buoy,2") == right
    with pytest.raises(InputError, match=r"radio\.channel\.file: .*but not 'buoy-0'"):
        two_groups(tmp_path, "0,ship-0,50\n0,buoy-1,2")
    dealt = two_groups(tmp_path, "0,ship-0,50\n0,buoy-1,2", links=["buoy-1"])
    assert dealt == pytest.approx({"ship-0": 0.5, "buoy-0": 0.5})


def test_rows_carry_their_work_and_deadline(tmp_path):
    text = "time,upload,server_time (ms),deadline\n0,3 Mbit,500,0.5\n4,,2000,3 s\n8,1 MB,,\n"
    table = tasks(tmp_path, {"a": text}, arrivals=TRACE)
    assert table["latency_s"].tolist() == pytest.approx([0.53, 2.01, 0.081])
    assert table["status"].tolist() == ["late", "on_time", "on_time"]


def test_a_rows_cycles_replace_those_of_its_class(tmp_path):
    size = {"heading": "tokens", "unit": "kbit", "scale": 10}
    device = {"count": 1, "device": {"frequency": "1 GHz"}}
    table = tasks(
        tmp_path,
        {"a": "time,tokens,cycles\n0,200,\n4,100,2e9\n"},
        terminals={"cam": device | {"arrivals": TRACE | {"columns": {"size": size}}}},
        uav=device,
        task={"input": "1 bit", "cycles_per_bit": 100},
        policies={"partitioner": "offload"},
    )
    assert table["link_s"].tolist() == pytest.approx([0.02, 0.01])
    assert table["server_s"].tolist() == pytest.approx([0.2, 2])


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("time,upload\n0,5", {}, "a:2: upload: needs a unit"),
        ("time,server_time\n0,-1", {}, "a:2: server_time: must not be negative"),
        ("time,cycles\n0,5", {}, "classes need cycles too"),
        ("time,terminal\n0,0", {"rows": "dealt"}, "rows: is for a file that names no terminals"),
        ("time\n1", {"skip": "2 s"}, "skip: is past the end"),
        ("time\n345600\n345601", {}, "skip: 345600 s"),
    ],
)
def test_unclear_arrivals_are_refused(tmp_path, text, keys, cause):
    with pytest.raises(InputError, match=cause):
        scenario(tmp_path, {"a": text}, arrivals=TRACE | keys)


def test_skip_and_time_scale(tmp_path):
    arrivals = TRACE | {"skip": "100 s", "time_scale": 0.5}
    table = tasks(tmp_path, {"a": "99\n100\n104\n119\n120\n"}, arrivals=arrivals)
    assert table["arrival_s"].tolist() == [0, 2, 9.5]


def pair(**keys):
    return {"cam": {"count": 2, "arrivals": TRACE | keys}}


def test_rows_without_terminals_are_dealt_or_copied_as_the_scenario_says(tmp_path):
    files = {"a": "time\n1\n2\n3\n"}
    with pytest.raises(InputError, match="needs `rows: dealt` or `rows: copied`"):
        scenario(tmp_path, files, terminals=pair())
    dealt = tasks(tmp_path, files, terminals=pair(rows="dealt"))
    assert dealt["terminal"].tolist() == ["cam-0", "cam-1", "cam-0"]
    assert len(tasks(tmp_path, files, terminals=pair(rows="copied"))) == 6
    assert len(tasks(tmp_path, files, terminals=pair(), version=1)) == 6


def test_the_scenario_of_stored_results_still_copies_its_rows(tmp_path):
    data = scenario(tmp_path, {"a": "time\n1\n"}, terminals=pair(rows="copied")).data
    (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(data | {"terminals": pair()}))
    with pytest.raises(InputError, match="needs `rows"):
        sim.load(tmp_path / "scenario.yaml")
    (tmp_path / "manifest.json").write_text('{"format_version": 1}')
    assert sim.load(tmp_path / "scenario.yaml").base.expected_tasks == 2


def test_too_many_changes_of_state_are_refused(tmp_path):
    bursts = {"type": "mmpp", "rates": ["0/h", "0.01/h"], "dwell": ["1 ms", "1 ms"]}
    with pytest.raises(InputError, match=r"arrivals\.dwell: .*the limit is 20,000,000"):
        scenario(tmp_path, {}, arrivals=bursts, duration="100 d")


FLIGHT = "time,x,y\n2025-05-04 08:00:00,3000,0\n2025-05-04 08:01:00,0,0\n2025-05-04 08:03:00,0,0\n"


def logs(stamp, track=(), **given):
    return {
        "files": {"t": FLIGHT, "a": f"time\n{stamp}\n"},
        "duration": "3 min",
        "uav": {"range": 900, "mobility": {"type": "track", "file": "t", **dict(track)}},
        "arrivals": TRACE,
    } | given


@pytest.mark.parametrize(
    ("given", "arrival_s"),
    [
        (logs("2025-05-04 08:01:30"), 90),
        (logs("2025-05-04T10:01:30.5+02:00"), 90.5),
        (logs("1746345690000"), 90),
        (logs("04/05/2025 08:01:30"), 90),
        (logs("05/04/2025 08:01:30"), 90),
        (logs("2025-05-04 09:00:00"), 0),
        (logs("2025-05-04 08:01:30", track={"skip": "0 s"}), 0),
        (logs("2025-05-04 08:01:30", arrivals=TRACE | {"skip": "0 s"}), 0),
    ],
)
def test_files_that_overlap_share_a_clock(tmp_path, given, arrival_s):
    (task,) = tasks(tmp_path, **given).itertuples()
    assert task.arrival_s == arrival_s
    assert (task.latency_s < 1) == bool(arrival_s)  # The UAV is out of range at first.


def test_the_shared_clock_starts_with_the_earliest_file_at_each_point_of_a_sweep(tmp_path):
    given = logs("2025-05-04 08:01:30", sweep={"terminals.cam.arrivals.file": ["a", "b"]})
    given["files"]["b"] = "time\n2025-05-04 07:59:40\n2025-05-04 08:00:10\n"
    starts = [(r.path.name, r.span_s[0]) for _, r in scenario(tmp_path, **given).readings]
    assert starts == [("a", 90), ("t", 0), ("b", 0), ("t", 20)]


def test_an_autopilots_own_wall_clock_ties_it_to_other_files(tmp_path):
    given = logs("2025-05-04 08:00:30")
    given["files"]["t"] = (
        "timestamp,time_utc_usec,lat,lon\n5000000,0,600000000,200000000\n"
        "65000000,1746345660000000,600000000,200000000\n"
    )
    assert tasks(tmp_path, **given)["arrival_s"].tolist() == [30]


def test_arrivals_that_the_shared_clock_puts_after_the_run_are_refused(tmp_path):
    with pytest.raises(InputError, match="starts 90 s into a clock that it shares"):
        scenario(tmp_path, **logs("2025-05-04 08:01:30", duration="1 min"))


def test_check_shows_how_each_file_was_read(tmp_path, capsys):
    given = logs("2025-05-04 08:01:30")
    given["files"]["t"] = FLIGHT.replace("y\n", "y,alt_ft,speed\n").replace(",0\n", ",0,100,7\n")
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(scenario(tmp_path, **given).data))
    assert check_main([str(tmp_path / "s.yaml")]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert (
        "a, for terminals.cam.arrivals read as a table, 1 row time 0 s long, starting at 90 s"
        in shown
    )
    assert "extent 0 to 3,000 m east, 0 to 0 m north heights 30.5 to 30.5 m" in shown
    assert "columns used time, x, y, alt_ft as z columns ignored speed" in shown
