"""tensel convert."""

import re
from pathlib import Path

import numpy as np

COUNTER = """
ml_program.global private mutable @total(dense<10.0> : tensor<f32>) : tensor<f32>
func.func @step(%x: tensor<?xf32> loc("x")) -> tensor<f32> {
  %old = ml_program.global_load @total : tensor<f32>
  %squares = chlo.square %x : tensor<?xf32> -> tensor<?xf32>
  %new = stablehlo.reduce(%squares init: %old) applies stablehlo.add across dimensions = [0]
      : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
  ml_program.global_store @total = %new : tensor<f32>
  %stored = ml_program.global_load @total : tensor<f32>
  return %stored : tensor<f32>
}
"""
QUANTIZED = """
!q = tensor<2x!quant.uniform<i8:f32, 0.5:1>>
func.func @main(%x: tensor<2xf32>) -> tuple<tensor<2xf32>> {
  %0 = stablehlo.uniform_quantize %x {vendor.note} : (tensor<2xf32>) -> !q
  %1 = stablehlo.uniform_dequantize %0 : (!q) -> tensor<2xf32>
  check.expect_eq %1, %x : tensor<2xf32>
  stablehlo.custom_call @tensel.print() {has_side_effect = true} : () -> ()
  %2 = stablehlo.tuple %1 : tuple<tensor<2xf32>>
  return %2 : tuple<tensor<2xf32>>
}
"""


def dialects(path):
    return set(re.findall(r"\b([a-z_]+)\.[a-z_]+", Path(path).read_text()))


def outputs(tensel, path, *words, **inputs):
    np.savez("in.npz", **{name: np.float32(value) for name, value in inputs.items()})
    tensel("run", path, "--inputs", "in.npz", "-o", "out.npz", *words)
    return [array.tolist() for array in np.load("out.npz").values()]


def test_the_models_own_dialect_is_kept(tensel, model):
    tensel("convert", model(COUNTER), "-o", "out.mlir")
    assert dialects("out.mlir") == {"ml_program", "func", "chlo", "stablehlo"}
    assert outputs(tensel, "out.mlir", "--calls", 2, arg0=[1, 2]) == [20]


def test_text_is_not_written_under_the_name_of_another_format(tensel, model):
    assert "cannot write a .onnx file" in tensel("convert", model(COUNTER), "-o", "out.onnx", status=2).stderr
    assert not Path("out.onnx").exists()


def test_variables_are_frozen_with_a_warning(tensel, model):
    done = tensel("convert", model(COUNTER), "--to", "stablehlo", "--shape", "x=2", "-o", "out.mlir")
    assert "warning: the model writes the variable 'total'" in done.stderr
    assert dialects("out.mlir") == {"func", "stablehlo", "tensel"}
    assert outputs(tensel, "out.mlir", "--calls", 2, "--entry", "main", x=[1, 2]) == [15]


def test_explicit_state_follows_the_inputs_and_outputs(tensel, model):
    np.savez("shapes.npz", x=np.zeros(3, np.float32))
    words = ("--to", "stablehlo", "--explicit-state", "--inputs", "shapes.npz", "-o", "out.mlir")
    assert not tensel("convert", model(COUNTER), *words).stderr
    assert "tensel.initial_value = dense<1.000000e+01>" in Path("out.mlir").read_text()
    assert outputs(tensel, "out.mlir", x=[1, 2, 3], arg1=100) == [114, 114]


def test_quantized_types_tuples_and_checks_go(tensel, model):
    done = tensel("convert", model(QUANTIZED), "--to", "stablehlo", "-o", "out.mlir")
    assert "model.mlir:6:3: warning: checks and prints at run time" in done.stderr
    assert dialects("out.mlir") == {"func", "stablehlo"} and "tuple" not in Path("out.mlir").read_text()
    assert outputs(tensel, "out.mlir", arg0=[1.2, -3.4]) == [[1, -3.5]]


def test_refusals_leave_no_file(tensel, model):
    def refusal(text, *words, output="out.mlir", status=1):
        message = tensel("convert", model(text), *words, "-o", output, status=status).stderr
        assert not Path(output).exists()
        return message

    assert "give --shape 'x=...'" in refusal(COUNTER, "--to", "stablehlo")
    assert "give --to stablehlo" in refusal(COUNTER, "--explicit-state")
    assert "not a valid value" in refusal(COUNTER, "--to", "onnx", status=2)
    foreign = 'func.func @main() {\n"vendor.op"() : () -> ()\nreturn }'
    assert "model.mlir:2:1: error: 'vendor.op' cannot be written" in refusal(foreign, "--to", "stablehlo")


SCALED = """
func.func @main(%w: tensor<?xf32> loc("w"), %x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
  %0 = stablehlo.multiply %w, %x : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""


def test_an_input_becomes_a_constant(tensel, model):
    np.save("w.npy", np.float32([3, 5]))
    assert outputs(tensel, model(SCALED), "--constant", "w=w.npy", x=[1, 2]) == [[3, 10]]
    tensel("convert", model(SCALED), "--to", "stablehlo", "--constant", "w=w.npy", "-o", "out.mlir")
    assert outputs(tensel, "out.mlir", x=[2, 1]) == [[6, 5]]


def test_a_constant_must_fit_an_input(tensel, model):
    np.save("w.npy", np.int32([3, 5]))
    words = ("convert", model(SCALED), "-o", "out.mlir", "--constant")
    assert "give --to stablehlo" in tensel(*words, "w=w.npy", status=2).stderr
    assert "names no input" in tensel(*words, "v=w.npy", "--to", "stablehlo", status=1).stderr
    assert "expected tensor<?xf32>" in tensel(*words, "w=w.npy", "--to", "stablehlo", status=1).stderr
