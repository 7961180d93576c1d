"""Arithmetic, activations, normalizations and reductions, against NumPy."""

import math

import numpy as np


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_broadcasting_and_fused_activation(expect, normal):
    x, y = normal(3, 1, 4) * 5, normal(2, 1)
    expect(x - y, "tf.Sub", x, y)
    expect(np.clip(x + y, 0, 6), "tfl.add", x, y, fused_activation_function="RELU6")
    expect(np.clip(x * y, -1, 1), "tfl.mul", x, y, fused_activation_function="RELU_N1_TO_1")
    expect(x <= y, "tfl.less_equal", x, y)
    expect(np.where(x >= 0, x, x * y), "tfl.prelu", x, y)


def test_division_rounds_down(expect):
    x, y = np.int32([[-7], [7], [6]]), np.int32([2, -2, 3])
    expect(x // y, "tf.FloorDiv", x, y)
    expect(x % y, "tfl.floor_mod", x, y)
    expect(np.float32([0, 2]), "tf.DivNoNan", np.float32([1, 4]), np.float32([0, 2]))
    expect(np.int32([-1, 2]), "tf.RightShift", np.int32([-8, 8]), np.int32([40, 2]))


def test_select_and_cast(expect, normal):
    rows, x, y = np.array([True, False]), normal(2, 2), normal(2, 2)
    expect(np.where(rows[:, None], x, y), "tf.Select", rows, x, y)
    expect(np.where(rows, x, y), "tf.SelectV2", rows, x, y)
    expect(np.uint8([1, 44]), "tf.Cast", np.float32([1.9, 300]))
    expect(np.int32([0, 1, 2]), "tfl.bucketize", np.float32([-1, 0, 5]), boundaries=[0.0, 2.0])


def test_only_a_scalar_is_false_for_being_zero(expect):
    expect(np.False_, "tf.ToBool", np.array(0, "i4"))
    expect(np.True_, "tf.ToBool", np.int32([0]))
    expect(np.False_, "tf.ToBool", np.int32([]))


def test_activations(expect, normal):
    x = normal(3, 5) * 3
    expect(softmax(x * 0.5), "tfl.softmax", x, beta=0.5)
    expect(np.log(softmax(x)), "tf.LogSoftmax", x)
    expect(x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2, "tfl.gelu", x)
    expect(x * np.clip(x + 3, 0, 6) / 6, "tfl.hard_swish", x)
    expect(np.where(x < 0, np.expm1(x), x), "tf.Elu", x)
    expect(np.float32([0, math.log(2), 200]), "tf.Softplus", np.float32([-200, 0, 200]))
    expect(x / np.linalg.norm(x, axis=1, keepdims=True), "tfl.l2_normalization", x)
    # The range moves to [-1, 2], whose levels are the integers.
    expect(np.float32([-1, 0, 1, 2]), "tfl.fake_quant", np.float32([-9, 0.4, 0.6, 9]), min=-1.2, max=1.8, num_bits=2)


def test_normalizations(expect, normal):
    x, scale, offset, mean, variance = normal(2, 3, 2, 4), normal(4), normal(4), normal(4), normal(4) ** 2
    energy = np.stack([(x[..., max(i - 1, 0) : i + 2] ** 2).sum(-1) for i in range(4)], -1)
    expect(x / (2 + 0.5 * energy) ** 0.75, "tf.LRN", x, depth_radius=1, bias=2.0, alpha=0.5, beta=0.75)
    result = (x - mean) / np.sqrt(variance + 0.01) * scale + offset
    operands = (x, scale, offset, mean, variance)
    expect((result, mean, variance, mean, variance), "tf.FusedBatchNorm", *operands, is_training=False, epsilon=0.01)


def test_reductions(expect, normal):
    x = normal(2, 5, 3)
    expect(x.sum((0, 2), keepdims=True), "tf.Sum", x, [-1, 0, 2], keep_dims=True)
    expect(x.mean(1), "tfl.mean", x, 1)
    expect(np.int32(-3), "tf.Max", np.int32([-5, -3]), 0)
    expect(np.uint8(200), "tf.Mean", np.uint8([199, 202]), 0)
    expect(np.int64([1, 2]), "tf.ArgMax", np.float32([[0, 3, 3], [np.nan, 1, 2]]), 1)
    expect(np.cumsum(x[:, ::-1], 1)[:, ::-1] - x, "tfl.cumsum", x, 1, exclusive=True, reverse=True)


def test_gradients(expect, normal):
    x, slope = normal(4, 1, 1, 2) * 4, normal(4, 1, 1, 2)
    expect(slope / np.cosh(x) ** 2, "tf.TanhGrad", np.tanh(x), slope)
    expect(slope * (x > 0) * (x < 6), "tf.Relu6Grad", slope, x)
    expect(slope / (1 + np.exp(-x)), "tf.SoftplusGrad", slope, x)
    # Scaling or shifting a batch does not change its normal form, so a slope along either has no effect.
    mean, variance, nothing = x.mean((0, 1, 2)), x.var((0, 1, 2)), np.zeros(0)
    results = np.zeros_like(x), 4 * variance**0.5, 4 * mean, nothing, nothing
    expect(results, "tf.FusedBatchNormGrad", x, x, np.ones(2, "f4"), mean, variance, epsilon=0.0)
