import json

import pytest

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
        ('{"Layers": []}', "no list of layers"),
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
