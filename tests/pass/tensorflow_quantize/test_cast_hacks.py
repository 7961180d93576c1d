"""Products of bytes give exactly the sums that the widened ones did."""

import numpy as np
import pytest

FLAG = "--quant-replace-cast-hacks-with-tf-xla-ops"


def widened(graph, shape, zero_point, constant=False, declared=None):
    array, declared = graph.bytes(*shape), declared or shape
    x = graph.op("tf.Identity", [graph.constant(array)], shape, "i8") if constant else graph.input(array, declared)
    x = graph.op("tf.Cast", [x], declared, "i32")
    return graph.op("tf.Sub", [x, graph.constant(zero_point, "i4")], declared, "i32")


def expect(graph, result, op):
    before, after = graph.apply(result, FLAG)
    np.testing.assert_array_equal(after, before, strict=True)
    assert op in graph.ops and before.any()


@pytest.mark.parametrize(("zero_points", "constant"), [((-5, 0), True), ((4, -9), False), ((0, 7), False)])
@pytest.mark.parametrize(
    ("name", "left", "right", "output", "attributes"),
    [
        ("MatMul", [4, 2], [3, 4], [2, 3], "transpose_a = true, transpose_b = true"),
        ("BatchMatMulV2", [2, 1, 5, 4], [3, 4, 2], [2, 3, 5, 2], ""),
        ("Einsum", [2, 3, 4], [5, 4, 2], [5, 2, 3], 'equation = "abc,dca->dab"'),
    ],
)
def test_products(graph, name, left, right, output, attributes, zero_points, constant):
    operands = [widened(graph, left, zero_points[0]), widened(graph, right, zero_points[1], constant)]
    expect(graph, graph.op(f"tf.{name}", operands, output, "i32", attributes), "XlaDotV2")


def test_product_of_unknown_sizes(graph):
    left = widened(graph, [2, 4, 5], 3, declared=["?", "?", "?"])
    right = widened(graph, [4, 3], -2, declared=["?", 3])
    expect(graph, graph.op("tf.BatchMatMulV2", [left, right], ["?", "?", 3], "i32", "adj_x = true"), "XlaDotV2")


@pytest.mark.parametrize(
    ("zero_point", "declared", "output", "attributes"),
    [
        (-128, None, [1, 3, 6, 2], 'padding = "SAME", strides = [1, 2, 1, 1]'),
        (0, None, [1, 5, 6, 2], 'padding = "SAME", strides = [1, 1, 1, 1], dilations = [1, 2, 1, 1]'),
        (9, [1, "?", "?", 4], [1, "?", "?", 2], 'padding = "SAME", strides = [1, 3, 2, 1]'),
        (3, None, [1, 5, 7, 2], 'padding = "EXPLICIT", strides = [1, 1, 1, 1], explicit_paddings = [0,0,1,0,1,2,0,0]'),
    ],
)
def test_convolutions(graph, zero_point, declared, output, attributes):
    operands = [widened(graph, [1, 5, 6, 4], zero_point, declared=declared), widened(graph, [2, 3, 2, 2], 0, True)]
    expect(graph, graph.op("tf.Conv2D", operands, output, "i32", attributes), "XlaConvV2")


@pytest.mark.parametrize(
    ("name", "left", "right", "output"),
    [
        ("DepthwiseConv2dNative", [1, 4, 4, 3], [2, 2, 3, 2], [1, 4, 4, 6]),
        ("Conv3D", [1, 2, 3, 3, 2], [2, 2, 2, 2, 3], [1, 2, 3, 3, 3]),
    ],
)
def test_convolutions_in_floats(graph, name, left, right, output):
    operands = [graph.op("tf.Cast", [widened(graph, left, 7)], left)]
    operands.append(graph.op("tf.Cast", [widened(graph, right, 0, True)], right))
    sums = graph.op(f"tf.{name}", operands, output, "f32", f'padding = "SAME", strides = {[1] * len(left)}')
    expect(graph, graph.op("tf.Cast", [sums], output, "i32"), "XlaConvV2")


def test_kernel_with_a_zero_point_stays(graph):
    operands = [widened(graph, [1, 3, 3, 1], 1), widened(graph, [2, 2, 1, 1], 2, True)]
    attributes = 'padding = "VALID", strides = [1, 1, 1, 1]'
    expect(graph, graph.op("tf.Conv2D", operands, [1, 2, 2, 1], "i32", attributes), "Conv2D")


def test_after_inlining(graph):
    graph.functions.append(
        """func.func private @widen(%x: tensor<2x2xi8>) -> tensor<2x2xi32> {
          %0 = "tf.Cast"(%x) : (tensor<2x2xi8>) -> tensor<2x2xi32>
          return %0 : tensor<2x2xi32>
        }"""
    )
    x = graph.op("tf.PartitionedCall", [graph.input(graph.bytes(2, 2))], [2, 2], "i32", "f = @widen")
    np.testing.assert_array_equal(*graph.apply(graph.op("tf.MatMul", [x, x], [2, 2], "i32"), "--inline", FLAG))
    assert graph.ops == ["XlaDotV2"]
