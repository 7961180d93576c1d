"""convert, quantize and export_c."""

import ctypes
import runpy
import subprocess

import numpy as np
import pytest

import tensel

COUNTER = b"""
ml_program.global private mutable @count(dense<7> : tensor<i32>) : tensor<i32>
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %old = ml_program.global_load @count : tensor<i32>
  %new = stablehlo.add %old, %x : tensor<i32>
  ml_program.global_store @count = %new : tensor<i32>
  return %new : tensor<i32>
}"""


@pytest.fixture
def digits(root):
    return tensel.load(root / "examples/digits/model.mlir")


@pytest.fixture
def images(root):
    return np.load(root / "examples/digits/samples.npz")["images"]


SHAPES = {"images": (10, 8, 8)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mlir", {}),
        ("a.mlir", {"to": "stablehlo", "shapes": SHAPES}),
        ("a.mlirbc", {"to": "stablehlo", "shapes": SHAPES, "target_version": "1.8.0"}),
        ("a.tflite", {"shapes": SHAPES, "devices": ["cpu"]}),
    ],
)
def test_a_converted_model_gives_the_same_answers(digits, images, tmp_path, name, options):
    contents = tensel.convert(digits, tmp_path / name, **options)
    assert (tmp_path / name).read_bytes() == contents
    assert (contents[4:8] == b"TFL3") == name.endswith("tflite")
    assert (b"StableHLO_v1.8.0" in contents[:32]) == name.endswith("mlirbc")
    assert (b"tensel.devices" in contents) == ("devices" in options)
    for got, want in zip(tensel.load(contents)(images), digits(images), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5)


@pytest.mark.parametrize(("name", "to"), [("a", "saved-model"), ("a.mlirbc", None)])
def test_both_writers_know_each_format(digits, images, tmp_path, name, to):
    for write, options in (
        (tensel.convert, {"to": to or "stablehlo"}),
        (tensel.quantize, {"to": to, "mode": "weight-int8"}),
    ):
        contents = write(digits, tmp_path / name, shapes=SHAPES, **options)
        assert (tmp_path / name / "saved_model.pb").exists() if to else contents.startswith(b"ML\xefR")
        assert tensel.load(tmp_path / name)(images)["result0"].tolist() == list(range(10))


def test_options_that_do_not_fit_the_format_are_refused(digits, tmp_path):
    with pytest.raises(ValueError, match="folder"):
        tensel.convert(digits, to="saved-model")
    with pytest.raises(ValueError, match="onnx"):
        tensel.convert(digits, tmp_path / "a.onnx")
    with pytest.raises(ValueError, match="twice"):
        tensel.export_c(COUNTER, tmp_path / "a.c", weights=tmp_path / "a.h")
    with pytest.raises(tensel.Error, match="target version"):
        tensel.convert(digits, target_version="1.8.0")
    with pytest.raises(tensel.Error, match="only text and bytecode"):
        tensel.convert(digits, tmp_path / "a.tflite", to="stablehlo")


def test_an_open_shape_is_asked_for(digits):
    with pytest.raises(tensel.Error, match="axis 0 of 'images' is open; give the shapes"):
        tensel.convert(digits, to="tflite")


def test_a_failure_leaves_the_file_alone(digits, tmp_path):
    (tmp_path / "a.mlir").write_text("old")
    with pytest.raises(tensel.Error, match="images"):
        tensel.convert(digits, tmp_path / "a.mlir", to="stablehlo", shapes=[(1, 9, 9)])
    assert (tmp_path / "a.mlir").read_text() == "old"
    with pytest.raises(tensel.Error, match="cannot write"):
        tensel.convert(digits, tmp_path / "missing/a.mlir")


def test_warnings_are_python_s_own():
    with pytest.warns(tensel.ModelWarning, match="count"):
        tensel.convert(COUNTER, to="stablehlo")
    assert tensel.load(tensel.convert(COUNTER, to="stablehlo", explicit_state=True))(1, 2) == (3, 3)


@pytest.mark.filterwarnings("error")
def test_a_warning_may_be_an_error():
    with pytest.raises(tensel.ModelWarning):
        tensel.convert(COUNTER, to="stablehlo")


def test_samples_may_be_any_iterable(digits, images):
    want = tensel.quantize(digits, samples=images)
    for samples in (
        (image for image in images),
        [(image[None],) for image in images],
        [[image.astype(np.float64)] for image in images],
        ({"images": image.tolist()} for image in images),
        {"images": images},
        [images[:4], images[4:]],
    ):
        assert tensel.quantize(digits, samples=samples) == want
    model = tensel.load(want)
    assert [model(image[None])[0][0] for image in images] == digits(images)[0].tolist()


def test_the_options_of_quantize_take_effect(digits, images):
    stages, reports = [], []
    contents = tensel.quantize(
        digits, samples=images, input_type="int8", progress=lambda *step: stages.append(step), report=reports.append
    )
    assert tensel.load(contents).inputs[0].dtype == np.int8
    assert stages and len(reports) == 1
    sizes = [len(tensel.quantize(digits, mode=mode, shapes=[(1, 8, 8)])) for mode in ("weight-int8", "float16")]
    assert sizes[0] < sizes[1]
    by_percentile = tensel.quantize(digits, samples=images, percentile=90)
    assert by_percentile == tensel.quantize(digits, samples=images, percentile=90, ranges="percentile")
    assert by_percentile != tensel.quantize(digits, samples=images)
    assert b"!quant.uniform" in tensel.quantize(digits, samples=images, to="mlir")


def test_an_exception_among_the_samples_stops_quantize(digits, images):
    def samples():
        yield images[0]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        tensel.quantize(digits, samples=samples())
    with pytest.raises(tensel.Error, match="sample"):
        tensel.quantize(digits, samples=[])


def test_exported_c_compiles_and_runs(tmp_path):
    tensel.export_c(COUNTER, tmp_path / "counter.c", name="counter")
    assert "counter_run" in (tmp_path / "counter.h").read_text()
    subprocess.run(["cc", "-shared", "-fPIC", "counter.c", "-o", "counter.so", "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(tmp_path / "counter.so")
    memory = ctypes.create_string_buffer(library.counter_workspace_bytes() + 64)
    workspace = ctypes.c_void_p(ctypes.addressof(memory) + -ctypes.addressof(memory) % 64)
    x, y = ctypes.c_int32(5), ctypes.c_int32()
    library.counter_reset(workspace)
    assert library.counter_run(ctypes.byref(ctypes.pointer(x)), ctypes.byref(ctypes.pointer(y)), workspace) == 0
    assert y.value == 12


def test_the_example(root, capsys):
    runpy.run_path(root / "examples/python/read_digits.py", run_name="__main__")
    assert "agrees on 10 of 10" in capsys.readouterr().out
