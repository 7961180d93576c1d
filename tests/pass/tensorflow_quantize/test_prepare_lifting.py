"""The tidied graph computes what the original did."""

import re

import numpy as np
import pytest

FLAG = "--quant-prepare-lifting"
WINDOW = 'padding = "SAME", strides = [1, 1, 1, 1]'
PRODUCTS = {
    "Conv2D": ([1, 4, 4, 2], [2, 2, 2, 6], [1, 4, 4, 6], WINDOW),
    "DepthwiseConv2dNative": ([1, 4, 4, 2], [2, 2, 2, 3], [1, 4, 4, 6], WINDOW),
    "MatMul": ([3, 4], [4, 6], [3, 6], ""),
}


def expect(graph, result, ops, flag=FLAG):
    before, after = graph.apply(result, flag)
    np.testing.assert_allclose(after, before, rtol=1e-4, atol=1e-5)
    assert graph.ops == ops


def product(graph, name, weights=lambda value: value):
    left, right, shape, attributes = PRODUCTS[name]
    operands = [graph.input(graph.normal(*left)), weights(graph.constant(graph.normal(*right)))]
    return graph.op(f"tf.{name}", operands, shape, "f32", attributes), shape


def batch_norm(graph, x, shape, channels, attributes):
    vectors = [graph.normal(channels) for _ in range(3)] + [graph.normal(channels) ** 2]
    operands = [x, *map(graph.constant, vectors)]
    return graph.op("tf.FusedBatchNormV3", operands, shape, "f32", f"epsilon = 0.01 : f32, {attributes}", others=5)


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize("tail", ["BiasAdd Mul AddV2", "Sub Mul"])
def test_constants_fold_into_weights_and_bias(graph, name, tail):
    x, shape = product(graph, name)
    for step in tail.split():
        x = graph.op(f"tf.{step}", [x, graph.constant(graph.normal(6))], shape)
    expect(graph, x, [name, "BiasAdd"])


def test_batch_norm_folds(graph):
    x, shape = product(graph, "Conv2D", lambda value: graph.op("tf.Identity", [value], [2, 2, 2, 6]))
    x = graph.op("tf.StopGradient", [batch_norm(graph, x, shape, 6, "is_training = false")], shape)
    expect(graph, graph.op("tf.Identity", [x], shape), ["Conv2D", "BiasAdd", "Identity"])


@pytest.mark.parametrize(("training", "ops"), [("false", ["Mul", "AddV2"]), ("true", ["FusedBatchNormV3"])])
def test_batch_norm_with_channels_first(graph, training, ops):
    x = graph.input(graph.normal(2, 3, 3, 3))
    expect(graph, batch_norm(graph, x, [2, 3, 3, 3], 3, f'is_training = {training}, data_format = "NCHW"'), ops)


@pytest.mark.parametrize(("element", "rest"), [("i8<-127:127>:f32, 0.02", []), ("i8:f32, 0.02:7", ["Mul"])])
def test_factors_pass_through_symmetric_quantization(graph, element, rest):
    def simulate(value):
        stored = graph.op("quantization.qcast", [value], [2, 2, 2, 6], f"!quant.uniform<{element}>")
        return graph.op("quantization.dcast", [stored], [2, 2, 2, 6])

    x, shape = product(graph, "Conv2D", simulate)
    factors = graph.constant([2, -0.5, 0, 1, 3, -4], "f4")
    expect(graph, graph.op("tf.Mul", [factors, x], shape), ["qcast", "dcast", "Conv2D", *rest])


@pytest.mark.parametrize(
    ("equation", "ops"),
    [
        ("abc,cd->abd", "BatchMatMulV2"),
        ("abc,cde->abde", "Reshape BatchMatMulV2 Reshape"),
        ("acbe,aecd->abcd", "Transpose BatchMatMulV2 Transpose"),
        ("ab,b->a", "Reshape BatchMatMulV2 Reshape"),
        ("abc,cd->ad", "Einsum"),
    ],
)
def test_einsum(graph, equation, ops):
    left, right, output = ([" abcde".index(label) + 1 for label in part] for part in re.split(",|->", equation))
    operands = [graph.input(graph.normal(*left)), graph.input(graph.normal(*right))]
    expect(graph, graph.op("tf.Einsum", operands, output, "f32", f'equation = "{equation}"'), ops.split())


@pytest.mark.parametrize(("target", "op"), [("TF", "BatchMatMulV2"), ("XLA", "Einsum")])
def test_xla_keeps_einsum(graph, target, op):
    operands = [graph.input(graph.normal(2, 3, 4), ["?", 3, 4]), graph.constant(graph.normal(4, 5))]
    result = graph.op("tf.Einsum", operands, ["?", 3, 5], "f32", 'equation = "...a,ab->...b"')
    expect(graph, result, [op], f"{FLAG}=target-opset={target}")
