import onnx
import pytest

from sim.inputs.errors import InputError
from sim.policies.learned.actors import KIND
from sim.policies.learned.weights import TRAINED, open_weights

SHIPPED = TRAINED / "d3pg_light.onnx"


def restamped(path, **stamp):
    model = onnx.load(SHIPPED)
    onnx.helper.set_model_props(model, stamp)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("path", sorted(TRAINED.glob("*.onnx")), ids=lambda path: path.name)
def test_each_shipped_file_is_small_and_says_how_it_was_made(path):
    stamp = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    assert stamp["command"].startswith(("python -m sim.train ", "python benchmarks/"))
    assert open_weights(path.stem, stamp["kind"]) is open_weights(path, stamp["kind"])
    assert path.stat().st_size < 500_000


@pytest.mark.parametrize(
    ("stamp", "message"),
    [
        ({}, "not one that sim.train wrote"),
        ({"kind": KIND, "format_version": "2"}, "format version 2.*upgrade"),
        ({"kind": "cut", "format_version": "1"}, "holds 'cut' weights, but 'iscc_actor'"),
    ],
)
def test_the_wrong_model_is_refused(tmp_path, stamp, message):
    with pytest.raises(InputError, match=message):
        open_weights(restamped(tmp_path / "wrong.onnx", **stamp), KIND)


@pytest.mark.parametrize("kept", [0, 10, 100_000])
def test_a_file_cut_short_is_refused_though_it_was_open_before(tmp_path, kept):
    (path := tmp_path / "actor.onnx").write_bytes(SHIPPED.read_bytes())
    open_weights(path, KIND)
    path.write_bytes(SHIPPED.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"actor\.onnx: is damaged"):
        open_weights(path, KIND)


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(InputError, match="cannot read the weights"):
        open_weights(tmp_path / "gone.onnx", KIND)
    with pytest.raises(InputError, match="did you mean 'd3pg_light'"):
        open_weights("d3pg_lite", KIND)
