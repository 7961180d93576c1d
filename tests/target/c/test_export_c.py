"""Exported C, built into programs that take their inputs from standard input, against `tensel run`."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

WARNINGS = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
CHECKED = ["cc", "-Og", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
RANDOM = np.random.default_rng(8)

# Runs the model once for each set of inputs. After the outputs come the status and whatever REPORT gives.
DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include "model.h"
int main(void)
{
    static const size_t input_bytes[] = {INPUT_BYTES}, output_bytes[] = {OUTPUT_BYTES};
    static _Alignas(64) char workspace[MODEL_WORKSPACE_BYTES];
    static void *inputs[MODEL_INPUT_COUNT], *outputs[MODEL_OUTPUT_COUNT];
    for (int i = 0; i < MODEL_INPUT_COUNT; i++) inputs[i] = malloc(input_bytes[i]);
    for (int i = 0; i < MODEL_OUTPUT_COUNT; i++) outputs[i] = calloc(1, output_bytes[i]);
    for (size_t i = 0; i < model_workspace_bytes(); i++) workspace[i] = -1;
    model_reset(workspace);
    for (int call = 0;; call++) {
        for (int i = 0; i < MODEL_INPUT_COUNT; i++)
            if (!fread(inputs[i], input_bytes[i], 1, stdin)) return 0;
        BEFORE;
        int status = model_run((const void *const *)inputs, outputs, workspace);
        for (int i = 0; i < MODEL_OUTPUT_COUNT; i++) fwrite(outputs[i], output_bytes[i], 1, stdout);
        fprintf(stderr, "%s\n", model_error(status));
        AFTER;
    }
}
"""


def drive(calls, like, compiler=CHECKED, launcher=(), before="", after="", more=()):
    """Gives the outputs of each call, and the lines that the driver printed."""
    text = DRIVER.replace("BEFORE", before).replace("AFTER", after)
    for kind, count in ("INPUT", len(calls[0])), ("OUTPUT", len(like)):
        text = text.replace(f"{kind}_BYTES}}", ", ".join(f"MODEL_{kind}_{i}_BYTES" for i in range(count)) + "}")
    Path("driver.c").write_text(text)
    subprocess.run([*compiler, *WARNINGS, "driver.c", "model.c", *more, "-lm", "-o", "driver"], check=True)
    given = b"".join(array.tobytes() for call in calls for array in call)
    done = subprocess.run([*launcher, "./driver"], input=given, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    record = np.dtype([("", array.dtype, array.shape) for array in like])
    return [list(outputs) for outputs in np.frombuffer(done.stdout, record)], done.stderr.decode().splitlines()


def dense(array):
    return f'dense<"0x{array.tobytes().hex()}">'


def test_the_example_classifies_digits(tensel, root):
    folder = root / "examples"
    tensel("compile", folder / "digits/model.mlir", "--shape", "images=1x8x8", "--name", "digits", "-o", "digits.c")
    subprocess.run(["cc", *WARNINGS, "-I.", folder / "standalone/main.c", "digits.c", "-lm"], check=True)
    assert subprocess.run(["./a.out"], capture_output=True, text=True, check=True).stdout.startswith("It is a 7")
    subprocess.run(["cc", *WARNINGS, "-c", "digits.c"], check=True)
    symbols = subprocess.run(["nm", "-g", "digits.o"], capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.split()[-1] for line in symbols if " T " in line] == [
        f"digits_{name}" for name in ("error", "reset", "run", "workspace_bytes")
    ]
    assert not any("alloc" in line for line in symbols)


ROUTINES = """
func.func @main(%a: tensor<6x6xf32>, %keys: tensor<40xi32>)
    -> (tensor<6x6xf32>, tensor<6x4xcomplex<f32>>, tensor<40xi32>, tensor<40xi32>) {
  %factor = stablehlo.cholesky %a, lower = true : tensor<6x6xf32>
  %spectrum = stablehlo.fft %a, type = RFFT, length = [6] : (tensor<6x6xf32>) -> tensor<6x4xcomplex<f32>>
  %sorted = "stablehlo.sort"(%keys) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<40xi32>) -> tensor<40xi32>
  %by_difference = "stablehlo.sort"(%keys) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %step = stablehlo.subtract %x, %y : tensor<i32>
    %more = stablehlo.compare GT, %step, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<40xi32>) -> tensor<40xi32>
  return %factor, %spectrum, %sorted, %by_difference
      : tensor<6x6xf32>, tensor<6x4xcomplex<f32>>, tensor<40xi32>, tensor<40xi32>
}"""


@pytest.mark.parametrize("form", ["-DHAS_VECTORS=1", "-DHAS_VECTORS=0"])
def test_routines_come_along_and_two_models_link(tensel, model, form):
    a, keys = RANDOM.normal(size=(6, 6)), RANDOM.integers(-99, 99, 40, np.int32)
    a = np.float32(a @ a.T + np.eye(6))
    expected = [np.linalg.cholesky(a), np.complex64(np.fft.rfft(a)), np.sort(keys), np.sort(keys)[::-1]]
    tensel("compile", model(ROUTINES), "-o", "model.c")
    tensel("compile", "model.mlir", "-o", "other.c", "--name", "other")
    (outputs,), _ = drive([[a, keys]], expected, ["cc", form], more=["other.c"])
    for got, wanted in zip(outputs, expected, strict=True):
        assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)


RUNNING_SUM = r"""
ml_program.global private mutable @"*/ sum ??/"(dense<100> : tensor<3xi32>) : tensor<3xi32>
func.func @main(%x: tensor<3xi32>, %fine: tensor<i1>) -> tensor<3xi32> {
  %old = ml_program.global_load @"*/ sum ??/" : tensor<3xi32>
  %new = stablehlo.add %old, %x : tensor<3xi32> loc("*/\0A#error\5C":1:1)
  ml_program.global_store @"*/ sum ??/" = %new : tensor<3xi32>
  stablehlo.custom_call @shape_assertion(%fine) {error_message = "not \22fine\22 ??/ 100%s", has_side_effect = true}
      : (tensor<i1>) -> () loc("layers.py":7:1)
  return %new : tensor<3xi32>
}"""


def test_state_outlasts_a_failure_and_can_be_reset(tensel, model):
    x = np.int32([1, 2, 3])
    tensel("compile", model(RUNNING_SUM), "-o", "model.c")
    calls = [[x, np.bool_(fine)] for fine in (True, True, False, True, True)]
    outputs, lines = drive(calls, [x], before="if (call == 4) model_reset(workspace)")
    assert_array_equal([outputs[call][0] for call in (0, 1, 3, 4)], [100 + times * x for times in (1, 2, 3, 1)])
    assert lines[1:4] == ["success", 'layers.py:7: assertion failed: not "fine" ??/ 100%s', "success"]


def test_an_output_of_run_time_size_lies_dense(tensel, model):
    bounded = "tensor<2x?xi32, #stablehlo.bounds<?, 4>>"
    text = f"""func.func @main(%x: tensor<2x4xi32>, %n: tensor<i32>) -> {bounded} {{
      %part = stablehlo.set_dimension_size %x, %n, dim = 1 : (tensor<2x4xi32>, tensor<i32>) -> {bounded}
      return %part : {bounded}
    }}"""
    x = np.arange(8, dtype=np.int32).reshape(2, 4)
    tensel("compile", model(text), "-o", "model.c")
    report = r'fprintf(stderr, "%zux%zu\n", model_output_size(workspace, 0, 0), model_output_size(workspace, 0, 1))'
    (outputs,), lines = drive([[x, np.int32(3)]], [x], after=report)
    assert lines == ["success", "2x3"]
    assert_array_equal(outputs[0].ravel()[:6], x[:, :3].ravel())


def dense_layer(weights):
    return f"""func.func @main(%x: tensor<9x40xf32>) -> tensor<9x21xf32> {{
      %w = stablehlo.constant {dense(weights)} : tensor<40x21xf32>
      %y = stablehlo.dot %x, %w : (tensor<9x40xf32>, tensor<40x21xf32>) -> tensor<9x21xf32>
      return %y : tensor<9x21xf32>
    }}"""


def test_weights_in_a_side_file_must_be_the_codes_own(tensel, model):
    x, weights = np.float32(RANDOM.normal(size=(9, 40))), np.float32(RANDOM.normal(size=(40, 21)))
    tensel("compile", model(dense_layer(-weights)), "-o", "model.c", "--weights", "1.bin")
    tensel("compile", model(dense_layer(weights)), "-o", "model.c", "--weights", "2.bin")
    assert "constant_" not in Path("model.c").read_text()
    load = """static char bytes[MODEL_WEIGHTS_BYTES];
        FILE *file = call ? fopen(call == 1 ? "1.bin" : "2.bin", "rb") : NULL;
        if (file && model_set_weights(bytes, fread(bytes, 1, sizeof bytes, file)) != (call == 1 ? -1 : 0)) return 1"""
    outputs, lines = drive([[x]] * 3, [x @ weights], before=load)
    assert lines == ["the weights are missing, or belong to other code"] * 2 + ["success"]
    assert_allclose(outputs[2][0], x @ weights, rtol=1e-5, atol=1e-5)


def test_an_int8_network_on_aarch64(tensel, outputs_of, model):
    kernel, weights = (RANDOM.integers(-127, 128, shape, np.int8) for shape in [(3, 3, 6, 10), (160, 7)])
    image, features, flat, scores = (
        f"tensor<{shape}x!quant.uniform<i8:f32, {scale}>>"
        for shape, scale in [("1x8x8x6", "0.02:-3"), ("1x4x4x10", "0.2:9"), ("1x160", "0.2:9"), ("1x7", "1.5:1")]
    )
    kernel_type, weight_type = (f"tensor<{shape}x!quant.uniform<i8:f32, 0.01>>" for shape in ("3x3x6x10", "160x7"))
    text = f"""func.func @main(%x: {image}) -> {scores} {{
      %k = "stablehlo.constant"() {{value = {dense(kernel)} : tensor<3x3x6x10xi8>}} : () -> {kernel_type}
      %w = "stablehlo.constant"() {{value = {dense(weights)} : tensor<160x7xi8>}} : () -> {weight_type}
      %f = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
          window = {{stride = [2, 2], pad = [[0, 1], [0, 1]]}}
          {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({image}, {kernel_type}) -> {features}
      %r = stablehlo.reshape %f : ({features}) -> {flat}
      %y = stablehlo.dot_general %r, %w, contracting_dims = [1] x [0] : ({flat}, {weight_type}) -> {scores}
      return %y : {scores}
    }}"""
    x = RANDOM.integers(-128, 128, (1, 8, 8, 6), np.int8)
    expected = list(outputs_of(model(text), [x], "--engine", "reference").values())
    assert len(set(expected[0].ravel())) > 4
    tensel("compile", "model.mlir", "-o", "model.c")
    (outputs,), _ = drive([[x]], expected, ["aarch64-linux-gnu-gcc", "-O2", "-static"], ["qemu-aarch64"])
    assert_array_equal(outputs[0], expected[0])


def test_what_needs_the_library_is_refused_and_no_file_is_left(tensel, model):
    text = """func.func @main(%x: tensor<2xf8E5M2>) -> tensor<2xf8E5M2> {
      %y = stablehlo.add %x, %x : tensor<2xf8E5M2>
      return %y : tensor<2xf8E5M2>
    }"""
    assert "model.mlir:2:12: error: 'stablehlo.add' cannot be written as C" in (
        tensel("compile", model(text), "-o", "model.c", status=1).stderr
    )
    assert "not an identifier" in tensel("compile", "model.mlir", "-o", "model.c", "--name", "a-b", status=1).stderr
    assert "-o model.c" in tensel("compile", "model.mlir", "-o", "model.h", status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["model.mlir"]
