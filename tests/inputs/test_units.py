import math

import numpy as np
import pytest
from pydantic import TypeAdapter

from sim.inputs import drawn, units
from sim.inputs.errors import InputError
from sim.inputs.model import validate


def read(type_name, value):
    field_type = getattr(units, type_name, None) or getattr(drawn, type_name)
    return validate(TypeAdapter(field_type), value)


READINGS = {
    "Seconds": {
        0.009: ["9 ms", "9ms", "9 MS", "0.009 s", "9e-3 sec", "9000 µs", "9 000 us", "0,009 s"],
        90: ["1.5 min", "1,5 min", "90\u00a0seconds"],
        0: [0, "0", "0 s"],
    },
    "Hertz": {2e7: ["20MHz", "20 mhz", "20 mHz", "0.02 GHZ", "20,000,000 Hz", "20_000 kHz"]},
    "Bits": {
        8e6: ["1 MB", "8 Mb", "8 mbit", "8 MBIT", "1000 kB", "1000 KB", "1 megabyte", "8000 Kb"],
        8 * 2**20: ["1 MiB", "8 Mibit"],
    },
    "BitRate": {5e7: ["50 Mbps", "50 mbps", "50 Mbit/s", "50 Mb/s", "6.25 MB/s", "6.25 MBps"]},
    "PerSecond": {35: ["35/s", "35 / sec", "35 per second", "35 Hz", "2100/min", "35 tasks/s"]},
    "Watts": {0.1: ["20 dBm", "20 dbm", "-10 dBW", "−10 dBW", "100 mW", "100 mw", "0.1 W"]},
    "Joules": {3.6e5: ["100 Wh", "360 kJ", "0.36 MJ"], 0.002: ["2 mJ"]},
    "Speed": {10: ["10 m/s", "36 km/h"], 1852 / 3600: ["1 knot"]},
    "Cycles": {2e8: ["200 Mcycles", "0.2 gigacycles", "2e8 cycles", "2e8"]},
    "Flop": {1.8e9: ["1.8 GFLOP", "1.8 GFLOPs"]},
    "FlopRate": {5e9: ["5 GFLOP/s", "5 GFLOPS"]},
    "PerJoule": {0.5: ["0.5/J", "500 /kJ"]},
    "Metres": {-1500: [-1500, "-1500", "-1.5 km", "-1.5 KM"]},
    "Degrees": {90: [90, "90°", f"{math.pi / 2} rad"]},
    "Decibels": {-3: ["-3 dB", "-3db"]},
    "Gain": {0.01: ["-20 dB", 0.01, "1e-2"]},
    "Number": {0.3: [0.3, "0.3", "30 %", "0,3"]},
    "Count": {1000: [1000, 1e3, "1000", np.int64(1000)]},
}


@pytest.mark.parametrize("type_name", READINGS)
def test_spellings_read_as_meant(type_name):
    for expected, spellings in READINGS[type_name].items():
        for typed in spellings:
            assert read(type_name, typed) == pytest.approx(expected, rel=1e-14), typed


def test_conversion_is_exact():
    assert read("Seconds", "9 ms") == 0.009 != 9 * 1e-3
    assert read("Count", 2**64 + 1) == 2**64 + 1
    assert read("Bits", "1 MB") / read("BitRate", "1 Mbit/s") == 8


def test_noise_is_a_density_or_a_power():
    density, power = read("Noise", "-170 dbm/hz"), read("Noise", "-100 dBm")
    assert (density.value / 1e-20, density.per_hz) == (pytest.approx(1), True)
    assert (power.value / 1e-13, power.per_hz) == (pytest.approx(1), False)


@pytest.mark.parametrize(
    ("type_name", "typed", "cause"),
    [
        ("Bits", "1 mb", "ambiguous; write Mbit for bits or MB for bytes"),
        ("Bits", "1 kb", "ambiguous"),
        ("BitRate", "5 MBPS", "ambiguous"),
        ("BitRate", "5 mb/s", "ambiguous"),
        ("Watts", "100 MW", "ambiguous"),
        ("Joules", "1 mj", "ambiguous"),
        ("Seconds", "5 m", "min or ms"),
        ("Seconds", "1,500 s", "could be 1500 or 1.500"),
        ("Seconds", "1 5 s", "unknown unit"),
        ("Seconds", "1.2.3 s", "expected a time"),
        ("Seconds", 16, "needs a unit"),
        ("Watts", 0, "needs a unit"),
        ("Decibels", 3, "needs a unit"),
        ("Seconds", "20 MHz", "measures a frequency"),
        ("BitRate", "100 Mbit", "measures a size"),
        ("Watts", "26 dB", "measures a level"),
        ("Hertz", "20 MHzz", "did you mean 'MHz'"),
        ("Seconds", "-1 s", "must not be negative"),
        ("Gain", -20, "add dB"),
        ("Seconds", "1e999 s", "finite"),
        ("Seconds", "1e308 days", "finite"),
        ("Watts", "9999 dBm", "finite"),
        ("Seconds", "inf s", "finite"),
        ("Number", math.nan, "finite"),
        ("Number", True, "got true"),
        ("Noise", "0 W", "above 0"),
        ("Count", True, "whole number"),
        ("Count", 2.5, "whole number"),
        ("Count", math.inf, "whole number"),
        ("Count", -1, "must not be negative"),
        ("DrawnSeconds", ["1 s", "2 s"], "for a range write"),
        ("DrawnSeconds", {"unifrom": ["1 s", "2 s"]}, "did you mean 'uniform'"),
        ("DrawnSeconds", {"uniform": ["2 s", "1 s"]}, "lowest comes first"),
        ("DrawnSeconds", {"uniform": [1, "2 s"]}, "uniform.0: 1 needs a unit"),
        ("DrawnSeconds", {"uniform": "1 s"}, "two values"),
        ("DrawnBits", {"poisson": "15 Mbit"}, "poisson: expected {mean: ..., step: ...}"),
        ("DrawnBits", {"poisson": ["15 Mbit", 0]}, "the step must be above 0"),
        (
            "DrawnSeconds",
            {"normal": {"mean": "1 s", "sd": "1 s"}},
            "expected {mean: ..., std: ...}",
        ),
        ("DrawnSeconds", {"normal": {"mean": "1 s", "std": 1}}, "normal.std: 1 needs a unit"),
        ("DrawnMetres", {"exponential": -1}, "must not be negative"),
    ],
)
def test_refused(type_name, typed, cause):
    with pytest.raises(InputError, match=cause):
        read(type_name, typed)


@pytest.mark.parametrize(
    ("typed", "mean", "std", "highest"),
    [
        ("2 s", 2, 0, 2),
        ({"Uniform": ["1 s", "3000 ms"]}, 2, 2 / math.sqrt(12), 3),
        ({"exponential": "2 s"}, 2, 2, math.inf),
        ({"normal": {"Mean": "10 s", "std": "1 s"}}, 10, 1, math.inf),
        ({"normal": [0, "1 s"]}, math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi), math.inf),
        ({"lognormal": {"mean": "2 s", "std": "1 s"}}, 2, 1, math.inf),
        ({"poisson": {"mean": "8 s", "step": "2 s"}}, 8, 4, math.inf),
        ({"lognormal": ["2 s", 0]}, 2, 0, 2),
    ],
)
def test_draws_follow_their_law(typed, mean, std, highest):
    law = read("DrawnSeconds", typed)
    values = law.draw(np.random.default_rng(1), 100_000)
    assert (law.mean, law.highest, law.is_constant) == (pytest.approx(mean), highest, std == 0)
    assert (values.mean(), values.std()) == pytest.approx((mean, std), rel=0.02)
    rng = np.random.default_rng(1)
    assert [*law.draw(rng, 3), *law.draw(rng, 4)] == list(values[:7])
