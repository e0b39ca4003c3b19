"""Missions, orbits and profiles, from the scenario file to the result folder."""

import shutil

import pytest
import yaml

import sim
from sim.browse import check_main
from sim.inputs.errors import InputError
from sim.scenario.schema.mobility import Start

BASE = {
    "duration": "10 s",
    "replications": 1,
    "origin": {"latitude": 0, "longitude": 30},
    "radio": {"channel": {"type": "fixed", "rate": "1 Mbit/s"}},
    "terminals": {"cam": {"count": 1, "arrivals": {"type": "periodic", "interval": "4 s"}}},
    "tasks": {"job": {"upload": "1 kbit", "server_time": "1 ms"}},
}


def write_mission(path, height_m, longitude=30):
    path.parent.mkdir(exist_ok=True)
    home, takeoff = f"0 1 0 16 0 0 0 0 0 {longitude} 9 1", f"1 0 3 22 0 0 0 0 0 0 {height_m} 1"
    rest = f"2 0 3 203 0 0 0 0 0 0 0 1\n3 0 3 16 0 0 0 0 0 {longitude} 0 1"
    path.write_text(f"QGC WPL 110\n{home}\n{takeoff}\n{rest}\n")


@pytest.fixture
def fleet(tmp_path):
    for number in (1, 2, 10):
        write_mission(tmp_path / "plans" / f"uav{number}.txt", 3 * number)

    def written(file, **keys):
        uavs = {"relay": {"mobility": {"type": "mission", "file": file, "skip": "1 min"}}}
        (tmp_path / "s.yaml").write_text(yaml.safe_dump(BASE | {"uavs": uavs} | keys))
        return tmp_path / "s.yaml"

    return written


def heights_m(scenario):
    return [reading.heights_m[1] for _, reading in scenario.readings]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("plans/*.txt", [3, 6, 30]),
        ("plans\\uav?.txt", [3, 6]),
        (["plans/uav10.txt", "plans/uav[12].txt", "plans/uav1.txt"], [30, 3, 6, 3]),
    ],
)
def test_each_member_flies_its_own_mission(fleet, file, expected):
    group = sim.load(fleet(file)).base.uavs["relay"]
    starts = [Start(n, group.size, (0, 0, 0), (1, 1), None, 9, None) for n in range(group.size)]
    assert [group.mobility.track(start).position(0)[2] for start in starts] == expected


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("plans/*.plan", r"file: no file matches .*plans/\*\.plan"),
        (["plans/uav1.txt", "plans/uav3.txt"], r"file\.1: no such file"),
        ([], "at least one"),
    ],
)
def test_a_bad_list_of_missions_is_refused(fleet, file, cause):
    with pytest.raises(InputError, match=cause):
        sim.load(fleet(file))


@pytest.mark.parametrize("swept", [False, True])
def test_a_result_folder_carries_the_files_of_a_pattern(fleet, tmp_path, swept):
    sweep = {"sweep": {"uavs.relay.mobility.file": ["plans/uav?.txt", "plans/*0.txt"]}}
    path, out = fleet("plans/*.txt", **sweep if swept else {}), tmp_path / "out"
    first = sim.simulate(path, out=out, workers=1)
    sim.simulate(path, out=out, workers=1, resume=True)
    write_mission(tmp_path / "plans" / "uav1.txt", 99)
    with pytest.raises(InputError, match=r"uav1\.txt"):
        sim.simulate(path, out=out, workers=1, resume=True)
    shutil.rmtree(tmp_path / "plans")
    assert heights_m(sim.load(out / "scenario.yaml")) == [3, 6, 30]
    again = sim.simulate(out / "scenario.yaml", workers=1)
    assert again.summary.equals(first.summary)


def test_check_shows_how_a_mission_was_read(fleet, capsys):
    assert check_main([str(fleet("plans/uav10.txt"))]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for text in ("3 commands", "10 s long, starting at -60 s", "0 to 30 m", "ignored 203"):
        assert text in shown


def test_check_shows_how_a_table_of_profiles_was_read(fleet, tmp_path, capsys):
    rows = "net,board,input,,2000,", "net,board,stem,1500,10,a", "net,board,head,500,,b"
    heading = "model,device,layer,time (us),output_bytes,remark"
    (tmp_path / "times.csv").write_text("\n".join([heading, *rows]))
    assert check_main([str(fleet("plans/uav1.txt", profiles=["times.csv"]))]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "net on board 2 ms for 2 kB of input, in the blocks stem, head" in shown
    assert "used layer, time (us), output_bytes, model, device columns ignored remark" in shown


def test_satellites_that_are_down_or_stale_do_not_stop_a_run(tmp_path, caplog, capsys):
    head = "OBJECT_NAME,EPOCH,MEAN_MOTION,BSTAR,MEAN_ANOMALY,ECCENTRICITY,INCLINATION"
    rows = [
        "steady,2024-04-09T00:00:00,15,0,0",
        "gone,2024-04-05T00:00:00,16.3,0.05,0",
        "old,2023-04-09T00:00:00,15,0,0",
        "falling,2024-04-09T00:00:00,16.3,0.05,220",  # Within an hour.
    ]
    lines = [f"{head},RA_OF_ASC_NODE,ARG_OF_PERICENTER", *(f"{row},0,0,0,0" for row in rows)]
    (tmp_path / "sky.csv").write_text("\n".join(lines))
    data = BASE | {
        "duration": "6 h",
        "refresh": {"routes": "1 min"},
        "terminals": {"cam": {"count": 1, "arrivals": {"type": "periodic", "interval": "1 min"}}},
        "uavs": {"relay": {"count": 1, "workers": 0}},
        "satellites": {"leo": {"orbits": {"type": "tle", "file": "sky.csv"}, "workers": 1}},
        "links": {
            "up": {"between": ["relay", "leo"], "rate": "1 Mbit/s", "min_elevation": 0},
            "across": {"between": ["leo", "leo"], "rate": "1 Mbit/s"},
        },
    }
    (path := tmp_path / "s.yaml").write_text(yaml.safe_dump(data))
    tasks = sim.simulate(path, workers=1).tasks
    assert set(tasks.server[tasks.status == "on_time"]) == {"falling", "steady"}
    late = tasks[(tasks.arrival_s > 3600) & (tasks.status == "on_time")]
    assert set(late.server) == {"steady"}
    assert "1 satellite left out for having come down before the start: gone" in caplog.text
    assert "1 satellite left out for having elements over 30 days" in caplog.text
    assert "during the run, and out of view from then on: falling" in caplog.text
    assert check_main([str(path), "--set", "duration=10 min"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "OMM as CSV, 2 satellites start 2024-04-09 00:00:00 UTC" in shown
    assert "during the run" not in shown
