import json

import pytest

from sim.hardware.catalogue import Catalogue
from sim.hardware.importing import import_profile
from sim.inputs.errors import InputError

ROWS = {
    "Reformatting CopyNode for Input Tensor 0 to Conv_0 + Relu_1": 1,
    "stem.weight + QuantizeLinear_8 + Conv_0 + PWN(Relu_1)": 2,
    "MaxPool_2": 4,
    "Reformatting CopyNode for Output Tensor 0 to MaxPool_2": 8,
    "Conv_3": 16,
    "Conv_30 + Add_31": 32,
    "Gemm_33": 64,
    "reshape_after_Gemm_33": 128,
}
BLOCKS = "block,last_layer,output_bytes\ninput,,192\nstem,MaxPool_2,256\nfirst,conv_3,256\nrest,,\n"


@pytest.fixture
def imported(tmp_path):
    def run(rows, blocks=None, **options):
        entries = [{"name": name, "timeMs": 7 * ms, "averageMs": ms} for name, ms in rows.items()]
        (tmp_path / "p.json").write_text(json.dumps([{"count": 7}, *entries]))
        if blocks:
            options["blocks_file"] = tmp_path / "blocks.csv"
            options["blocks_file"].write_text(blocks)
        return import_profile(tmp_path / "p.json", "m", "d", **options)

    return run


def times_ms(result):
    return {block.name: round(1e3 * block.time, 9) for block in result.profile.blocks}


def test_fused_and_reformatting_rows_find_their_blocks(imported, residual_onnx):
    result = imported(ROWS, onnx_file=residual_onnx)
    assert times_ms(result) == {"Conv_0": 3, "MaxPool_2": 12, "Conv_30": 48, "Gemm_33": 192}
    assert [block.output_elements for block in result.profile.blocks] == [256, 64, 64, None]
    assert (result.profile.input, result.remarks) == (8 * 192, [])


@pytest.mark.parametrize("name", ["net.profile", "net", "net.csv"])
def test_a_trtexec_profile_is_known_under_any_name(tmp_path, name):
    rows = '{ "name" : "c1 + r1", "averageMs" : 1.0 }\n, { "name" : "fc", "averageMs" : 3.0 }'
    (tmp_path / name).write_text(f'[\n  {{ "count" : 10 }}\n, {rows}\n]\n')
    blocks = tmp_path / "blocks.csv"
    blocks.write_text("block,last_layer,output_bytes\ninput,,9\nstem,\uff321,5\nhead,,\n", "utf-8")
    result = import_profile(tmp_path / name, "m", "d", blocks_file=blocks)
    assert times_ms(result) == {"stem": 1, "head": 3}
    with pytest.raises(InputError, match="sagsim profile import"):
        Catalogue((tmp_path / name,))


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("&&&& RUNNING TensorRT.trtexec # trtexec --dumpProfile\n", "trtexec's log"),
        ('[{"startEnqMs": 0, "latencyMs": 2}]', "--exportTimes"),
        ('{"Layers": ["conv"]}', "--exportLayerInfo"),
        ('[{"cat": "Node", "dur": 5, "ph": "X", "name": "conv"}]', "trace of events"),
    ],
)
def test_other_profilers_files_are_named(tmp_path, text, form):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=f"{form}.*--exportProfile"):
        import_profile(tmp_path / "p.txt", "m", "d", input_bits=8)


def test_names_in_a_table_are_the_same_in_any_case_or_unicode_form(tmp_path):
    rows = ["net,Caméra (2),input,,9", "NET,came\u0301ra (2),a,1,5", "net,Caméra \uff082),b,3,"]
    path = tmp_path / "p.csv"
    path.write_text("\n".join(["model,device,block,time (ms),output_bytes", *rows]), "utf-8")
    assert times_ms(import_profile(path, None, None)) == {"a": 1, "b": 3}
    assert Catalogue((path,)).get("\uff2eet", "CAME\u0301RA (2)").total_s == pytest.approx(0.004)


def test_a_row_that_names_no_node_is_counted_and_reported(imported, residual_onnx):
    rows = {"Conv_0": 10, "MaxPool_2": 20, "Conv_300": 1, "Conv_30": 30, "Gemm_33": 40}
    result = imported(rows, onnx_file=residual_onnx)
    assert times_ms(result) == {"Conv_0": 10, "MaxPool_2": 21, "Conv_30": 30, "Gemm_33": 40}
    assert "'Conv_300' (1 ms)" in result.remarks[0]
    assert "(1, 1 ms)" in result.profile.provenance.limits


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            {"Conv_0 + Relu_1 + MaxPool_2": 1, "Conv_3": 2, "Gemm_33": 4},
            {"MaxPool_2": 1, "Conv_30": 2, "Gemm_33": 4},
        ),
        ({"Conv_0": 1, "{ForeignNode[MaxPool_2...Gemm_33]}": 2}, {"Conv_0": 1, "Gemm_33": 2}),
        ({"Conv_0": 1, "Conv_3": 2, "Gemm_33": 4}, {"MaxPool_2": 1, "Conv_30": 2, "Gemm_33": 4}),
    ],
)
def test_a_cut_that_the_engine_fused_across_is_dropped(imported, residual_onnx, rows, expected):
    result = imported(rows, onnx_file=residual_onnx)
    assert times_ms(result) == expected
    assert "No cut after" in result.remarks[0]


def test_another_models_file_is_refused(imported, residual_onnx):
    with pytest.raises(InputError, match="such as '/fc/Gemm'"):
        imported({"Conv_0": 1, "/fc/Gemm": 2}, onnx_file=residual_onnx)


def test_blocks_from_a_table(imported):
    result = imported(ROWS, BLOCKS)
    assert times_ms(result) == {"stem": 15, "first": 16, "rest": 224}
    assert (result.profile.input, result.profile.blocks[0].output) == (8 * 192, 8 * 256)


@pytest.mark.parametrize(
    ("last", "message"),
    [("Conv_4", ":4: .*did you mean"), ("Conv_0", ":4: .*order"), ("", ":4: .*is empty")],
)
def test_a_wrong_last_layer_is_blamed(imported, last, message):
    with pytest.raises(InputError, match=message):
        imported(ROWS, BLOCKS.replace("conv_3", last))


def test_without_sizes_the_model_is_one_block(imported):
    assert times_ms(imported(ROWS, input_bits=8)) == {"model": 255}
    with pytest.raises(InputError, match="--onnx"):
        imported(ROWS)


def test_a_table_of_layers_is_gathered_like_trtexecs(tmp_path, residual_onnx):
    lines = [f"{name};{ms}" for name, ms in ROWS.items()]
    (tmp_path / "p.csv").write_text("\n".join(["Name;averageMs", *lines, "Total;255"]))
    result = import_profile(tmp_path / "p.csv", "m", "d", onnx_file=residual_onnx)
    assert list(times_ms(result).values()) == [3, 12, 48, 192]


def test_one_profile_is_picked_from_a_table_of_several(tmp_path):
    (tmp_path / "p.csv").write_text("device,block,time_ms\nx,a,1\ny,a,2\n")
    assert times_ms(import_profile(tmp_path / "p.csv", "m", "Y", input_bits=8)) == {"a": 2}
    with pytest.raises(InputError, match="holds 2 profiles"):
        import_profile(tmp_path / "p.csv", "m", None, input_bits=8)
    with pytest.raises(InputError, match="only for m on x, m on y"):
        import_profile(tmp_path / "p.csv", "m", "z", input_bits=8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"count": 1}', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"count": []}', "no list of layers"),
        ('[{"startComputeMs": 1}]', "--exportProfile"),
        ('[{"name": "a", "averageMs": NaN}]', "must be a number"),
        ('[{"name": "a", "averageMs": true}]', "must be a number"),
    ],
    ids=range(6),
)
def test_other_json_is_refused(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=message):
        import_profile(tmp_path / "p.json", "m", "d", input_bits=8)
