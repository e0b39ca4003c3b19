"""Interference, NOMA, `rates` plugins and real links, against values worked out by hand."""

from math import dist, log2, remainder

import numpy as np
import pytest
from pytest import approx
from worlds import ONCE, registered, run, settings, tasks, trace

import sim
from sim.inputs.errors import InputError
from sim.policy.errors import PolicyError
from sim.world.world import World

LOS = {"channel": {"type": "los", "beta0": "-50 dB"}, "noise": "-100 dBm"}
ALONE, DISTURBED = 9.967226e6, 3.446387e6
NEAR_W, FAR_W, NOISE_W = 1e-10, 1e-11, 1e-13  # From 100 m below, and from 300 m to the side.
PAIR, ABOVE = [[0, 0], [300, 0]], [[0, 0, 100], [300, 0, 100]]


def world(terminals=PAIR, uavs=ABOVE, radio=None, terminal=None, uav=None, **given):
    return {
        "radio": LOS | (radio or {}),
        "terminal": {"positions": terminals, "power": "0.1 W"} | (terminal or {}),
        "uav": {"positions": uavs, "bandwidth": "1 MHz", "workers": "unlimited"} | (uav or {}),
        "task": {"upload": "1 Mbit"},
    } | given


def rates(**given):
    return (1e6 / tasks(**world(**given))["link_s"]).tolist()


def shannon(width_hz, signal_w, rest_w=0.0):
    return width_hz * log2(1 + signal_w / (NOISE_W + rest_w))


INTERFERING = {"interference": True}


def test_two_senders_on_one_band():
    assert rates() == approx([ALONE] * 2)
    assert rates(radio=INTERFERING) == approx([DISTURBED] * 2)


@pytest.mark.parametrize(
    ("band", "rate"),
    [(["a", "b"], ALONE), ([1, 2], ALONE), (["A", "a"], DISTURBED), (7, DISTURBED)],
)
def test_only_the_same_band_interferes(band, rate):
    assert rates(radio=INTERFERING, uav={"band": band}) == approx([rate] * 2)


def test_interference_reaches_past_a_cells_range():
    blocking = {"blocking": {"probability": 0, "interval": "1 s"}}
    for radio in (INTERFERING, INTERFERING | blocking):
        assert rates(radio=radio, uav={"range": 50}) == approx([DISTURBED] * 2)


def test_a_rate_changes_in_mid_transfer(tmp_path):
    arrivals = trace(tmp_path, [0, 0.05], terminal=["t-0", "t-1"])
    table = tasks(**world(radio=INTERFERING, terminal={"arrivals": arrivals}))
    head = 0.05 * ALONE
    first_s = 0.05 + (1e6 - head) / DISTURBED
    assert table["finish_s"].tolist() == approx([first_s, first_s + head / ALONE])


def test_a_share_hears_its_part_of_the_interference(tmp_path):
    arrivals = trace(tmp_path, [0, 0], terminal=["t-0", "t-1"])
    given = world([*PAIR, [0, 0], [300, 0]], radio=INTERFERING, terminal={"arrivals": arrivals})
    assert (1e6 / tasks(**given)["link_s"]).tolist() == approx(
        [shannon(5e5, NEAR_W, FAR_W / 2)] * 2
    )


def test_a_narrow_band_hears_its_part_of_a_wide_one():
    wide = {"positions": [ABOVE[1]], "bandwidth": "4 MHz"}
    given = world(radio=INTERFERING, task={"upload": "1 kbit"})
    uavs = {"u": given.pop("uav") | {"positions": [ABOVE[0]]}, "wide": wide}
    assert 1e3 / tasks(**given, uavs=uavs)["link_s"][1] == approx(
        shannon(4e6, NEAR_W, FAR_W), rel=1e-4
    )
    uavs["u"]["bandwidth"], wide["bandwidth"] = "0.9 MHz", "1 MHz"
    first_s = 1e3 / shannon(1e6, NEAR_W, FAR_W)
    left = 1e3 - first_s * shannon(9e5, NEAR_W, 0.9 * FAR_W)
    expected_s = first_s + left / shannon(9e5, NEAR_W)
    assert tasks(**given, uavs=uavs)["link_s"][0] == approx(expected_s, rel=1e-4)


@pytest.mark.parametrize(("other", "rest_w"), [("t-1", FAR_W), ("t-3", 0.0)])
def test_only_the_same_subchannel_interferes(tmp_path, other, rest_w):
    arrivals = trace(tmp_path, [0, 0], terminal=["t-0", other])
    radio = INTERFERING | {"subchannel": "500 kHz"}
    found = rates(terminals=PAIR * 2, radio=radio, terminal={"arrivals": arrivals})
    assert found == approx([shannon(5e5, NEAR_W, rest_w)] * 2)


@pytest.mark.parametrize(
    ("picks", "rest_w"), [([1, 1, 0], NEAR_W), ([1, 0, 0], 0.0), ([None] * 3, FAR_W)]
)
def test_a_controller_picks_subchannels_which_a_cell_may_share(picks, rest_w):
    with registered("controller", lambda view: {"subchannel": picks}) as name:
        given = world(
            [[0, 0], *PAIR],
            ABOVE[:1],
            INTERFERING | {"subchannel": "500 kHz"},
            control={"interval": "1 s", "sets": ["subchannel"]},
            policies={"controller": name},
        )
        running = World(settings(**given))
        running.env.run(until=0.001)
    assert running.network.terminals[0].uplink.rate == approx(shannon(5e5, NEAR_W, rest_w))
    assert tasks(**given | {"policies": {"controller": "random"}})["finish_s"].notna().all()


def test_a_sender_on_all_subchannels_is_as_one_that_spreads():
    assert rates(radio=INTERFERING | {"subchannel": "100 kHz"}) == approx([DISTURBED] * 2)


def test_a_terminal_that_cannot_send_disturbs_nobody():
    outage = {"outages": [{"start": "0 s", "members": [1]}]}
    assert 1e6 / tasks(**world(radio=INTERFERING, terminal=outage))["link_s"][0] == approx(ALONE)


def test_downlinks_disturb_one_another():
    task = {"server_time": "1 s", "result": "1 Mbit"}
    assert rates(radio=INTERFERING, task=task) == approx([DISTURBED] * 2)
    assert rates(radio=INTERFERING | {"downlink": "5 Mbit/s"}, task=task) == approx([5e6] * 2)


@pytest.mark.parametrize(
    ("task", "rests_w"),
    [
        ({"upload": "1 Mbit"}, [2e-11, FAR_W]),
        ({"server_time": "1 ms", "result": "1 Mbit"}, [FAR_W, 2e-11]),
    ],
)
@pytest.mark.parametrize("times_s", [[0, 0.01], [0.01, 0]])
def test_each_direction_hears_along_its_own_paths(tmp_path, task, rests_w, times_s):
    """The second terminal is nearer to the first UAV than the first is to the second."""
    terminal = {"arrivals": trace(tmp_path, times_s, terminal=["t-0", "t-1"])}
    given = world([[0, 0], [200, 0]], radio=INTERFERING, terminal=terminal, task=task)
    running = World(settings(**given))
    running.env.run(until=0.02)
    radios = [
        node.radio or node.radios[0] for node in running.network.nodes if node.radio or node.radios
    ]
    expected = [shannon(1e6, NEAR_W, rests_w[0]), shannon(1e6, 5e-11, rests_w[1])]
    assert [radio.station.rate for radio in radios if radio.sending] == approx(expected)


def test_a_downlink_and_an_uplink_do_not(tmp_path):
    arrivals = trace(tmp_path, [0, 1], terminal=["t-0", "t-1"], task=["down", "up"])
    classes = {"down": {"server_time": "1 s", "result": "1 Mbit"}, "up": {"upload": "1 Mbit"}}
    found = rates(radio=INTERFERING, terminal={"arrivals": arrivals}, tasks=classes)
    assert found == approx([ALONE] * 2)


def test_noma_decodes_the_strongest_first():
    table = tasks(**world(uavs=ABOVE[:1], radio={"access": "noma"}))
    weak_s = 1e6 / 6.658211e6
    strong_s = weak_s + (1e6 - weak_s * DISTURBED) / ALONE
    assert table["link_s"].tolist() == approx([strong_s, weak_s])


def test_noma_with_interference_from_another_cell():
    given = world([[0, 0], [0, 0], [300, 0]], radio=INTERFERING | {"access": "noma"})
    running = World(settings(**given))
    running.env.run(until=0.001)
    assert [node.uplink.rate for node in running.network.terminals] == approx(
        [
            shannon(1e6, NEAR_W, NEAR_W + FAR_W),
            shannon(1e6, NEAR_W, FAR_W),
            shannon(1e6, NEAR_W, 2 * FAR_W),
        ]
    )


def test_coverage_in_a_poisson_field_of_stations():
    """A downlink's SINR is above 0 dB with probability 0.560 (Andrews, Baccelli and Ganti)."""
    rng, side, covered = np.random.default_rng(1), 1e5, []
    fades = iter(rng.standard_exponential(600_000).tolist())

    def rayleigh_on_a_torus(here, there):
        east, north = remainder(here[0] - there[0], side), remainder(here[1] - there[1], side)
        return next(fades) / (1 + east**2 + north**2) ** 2

    for _ in range(30):
        stations = (side * rng.random((rng.poisson(60), 2))).tolist()
        users = (side * (0.2 + 0.6 * rng.random((100, 2)))).tolist()
        at_random = ONCE | {"offset": {"uniform": ["1 s", "1000 s"]}}
        with registered("channel", rayleigh_on_a_torus) as name:
            table = tasks(
                duration="1000 s",
                drain="0 s",
                radio=INTERFERING
                | {"channel": name, "noise": "-300 dBm", "user_bandwidth": "1 MHz", "tolerance": 0},
                # A terminal at the foot of each station keeps it sending.
                terminals={
                    "foot": {"positions": stations, "arrivals": ONCE, "mix": {"endless": 1}},
                    "user": {"positions": users, "arrivals": at_random, "mix": {"brief": 1}},
                },
                uav={"positions": stations, "altitude": 0, "bandwidth": "1 MHz"},
                tasks={
                    "endless": {"server_time": "1 ms", "result": "1 Tbit"},
                    "brief": {"server_time": "1 ms", "result": "100 bit"},
                },
            )
        covered += (table.query("task == 'brief'")["link_s"] < 100 / 1e6).tolist()
    assert np.mean(covered) == approx(0.560, abs=0.02)


@pytest.mark.parametrize(("radio", "bound"), [({}, 0.02), ({"tolerance": 0}, 1e-9)])
def test_every_rate_is_within_the_tolerance_of_the_formula(radio, bound):
    grid = [[x, y, 100] for x in range(100, 1000, 200) for y in range(100, 1000, 200)]
    busy = {"count": 75, "power": "0.1 W", "arrivals": {"type": "poisson", "rate": "3/s"}}
    given = world(uavs=grid, radio=INTERFERING | radio, area=[1000, 1000], duration="2 s")
    running = World(settings(**given | {"terminal": busy, "task": {"upload": "50 kbit"}}))
    errors = []
    for step in range(1, 100):
        running.env.run(until=step / 50)
        senders = [node for node in running.network.terminals if node.uplink.serving]
        for node in senders:
            share, place = 1 / len(node.serving.terminals), node.serving.position
            heard_w = {other: 1e-6 / dist(other.position, place) ** 2 for other in senders}
            rest_w = sum(w for other, w in heard_w.items() if other.serving is not node.serving)
            errors.append(
                node.uplink.rate / shannon(share * 1e6, heard_w[node], share * rest_w) - 1
            )
    assert len(errors) > 500
    assert (bound / 2 if bound > 1e-9 else 0) <= np.abs(errors).max() <= bound
    assert abs(np.mean(errors)) < bound / 10


# What policies are told.


def seen_at(times_s, **given):
    """What the first terminal expects, which makes no task of its own."""
    running, seen = World(settings(**world(**given))), []
    for time_s in times_s:
        running.env.run(until=time_s)
        seen.append(running.network.terminals[0].rate_bps())
    return seen


def test_an_expected_rate_counts_present_interference_or_a_late_report_of_it(tmp_path):
    terminal = {"arrivals": trace(tmp_path, [1], terminal=["t-1"])}  # It sends for 0.1 s.
    times_s = [0.5, 1.05, 1.15, 1.25, 1.35]
    seen = seen_at(times_s, radio=INTERFERING, terminal=terminal)
    assert seen == approx([ALONE, DISTURBED, ALONE, ALONE, ALONE])
    late = INTERFERING | {"reports": {"delay": "200 ms"}}
    assert seen_at(times_s, radio=late, terminal=terminal) == approx(
        [ALONE] * 3 + [DISTURBED, ALONE]
    )


def test_a_partitioner_sees_each_change_of_interference(tmp_path):
    arrivals = trace(tmp_path, [0, 1, 1.01, 2], terminal=["t-0", "t-1", "t-0", "t-0"])
    terminal = {"arrivals": arrivals, "device": {"frequency": "1 GHz"}}
    table = tasks(
        **world(
            radio=INTERFERING,
            terminal=terminal,
            uav={"device": {"frequency": "100 GHz"}},
            task={"input": "1 Mbit", "cycles": 2e8},
        )
    )
    assert table["cut"].tolist() == [0, 0, 1, 0]


def test_an_expected_rate_under_noma_counts_the_weaker_senders(tmp_path):
    terminal = {"arrivals": trace(tmp_path, [1], terminal=["t-1"])}
    given = {"uavs": ABOVE[:1], "radio": {"access": "noma"}, "terminal": terminal}
    assert seen_at([0.5, 1.05], **given) == approx([ALONE, DISTURBED])


def test_late_reports_show_old_fades_and_leave_the_real_ones_alone():
    radio = {"fading": {"doppler": "5 Hz"}, "blocking": {"probability": 0.3, "interval": "70 ms"}}
    late = radio | {"reports": {"delay": "250 ms"}}
    times_s = np.arange(1, 30) / 8
    assert seen_at(times_s + 0.25, radio=late) == seen_at(times_s, radio=radio)
    task = {"upload": "1 Mbit", "result": "1 Mbit"}
    assert rates(radio=late, task=task) == rates(radio=radio, task=task)


# Real links.


@pytest.mark.parametrize("law", [{}, INTERFERING, {"access": "noma"}])
@pytest.mark.parametrize(
    ("radio", "rate"),
    [
        ({"max_rate": "2 Mbit/s"}, 2e6),
        ({"max_rate": "20 Mbit/s", "packet_loss": "25%"}, 0.75 * ALONE),
        ({"max_rate": "2 Mbit/s", "packet_loss": 0.5}, 1e6),
    ],
)
def test_a_top_rate_and_lost_packets_slow_both_directions(law, radio, rate):
    given = {"terminals": PAIR[:1], "radio": law | radio}
    assert rates(**given, task={"upload": "500 kbit", "result": "500 kbit"}) == approx([rate])
    assert seen_at([5], **given) == approx([rate])


def test_a_delay_holds_no_link_and_is_foreseen(tmp_path):
    foreseen = []

    def offload(task):
        foreseen.append(task.options.total_s[0])
        return 0

    with registered("partitioner", offload) as name:
        table = tasks(
            radio={"channel": {"type": "fixed", "rate": "1 Mbit/s"}, "delay": "250 ms"},
            terminal={"arrivals": trace(tmp_path, [0, 0]), "device": {"frequency": "1 GHz"}},
            uav={"device": {"frequency": "1 GHz"}},
            task={"input": "1 kbit", "cycles": 1e6, "result": "1 kbit"},
            policies={"partitioner": name},
        )
    assert table["finish_s"].tolist() == approx([0.503, 0.504])
    assert foreseen == approx([0.503, 0.503])


def test_an_antenna_gain_raises_signal_and_interference_alike():
    uav = {"antenna_gain": "10 dB"}
    assert rates(uav=uav) == approx([shannon(1e6, 10 * NEAR_W)] * 2)
    assert rates(uav=uav, radio=INTERFERING) == approx([shannon(1e6, 10 * NEAR_W, 10 * FAR_W)] * 2)


def test_a_fixed_band_for_each_user():
    assert rates(terminals=PAIR[:1] * 3, radio={"user_bandwidth": "1 MHz"}) == approx([ALONE] * 3)


# A plugin's rates.


def test_a_plugin_is_shown_each_band_and_can_be_the_built_in_law():
    bands = set()

    def spread(band):
        bands.add(band.name)
        return [
            one.bandwidth_hz * log2(1 + one.gain * one.power_w / (one.noise_w + rest_w(one, band)))
            for one in band.senders
        ]

    def rest_w(one, band):
        others = [other for other in band.senders if other.server is not one.server]
        return sum(other.gain_to(one.server) * other.power_w for other in others)

    with registered("rates", spread) as name:
        sim.check_policy("rates", name)
        radio = {"rates": name}
        assert rates(radio=radio) == approx([DISTURBED] * 2)
        assert rates(radio=radio, uav={"band": ["a", "b"]}) == approx([ALONE] * 2)
        assert seen_at([0.1, 5], radio=radio) == approx([DISTURBED, ALONE])
    assert bands == {"", "a", "b"}


def test_a_plugin_is_asked_again_once_a_controller_has_acted():
    with (
        registered("controller", lambda view: {"frequency": [1e9 / (1 + view.slot)]}),
        registered("rates", lambda band: [one.terminal.frequency_hz / 2e3 for one in band.senders]),
    ):
        found = rates(
            terminals=PAIR[:1],
            radio={"rates": "mine"},
            terminal={"device": {"frequency": "1 GHz"}},
            control={"interval": "1.5 s", "sets": ["frequency"]},
            policies={"controller": "mine"},
        )
    assert found == approx([1e6 / 2.5])


@pytest.mark.parametrize("answer", [None, 1e6, [1e6], [1e6, -1], [1e6, float("nan")], {0: 1, 1: 1}])
def test_a_plugin_must_give_each_sender_a_rate(answer):
    with registered("rates", lambda band: answer) as name, pytest.raises(PolicyError, match="must"):
        run(**world(radio={"rates": name}))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"uav": {"band": ["a", "b", "c"]}}, "uavs.u.band: has 3 names"),
        ({"radio": INTERFERING | {"channel": {"type": "fixed", "efficiency": 1}}}, "path loss"),
        ({"radio": {"access": "noma", "subchannel": "1 kHz"}}, "does not go with access: noma"),
        ({"radio": INTERFERING | {"user_bandwidth": "2 MHz"}}, "wider than the band of 'u'"),
        ({"radio": INTERFERING | {"subchannel": "1 Hz"}}, "at most 4,096 subchannels"),
        ({"radio": {"packet_loss": 1}}, "radio.packet_loss"),
        (
            {"radio": {"access": "noma"}, "control": {"interval": "1 s", "sets": ["share"]}},
            "no share to set",
        ),
    ],
)
def test_laws_that_cannot_hold_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        settings(**world(**given))


def test_al_houranis_own_constants_give_a_maritime_studys_time():
    """The task of YYYJH1/Maritime-MEC-HASAC takes 4.836374 s in that code."""
    constants = {"a": 5.0188, "b": 0.3511, "los_excess": "2.3 dB", "nlos_excess": "34 dB"}
    channel = {"type": "al_hourani", "frequency": "2 GHz"} | constants
    table = tasks(
        radio={"channel": channel, "noise": "-114 dBm", "user_bandwidth": "1 MHz"},
        terminal={"power": "0.5 W"},
        uav={"positions": [[100, 0, 30]], "device": {"frequency": "1 GHz"}},
        task={"input": "15 Mbit", "cycles_per_bit": 270},
    )
    assert table["latency_s"][0] == approx(4.836374, rel=1e-4)
