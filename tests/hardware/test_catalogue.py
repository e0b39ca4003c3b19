import json

import pytest

from sim.hardware.catalogue import BUNDLED_FOLDER, Catalogue, read_profiles
from sim.hardware.replay import split
from sim.hardware.writing import profile_yaml
from sim.inputs.errors import InputError

YAML = """\
version: 1
model: net
device: board
input: 1 kB
blocks:
  - {name: a, time: 2 ms, std: 0.5 ms, output_elements: 100}
  - {name: b, time: 3 ms}
"""
TABLE = """\
model,device,block,mean_ms,std_ms,output_elements,output_bytes
net,board,input,,,,1000
net,board,a,2,0.5,100,
net,board,b,3,,,
"""


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize("model", Catalogue().models())
def test_bundled_profiles_name_their_origin_and_pair_with_each_other(model):
    paths = sorted((BUNDLED_FOLDER / model).iterdir(), key=lambda path: path.stem)
    profiles = [read_profiles(path)[0] for path in paths]
    assert [(each.model, each.device) for each in profiles] == [
        (model, device) for device in Catalogue().devices(model)
    ]
    for summary in json.loads(json.dumps([each.summary() for each in profiles])):
        is_gpu = summary["device"].startswith(("t4", "v100", "a100"))
        kind = "partly assumed" if is_gpu else "measured"
        assert summary["kind"] == ("fitted" if model == "resnet18-table3" else kind)
        assert all(summary[key] for key in ("source", "method", "limits"))
    assert len(split(profiles[0], profiles).blocks) == min(len(each.blocks) for each in profiles)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.yaml", YAML),
        ("P.YML", "\ufeff" + YAML.replace("\n", "\r\n\r\n").replace("time", "Time")),
        ("p.csv", TABLE),
        ("p.csv", "\ufeffMy board\r\n\r\n" + TABLE.replace(",", ";").replace("0.5", "0,5")),
        ("p.tsv", TABLE.upper().replace(",", "\t") + "\t\tTotal\t5\n"),
        (
            "p.csv",
            "Model,Device,Layer,Latency (us),Std,Elements,Size (kB)\n"
            "net,board,input,,,,1\n,,a,2000,0.5 ms,100,\n,,b,3000,,,\n",
        ),
    ],
)
def test_every_form_of_a_users_profile_reads_the_same(tmp_path, name, text):
    costs = split(Catalogue((saved(tmp_path, name, text),)).get("net", "board"), [], 8)
    assert costs.upload_bits == (8000, 800, 0)
    assert costs.terminal_s == pytest.approx((0, 0.002, 0.005))
    assert costs.terminal_std_s == pytest.approx((0, 0.0005, 0.0005))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2\nnew_key: 1", r":1: version: .*newer"),
        ("std:", "stdd:", r":6: .*did you mean 'std'"),
        ("3 ms", "3", r":7: .*needs a unit"),
        ("3 ms", "-3 ms", r":7: .*negative"),
        ("name: b", "name: A", r":7: .*two blocks"),
        (", output_elements: 100", "", r":6: .*needs the size"),
        ("100}", "100, output: 1 kB}", r":6: .*not both"),
    ],
)
def test_a_bad_yaml_profile_is_blamed_by_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_profiles(saved(tmp_path, "p.yaml", YAML.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mean_ms", "mean", r":3: mean: 2 needs a unit"),
        ("b,3", "b,", r":4: mean_ms: is empty"),
        ("b,3", "b,-3", r":4: mean_ms: .*negative"),
        ("b,3", "a,3", r":4: block: two blocks"),
        (",100,", ",1.5,", r":3: output_elements: expected a whole number"),
        ("net,board,input,,,,1000\n", "", "size of the input is missing"),
        ("net,board,input", "nett,board,input", ":2: .*'nett' on 'board' has an input but no"),
        (",,,1000", ",,1000,", "size as stored"),
        ("device", "where", "no column 'device'.*profile import"),
        ("b,3,,,\n", "b,3,,,\n,,total,6\n", r":5: .*add up to 5 ms"),
    ],
)
def test_a_bad_table_is_blamed_by_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_profiles(saved(tmp_path, "p.csv", TABLE.replace(old, new)))


@pytest.mark.parametrize("name", ["p.json", "p.xlsx"])
def test_other_files_say_how_to_convert_them(tmp_path, name):
    with pytest.raises(InputError, match="profile import"):
        read_profiles(saved(tmp_path, name, "[]"))


@pytest.mark.parametrize(
    ("model", "device", "message"),
    [
        ("resnet81", "jetson-nano-5w", "did you mean 'resnet18'"),
        ("resnet18", "jetson-nano", "did you mean 'jetson-nano-5w'"),
        ("vgg16", "jetson-nano-5w", "these have one: jetson-agx-orin-15w"),
    ],
)
def test_a_missing_profile_suggests_another(model, device, message):
    with pytest.raises(LookupError, match=message):
        Catalogue().get(model, device)


def test_a_users_profile_replaces_a_bundled_one_but_not_another_of_theirs(tmp_path):
    text = YAML.replace("net", "ResNet18").replace("board", "jetson-nano-5w")
    first, second = saved(tmp_path, "a.yaml", text), saved(tmp_path, "b.yaml", text)
    assert Catalogue((first, first)).get("resnet18", "jetson-nano-5w").total_s == 0.005
    with pytest.raises(InputError, match=r"already in a\.yaml"):
        Catalogue((first, second))


def test_an_edited_file_is_read_again(tmp_path):
    for time_ms in (3, 13):
        path = saved(tmp_path, "p.yaml", YAML.replace("3 ms", f"{time_ms} ms"))
        assert Catalogue((path,)).get("net", "board").blocks[1].time == time_ms / 1e3


@pytest.mark.parametrize("name", ["1.10", "a, b: {c}", "null", "=1+1", "é\n#"])
def test_a_written_profile_reads_back_the_same(tmp_path, name):
    profile = Catalogue().get("resnet18", "jetson-agx-orin-15w")
    blocks = (profile.blocks[0].model_copy(update={"name": name}), *profile.blocks[1:])
    changes = {"blocks": blocks, "device": name, "correlation": 0.25, "unsplit_time": 0.04}
    profile = profile.model_copy(update=changes)
    assert read_profiles(saved(tmp_path, "p.yaml", profile_yaml(profile))) == (profile,)


@pytest.mark.parametrize("heading", ["output_bytes", "size (B)", "Size (Bytes)"])
@pytest.mark.parametrize("mark", ".,")
def test_digit_groups_in_sizes_are_not_decimals(tmp_path, heading, mark):
    rows = f'model,device,block,time_ms,{heading}\nm,d,input,,"150_528"\n,,a,1.5,"2_000"\n,,b,1,'
    text = rows.replace("0_5", f"0{mark}5").replace("2_0", f"2{mark}0")
    (profile,) = read_profiles(saved(tmp_path, "p.csv", text))
    assert (profile.input, profile.blocks[0].output) == (8 * 150_528, 8 * 2000)
    with pytest.raises(InputError, match=r":2: .*whole number, got 150\.5"):
        read_profiles(
            saved(tmp_path, "q.csv", text.replace(f'"150{mark}528"', "150.5").replace("2,0", "20"))
        )
