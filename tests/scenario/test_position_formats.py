"""Tracks and positions in the forms that loggers and other tools write."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest
from user_files import EVERY_4_S, scenario, tasks

from sim.inputs import xml_tables
from sim.inputs.errors import InputError
from sim.scenario.readers import columns
from sim.scenario.schema.mobility import Start

# The lengths of 0.001° of longitude and latitude at 60° N on WGS 84.
EAST_M, NORTH_M = 55.800, 111.412
PLAIN = b"time,x,y\n0,0,0\n10,80,0\n"
GIS = "X;Y;t\n20.000000;60.000000;0\n20.001000;60.001000;10\n"
PX4 = "timestamp,x,y,z\n{},0,0,0.02\n{},40,3,-15\n"
GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
<trk><trkseg><trkpt lat="60" lon="20"><ele>310</ele><time>2025-05-14T08:00:00Z</time></trkpt>
</trkseg></trk><trk><trkseg>
<trkpt lat="60.001" lon="20"><ele>340</ele><time>2025-05-14T10:00:10+02:00</time></trkpt>
</trkseg></trk></gpx>"""
SUMO = """<?xml version="1.0"?><!-- <input/> -->
<fcd-export><timestep time="0.00"><vehicle id="v" x="0.00" y="7.00" z="0.00"/></timestep>
<timestep time="5.00"/><timestep time="10.00"><vehicle id="v" x="80.00" y="7.00"/></timestep>
</fcd-export>"""
AIRDATA = (
    "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),"
    "altitude_above_seaLevel(feet),altitude(feet)\n"
    "0,2025-05-14 08:00:00,60,20,0,1000,1000\n10000,2025-05-14 08:00:10,60,20,50,1050,1050\n"
)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def flown(folder, content, **keys):
    return scenario(
        folder, {"t": content}, uav={"mobility": {"type": "track", "file": "t", **keys}}
    )


def placed(folder, content, **keys):
    loaded = scenario(folder, {"p": content}, uav={"positions": {"file": "p", **keys}})
    return loaded.base.uavs["relay"].positions.read(None), loaded.readings[0][1]


def at(group, time_s, member=0):
    start = Start(member, 1, (0, 0, 99), (500, 500), None, 100, None)
    return group.mobility.track(start).position(time_s)


def said(**columns):
    return {"columns": columns}


READ = {
    "degrees, named": (GIS, said(longitude="X", latitude="Y"), (EAST_M, NORTH_M, 99)),
    "metres, said so": (GIS, said(x={"unit": "m"}), (20.001, 60.001, 99)),
    "px4 from boot": (PX4.format(700_000, 10_700_000), {}, (3, 40, 15)),
    "px4 long after boot": (PX4.format(1_500_000_000, 1_510_000_000), {}, (3, 40, 15)),
    "px4 lifted": (PX4.format(17 * 10**14, 17 * 10**14 + 10**7), {"ground": -15}, (3, 40, 15)),
    "px4 on the ground": ("timestamp,xy_valid,x,y,z\n5,1,0,0,0\n10000005,1,4,3,0", {}, (3, 4, 0)),
    "px4 gps": (
        "timestamp,lat,lon,alt\n2000000,600000000,200000000,310000\n"
        "12000000,600010000,200000000,335000",
        {},
        (0, NORTH_M, 25),
    ),
    "px4 by keys": (
        PX4.format(0, 10**7),
        said(time={"unit": "us"}, x="y", y="x", z={"scale": -1}),
        (3, 40, 15),
    ),
    "airdata": (AIRDATA, {}, (0, 0, 15.24)),
    "airdata over a ground": (AIRDATA, {"ground": "900 ft"}, (0, 0, 45.72)),
    "airdata from a hill": (AIRDATA, {"ground": "-10 m"}, (0, 0, 25.24)),
    "gpx": (GPX, {"ground": 310}, (0, NORTH_M, 30)),
    "sumo": (SUMO, {}, (80, 7, 99)),
    "sumo packed": (gzip.compress(SUMO.encode()), {}, (80, 7, 99)),
    "gzip": (gzip.compress(PLAIN), {}, (80, 0, 99)),
    "bzip2": (bz2.compress(PLAIN), {}, (80, 0, 99)),
    "xz": (lzma.compress(PLAIN), {}, (80, 0, 99)),
    "zip": (zipped(a=PLAIN), {}, (80, 0, 99)),
    "drift": ("time,x,y,height\n0,0,0,0\n5,0,0,40\n10,0,0,-0.3", {}, (0, 0, 0)),
    "unit row": ("time,x,y,z\n[ms],km,-,feet\n0,0,0,0\n10000,1,2,10", {}, (1000, 2, 3.048)),
    "units in words": ("t,x in kilometres,y,altFeet\n0,0,0,0\n10,1,2,10", {}, (1000, 2, 3.048)),
    "full-width": ("ＴＩＭＥ（ms）,x（km）,y\n0,0,0\n10000,1,2", {}, (1000, 2, 99)),
    "footer": ("time,x,y\n0,0,0\n10,80,0\n\nRows,2\nSaved 2025-05-14 10:00", {}, (80, 0, 99)),
    "by number": (
        "My logger\n0,2,red\n60,20,a,14/05/2025,08:00:00\n60.001,20,a,14/05/2025,08:00:10",
        said(latitude=1, longitude=2, date=4, time=5),
        (0, NORTH_M, 99),
    ),
    "by number, headed": ("a,b (km),c\n0,0,0\n10,1,2", said(time=1, x=2, y=3), (1000, 2, 99)),
    "minutes": ("t,x,y\n00:00,0,0\n00:20,8,0", said(time={"format": "%M:%S"}), (4, 0, 99)),
    "within": ("t,x,y\n0,0,0\n5,900,0\n20,8,0", {"within": {"x": [-1, 100]}}, (4, 0, 99)),
}


@pytest.mark.parametrize(("content", "keys", "place"), READ.values(), ids=READ)
def test_the_place_at_10_s(tmp_path, content, keys, place):
    group = flown(tmp_path, content, **keys).base.uavs["relay"]
    assert at(group, 10) == pytest.approx(place, abs=0.01)


REFUSED = {
    "degrees": (GIS, {}, "columns: {longitude: X, latitude: Y}"),
    "coarse degrees": ("t,x,y\n0,20.1,60.2\n900,20.6,60.5", {}, "look like degrees"),
    "microseconds": ("timestamp,x,y\n900,0,0\n200900,1,0", {}, "{time: {unit: us}}"),
    "down axis": ("time,x,y,z\n0,0,0,0\n1,5,0,-20", {}, "{z: {scale: -1}}`, with `x: y, y: x"),
    "px4 skipped": (PX4.format(700_000, 900_000), {"skip": "700000 s"}, "needs no `skip`"),
    "scaled": ("time,lat,lon\n0,600000000,200000000", {}, "{lat.*{scale: 1e-7}}"),
    "above the sea": (GPX, {}, "above the sea, from 310 m.*`ground`"),
    "no header": ("0 1 2\n1 2 3", {}, "no header.*by number"),
    "no such number": ("0 1 2\n1 2 3", said(time=1, x=2, y=4), "no column 4, for y"),
    "two units": ("time,x (km),y\n0,0,0", said(x={"unit": "m"}), r"columns\.x\.unit: is not that"),
    "no such unit": (PLAIN, said(x={"unit": "ms"}), r"columns\.x\.unit: 'ms' measures a time"),
    "empty area": (PLAIN, {"within": {"y": [5, 6]}}, "within: holds no row"),
    "a stray stop": ("t,id,x,y\n0,a,0,0\n1,a.,0,0\n2,a,0,0", {}, "'a.' meant as 'a'"),
    "kml": ('<?xml version="1.0"?>\n<kml></kml>', {}, "is KML, a format that is not read"),
    "geojson": ('{"type": "FeatureCollection"}', {}, "is GeoJSON"),
    "nmea": ("$GPGGA,1,2,N", {}, "is NMEA"),
    "ulog": (b"ULog\x01\x125\x01\0", {}, "PX4 ULog.*ulog2csv"),
    "workbook": (zipped(**{"[Content_Types].xml": "", "b": ""}), {}, "is a workbook"),
    "archive": (zipped(a=PLAIN, b=PLAIN), {}, "archive of 2 files"),
    "cut short": (gzip.compress(PLAIN)[:-9], {}, "cannot be unpacked"),
    "broken xml": (SUMO[:-20], {}, r"t:3: is not valid XML"),
    "entities": ('<!DOCTYPE g [<!ENTITY a "b">]><gpx/>', {}, "entities"),
}


@pytest.mark.parametrize(("content", "keys", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused_with_advice(tmp_path, content, keys, cause):
    with pytest.raises(InputError, match=cause):
        flown(tmp_path, content, **keys)


def test_limits_hold_for_what_is_unpacked_and_for_xml(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MOST_BYTES", 10_000)
    monkeypatch.setattr(xml_tables, "MOST_GPX_BYTES", 100)
    with pytest.raises(InputError, match=r"unpacks to more than the limit of 0\.01 MB"):
        flown(tmp_path, gzip.compress(PLAIN * 1000))
    with pytest.raises(InputError, match="larger than the limit"):
        flown(tmp_path, GPX)


@pytest.mark.parametrize("bad", ["7,oops,0,5", "7,7", "soon,7,0,5", "7,7,0,5,9", "7,7,0,-400"])
def test_one_bad_row_in_hundreds_is_left_out_and_told(tmp_path, bad):
    rows = [bad if t == 7 else f"{t},{t},0,5" for t in range(300)]
    loaded = flown(tmp_path, "\n".join(["time,x,y,z", *rows]))
    ((_, reading),) = loaded.readings
    assert (reading.rows, [(one.count, one.line) for one in reading.skipped]) == (299, [(1, 9)])
    assert at(loaded.base.uavs["relay"], 7) == (7, 0, 5)
    with pytest.raises(InputError, match="t:9"):
        flown(tmp_path, "\n".join(["time,x,y,z", *rows[:50]]))


def test_a_lone_far_position_is_kept_and_pointed_out(tmp_path, caplog):
    (tmp_path / "sites.csv").write_text("lat,lon\n10,100\n60,20\n60.001,20\n")
    loaded = scenario(tmp_path, {}, uav={"positions": "sites.csv"})
    assert loaded.base.uavs["relay"].size == 3
    assert "sites.csv: 1 row kept, though more than 1,000 km" in caplog.text


def test_one_of_two_far_areas_can_be_chosen(tmp_path):
    sites = "lat,lon\n60,20\n60,20.001\n60,20.002\n10,179.9\n10,-179.9\n"
    assert placed(tmp_path, sites)[1].rows == 5
    assert placed(tmp_path, sites, within={"longitude": [170, -170]})[1].rows == 2


def test_positions_go_to_the_members_that_they_name(tmp_path):
    assert placed(tmp_path, "name,x,y\nRELAY-1,1,1\ncam-0,5,5\nrelay-0,0,0")[0] == [(0, 0), (1, 1)]
    with pytest.raises(InputError, match="'relay-0' has two rows"):
        placed(tmp_path, "name,x,y\nrelay-0,1,1\nrelay-0,0,0")
    with pytest.raises(InputError, match="no 'relay-1'"):
        placed(tmp_path, "name,x,y\nrelay-0,1,1\nrelay-2,0,0")


def fleet(*names, **keys):
    return {
        n: {"mobility": {"type": "track", "file": "t"}, "arrivals": EVERY_4_S} | keys for n in names
    }


def test_groups_that_share_a_track_file_take_their_own_vehicles(tmp_path):
    text = "time,terminal,x,y\n0,boat-0,1,0\n0,buoy-0,2,0\n9,ＢＯＡＴ-0,10,0\n"
    groups = scenario(tmp_path, {"t": text}, terminals=fleet("buoy", "boat")).base.terminals
    assert [(g.size, at(g, 9)[0]) for g in groups.values()] == [(1, 2), (1, 10)]


def test_ships_with_one_fix_each_lie_at_rest(tmp_path):
    text = "# Timestamp,MMSI,Latitude,Longitude\n" + "".join(
        f"14/05/2025 00:00:0{k},{k},60.00{k},20\n" for k in range(3)
    )
    group = scenario(tmp_path, {"t": text}, terminals=fleet("ship")).base.terminals["ship"]
    assert [at(group, 5, k)[1] for k in range(3)] == pytest.approx(
        [0, NORTH_M, 2 * NORTH_M], abs=0.01
    )


def test_a_vehicle_that_moves_makes_tasks_only_between_its_fixes(tmp_path):
    text = "t,mmsi,lat,lon\n3,1,60,20\n8,1,60.001,20\n5,2,60,20\n6,2,60.0001,20\n"
    table = tasks(tmp_path, {"t": text}, terminals=fleet("ship"), duration="14 s")
    times = table.groupby("terminal", observed=True)["arrival_s"].agg(list).to_dict()
    assert times == {"ship-0": [4, 8], "ship-1": [0, 4, 8, 12]}

    backlog = fleet("ship", arrivals={"type": "backlog", "tasks": 9})
    table = tasks(tmp_path, {"t": text}, terminals=backlog, task={"terminal_time": "2 s"})
    assert table.query("terminal == 'ship-0'")["arrival_s"].tolist() == [3, 5, 7]

    alone = "t,x,y\n3,0,0\n5,900,0\n"
    assert len(tasks(tmp_path, {"t": alone}, terminals=fleet("ship"))) == 3
