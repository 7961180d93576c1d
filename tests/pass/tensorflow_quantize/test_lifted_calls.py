"""Quantizing the functions that TensorFlow has lifted out of a model."""

import re

import numpy as np
import pytest

CALIBRATED = "--stablehlo-quantize-composite-functions"
ACTIVATIONS = {
    "none": "%y = stablehlo.add %sums, %bias : tensor<4x3xf32>",
    "relu": """%biased = stablehlo.add %sums, %bias : tensor<4x3xf32>
      %zero = stablehlo.constant dense<0.0> : tensor<4x3xf32>
      %y = stablehlo.maximum %biased, %zero : tensor<4x3xf32>""",
}


def dense(graph, operands, activation, method="static_range_ptq { }"):
    graph.functions.append(
        f"""func.func private @composite_dense(%x: tensor<4x5xf32>, %w: tensor<5x3xf32>, %b: tensor<3xf32>)
            -> tensor<4x3xf32> {{
          %sums = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
            : (tensor<4x5xf32>, tensor<5x3xf32>) -> tensor<4x3xf32>
          %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<3xf32>) -> tensor<4x3xf32>
          {ACTIVATIONS[activation]}
          return %y : tensor<4x3xf32>
        }}"""
    )
    attributes = f'_entry_function = @composite_dense, _quantization_method = "{method}"'
    return graph.op(
        "tf.XlaCallModule", operands, [4, 3], "f32", attributes + ', _tfl_quant_trait = "fully_quantizable"'
    )


def stats(graph, value, shape, low, high):
    return graph.op("quantization.stats", [value], shape, "f32", f"layerStats = dense<[{low}, {high}]> : tensor<2xf32>")


def pair(graph, value, shape, element):
    stored = graph.op("quantfork.qcast", [value], shape, f"!quant.uniform<{element}>")
    return graph.op("quantfork.dcast", [stored], shape)


@pytest.fixture
def arrays(graph):
    return np.tanh(graph.normal(4, 5)), graph.normal(5, 3) * np.float32([1, 0.1, 0.5]), graph.normal(3)


def calibrated_layer(graph, arrays, activation):
    x = stats(graph, graph.input(arrays[0]), [4, 5], -1.0, 1.0)
    return stats(graph, dense(graph, [x, *map(graph.constant, arrays[1:])], activation), [4, 3], -5.0, 5.0)


def stored_scales(graph, storage):
    found = re.search(rf"uniform<{storage}:f32(?::\d, \{{|, )([^}}>]*)", graph.text)
    return np.array(found[1].split(","), "f8")


@pytest.mark.parametrize(("activation", "step", "zero_point"), [("none", 10 / 255, -1), ("relu", 5 / 255, -128)])
def test_calibrated_layer_follows_the_integer_arithmetic(graph, arrays, activation, step, zero_point):
    x, weights, bias = arrays
    result = graph.op("stablehlo.reshape", [calibrated_layer(graph, arrays, activation)], [12])
    before, after = graph.apply(result, CALIBRATED)
    scales = np.abs(weights).max(0) / 127
    np.testing.assert_allclose(stored_scales(graph, "i8<-127:127>"), scales, rtol=1e-6)
    np.testing.assert_allclose(stored_scales(graph, "i32"), scales * 2 / 255, rtol=1e-6)
    sums = np.clip(np.round(x * 127.5), -127, 128) @ np.round(weights / scales) + np.round(bias / scales * 127.5)
    wanted = np.clip(np.round(sums * scales / 127.5 / step), -128 - zero_point, 127 - zero_point) * step
    np.testing.assert_allclose(after, wanted.ravel(), atol=1e-5)
    np.testing.assert_allclose(after, before, atol=2 * step)
    assert graph.ops[:4] == ["uniform_quantize", "call", "reshape", "uniform_dequantize"]
    assert sorted(graph.ops[4:]) == ["add", "broadcast_in_dim", "dot_general", "uniform_quantize"]


def test_one_scale_for_all_weights(graph, arrays):
    flag = "--tf-stablehlo-quantize-composite-functions=enable-per-channel-quantized-weight=false"
    np.testing.assert_allclose(*graph.apply(calibrated_layer(graph, arrays, "none"), flag), atol=0.08)
    np.testing.assert_allclose(stored_scales(graph, "i8<-127:127>"), [np.abs(arrays[1]).max() / 127], rtol=1e-6)


def test_sums_can_be_dequantized_directly(graph, arrays):
    flag = f"{CALIBRATED}=merge-fusion-with-dequantize=true"
    np.testing.assert_allclose(*graph.apply(calibrated_layer(graph, arrays, "relu"), flag), atol=0.03)
    assert graph.ops[:2] == ["uniform_quantize", "call"] and graph.ops[-2:] == ["uniform_dequantize", "maximum"]


def test_weight_only(graph, arrays):
    x, weights, bias = arrays
    method = "weight_only_ptq {input_quantized_types {key: 1, value {dimension_specs {}}}}"
    result = dense(graph, [graph.input(x), graph.constant(weights), graph.constant(bias)], "none", method)
    scales = np.abs(weights).max(0) / 127
    wanted = x @ (np.round(weights / scales) * scales) + bias
    np.testing.assert_allclose(graph.apply(result, CALIBRATED)[1], wanted, atol=1e-5)
    assert graph.ops == ["call", "dot_general", "broadcast_in_dim", "add"]


def test_without_a_range_the_layer_stays_float(graph, arrays):
    result = dense(graph, [graph.input(arrays[0]), *map(graph.constant, arrays[1:])], "none")
    np.testing.assert_allclose(*graph.apply(stats(graph, result, [4, 3], -5.0, 5.0), CALIBRATED), atol=1e-6)
    assert "quant.uniform" not in graph.text and "callee = @composite_dense" in graph.text


def test_range_must_be_in_order(graph):
    assert "expected finite ends" in graph.refusal(
        stats(graph, graph.input(graph.normal(2)), [2], 1.0, 0.0), CALIBRATED
    )


def between_casts(graph, arrays, output):
    x = pair(graph, graph.input(arrays[0].T), [5, 4], "i8:f32, 0.0078125:3")
    x = graph.op("stablehlo.transpose", [x], [4, 5], "f32", "permutation = array<i64: 1, 0>")
    operands = [
        pair(graph, x, [4, 5], "i8:f32, 0.0078125:3"),
        pair(graph, graph.constant(arrays[1]), [5, 3], "i8<-127:127>:f32, 0.03125"),
        pair(graph, graph.constant(arrays[2]), [3], "i32:f32, 0.000244140625"),
    ]
    return pair(graph, dense(graph, operands, "relu"), [4, 3], output)


@pytest.mark.parametrize(("zero_point", "clamps"), [(-128, False), (0, True)])
def test_casts_fold_without_changing_a_bit(graph, arrays, zero_point, clamps):
    result = between_casts(graph, arrays, f"i8:f32, 0.03125:{zero_point}")
    np.testing.assert_array_equal(*graph.apply(result, "--stablehlo-quantize"))
    assert graph.ops[:6] == ["qcast", "transpose", "qcast", "qcast", "call", "dcast"]
    assert ("maximum" in graph.ops) == clamps and "composite_dense" not in graph.text


def test_entry_function_must_exist(graph, arrays):
    result = between_casts(graph, arrays, "i8:f32, 0.5")
    graph.functions.clear()
    assert "not a function of this module" in graph.refusal(result, "--tf-stablehlo-quantize")
