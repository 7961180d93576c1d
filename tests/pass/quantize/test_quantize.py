"""tensel quantize: the numbers that it chooses, and what it says."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from programs import Program, Value

FORMATS = ["out.mlir", "out.tflite"]


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def scales_of_pairs(path="out.mlir"):
    """(scale, zero point) of each uniform_quantize."""
    found = re.findall(r"uniform_quantize .*-> tensor<\S*uniform<\w+:f32, ([^:>]+):?(-?\d*)>>", Path(path).read_text())
    return [(float(scale), int(zero or 0)) for scale, zero in found]


def op_counts(tensel, path):
    return json.loads(tensel("inspect", path, "--json").stdout)["ops"]


def convolutional(net):
    x = net.input("x", 32, 8, 8, 3)
    x = net.relu(net.batch_norm(net.convolve(x, 16, layer="first")))
    x = net.binary("add", x, net.batch_norm(net.convolve(x, 16, groups=16, layer="depthwise")))
    x = net.max_pool(net.binary("minimum", net.relu(net.batch_norm(net.convolve(x, 32, 2, layer="third"))), 6))
    return net.text(net.dense(net.reshape(x, 32, 128), 32, "last"))


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize(
    ("words", "least", "most"),
    [
        (["--mode", "int8"], 30, 45),
        (["--ranges", "min-max"], 30, 45),
        (["--percentile", "99.999"], 30, 45),
        (["--activation-bits", "16"], 42, 60),
        (["--mode", "dynamic"], 35, 60),
        (["--mode", "weight-int8"], 42, 60),
        (["--mode", "weight-int4"], 19, 32),
        (["--mode", "float16"], 65, 80),
    ],
)
def test_each_mode_is_as_accurate_as_its_bits_allow(net, quantize, decibels, words, least, most, to):
    quantize(convolutional(net), *words, to=to, x=normal(1, 256, 8, 8, 3))
    assert least < decibels(to, x=normal(2, 32, 8, 8, 3)) < most


@pytest.mark.parametrize(("mode", "bits"), [("int8", 8), ("dynamic", 8), ("weight-int4", 4.5), ("float16", 16)])
def test_weights_take_that_many_bits(net, quantize, mode, bits):
    quantize(net.text(net.dense(net.input("x", 1, 512), 128)), "--mode", mode, to="out.tflite", x=normal(1, 4, 512))
    assert 0 < Path("out.tflite").stat().st_size - 512 * 128 * bits / 8 < 5000


def test_layers_become_single_integer_ops(net, quantize, tensel):
    quantize(convolutional(net), to="out.tflite", x=normal(1, 32, 8, 8, 3))
    counts = op_counts(tensel, "out.tflite")
    expected = {"quantize": 1, "dequantize": 1, "conv_2d": 2, "depthwise_conv_2d": 1, "add": 1, "fully_connected": 1}
    assert {name: counts.get(f"tfl.{name}") for name in expected} == expected
    assert not {"tfl.mul", "tfl.relu", "tfl.relu6", "tfl.maximum", "tfl.minimum"} & set(counts)


def test_a_layer_of_one_channel_is_an_integer_op_too(net, quantize, tensel):
    quantize(net.text(net.dense(net.input("x", 4, 12), 1)), to="out.tflite", x=normal(1, 64, 12))
    assert op_counts(tensel, "out.tflite")["tfl.dequantize"] == 1


def test_products_in_mlir_are_on_integers(net, quantize):
    quantize(convolutional(net), x=normal(1, 32, 8, 8, 3))
    products = re.findall(
        r"stablehlo.(?:convolution|dot_general).*-> tensor<\S*?x(f32|!quant.uniform<i32)", Path("out.mlir").read_text()
    )
    assert products == ["!quant.uniform<i32"] * 4


def test_min_max_covers_the_samples_and_zero_exactly(net, quantize):
    x = np.random.default_rng(0).uniform(0, 1, (10, 8)).astype(np.float32)
    x[3, 2], x[7, 7] = -1, 4.1
    quantize(net.text(net.dense(net.input("x", 1, 8), 4)), "--ranges", "min-max", x=x)
    assert scales_of_pairs()[0] == (pytest.approx(5.1 / 255), -128 + 50)


def test_a_percentile_leaves_out_both_ends(net, quantize):
    x = np.linspace(-1, 3, 4000, dtype=np.float32).reshape(-1, 8)
    quantize(net.text(net.dense(net.input("x", 1, 8), 4)), "--percentile", 90, x=x)
    assert scales_of_pairs()[0] == (pytest.approx(3.2 / 255, rel=0.002), -128 + 48)


def test_least_error_finds_the_range_that_a_search_finds(net, quantize):
    x = np.random.default_rng(0).exponential(size=(200, 1000)).astype(np.float32)
    quantize(net.text(net.dense(net.input("x", 1, 1000), 2)), x=x)

    def error(scale):
        return np.mean((np.minimum(np.round(x / scale), 255) * scale - x) ** 2)

    best = min(map(error, np.linspace(0.5, 1, 40) * x.max() / 255))
    assert error(scales_of_pairs()[0][0]) < 1.01 * best < error(x.max() / 255)


def test_small_values_beside_an_outlier_are_not_taken_for_a_grid(net, quantize):
    x = np.random.default_rng(0).uniform(0, 1, (100, 8)).astype(np.float32)
    x[-1, -1] = 10000
    quantize(net.text(net.dense(net.input("x", 1, 8), 4)), x=x)
    assert scales_of_pairs()[0][0] < 2 * 10000 / 255


def test_inputs_on_a_grid_lose_nothing(net, quantize):
    pixels = np.random.default_rng(0).integers(0, 17, (50, 8)).astype(np.float32) / 16
    quantize(net.text(net.dense(net.input("x", 1, 8), 4)), x=pixels)
    assert scales_of_pairs()[0] == (pytest.approx(1 / 240), -128)


@pytest.mark.parametrize("convolves", [False, True])
def test_samples_let_rounding_errors_cancel(net, quantize, decibels, convolves):
    def correlated(seed, count):
        smooth = normal(seed, count, 1, 1, 4) + normal(seed + 1, count, 6, 6, 4) * np.float32(0.2)
        return smooth @ normal(0, 4, 32)

    x = net.input("x", 16, 6, 6, 32)
    text = net.text(net.convolve(x, 32, stride=2, groups=2) if convolves else net.matmul(x, net.weights(32, 64)))
    quantize(text, "--mode", "weight-int4", to="blind.mlir")
    quantize(text, "--mode", "weight-int4", x=correlated(1, 256))
    assert decibels(x=correlated(3, 16)) > decibels("blind.mlir", x=correlated(3, 16)) + 6


def test_the_bias_makes_up_for_the_mean_error(net, quantize, run):
    text, x = net.text(net.dense(net.input("x", 256, 24), 64)), normal(1, 256, 24) + 5  # all rows are sampled
    quantize(text, "--mode", "weight-int4", to="blind.mlir")
    quantize(text, "--mode", "weight-int4", x=x)
    drift, blind = (
        np.abs((run(path, x=x) - run("float.mlir", x=x)).mean(0)).max() for path in ("out.mlir", "blind.mlir")
    )
    assert drift < 1e-4 and blind > 0.3


@pytest.mark.parametrize("to", FORMATS)
def test_blocks_keep_small_weights_beside_large_ones(net, quantize, decibels, to):
    weights, x = net.weights(64, 32), normal(1, 16, 64)
    weights[:32] *= 100
    x[:, :32] = 0
    quantize(net.text(net.matmul(net.input("x", 16, 64), weights)), "--mode", "weight-int4", to=to)
    assert decibels(to, x=x) > 19


@pytest.mark.parametrize("to", FORMATS)
def test_a_channel_of_tiny_weights_keeps_its_bias(net, quantize, run, to):
    weights, x = net.weights(8, 3) * np.float32([1, 1e-12, 0]), normal(1, 64, 8)
    quantize(net.text(net.binary("add", net.matmul(net.input("x", 64, 8), weights), [0, 2, -1])), to=to, x=x)
    assert np.abs(run(to, x=x)[:, 1:] - [2, -1]).max() < 0.02


def test_parts_of_a_concatenation_take_its_scale_or_are_rescaled(net, quantize, tensel, decibels):
    x = net.input("x", 64, 16)
    shared, alone = net.dense(x, 8), net.relu(net.matmul(x, 4 * net.weights(16, 8)))
    text = net.text(net.concatenate(shared, alone), net.op("tanh", [shared]))
    quantize(text, to="out.tflite", x=normal(1, 640, 16))
    assert op_counts(tensel, "out.tflite")["tfl.quantize"] == 2  # the input, and `shared`
    assert decibels("out.tflite", x=normal(2, 64, 16)) > 33


def test_scales_pass_through_ops_that_move_elements(net, quantize, tensel, decibels):
    x = net.max_pool(net.convolve(net.input("x", 4, 8, 8, 2), 4))
    edges = "edge_padding_low = array<i64: 0, 1, 0, 0>, edge_padding_high = array<i64: 0, 0, 0, 0>"
    x = net.op("pad", [x, net.constant(0.5)], (4, 5, 4, 4), edges + ", interior_padding = array<i64: 0, 0, 0, 0>")
    bounds = "start_indices = array<i64: 0, 2>, limit_indices = array<i64: 4, 70>, strides = array<i64: 1, 1>"
    x = net.op("slice", [net.reshape(x, 4, 80)], (4, 68), bounds)
    quantize(net.text(net.dense(x, 8)), to="out.tflite", x=normal(1, 64, 8, 8, 2))
    counts = op_counts(tensel, "out.tflite")
    assert (counts["tfl.quantize"], counts["tfl.dequantize"]) == (1, 1)
    assert decibels("out.tflite", x=normal(2, 4, 8, 8, 2)) > 30


def test_a_pad_of_zeros_becomes_the_convolutions_own(net, quantize, tensel, decibels):
    edges = "edge_padding_low = array<i64: 0, 0, 0, 0>, edge_padding_high = array<i64: 0, 1, 1, 0>"
    x = net.input("x", 4, 8, 8, 2)
    x = net.op("pad", [x, net.constant(0)], (4, 9, 9, 2), edges + ", interior_padding = array<i64: 0, 0, 0, 0>")
    quantize(net.text(net.convolve(x, 4, stride=2, padding=0)), to="out.tflite", x=normal(1, 64, 8, 8, 2))
    assert not any("pad" in name for name in op_counts(tensel, "out.tflite"))
    assert decibels("out.tflite", x=normal(2, 4, 8, 8, 2)) > 30


@pytest.mark.parametrize("negates", [False, True])
def test_a_layer_norm_leaves_its_gain_and_offset_to_the_next_weights(net, quantize, tensel, decibels, negates):
    def mean(value):
        sums = net.fold("reduce", "add", value, 0, (64,), "dimensions = array<i64: 1>")
        return net.binary("divide", sums, 32)

    def across(rows):
        return net.op("broadcast_in_dim", [rows], (64, 32), "broadcast_dimensions = array<i64: 0>")

    x = net.input("x", 64, 32)
    middle = mean(x)
    centered = net.binary("subtract", x, across(middle))
    inverse = net.op("rsqrt", [net.binary("add", mean(net.binary("multiply", centered, centered)), 1e-3)])
    gain, offset = net.binary("multiply", across(inverse), normal(3, 32)), net.spread(normal(4, 32), x)
    moved = net.binary("multiply", across(net.op("negate", [middle]) if negates else middle), gain)
    shift = net.binary("add", moved, offset) if negates else net.binary("subtract", offset, moved)
    normalized = net.binary("add", net.binary("multiply", x, gain), shift)
    quantize(net.text(net.dense(normalized, 16)), to="out.tflite", x=normal(1, 640, 32) + 1)
    counts = op_counts(tensel, "out.tflite")
    assert [counts[f"tfl.{name}"] for name in ("quantize", "sub", "mul", "add")] == [1, 1, 2, 1]
    assert decibels("out.tflite", x=normal(2, 64, 32) + 1) > 30


def test_a_formula_that_needs_floats_keeps_them_throughout(net, quantize, decibels):
    x = net.dense(net.input("x", 64, 16), 16)
    net.lines.append(f"%tail = chlo.erfc {x.name} : {x.type} -> {x.type}")
    quantize(net.text(Value("%tail", x.shape)), x=normal(1, 640, 16))
    assert decibels(x=normal(2, 64, 16)) > 35


def test_arithmetic_that_only_decides_is_not_rounded(net, quantize, run):
    x = net.input("x", 4)
    difference = net.binary("subtract", net.binary("multiply", x, x), 2)
    direction = "comparison_direction = #stablehlo<comparison_direction GT>"
    text = net.text(net.op("compare", [difference, net.spread(0, x)], None, direction, "i1"))
    quantize(text, x=100 * normal(1, 9, 4))
    assert run("out.mlir", x=np.float32([1.414, 1.415, -1.414, -1.415])).tolist() == [False, True, False, True]


def test_a_branch_that_no_sample_takes_stays_in_floats(net, quantize, decibels):
    x = net.input("x", 64, 16)
    net.lines.append(f'%chosen = "stablehlo.case"({net.input("which", element="i32").name}) ({{')
    for name, end in (("taken", "}, {"), ("missed", f"}}) : (tensor<i32>) -> {x.type}")):
        result = net.dense(x, 16, name)
        net.lines += [f"stablehlo.return {result.name} : {x.type}", end]
    done = quantize(net.text(Value("%chosen", x.shape)), x=normal(1, 640, 16), which=np.int32(0))
    assert "warning: the result of 'missed' had no finite value" in done.stderr
    assert 35 < decibels(x=normal(2, 64, 16), which=np.int32(0)) < 60 < decibels(x=normal(2, 64, 16), which=np.int32(1))


def test_a_result_has_steps_that_the_kernels_can_scale_up_to(net, quantize):
    x = normal(1, 20, 16)
    text = net.text(net.binary("subtract", net.input("x", 1, 16), net.input("y", 1, 16)))
    quantize(text, x=x, y=x * np.float32(1 + 2**-22))
    scales = [float(scale) for scale in re.findall(r"i8:f32, ([^:>]+)", Path("out.mlir").read_text())]
    assert 64 < max(scales) / min(scales) < 256


def test_variables_last_from_one_sample_to_the_next(quantize):
    text = """!t = tensor<2xf32>
        ml_program.global private mutable @total(dense<0.0> : !t) : !t
        func.func @main(%x: !t) -> !t {
        %old = ml_program.global_load @total : !t
        %new = stablehlo.add %old, %x : !t
        ml_program.global_store @total = %new : !t
        return %new : !t }"""
    quantize(text, "--ranges", "min-max", arg0=np.tile(np.float32([0.25, 0.5]), (51, 1)))
    assert "i8:f32, 0.10000000149011612:-128" in Path("out.mlir").read_text()


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("is_constant", [False, True])
def test_a_mask_does_not_stretch_the_range_of_scores(net, quantize, decibels, to, is_constant):
    keep = np.tri(16, dtype=np.float32)
    scores = net.dense(net.input("x", 16, 16), 16)
    mask = net.constant((1 - keep) * -1e9) if is_constant else net.binary("multiply", net.input("drop", 16, 16), -1e9)
    more = {} if is_constant else {"drop": 1 - keep}
    quantize(net.text(net.softmax(net.binary("add", scores, mask))), to=to, x=normal(1, 20, 16, 16), **more)
    assert decibels(to, x=normal(2, 16, 16), **more) > 28


@pytest.mark.parametrize("to", FORMATS)
def test_a_recurrence_is_calibrated_on_every_trip(net, quantize, decibels, to):
    def step(row, state):
        return net.op(
            "tanh", [net.binary("add", net.dense(row, 32, "input"), net.matmul(state, net.weights(32, 32) / 2))]
        )

    def sequences(seed, count):
        return normal(seed, count, 20, 8) * np.linspace(0.01, 1, 20, dtype=np.float32)[:, None]

    text = net.text(net.scan(net.input("steps", 20, 8), net.input("start", 1, 32), step))
    done = quantize(text, to=to, steps=sequences(1, 40), start=normal(2, 40, 32) / 10)
    assert re.search(r"dB +1  int8 +dot_general +input", done.stdout)
    assert 28 < decibels(to, steps=sequences(3, 1)[0], start=normal(4, 1, 32) / 10) < 50


def test_unrolled_steps_share_their_weights(net, quantize):
    x, weights = net.input("x", 1, 128), net.constant(net.weights(128, 128))
    for _ in range(4):
        x = net.op("tanh", [net.matmul(x, weights)])
    quantize(net.text(x), to="out.tflite", x=normal(1, 30, 128))
    assert Path("out.tflite").stat().st_size < 2 * 128 * 128


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("mode", ["int8", "dynamic"])
def test_a_table_is_covered_whole(net, quantize, decibels, to, mode):
    table = normal(0, 64, 32)
    table[32:] *= 3
    numbers = "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = array<i64: 1, 32>"
    rows = net.op("gather", [net.constant(table), net.input("ids", 8, element="i32")], (8, 32), attributes)
    quantize(net.text(rows), "--mode", mode, to=to, ids=np.arange(32, dtype=np.int32))
    assert 35 < decibels(to, ids=np.arange(40, 48, dtype=np.int32)) < 55


def test_weights_on_the_left_or_with_several_axes_get_a_scale_for_each_channel(net, quantize, decibels):
    weights = net.constant(net.weights(4, 16, 8) * np.float32([1, 1, 1, 1e-3]).reshape(4, 1, 1))
    numbers = (
        "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
    )
    product = net.op("dot_general", [weights, net.input("x", 16, 32)], (4, 8, 32), numbers)
    bounds = "start_indices = array<i64: 3, 0, 0>, limit_indices = array<i64: 4, 8, 32>, strides = array<i64: 1, 1, 1>"
    quantize(net.text(net.op("slice", [product], (1, 8, 32), bounds)), x=normal(1, 20, 16, 32))
    assert decibels(x=normal(2, 16, 32)) > 33


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize(("border", "bits"), [("int8", 8), ("uint8", 8), ("int16", 16)])
def test_inputs_and_outputs_may_be_integers(net, quantize, run, to, border, bits):
    x, options = normal(1, 64, 16), ["--activation-bits", bits]
    text = net.text(net.dense(net.input("x", 64, 16), 8))
    quantize(text, *options, to="inner.mlir", x=x)
    quantize(text, *options, "--input-type", border, "--output-type", border, to=to, x=x)
    (scale, zero), *_, (last_scale, last_zero) = scales_of_pairs("inner.mlir")
    shift, limits = 128 * (border == "uint8"), np.iinfo(border)
    stored = run(to, x=np.clip(np.round(x / scale) + zero + shift, limits.min, limits.max).astype(border))
    assert stored.dtype == border
    assert np.abs(stored - (run("inner.mlir", x=x) / last_scale + last_zero + shift)).max() < 1.01


@pytest.mark.parametrize("name", ["hidden", "net.py:2:"])
def test_a_named_layer_stays_in_float(net, quantize, name):
    text = net.text(net.dense(net.relu(net.dense(net.input("x", 1, 64), 64, "hidden")), 64, "last"))
    done = quantize(text, "--keep-float", name, x=normal(1, 20, 64))
    assert re.search(r"exact +- +1  float +dot_general +hidden at net.py:2:3", done.stdout)
    assert re.search(r"dB +\d+  int8 +dot_general +last", done.stdout)
    assert len(re.findall(r"dot_general.*-> tensor<1x64xf32>", Path("out.mlir").read_text())) == 1


def test_ranges_from_training_win_and_need_no_samples(net, quantize, decibels):
    x = net.pair(net.input("x", 64, 16), "u8:f32, 0.03125:100")
    weights = net.pair(net.constant(net.weights(16, 8)), "i8<-127:127>:f32, 0.0078125")
    text = net.text(net.pair(net.binary("multiply", net.matmul(x, weights), np.linspace(1, 2, 8)), "i8:f32, 0.0625:3"))
    for samples in ({}, {"x": normal(1, 64, 16) / 100}):
        done = quantize(text, **samples)
        assert scales_of_pairs() == [(0.03125, -28), (0.0625, 3)]
        assert re.search(r"(exact|1[2-9]\d.\d dB) +1  int8", done.stdout)  # the weights
        assert decibels(x=normal(2, 64, 16)) > 50


TRAINED = {
    "tf arguments": '%y = "tf.FakeQuantWithMinMaxArgs"(%p) {min = -1.0 : f32, max = 4.1 : f32} : (!t) -> !t',
    "tf operands": """%low = "tf.Const"() {value = dense<-1.0> : tensor<f32>} : () -> tensor<f32>
        %high = "tf.Const"() {value = dense<4.1> : tensor<f32>} : () -> tensor<f32>
        %open = "tf.FakeQuantWithMinMaxVars"(%p, %low, %high) : (!t, tensor<f32>, tensor<f32>) -> tensor<*xf32>
        %y = "tf.Identity"(%open) : (tensor<*xf32>) -> !t""",
    "tfl fake": """%y = "tfl.fake_quant"(%p) {min = -1.0 : f32, max = 4.1 : f32, num_bits = 8 : i32,
        narrow_range = false} : (!t) -> !t""",
    "tfl pair": """%q = "tfl.quantize"(%p) {qtype = !q} : (!t) -> !q
        %y = "tfl.dequantize"(%q) : (!q) -> !t""",
}


@pytest.mark.parametrize("name", TRAINED)
def test_ranges_from_training_in_other_dialects(quantize, decibels, name):
    add = '"tf.AddV2"(%x, %x)' if name.startswith("tf ") else '"tfl.add"(%x, %x) {fused_activation_function = "NONE"}'
    text = f"""!t = tensor<64xf32>
        !q = tensor<64x!quant.uniform<u8:f32, 0.02:50>>
        func.func @main(%x: !t) -> !t {{
        %p = {add} : (!t, !t) -> !t
        {TRAINED[name]}
        return %y : !t }}"""
    quantize(text, arg0=normal(1, 9, 64))
    scale, zero = re.search(r"uniform_dequantize .*i8:f32, (\S+):(\S+)>>", Path("out.mlir").read_text()).groups()
    assert (float(scale), zero) == (pytest.approx(0.02), "-78")
    assert decibels(arg0=normal(2, 64)) > 30


def test_the_report_is_worst_first_and_true(net, quantize, decibels):
    x = normal(1, 32, 8, 8, 3)
    quantize(convolutional(net), "--report", "report.txt", x=x)
    first, output, _, _, *rows = Path("report.txt").read_text().splitlines()
    before, after, size = map(int, re.findall(r"\d+", first))
    assert 3.4 < before / after < 4 and size == Path("out.mlir").stat().st_size
    ratios = [float(row.split()[0]) for row in rows]
    assert len(ratios) == 5 and ratios == sorted(ratios)
    (last,) = (row for row in rows if re.search(r"last at net.py:\d+:3$", row))
    assert float(last.split()[0]) == pytest.approx(decibels(x=x), abs=0.3)
    assert float(output.split()[-2]) == pytest.approx(decibels(x=x), abs=0.3)
    assert last.split()[4] == "5"


@pytest.mark.parametrize("kind", ["int8", "uint8"])
def test_integer_inputs_leave_the_report_as_it_is(net, quantize, kind):
    text, x = net.text(net.dense(net.input("x", 4, 8), 8)), normal(1, 64, 8)
    plain, integer = (quantize(text, *words, x=x).stdout.splitlines()[1:] for words in ([], ["--input-type", kind]))
    assert len(plain) == 4 and integer == plain


@pytest.mark.parametrize("words", [[], ["--output-type", "int8"]])
def test_a_drowned_output_is_warned_of(net, quantize, words):
    x = net.input("x", 4, 8)
    text = net.text(net.binary("subtract", net.relu(net.binary("add", net.dense(x, 8), 1000)), 1000))
    done = quantize(text, "--report", "report.txt", *words, x=normal(1, 64, 8))
    assert re.search(r"warning: an output has a signal to noise ratio of only .* --activation-bits 16", done.stderr)


def test_samples_settle_open_shapes_and_may_come_in_several_files(tensel, quantize, decibels):
    text = """func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
        %y = stablehlo.add %x, %x : tensor<?x?xf32>
        return %y : tensor<?x?xf32> }"""
    np.save("more.npy", np.full((1, 5), 25.5, np.float32))
    quantize(text, "--calibration", "more.npy", "--ranges", "min-max", arg0=np.ones((7, 5)))
    assert "@main(%arg0: tensor<1x5xf32>)" in Path("out.mlir").read_text()
    assert scales_of_pairs()[0] == (pytest.approx(0.1), -128)


def test_progress_shows_on_a_terminal_alone(net, quantize, build):
    done = quantize(net.text(net.dense(net.input("x", 1, 8), 4)), x=normal(1, 10, 8))
    assert done.stderr == ""
    reader, terminal = pty.openpty()
    words = ["quantize", "float.mlir", "--calibration", "samples.npz", "-o", "out.mlir"]
    subprocess.run([build / "tensel", *words], stderr=terminal, stdout=subprocess.DEVNULL, check=True, timeout=60)
    os.close(terminal)
    assert re.search(rb"calibrating \[#{15} {15}\] 5/10", os.read(reader, 1 << 16))
    os.close(reader)


def with_element(array, place, value):
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("words", "samples", "message"),
    [
        ([], {"x": with_element(normal(1, 5, 8), (3, 1), np.nan)}, "the input 'x' holds NaN in calibration sample 3"),
        ([], {"x": with_element(normal(1, 5, 8), (2, 0), np.inf)}, "'x' holds infinity in calibration sample 2"),
        ([], {"x": np.zeros((5, 8), np.float32)}, "the input 'x' has the same value throughout"),
        (
            [],
            {"x": -np.abs(normal(1, 5, 8))},
            "net.py:1:3: error: the result of 'root' holds NaN for calibration sample 0",
        ),
        ([], {"x": normal(1, 5, 9)}, "the samples for 'x' are a tensor<5x9xf32>; expected a tensor<1x8xf32>"),
        ([], {"x": normal(1, 0, 1, 8)}, "there are no calibration samples"),
        ([], {"y": normal(1, 5, 8)}, "the model has no input named 'y'"),
        ([], {}, "the input 'x' has no range from training"),
        (["--keep-float", "absent"], {}, "no layer has 'absent'"),
        (["--activation-bits", "12"], {}, "activations have 8 or 16 bits"),
        (["--percentile", "99", "--ranges", "min-max"], {}, "not from both"),
        (["--percentile", "101"], {}, "the percentile must be"),
        (["--mode", "dynamic", "--input-type", "int8"], {}, "are for the mode int8"),
        (["--output-type", "int16"], {}, "as many bits as the activations"),
    ],
)
def test_what_cannot_work_is_named_and_leaves_no_file(net, quantize, words, samples, message):
    text = net.text(net.dense(net.op("sqrt", [net.input("x", 1, 8)], layer="root"), 4))
    assert message in quantize(text, *words, status=1, **samples).stderr
    assert not Path("out.mlir").exists()


def test_tensors_that_never_vary_get_a_warning(net, quantize):
    x, start = net.input("x", 1, 8), net.input("start", 1, 4)
    dead = net.relu(net.binary("add", net.matmul(x, net.weights(8, 4), "dead"), -100))
    done = quantize(net.text(net.binary("add", dead, start)), x=normal(1, 5, 8), start=np.ones((5, 4), np.float32))
    assert "warning: the input 'start' has the same value" in done.stderr
    assert "net.py:2:3: warning: the result of 'dead' had no value but 0" in done.stderr


def test_models_that_have_no_floats_to_round_are_refused(net, quantize):
    x = net.input("x", 1, 8)
    broken = net.text(net.matmul(x, with_element(net.weights(8, 4), (0, 0), np.inf)))
    assert "weights that are not finite" in quantize(broken, status=1, x=np.abs(normal(1, 5, 8))).stderr
    other = Program()
    quantize(other.text(other.dense(other.input("x", 1, 8), 4)), to="once.tflite", x=normal(1, 5, 8))
    assert "is quantized already" in quantize(Path("once.tflite"), status=1, x=normal(1, 5, 8)).stderr
