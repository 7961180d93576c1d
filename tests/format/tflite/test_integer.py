"""Element-wise ops and softmax on quantized tensors, which are fixed-point arithmetic and tables, against float64."""

import re
from pathlib import Path

import numpy as np
import pytest
from graphs import NONE, RELU6, Scale, assert_close, stored

# Those of two operands and of the result. The last has sums that mostly cancel or saturate.
SCALES = {
    "int8": ("int8", Scale(0.04, -20), Scale(0.07, 11), Scale(0.1, -50)),
    "uint8": ("uint8", Scale(0.04, 255), Scale(0.07, 0), Scale(0.1, 128)),
    "int16": ("int16", Scale(0.00023), Scale(0.00031), Scale(0.00037)),
    "steep": ("int16", Scale(0.01), Scale(0.01003), Scale(0.0003)),
}
ARITHMETIC = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}
FUNCTIONS = {
    "EXP": ((), np.exp),
    "GELU": ((True,), lambda x: x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2),
    "HARD_SWISH": ((), lambda x: x * np.clip(x + 3, 0, 6) / 6),
    "LEAKY_RELU": ((0.3,), lambda x: np.where(x < 0, 0.3 * x, x)),
    "LOGISTIC": ((), lambda x: 1 / (1 + np.exp(-x))),
    "RELU6": ((), lambda x: np.clip(x, 0, 6)),
    "RELU_N1_TO_1": ((), lambda x: np.clip(x, -1, 1)),
    "TANH": ((), np.tanh),
}


def spanning(dtype, count):
    return np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, count).astype(dtype)


@pytest.mark.parametrize("scheme", SCALES)
def test_arithmetic(graph, run, scheme):
    dtype, first, second, result = SCALES[scheme]
    x = spanning(dtype, 61)
    operands = [graph.input([61, 1], dtype, first), graph.input([61], dtype, second)]
    cases = [(name, activation) for name in ARITHMETIC for activation in (NONE, RELU6)[: 1 + (scheme == "int8")]]
    for name, activation in cases:
        graph.op(name, operands, [graph.output([61, 61], dtype, result)], activation)
    for (name, activation), found in zip(cases, run(graph, x[:, None], x), strict=True):
        real = ARITHMETIC[name](first.real(x)[:, None], second.real(x))
        assert_close(found, result.store(np.clip(real, 0, 6) if activation else real, dtype))


@pytest.mark.parametrize(("dtype", "zero"), [("int8", -28), ("uint8", 100), ("int16", 0)])
@pytest.mark.usefixtures("beyond_litert")
def test_activations(graph, run, dtype, zero):
    count = 1 << np.iinfo(dtype).bits
    x, scale, result = spanning(dtype, min(count, 5003)), Scale(12 / count, zero), Scale(3 / count, zero)
    image = graph.input(x.shape, dtype, scale)
    for name, (options, _) in FUNCTIONS.items():
        graph.op(name, [image], [graph.output(x.shape, dtype, result)], *options)
    for (_, function), found in zip(FUNCTIONS.values(), run(graph, x), strict=True):
        assert_close(found, result.store(function(scale.real(x)), dtype))


@pytest.mark.usefixtures("beyond_litert")
def test_a_curve_too_steep_to_interpolate(graph, run):
    x, scale, result = np.arange(1, 400, dtype=np.int16), Scale(0.001), Scale(0.001)
    graph.op("RSQRT", [graph.input(x.shape, "int16", scale)], [graph.output(x.shape, "int16", result)])
    assert_close(run(graph, x)[0], result.store(scale.real(x) ** -0.5, "int16"))


@pytest.mark.parametrize(("length", "beta"), [(7, 0.5), (7, -1.0), (3000, 1.0)])
@pytest.mark.parametrize(("dtype", "scale", "result"), [
    ("int8", Scale(0.04, -20), Scale(2**-8, -128)),
    ("int16", Scale(0.0002), Scale(2**-15)),
])  # fmt: skip
@pytest.mark.usefixtures("beyond_litert")
def test_softmax(graph, run, random, length, beta, dtype, scale, result):
    x, limits = stored(random, (4, length), dtype), np.iinfo(dtype)
    x[0], x[1, 1:], x[1, 0] = limits.max, limits.min, limits.max
    graph.op("SOFTMAX", [graph.input(x.shape, dtype, scale)], [graph.output(x.shape, dtype, result)], beta)
    powers = np.exp(beta * scale.real(x))
    assert_close(run(graph, x)[0], result.store(powers / powers.sum(1, keepdims=True), dtype))


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_floats_only_scale_a_final_result(graph, tensel, dtype):
    def lowered(*ops):
        for name, count, options in ops:
            graph.op(name, [image] * count, [graph.output([64], dtype, Scale(0.03))], *options)
        Path("model.tflite").write_bytes(graph.model.contents())
        return tensel("opt", "model.tflite", "--legalize-tflite").stdout

    image = graph.input([64], dtype, Scale(0.02))
    assert "f32" not in lowered(("ADD", 2, ()), ("SUB", 2, ()), *((name, 1, row[0]) for name, row in FUNCTIONS.items()))
    text = lowered(("MUL", 2, ()), ("SOFTMAX", 1, (1.0,)))
    assert "exponential" not in text and not re.search(rf"x{dtype.replace('int', 'i')}>\) -> tensor<\w*f32>", text)
