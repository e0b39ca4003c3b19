import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.inputs import document
from sim.inputs.document import dump_yaml, parse_yaml, plain, read_yaml
from sim.inputs.errors import InputError

CLEAN = "# 5 µs\nouter:\n  café: 1e-5\n\n  items:\n    - no\n    - [1:30, '7', 2025-01-02, ~]\n"
DATA = {"outer": {"café": 1e-5, "items": ["no", ["1:30", "7", "2025-01-02", None]]}}


def read(tmp_path, content):
    path = tmp_path / "a.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_yaml(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(": ", ":\t").replace("\n", "\t\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.encode().replace("µ".encode(), b"\xb5"),
        CLEAN + "---\n",
    ],
)
def test_however_it_was_saved(tmp_path, content):
    found = read(tmp_path, content)
    assert found.data == DATA
    paths = [("outer",), ("OUTER", "items"), ("outer", "items", 1, 0), ("outer", "absent"), ("x",)]
    assert list(map(found.line, paths)) == [2, 5, 7, 2, None]


def test_anchors_and_merges(tmp_path):
    found = read(
        tmp_path, "a: &a {x: 1, y: 2}\nb: &b {x: 3, z: 4}\nc:\n  y: 5\n  <<: [*a, *b]\nd: *a"
    )
    assert found.data["c"] == {"x": 1, "y": 5, "z": 4}
    assert [found.line(("c", key)) for key in "xyz"] == [1, 4, 2]
    assert found.data["d"] == found.data["a"] and found.data["d"] is not found.data["a"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40))
REFUSED = {
    "twice": ("a: 1\nb: 2\na: 3", 3, "given twice; the first is on line 1"),
    "tab": ("a:\n\tb: 1", 2, "tab"),
    "bracket": ("a: 1\nb: [1, 2\nc: 3", 2, "left open"),
    "quote": ("a: 'x\nb: 1\n", 1, "left open"),
    "no space": ("a: 1\nb:2\nc: 3", 2, "space after the colon"),
    "indent": ("a:\n    b: 1\n  c: 2", 3, "indentation"),
    "two documents": ("a: 1\n---\nb: 2", 3, "second YAML document"),
    "code": ("a: !!python/object/apply:os.getcwd []", 1, "tags"),
    "anchor": ("a: &base 1\nb: *bsae", 2, "did you mean 'base'"),
    "merge": ("<<: 1", 1, "only mappings"),
    "key": ("[a]: 1", 1, "plain text"),
    "itself": ("a: &a [1, *a]", 1, "contain itself"),
    "bomb": (BOMB, 15, "100,000 values"),
    "long": ("[" + "1," * 300_000 + "]", 1, "100,000 values"),
    "deep": ("[" * 100, 1, "32 levels"),
    "very deep": ("[" * 100_000, 1, "32 levels"),
    "deep by anchors": (CHAIN, None, "32 levels"),
    "large": ("#" * (document.MOST_BYTES + 1), None, "4 MB"),
    "binary": (b"PK\x03\x04\x14\x00", None, "not a text file"),
    "control": ("a: 1\nb: \x07", 2, "control character"),
    "latin-1": ("a: 1\nb: café".encode("latin-1"), 2, "save the file as UTF-8"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, case):
    content, line, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause) as caught:
        read(tmp_path, content)
    assert (caught.value.file, caught.value.line) == (tmp_path / "a.yaml", line)


def test_python_data_is_held_to_the_same_limits():
    assert plain({1: (np.float64(0.5), np.arange(2), range(1))}) == {"1": [0.5, [0, 1], [0]]}
    loop = []
    loop.append(loop)
    for data, cause in [(loop, "itself"), (range(10**12), "100,000"), ({"a": {1}}, "a: expected")]:
        with pytest.raises(InputError, match=cause):
            plain(data)


TEXTS = st.text(" \t\n\u00a0é1e.-:?#<~'\"[,*") | st.sampled_from(
    ["<<", "NULL", "1.e3", "0x1", "no"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXTS, SCALARS | st.lists(SCALARS, max_size=3), max_size=4))
def test_dumped_data_reads_back_in_order(data):
    assert list(parse_yaml(dump_yaml(data)).data.items()) == list(data.items())


def test_noise_gives_data_or_an_input_error():
    rng = np.random.default_rng(0)
    pieces = [*"a1 \n:-[]{},&*!|>'\"%?#\\", ": ", "- ", "<<: ", "---\n", "%YAML 2.0\n", "\\U9"]
    outcomes = []
    for _ in range(1000):
        with contextlib.suppress(InputError):
            outcomes.append(parse_yaml("".join(rng.choice(pieces, 6))).data)
    assert 0 < len(outcomes) < 1000
