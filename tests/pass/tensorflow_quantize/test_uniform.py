"""The tf.Uniform* ops against NumPy, as they are and as MHLO. Scales are powers of two, so sums are exact."""

import numpy as np
import pytest

FLAG = "--quant-convert-tf-quant-ops-to-mhlo"
QINT8, QINT32 = "!tf_type.qint8", "!tf_type.qint32"


def parameters(graph, scales, zero_points):
    return [graph.constant(scales, "f4"), graph.constant(zero_points, "i4")]


def stored(graph, array, element=QINT8):
    content = "".join(f"\\{byte:03o}" for byte in array.tobytes())
    message = f'tftensor$dtype: DT_{element.split(".")[1].upper()} tensor_content: "{content}"'
    kind = f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"
    value = f'value = #tf_type<tensor_proto : "0x{message.encode().hex()}"> : {kind}'
    return graph.op("tf.Const", [], array.shape, element, value)


def rounded(x, scale, zero_point, bits=8):
    limit = 2 ** (bits - 1)
    return (np.clip(np.round(x / scale + zero_point), -limit, limit - 1) - zero_point) * scale


def expect(graph, result, wanted, op):
    for found in graph.apply(result, FLAG):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5)
    assert f'"{op}"' in graph.text and "tf.Uniform" not in graph.text and "stablehlo" not in graph.text


def test_dot_and_requantize(graph):
    x, weights = graph.normal(2, 5), graph.bytes(5, 3)
    left, sums, narrow = parameters(graph, 2**-5, 5), parameters(graph, 2**-12, 0), parameters(graph, 2**-4, -10)
    y = graph.op("tf.UniformQuantize", [graph.input(x), *left], [2, 5], QINT8)
    operands = [y, stored(graph, weights), *left, *parameters(graph, 2**-7, 0), *sums]
    y = graph.op("tf.UniformQuantizedDot", operands, [2, 3], QINT32)
    y = graph.op("tf.UniformRequantize", [y, *sums, *narrow], [2, 3], QINT8)
    wanted = rounded(rounded(x, 2**-5, 5) @ (weights * 2**-7), 2**-4, -10)
    expect(graph, graph.op("tf.UniformDequantize", [y, *narrow], [2, 3]), wanted, "mhlo.dot")


def test_hybrid_dot_with_a_zero_point(graph):
    x, weights = graph.normal(2, 5), graph.bytes(5, 3)
    operands = [graph.input(x), stored(graph, weights), *parameters(graph, 0.25, 3)]
    expect(graph, graph.op("tf.UniformQuantizedDotHybrid", operands, [2, 3]), x @ ((weights - 3.0) / 4), "mhlo.dot")


@pytest.mark.parametrize(
    ("padding", "low", "high"), [('"SAME"', 1, 1), ('"EXPLICIT", explicit_padding = [2, 0]', 2, 0)]
)
def test_convolution_with_a_scale_for_each_channel(graph, padding, low, high):
    x, kernel, scales = graph.normal(1, 2, 5), graph.bytes(3, 2, 3), np.array([0.5, 0.25, 0.125])
    left, sums = parameters(graph, 2**-5, -7), parameters(graph, scales / 32, [0, 0, 0])
    y = graph.op("tf.UniformQuantize", [graph.input(x), *left], x.shape, QINT8)
    operands = [y, stored(graph, kernel), *left, *parameters(graph, scales, [0, 0, 0]), *sums]
    attributes = f"padding = {padding}, window_strides = [2], rhs_quantization_axis = 0, output_quantization_axis = 1"
    y = graph.op("tf.UniformQuantizedConvolution", operands, [1, 3, 3], QINT32, attributes)
    padded = np.pad(rounded(x, 2**-5, -7), [(0, 0), (0, 0), (low, high)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=2)[:, :, ::2]
    result = graph.op("tf.UniformDequantize", [y, *sums], [1, 3, 3], "f32", "quantization_axis = 1")
    expect(graph, result, np.einsum("bipk,oik,o->bop", windows, kernel, scales), "mhlo.convolution")


@pytest.mark.parametrize("scales", [0.125, [0.125, 0.5, 0.25]])
def test_add_and_clip(graph, scales):
    x, bias, axis = graph.normal(4, 3), np.array([3, -2, 1], "i4"), np.ndim(scales) * 2 - 1
    own = parameters(graph, scales, np.zeros_like(scales))
    y = graph.op("tf.UniformQuantize", [graph.input(x), *own], x.shape, QINT32, f"quantization_axis = {axis}")
    axes = f"lhs_quantization_axis = {axis}, rhs_quantization_axis = {min(axis, 0)}, output_quantization_axis = {axis}"
    y = graph.op("tf.UniformQuantizedAdd", [y, stored(graph, bias, QINT32), *own * 3], x.shape, QINT32, axes)
    ends = [graph.op("tf.Cast", [graph.constant(end, "i4")], [], QINT32) for end in (-2, 4)]
    y = graph.op("tf.UniformQuantizedClipByValue", [y, *ends, *own], x.shape, QINT32, f"quantization_axis = {axis}")
    result = graph.op("tf.UniformDequantize", [y, *own], x.shape, "f32", f"quantization_axis = {axis}")
    expect(graph, result, np.clip(np.round(x / scales) + bias, -2, 4) * scales, "chlo.broadcast_add")


def test_scales_must_be_constant(graph):
    operands = [graph.input(graph.normal(2)), graph.input(np.array(1, "f4")), graph.constant(0, "i4")]
    assert "needs constant scales" in graph.refusal(graph.op("tf.UniformQuantize", operands, [2], QINT8), FLAG)


def test_constant_as_a_graph_file_holds_it(graph):
    listed = "080b3a03017f05"  # dtype: DT_QINT8, int_val: [1, 127, 5]
    value = f'value = #tf_type<tensor_proto : "0x{listed}"> : tensor<3x{QINT8}>'
    operands = [graph.op("tf.Const", [], [3], QINT8, value), *parameters(graph, 0.5, 1)]
    expect(graph, graph.op("tf.UniformDequantize", operands, [3]), [0, 63, 2], "mhlo.uniform_dequantize")
