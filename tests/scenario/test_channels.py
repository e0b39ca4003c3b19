import math
import pickle

import numpy as np
import pytest
from pydantic import TypeAdapter

from sim.inputs.errors import InputError
from sim.inputs.model import PluginChoice, validate
from sim.physics.pathloss import TR36777, tr36777_losses
from sim.scenario.schema.channels import Channel
from sim.scenario.schema.fading import Fading, Shadowing

CHANNEL = TypeAdapter(Channel)
GROUND = (0.0, 0.0, 0.0)


def channel(kind, frequency="2 GHz", **keys):
    carrier = {} if kind in ("los", "fixed") else {"frequency": frequency}
    return validate(CHANNEL, {"type": kind, **carrier, **keys})


def loss_db(model, a, b):
    assert model.gain(a, b) == model.gain(b, a)
    return -10 * math.log10(model.gain(a, b))


def test_los():
    assert loss_db(channel("los"), GROUND, (60, 0, 80)) == pytest.approx(60)
    steep = channel("los", beta0="-30 dB", exponent=3)
    assert loss_db(steep, GROUND, (0, 100, 0)) == pytest.approx(90)
    assert steep.gain(GROUND, GROUND) == steep.gain(GROUND, (1, 0, 0)) == pytest.approx(1e-3)


def test_free_space():
    assert loss_db(channel("free_space"), GROUND, (0, 600, 800)) == pytest.approx(98.47, abs=0.005)
    assert loss_db(channel("free_space"), GROUND, GROUND) == pytest.approx(38.47, abs=0.005)


@pytest.mark.parametrize(
    ("environment", "expected_db", "best_deg"),
    [
        ("suburban", 81.58, 20.34),
        ("urban", 83.09, 42.44),
        ("dense_urban", 88.31, 54.62),
        ("high_rise", 111.29, 75.52),
    ],
)
def test_al_hourani(environment, expected_db, best_deg):
    model = channel("al_hourani", environment=environment)
    assert loss_db(model, GROUND, (100, 0, 100)) == pytest.approx(expected_db, abs=0.006)
    # The best angle reaches farthest for a given loss, so it loses least at a given reach.
    best = max(
        np.arange(5, 85, 0.02),
        key=lambda angle: model.gain(GROUND, (100, 0, 100 * math.tan(math.radians(angle)))),
    )
    assert best == pytest.approx(best_deg, abs=0.03)


@pytest.mark.parametrize(
    ("environment", "height_m", "distance_m", "los_db", "nlos_db"),
    [
        ("rural", 50, 1000, 103.27, 106.73),
        ("urban_macro", 100, 520, 96.05, 110.15),
        ("urban_micro", 100, 200, 88.10, 105.13),
    ],
)
def test_tr36777_losses(environment, height_m, distance_m, los_db, nlos_db):
    uav = (math.sqrt(distance_m**2 - (height_m - 10) ** 2), 0, height_m)
    for sight, expected_db in (("los", los_db), ("nlos", nlos_db)):
        model = channel("tr36777", "2.6 GHz", environment=environment, sight=sight)
        assert loss_db(model, (0, 0, 10), uav) == pytest.approx(expected_db, abs=0.006)


@pytest.mark.parametrize(
    ("environment", "height_m", "ground_m", "sight"),
    [
        ("rural", 25, 800, 0.90410),
        ("urban_macro", 50, 500, 0.88875),
        ("urban_micro", 100, 300, 0.77117),
        ("rural", 41, 9000, 1),
        ("urban_macro", 101, 3000, 1),
        ("urban_micro", 100, 150, 1),
    ],
)
def test_tr36777_averages_by_the_chance_of_sight(environment, height_m, ground_m, sight):
    distance_m = math.hypot(ground_m, height_m)
    found, los_db, nlos_db = tr36777_losses(
        TR36777[environment], height_m, ground_m, distance_m, 2e9
    )
    assert found == pytest.approx(sight, abs=6e-6)
    mean_db = loss_db(channel("tr36777", environment=environment), GROUND, (ground_m, 0, height_m))
    assert mean_db == pytest.approx(sight * los_db + (1 - sight) * nlos_db, abs=1e-3)


def test_two_ray():
    def at(ground_m, kind="two_ray", **keys):
        return loss_db(channel(kind, **keys), (0, 0, 100), (ground_m, 0, 10))

    assert at(10e3) == pytest.approx(113.68, abs=0.006)
    assert at(26.69e3) == pytest.approx(120.97, abs=0.006)
    assert at(13.34e3) == pytest.approx(at(13.34e3, "free_space") + 20)
    assert at(13.34e3, null_depth="100 dB") > at(13.34e3, "free_space") + 50
    assert at(13.34e3, reflection=0) == pytest.approx(at(13.34e3, "free_space"))


def test_two_ray_falls_with_the_fourth_power_unfloored_until_the_horizon():
    model = channel("two_ray")
    assert loss_db(model, (0, 0, 1), (8000, 0, 1)) == pytest.approx(40 * math.log10(8000), abs=0.01)
    assert model.gain((0, 0, 100), (54_200, 0, 10)) > 0
    assert model.gain((0, 0, 100), (54_250, 0, 10)) == 0


@pytest.mark.parametrize(
    ("kind", "keys", "heights", "cause"),
    [
        ("al_hourani", {}, (80, 100), "one end on the ground"),
        ("tr36777", {}, (10, 20), "between 22.5 and 300"),
        ("tr36777", {"environment": "rural"}, (301, 10), "between 10 and 300"),
        ("tr36777", {"sight": "nlos"}, (25, 120), "between 22.5 and 100"),
        ("two_ray", {}, (100, 0), "above the water"),
    ],
)
def test_heights_outside_a_model_are_refused(kind, keys, heights, cause):
    model = channel(kind, **keys)
    with pytest.raises(ValueError, match=cause):
        model.check_heights(*heights)
    with pytest.raises(InputError, match=cause):
        model.gain((0, 0, heights[0]), (100, 0, heights[1]))


def test_tr36777_is_refused_beyond_its_distance():
    with pytest.raises(InputError, match="up to 4,000 m"):
        channel("tr36777").gain((0, 0, 25), (4001, 0, 100))


@pytest.mark.parametrize(
    ("kind", "keys", "cause"),
    [
        ("los", {"beta0": -20}, "beta0.*dB"),
        ("los", {"beta0": "20 dB"}, "beta0"),
        ("los", {"exponent": 0}, "exponent"),
        ("free_space", {"frequency": "2 Hz"}, "frequency"),
        ("al_hourani", {"frequency": "28 GHz"}, "frequency"),
        ("al_hourani", {"environment": "urbn"}, "'urban'"),
        ("two_ray", {"reflection": -2}, "reflection"),
        ("fixed", {}, "exactly one"),
        ("fixed", {"rate": "1 Mbit/s", "efficiency": 1}, "exactly one"),
        ("fixed", {"rate": "0 Mbit/s"}, "rate"),
    ],
)
def test_settings_outside_a_model_are_refused(kind, keys, cause):
    with pytest.raises(InputError, match=cause):
        channel(kind, **keys)


def test_another_type_is_left_to_a_plugin():
    assert validate(CHANNEL, {"type": "mine", "a": 1}) == PluginChoice(type="mine", params={"a": 1})


def test_the_fading_step_is_a_quarter_of_the_coherence_time():
    fading = validate(Fading, {"k": "10 dB", "speed": "20 m/s", "frequency": "2 GHz"})
    assert (fading.k, fading.doppler_hz) == pytest.approx((10, 133.43), abs=0.005)
    assert fading.step_s == pytest.approx(0.423 / 133.43 / 4, rel=1e-4)
    assert validate(Fading, {"doppler": "5 Hz", "step": "2 ms"}).step_s == 0.002


@pytest.mark.parametrize("keys", [{}, {"speed": "1 m/s"}, {"doppler": "1 Hz", "speed": "1 m/s"}])
def test_fading_needs_exactly_one_doppler_shift(keys):
    with pytest.raises(InputError, match="doppler"):
        validate(Fading, keys)


def test_a_steady_ray_or_no_spread_leaves_the_gain_alone():
    rng = np.random.default_rng(1)
    assert validate(Fading, {"k": "90 dB", "doppler": "9 Hz"}).process(rng)(1)[5] == pytest.approx(
        1, abs=1e-3
    )
    assert validate(Shadowing, {"std": "0 dB"}).process(rng)(GROUND, (5, 5, 5)) == 1


@pytest.fixture
def trace(tmp_path):
    def read(text, **keys):
        (tmp_path / "t.csv").write_text(text)
        return validate(CHANNEL, {"type": "trace", "file": "t.csv", **keys}, folder=tmp_path)

    return read


def test_a_trace_holds_each_value_and_its_ends(trace):
    model = trace("time,snr\n3,-10\n1,20\n2,\n")
    assert model.quantity == "snr"
    values = [model.value(0, t_s) for t_s in (0, 1, 2.999, 3, 99)]
    assert values == pytest.approx([100, 100, 100, 0.1, 0.1])
    assert pickle.loads(pickle.dumps(model)).value(5, 3) == pytest.approx(0.1)
    assert trace("time,snr\n3,-10\n1,20\n", skip="2 s").value(0, 1) == pytest.approx(0.1)


def test_interleaved_series_are_dealt_to_members_in_the_order_of_their_names(trace):
    model = trace(
        '"@timestamp","identity","lte.lSinr"\n'
        '"2025-03-01T10:00:00.5+01:00","r10","10"\n"2025-03-01T10:00:01.0+01:00","r2","0"\n'
        '"2025-03-01T10:00:02.5+01:00","r10","20"\n',
        columns={"snr": "lte.lSinr"},
    )
    assert [model.value(member, 1.9) for member in range(3)] == pytest.approx([1, 10, 1])
    assert [model.value(member, 2.0) for member in range(3)] == pytest.approx([1, 100, 1])


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("time,rate\n0,2500000\n", {}),
        ("time,rate\n0,2.5\n", {"unit": "Mbit/s"}),
        ("time,rate_mbps\n0,2.5\n", {}),
        ("TIME,RATE_MBPS\n0,2.5\n", {}),
        ("TIME,RATE_KBPS\n0,2500\n", {}),
        ("time,rate_MBps\n0,0.3125\n", {}),
        ("Time (s);Rate (kbit/s)\n0;2500\n", {}),
        ("time,snr,rate\n0,3,2500000\n", {"columns": {"rate": "rate"}}),
    ],
)
def test_rates_in_their_units(trace, text, keys):
    model = trace(text, **keys)
    assert (model.quantity, model.value(0, 0)) == ("rate", 2.5e6)


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("time,rate\n0,25\n", {}, "unit"),
        ("time,rate_kbps\n0,25\n", {"unit": "Mbit/s"}, "unit"),
        ("time,snr\n0,25\n", {"unit": "Mbit/s"}, "unit"),
        ("time,rate_bps\n0,5\n1,-1\n", {}, r"t\.csv:3.*negative"),
        ("time,snr\n0,31622\n", {}, r"t\.csv:2.*dB"),
        ("time,snr,rate\n0,3,5000\n", {}, "both"),
        ("time,latency\n0,3\n", {}, "snr"),
        ("time,snr\n0,3\n0,9\n", {}, r"t\.csv:3.*same time"),
        ("time,snr\n0,3\n", {"skip": "1 s"}, "skip.*past the end"),
    ],
)
def test_unclear_traces_are_refused(trace, text, keys, cause):
    with pytest.raises(InputError, match=cause):
        trace(text, **keys)


@pytest.mark.parametrize("kind", ["los", "free_space", "al_hourani", "two_ray"])
def test_many_gains_at_once_are_those_one_by_one(kind):
    model, sender = channel(kind), (30.0, -20.0, 5.0)
    places = np.random.default_rng(1).uniform([-2e3, -2e3, 1], [2e3, 2e3, 300], (50, 3))
    places[0] = sender
    expected = [model.gain(sender, tuple(place)) for place in places.tolist()]
    assert model.gains(sender, places.T).tolist() == pytest.approx(expected, rel=1e-12, abs=0)
