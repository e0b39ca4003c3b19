"""Batteries that recharge, standby power and climbing, against sums worked out by hand."""

from math import asin, degrees, pi, sqrt

import pytest
from pytest import approx
from worlds import nodes, run, settings

from sim.inputs.errors import InputError
from sim.physics.sun import sun_at

EVERY_SECOND = {"type": "periodic", "interval": "1 s", "offset": "0.5 s"}


def terminal(**keys):
    """Its row of the nodes' table after 10 s, and the times of the tasks that its battery lost."""
    given = {key: keys.pop(key) for key in ("warmup", "seed", "uav", "radio") if key in keys}
    result = run(
        terminal={"arrivals": EVERY_SECOND} | keys, task={"terminal_time": "1 ms"}, **given
    )
    lost = result.tasks.to_pandas().query("cause == 'battery'")
    return nodes(result).loc["t-0"], lost["arrival_s"].tolist()


def test_a_full_battery_wastes_the_excess():
    keys = {"battery": "10 J", "charge": "40%", "energy": {"idle": "1 W"}, "harvest": "3 W"}
    row, lost = terminal(**keys)
    assert row[["battery_j", "harvested_j", "wasted_j", "energy_j"]].tolist() == approx(
        [10, 30, 14, 10]
    )
    assert not lost
    assert terminal(**keys, warmup="5 s")[0][["harvested_j", "wasted_j"]].tolist() == approx(
        [15, 10]
    )


def test_an_empty_node_wakes_at_its_share():
    # It loses 2 W while it is up and gains 1 W while it is down: up for 2 s, then 2 down and 1 up.
    row, lost = terminal(
        battery="4 J", wake="50%", energy={"idle": "3 W"}, harvest={"power": "1 W"}
    )
    assert lost == [2.5, 3.5, 5.5, 6.5, 8.5, 9.5]
    assert row[["battery_j", "idle_j"]].tolist() == approx([2, 12])


def test_a_node_that_starts_empty_wakes_at_a_tenth():
    assert terminal(battery="30 J", charge=0, harvest="1 W")[1] == [0.5, 1.5, 2.5]


def test_standby_power_slows_the_waking_and_is_never_overdrawn():
    keys = {"battery": "10 J", "charge": 0, "harvest": "1 W"}
    row, lost = terminal(**keys, energy={"standby": "0.75 W"})
    assert (lost[-1], row["idle_j"], row["battery_j"]) == approx((3.5, 3, 7))
    row, lost = terminal(**keys, energy={"standby": "2 W"})
    assert (len(lost), row["idle_j"], row["battery_j"]) == approx((10, 10, 0))


def test_standby_power_can_empty_a_battery_in_an_outage():
    keys = {"outages": [{"start": "1 s", "duration": "5 s"}], "energy": {"standby": "2 W"}}
    assert terminal(**keys)[0]["idle_j"] == approx(10)
    row, lost = terminal(**keys, battery="6 J")
    assert (lost[0], lost[-1], row["idle_j"]) == approx((4.5, 9.5, 6))


def test_a_node_that_wakes_in_an_outage_stays_down():
    outage = [{"start": "0 s", "duration": "3 s"}]
    result = run(
        terminal={"arrivals": EVERY_SECOND, "outages": outage, "harvest": "1 W"}
        | {"battery": "10 J", "charge": 0},
        task={"terminal_time": "1 ms"},
    )
    assert result.tasks["cause"].to_pylist()[:4] == ["battery", "outage", "outage", None]


def test_a_random_harvest_is_drawn_for_each_interval_and_member():
    harvest = {"power": {"uniform": ["0 W", "4 W"]}, "interval": "10 ms", "efficiency": 0.5}
    result = run(terminal={"count": 2, "battery": "1 kJ", "harvest": harvest})
    one, other = nodes(result)["harvested_j"][:2]
    assert one != other and [one, other] == approx([10, 10], rel=0.06)


def test_a_trace_is_held_from_row_to_row(tmp_path):
    path = tmp_path / "panel.csv"
    path.write_text("time,node,power (mW)\n1,t-1,9000\n2,t-0,1000\n4,t-0,0\n9,t-0,5000\n")
    group = {"count": 2, "battery": "1 kJ"}
    for trace, first_j in ((str(path), 4 + 5), ({"file": str(path), "skip": "3 s"}, 1 + 20)):
        found = nodes(run(terminal=group | {"harvest": {"trace": trace}}))["harvested_j"]
        assert found.tolist() == approx([first_j, 90, 0])
    with pytest.raises(InputError, match="but not 't-2'"):
        settings(terminal=group | {"count": 3, "harvest": {"trace": str(path)}})


def test_a_series_goes_to_the_node_that_a_file_gave_its_name(tmp_path):
    (places := tmp_path / "buoys.csv").write_text("name,x,y\nAlfa,0,0\nBravo,5,0\n")
    (power := tmp_path / "panel.csv").write_text("time,node,power\n0,bravo,2\n0,alfa,1\n")
    group = {
        "positions": {"file": str(places)},
        "battery": "1 kJ",
        "harvest": {"trace": str(power)},
    }
    found = nodes(run(terminal=group))["harvested_j"]
    assert found[["Alfa", "Bravo"]].tolist() == approx([10, 20])


def test_a_node_wakes_on_the_last_joule_of_a_harvest(tmp_path):
    (path := tmp_path / "burst.csv").write_text("time,power\n0,1\n2,0\n")
    assert terminal(battery="20 J", charge=0, harvest={"trace": str(path)})[1] == [0.5, 1.5]


def test_power_from_a_transmitter_follows_the_channel_while_it_is_up():
    uav = {"positions": [[0, 0, 2]], "energy": {"beacon": "3 W"}, "outages": [{"start": "8 s"}]}
    keys = {"battery": "1 J", "harvest": {"from": "u", "efficiency": 0.5}}
    result = run(terminal=keys, uav=uav, radio={"channel": "los"})
    assert nodes(result)["harvested_j"]["t-0"] == approx(8 * 0.5 * 3 * 0.01 / 4)
    assert nodes(result)["energy_j"]["u-0"] == approx(24)
    blocked = {"blocking": {"probability": 0.5, "interval": "10 ms"}}
    assert terminal(**keys, uav=uav, radio=blocked)[0]["harvested_j"] == approx(0.015, rel=0.1)


def sunlit_share(orbits, duration_s, **solar):
    satellite = {
        "orbits": orbits,
        "battery": "1 kJ",
        "harvest": {"solar": {"power": "1 W"} | solar},
    }
    result = run(duration=f"{duration_s} s", satellites={"leo": satellite})
    return nodes(result)["harvested_j"].iloc[-1] / duration_s


def test_the_share_of_an_orbit_in_shadow():
    orbits = {"type": "walker", "altitude": "550 km", "planes": 1, "per_plane": 1}
    period_s = 2 * pi * sqrt(6921e3**3 / 3.986004418e14)
    assert asin(6371 / 6921) / pi == approx(0.372, abs=5e-4)
    for inclination, skip in ((53, "0 s"), (90, "3000 s")):
        share = sunlit_share(orbits | {"inclination": inclination, "skip": skip}, period_s)
        assert 1 - share == approx(asin(6371 / 6921) / pi, abs=2e-4)
    dawn_to_dusk = {"sun": {"latitude": 0, "longitude": 90}}
    assert sunlit_share(orbits | {"inclination": 90}, period_s, **dawn_to_dusk) == approx(1)


def test_a_flat_panel_has_days_and_nights():
    def harvested(hours, latitude, **solar):
        panel = {"battery": "1 kJ", "harvest": {"solar": {"power": "1 W"} | solar}}
        origin = {"latitude": latitude, "longitude": 90}
        return nodes(run(duration=f"{hours} h", origin=origin, terminal=panel))["harvested_j"][
            "t-0"
        ]

    assert harvested(12, 0) == approx(0, abs=1e-6)  # The Sun sets there as the run starts.
    assert harvested(24, 0) == approx(86400 / pi, rel=1e-4)
    assert harvested(24, 60) == approx(86400 / pi / 2, rel=1e-4)
    midsummer = {"latitude": 30, "longitude": 0}
    assert harvested(24, 90, sun=midsummer) == approx(86400 / 2, rel=1e-4)


def test_the_sun_at_an_equinox_and_a_solstice():
    """20 March 2024 at 03:06 UTC, and 20 June 2024 at 20:51."""
    assert [*map(degrees, sun_at(2460389.6292))] == approx([0, 0], abs=0.02)
    assert [*map(degrees, sun_at(2460482.3688))] == approx([23.44, 90], abs=0.02)


@pytest.mark.parametrize(("energy", "climb_j"), [({}, 20 * 50), ({"climb_j_per_m": 0}, 0)])
def test_climbing_costs_the_weight_for_each_metre_and_descending_returns_nothing(
    tmp_path, energy, climb_j
):
    (path := tmp_path / "hop.csv").write_text("time,x,y,z\n0,0,0,100\n5,0,0,150\n10,0,0,100\n")
    uav = {"count": 1, "mobility": {"type": "track", "file": str(path)}}
    result = run(uav=uav | {"energy": {"flight": "rotary_wing"} | energy})
    assert nodes(result)["flight_j"]["u-0"] == approx(1684.8 + climb_j, abs=0.1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"battery": None}, "harvest: needs a `battery`"),
        ({"harvest": {"efficiency": 0.5}}, "needs a source"),
        ({"harvest": {"from": "uu"}}, "harvest.from: unknown group"),
        ({"harvest": {"from": "u"}}, "'u' radiates nothing"),
        ({"battery": "1 nJ"}, "battery: is so small"),
        ({"harvest": {"solar": True}}, "as in `solar: 20 W`"),
        ({"wake": 0}, "wake"),
    ],
)
def test_a_harvest_that_cannot_be_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        settings(terminal={"battery": "1 J", "harvest": "1 W"} | keys)
