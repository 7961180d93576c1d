"""SavedModels that convert and quantize write, read back."""

import re
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).resolve().parent / "Inputs"
TO_FOLDER = ("--to", "saved-model", "-o", "out")
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(size=(32, 40)).astype(np.float32)
DENSE = f"""
func.func @main(%x: tensor<?x32xf32> loc("an input, oddly named")) -> tensor<?x40xf32> {{
  %w = stablehlo.constant dense<"0x{WEIGHTS.tobytes().hex()}"> : tensor<32x40xf32>
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<?x32xf32>, tensor<32x40xf32>) -> tensor<?x40xf32>
  return %y : tensor<?x40xf32>
}}
"""
COUNTER = """
ml_program.global private mutable @total(dense<[10.0, 20.0]> : tensor<2xf32>) : tensor<2xf32>
ml_program.global private mutable @last(dense<-1.0> : tensor<2xf32>) : tensor<2xf32>
func.func @main(%x: tensor<2xf32> loc("x")) -> (tensor<2xf32>, tensor<2xf32>) {
  %old = ml_program.global_load @total : tensor<2xf32>
  %previous = ml_program.global_load @last : tensor<2xf32>
  %new = stablehlo.add %old, %x : tensor<2xf32>
  ml_program.global_store @total = %new : tensor<2xf32>
  ml_program.global_store @last = %x : tensor<2xf32>
  return %new, %previous : tensor<2xf32>, tensor<2xf32>
}
func.func @peek() -> tensor<2xf32> {
  %total = ml_program.global_load @total : tensor<2xf32>
  return %total : tensor<2xf32>
}
"""


def unary(op, given="2xf32", result="2xf32"):
    return f"""func.func @main(%x: tensor<{given}>) -> tensor<{result}> {{
      %y = {op} : (tensor<{given}>) -> tensor<{result}>
      return %y : tensor<{result}>
    }}"""


@pytest.fixture
def run(outputs_of):
    def call(*words, inputs, model="out"):
        return outputs_of(model, inputs, *words)

    return call


def contents(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_variables_last_from_call_to_call(tensel, model, run):
    tensel("convert", model(COUNTER), *TO_FOLDER)
    x = {"x": np.float32([1, 2])}
    assert [array.tolist() for array in run(inputs=x).values()] == [[11, 22], [-1, -1]]
    assert [array.tolist() for array in run("--calls", 3, inputs=x).values()] == [[13, 26], [1, 2]]


def test_outputs_wait_for_the_writes(tensel, model):
    """Otherwise tf.saved_model.load prunes those."""
    tensel("convert", model(COUNTER), *TO_FOLDER)
    function = tensel("opt", "out").stdout.partition("func.func private @signature_serving_default")[2]
    writes = re.findall(r'(%\w+) = tf_executor.island.* wraps "tf.AssignVariableOp"', function)
    gate = re.search(r'(%\w+):2, %\w+ = tf_executor.island\((.*)\) wraps "tf.IdentityN"', function)
    assert len(writes) == 2 and sorted(gate[2].split(", ")) == sorted(writes)
    assert f"tf_executor.fetch {gate[1]}#0, {gate[1]}#1" in function


def test_a_signature_reads_the_variable_that_another_writes(tensel, model, run):
    tensel("convert", model(COUNTER), *TO_FOLDER)
    assert run("--entry", "peek", inputs={})["result0"].tolist() == [10, 20]
    text = tensel("convert", "out", "--entry", "peek").stdout
    assert "bound_input = @total" in text and "tf.ReadVariableOp" in text and "tf.AssignVariableOp" not in text


def test_a_saved_model_keeps_its_signatures(tensel, run):
    done = tensel("convert", INPUTS / "signatures", "--shape", "x=1x2", *TO_FOLDER)
    assert "'spell' is left out" in done.stderr
    outputs = run("--calls", 2, inputs={"x": np.float32([[1, 2]]), "a": np.float32(0.5)})
    assert {name: array.tolist() for name, array in outputs.items()} == {"calls": 7, "y": [[7, 16]]}
    assert run("--entry", "look_up", inputs={"keys": np.int64([8, 1, 7])})["codes"].tolist() == [80, -1, 70]


def test_signatures_share_their_weights_and_their_batch_size(tensel, model, run):
    other = DENSE.replace("@main", "@other").replace("an input, oddly named", "z")
    tensel("convert", model(DENSE + other), "--shape", "an input, oddly named=3x32", *TO_FOLDER)
    assert Path("out/variables/variables.data-00000-of-00001").read_bytes() == WEIGHTS.tobytes()
    x = RANDOM.normal(size=(3, 32)).astype(np.float32)
    for entry, name in ("serving_default", "an input, oddly named"), ("other", "z"):
        np.testing.assert_allclose(run("--entry", entry, inputs={name: x})["result0"], x @ WEIGHTS, atol=1e-4)


def test_a_size_that_depends_on_the_data(tensel, model, run):
    text = """func.func @main(%x: tensor<4xf32> loc("x")) -> tensor<?x1xi64> {
      %y = "tf.Where"(%x) : (tensor<4xf32>) -> tensor<?x1xi64>
      return %y : tensor<?x1xi64>
    }"""
    tensel("convert", model(text), *TO_FOLDER)
    assert run(inputs={"x": np.float32([0, 5, 0, 2])})["result0"].tolist() == [[1], [3]]


def test_an_int8_model(tensel, model, run):
    samples = RANDOM.normal(size=(16, 1, 32)).astype(np.float32)
    np.savez("samples.npz", samples)
    tensel("quantize", model(DENSE), "--calibration", "samples.npz", "--ranges", "min-max", "--quiet", *TO_FOLDER)
    assert sum(map(len, contents("out").values())) < WEIGHTS.nbytes
    error = run(inputs={"arg0": samples[0]})["result0"] - samples[0] @ WEIGHTS
    assert 0 < np.abs(error).max() < 0.3


def test_a_factorization_is_expanded(tensel, model, run):
    text = """func.func @main(%x: tensor<2x2xf32> loc("x")) -> tensor<f32> {
      %y = "tf.MatrixDeterminant"(%x) : (tensor<2x2xf32>) -> tensor<f32>
      return %y : tensor<f32>
    }"""
    tensel("convert", model(text), *TO_FOLDER)
    assert b"lapack" not in Path("out/saved_model.pb").read_bytes()
    assert run(inputs={"x": np.float32([[1, 2], [4, 2]])})["result0"] == -6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (unary("stablehlo.custom_call @mine(%x)"), r'model.mlir:2:\d+: error: .*"mine", which TensorFlow lacks'),
        (unary("func.call @main(%x)"), "no recursive StableHLO"),
        (unary("stablehlo.convert %x", result="2xf4E2M1FN"), "for which TensorFlow has no type"),
        ("func.func @main(%x: tensor<f32>) { return }", "has no output"),
        (
            """func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
              %q, %r = "tf.Qr"(%x) : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
              return %r : tensor<2x2xf32>
            }""",
            r"model.mlir:2:\d+: error: .*lapack_sgeqrf_ffi.*of LAPACK, only",
        ),
    ],
)
def test_what_tensorflow_cannot_run_is_refused(tensel, model, text, message):
    assert re.search(message, tensel("convert", model(text), *TO_FOLDER, status=1).stderr)
    assert list(Path().iterdir()) == [Path("model.mlir")]


def test_a_saved_model_is_replaced_only_by_a_whole_one(tensel, model, run):
    tensel("convert", model(COUNTER), *TO_FOLDER)
    before = contents("out")
    tensel("convert", model(unary("stablehlo.custom_call @mine(%x)")), *TO_FOLDER, status=1)
    assert contents("out") == before
    tensel("convert", "out", "--to", "saved-model", "-o", "out/")
    assert run("--calls", 2, inputs={"x": np.float32([1, 2])})["result0"].tolist() == [12, 24]
    tensel("convert", model(unary("stablehlo.negate %x")), *TO_FOLDER)
    assert list(Path("out").iterdir()) == [Path("out/saved_model.pb")]
    assert not list(Path().glob("*tensel*"))


@pytest.mark.parametrize("names", [["notes.txt"], ["saved_model.pb", "notes.txt"], ["assets"]])
def test_other_folders_are_left_alone(tensel, model, names):
    Path("out").mkdir()
    for name in names:
        Path("out", name).write_text("mine")
    before = contents("out")
    assert "cannot replace out" in tensel("convert", model(COUNTER), *TO_FOLDER, status=1).stderr
    assert contents("out") == before


def test_bad_destinations(tensel, model):
    path = model(COUNTER)
    assert "give the folder" in tensel("convert", path, "--to", "saved-model", status=2).stderr
    assert "Not a directory" in tensel("convert", path, "--to", "saved-model", "-o", path, status=1).stderr
    assert "No such file" in tensel("convert", path, "--to", "saved-model", "-o", "absent/out", status=1).stderr
    assert Path(path).read_text() == COUNTER
