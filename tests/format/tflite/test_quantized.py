"""Quantized ops against the same arithmetic on real numbers, in float64. Rounding may differ by one step."""

import json
from pathlib import Path

import numpy as np
import pytest
from graphs import NONE, RELU, RELU6, SAME, VALID, Scale, assert_close, integers, stored
from numpy.testing import assert_allclose, assert_array_equal

# The type and scale of inputs, then those of weights, and the type of the bias.
SCHEMES = {
    "int8": ("int8", Scale(0.05, -7), "int8", Scale([0.01, 0.02, 0.015, 0.005]), "int32"),
    "uint8": ("uint8", Scale(0.05, 131), "uint8", Scale(0.01, 117), "int32"),
    "16x8": ("int16", Scale(0.0002), "int8", Scale([0.01, 0.02, 0.015, 0.005]), "int64"),
}
X, Y = Scale(0.04, -20), Scale(0.07, 11)


def nibbles(weights):
    pairs = weights.reshape(-1, 2).view(np.uint8) & 15
    return (pairs[:, 0] | pairs[:, 1] << 4).tobytes()


def windows(x, stride=1, padding=0):
    """The 3x3 windows of an image with SAME padding and odd sizes."""
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=padding)
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]


def depthwise(x, weights):
    return np.einsum("bhwcyx,yxc->bhwc", windows(x.repeat(2, 3)), weights[0])


def transposed(x, weights):
    spread = np.zeros((1, 9, 9, x.shape[3]))
    spread[:, ::2, ::2] = x
    return np.einsum("bhwcyx,oyxc->bhwo", windows(spread), weights[:, ::-1, ::-1])


# The weights' shape and axis of outputs, the options, and the real operation.
LAYERS = {
    "CONV_2D": ((4, 3, 3, 2), 0, (SAME, 2, 2, RELU), lambda x, w: np.einsum("bhwcyx,oyxc->bhwo", windows(x, 2), w)),
    "DEPTHWISE_CONV_2D": ((1, 3, 3, 4), 3, (SAME, 1, 1, 2, RELU), depthwise),
    "FULLY_CONNECTED": ((4, 10), 0, (RELU,), lambda x, w: x.reshape(-1, 10) @ w.T),
    "TRANSPOSE_CONV": ((4, 3, 3, 2), 0, (SAME, 2, 2, RELU), transposed),
}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", LAYERS)
def test_layers(graph, run, random, name, scheme):
    dtype, x_scale, weight_type, weight_scale, bias_type = SCHEMES[scheme]
    shape, axis, options, operation = LAYERS[name]
    weight_scale = Scale(weight_scale.scale, weight_scale.zero, axis)
    bias_scale = Scale(np.float32(weight_scale.scale) * np.float32(x_scale.scale))
    x, weights = stored(random, (1, 5, 5, 2), dtype), stored(random, shape, weight_type)
    bias = random.integers(-3000, 3000, 4).astype(bias_type)
    real = np.maximum(operation(x_scale.real(x), weight_scale.real(weights)) + bias * bias_scale.scale, 0)
    result = Scale(x_scale.scale * 3, x_scale.zero)

    operands = [graph.input(x.shape, dtype, x_scale), graph.constant(weights, weight_scale)]
    if name == "TRANSPOSE_CONV":
        operands = [graph.constant(integers(real.shape)), *reversed(operands)]
    graph.op(name, [*operands, graph.constant(bias, bias_scale)], [graph.output(real.shape, dtype, result)], *options)
    assert_close(run(graph, x)[0], result.store(real, dtype))


@pytest.mark.parametrize(("dtype", "zero", "depth"), [("int8", 127, 512), ("uint8", 255, 512), ("int16", 0, 2048)])
def test_sums_are_exact_at_the_extremes(graph, run, dtype, zero, depth):
    """Each sum is enormous, and the bias takes all of it off but a little."""
    x = np.full((8, depth), np.iinfo(dtype).min, dtype)
    weights = np.tile(np.int8([[-128], [127]]), (8, depth))
    little = np.arange(-8, 8)
    bias = little - (x[0].astype(int) - zero) @ weights.T.astype(int)
    is_legacy = dtype == "uint8"
    weights = (weights.astype(int) + 128).astype(dtype) if is_legacy else weights
    operands = [
        graph.input(x.shape, dtype, Scale(1, zero)),
        graph.constant(weights, Scale(1, 128 * is_legacy)),
        graph.constant(bias.astype("int64" if dtype == "int16" else "int32"), Scale(1)),
    ]
    graph.op("FULLY_CONNECTED", operands, [graph.output([8, 16], dtype, Scale(1, 100 * is_legacy))])
    assert_array_equal(run(graph, x)[0], np.tile(little + 100 * is_legacy, (8, 1)))


def test_convolution_is_compiled_on_integers(graph, tensel, random):
    operands = [graph.input([1, 5, 5, 2], "int8", X), graph.constant(stored(random, (4, 3, 3, 2), "int8"), Scale(0.1))]
    graph.op("CONV_2D", operands, [graph.output([1, 5, 5, 4], "int8", Y)], SAME, 1, 1)
    Path("model.tflite").write_bytes(graph.model.contents())
    assert "(tensor<1x7x7x2xi8>, tensor<4x3x3x2xi8>) -> tensor<1x5x5x4xi32>" in (
        tensel("opt", "model.tflite", "--legalize-tflite").stdout
    )
    assert json.loads(tensel("bench", "model.tflite", "--json", "--seconds", 0.01).stdout)["evaluator_ops"] == 0


def test_product_of_two_activations(graph, run, random):
    x, y, result = stored(random, (2, 3, 8), "int8"), stored(random, (2, 5, 8), "int8"), Scale(1.5, 3)
    operands = [graph.input(x.shape, "int8", X), graph.input(y.shape, "int8", Y)]
    graph.op("BATCH_MATMUL", operands, [graph.output([2, 3, 5], "int8", result)], False, True)
    assert_close(run(graph, x, y)[0], result.store(X.real(x) @ Y.real(y).swapaxes(1, 2), "int8"))


@pytest.mark.parametrize(
    ("name", "asymmetric"), [("FULLY_CONNECTED", False), ("FULLY_CONNECTED", True), ("CONV_2D", True)]
)
@pytest.mark.parametrize("bits", [4, 8])
def test_float_inputs_with_integer_weights(graph, run, random, name, asymmetric, bits):
    shape, _, options, operation = LAYERS[name]
    x, scale = random.uniform(-1, 2, (2, 5, 5, 2)).astype(np.float32), SCHEMES["int8"][3]
    x[1] = 0
    weights = stored(random, shape, "int8") >> (8 - bits)
    data = weights.tobytes() if bits == 8 else nibbles(weights)
    bias = np.float32([1, 2, 3, 4])
    real = np.maximum(operation(x, scale.real(weights)) + bias, 0)
    operands = [graph.input(x.shape), graph.tensor(shape, f"int{bits}", scale, data), graph.constant(bias)]
    options = (RELU, 0, False, asymmetric) if name == "FULLY_CONNECTED" else options
    graph.op(name, operands, [graph.output(real.shape)], *options)
    # Each input is off by at most half a step.
    assert_allclose(run(graph, x)[0], real, atol=operation(np.full(x.shape, 1 / 127), abs(scale.real(weights))).max())


@pytest.mark.parametrize(("block", "has_zero_points"), [((1, 32), False), ((1, 32), True), ((4, 24), True)])
@pytest.mark.usefixtures("beyond_litert")
def test_weights_with_a_scale_for_each_block(graph, run, random, block, has_zero_points):
    x, weights = random.uniform(-1, 1, (2, 64)).astype(np.float32), random.integers(-8, 8, (42, 64), np.int8)
    counts = -(-np.array(weights.shape) // block)
    scales = random.uniform(0.1, 1, counts).astype(np.float16)
    zeros = random.integers(-3, 4, counts, np.int8) * has_zero_points
    image = graph.input(x.shape)
    details = {0: graph.constant(scales), 1: graph.constant(zeros) if has_zero_points else -1}
    details |= {2: block[1]} if block[0] == 1 else {3: integers(block)}
    matrix = graph.tensor(weights.shape, "int4", None, nibbles(weights), fields={4: {4: np.uint8(2), 5: details}})
    graph.op("FULLY_CONNECTED", [image, matrix], [graph.output([2, 42])])
    graph.op("EMBEDDING_LOOKUP", [graph.constant(integers([41, 2])), matrix], [graph.output([2, 64])])
    scales, zeros = (np.kron(numbers, np.ones(block))[:42, :64] for numbers in (scales, zeros))
    real = (weights - zeros) * scales
    product, rows = run(graph, x)
    assert_allclose(product, x @ real.T, atol=1e-4)
    assert_array_equal(rows, real[[41, 2]])


def test_shuffled_weights(graph, run, random):
    x, weights = stored(random, (4, 32), "uint8"), stored(random, (8, 32), "uint8")
    scale, result = Scale(1 / 128, 128), Scale(2**-12)
    shuffled = (weights ^ 128).reshape(2, 4, 2, 16).swapaxes(1, 2).reshape(weights.shape)
    bias = graph.constant(np.zeros(8, np.int32), Scale(2**-14))
    outputs = [graph.output([4, 8], "int16", result), graph.tensor(x.shape, "uint8", scale)]
    operands = [graph.input(x.shape, "uint8", scale), graph.constant(shuffled, scale), bias]
    graph.op("FULLY_CONNECTED", operands, outputs, NONE, 1)
    assert_close(run(graph, x)[0], result.store(scale.real(x) @ scale.real(weights).T, "int16"))


def test_mean(graph, run, random):
    x, result = stored(random, (2, 5, 5, 3), "int8"), Scale(0.01, -60)
    operands = [graph.input(x.shape, "int8", X), graph.constant(integers([1, -2]))]
    graph.op("MEAN", operands, [graph.output([2, 3], "int8", result)])
    assert_close(run(graph, x)[0], result.store(X.real(x).mean((1, 2)), "int8"))


def test_pools_leave_out_the_padding(graph, run, random):
    x = stored(random, (1, 5, 5, 3), "int8")
    image = graph.input(x.shape, "int8", X)
    graph.op("AVERAGE_POOL_2D", [image], [graph.output([1, 3, 3, 3], "int8", X)], SAME, 2, 2, 3, 3, NONE)
    graph.op("MAX_POOL_2D", [image], [graph.output([1, 1, 1, 3], "int8", X)], VALID, 1, 1, 5, 5, RELU6)
    means, largest = run(graph, x)
    exact = np.nanmean(windows(x.astype(float), 2, np.nan), (4, 5))
    assert_array_equal(means, np.trunc(exact + np.copysign(0.5, exact)))
    assert_array_equal(largest, np.clip(x.max((1, 2), keepdims=True), -20, 127))


def test_padding_is_the_zero_point(graph, run):
    x = np.int8([[[[-128], [127]]]])
    image = graph.input(x.shape, "int8", X)
    amounts = [[0, 0], [0, 0], [1, 1], [0, 0]]
    graph.op("PAD", [image, graph.constant(integers(amounts))], [graph.output([1, 1, 4, 1], "int8", X)])
    operands = [image, graph.constant(integers([1, 2])), graph.constant(integers(amounts[1:3]))]
    graph.op("SPACE_TO_BATCH_ND", operands, [graph.output([2, 1, 2, 1], "int8", X)])
    padded, batched = run(graph, x)
    assert padded.ravel().tolist() == [-20, -128, 127, -20]
    assert batched.ravel().tolist() == [-20, 127, -128, -20]


def test_concatenation_rescales(graph, run, random):
    x, scales = stored(random, (8,), "uint8"), [Scale(0.1, 128), Scale(0.05, 30)]
    operands = [graph.input(x.shape, "uint8", scale) for scale in scales]
    graph.op("CONCATENATION", operands, [graph.output([16], "uint8", scales[0])], 0)
    assert_close(run(graph, x, x)[0], scales[0].store(np.concatenate([scale.real(x) for scale in scales]), "uint8"))


def test_embedding_with_a_scale_for_each_row(graph, run, random):
    table, scale, rows = stored(random, (4, 3), "int8"), SCHEMES["int8"][3], integers([3, 0, 3])
    graph.op("EMBEDDING_LOOKUP", [graph.input([3], "int32"), graph.constant(table, scale)], [graph.output([3, 3])])
    assert_allclose(run(graph, rows)[0], scale.real(table)[rows], rtol=1e-6)
