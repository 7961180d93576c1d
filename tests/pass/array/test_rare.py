"""Special functions, quantization by ranges, sparse indices, and the less common solvers and gradients."""

import math

import numpy as np


def test_incomplete_gamma_and_beta(expect):
    a, x = np.float32([1, 3, 3, 40, 2]), np.float32([0.5, 1, 9, 38, 0])
    upper = [
        sum(math.exp(-t) * t**k / math.factorial(k) for k in range(int(n))) for n, t in zip(a, x.tolist(), strict=True)
    ]
    expect(upper, "tf.Igammac", a, x)
    expect(1 - np.array(upper), "tf.Igamma", a, x)
    x = np.float32([0, 0.1, 0.6, 1])
    expect(np.arcsin(np.sqrt(x)) * 2 / np.pi, "tf.Betainc", 0.5, 0.5, x)
    expect(4 * x**3 - 3 * x**4, "tf.Betainc", 3.0, 2.0, x)


def test_bessel_and_running_log_sum(expect, normal):
    x = np.float32([0, -1.5, 19, 21, -60])
    expect(np.i0(np.float64(x)), "tf.BesselI0", x)
    x = normal(2, 5)
    totals = np.logaddexp.accumulate(x[:, :0:-1], axis=1)[:, ::-1]
    expect(np.c_[totals, [-np.inf] * 2], "tf.CumulativeLogsumexp", x, 1, exclusive=True, reverse=True)


def test_quantization_by_ranges(expect):
    levels = np.uint8([0, 64, 255])
    expect((levels, -1.0, 3.0), "tf.QuantizeV2", np.float32([-2, 0, 3]), -1.0, 3.0)
    expect(levels / 255 * 4 - 1, "tf.Dequantize", levels, -1.0, 3.0)
    expect((levels - 64.0) / 255 * 4, "tf.Dequantize", levels, -1.0, 3.0, mode="MIN_FIRST")
    slope, x = np.float32([1, 2, 4]), np.float32([-2, 0, 5])
    expect(([0.0, 2, 0], 1.0, 4.0), "tf.FakeQuantWithMinMaxVarsGradient", slope, x, -1.0, 3.0)


def test_coordinates(expect):
    expect(np.int32([[0, 2], [3, 1]]), "tf.UnravelIndex", np.int32([3, 9]), [3, 4])
    expect(np.int32([1, 4, 2, 3]), "tf.DataFormatVecPermute", np.int32([1, 2, 3, 4]))
    expect(np.int32([1, 2, 0]), "tf.DataFormatDimMap", np.int32([-1, 1, 0]))
    indices = np.int64([[0, 1], [2, 0]])
    expect((np.int64([[1], [4]]), np.int64([6])), "tf.SparseReshape", indices, [3, 2], [-1])
    filled = (np.int64([[0, 1], [1, 0], [2, 0]]), [5.0, 9, 6], [False, True, False], np.int64([0, 2]))
    expect(filled, "tf.SparseFillEmptyRows", indices, np.float32([5, 6]), [3, 2], 9.0)


def test_choosing_and_counting(expect):
    x = np.int32([[1, 2, 1, 1], [3, 3, 4, 3]])
    expect((x[:, :3], np.int32([0, 1, 2, 0]), np.int32([2, 1, 1])), "tf.UniqueWithCountsV2", x, [1])
    expect(np.int32([2, 0, 2]), "tf.HistogramFixedWidth", np.float32([-5, 0.9, 2, 7]), [0.0, 3.0], 3)
    expect(x[:, 2:], "tf.XlaDynamicSlice", x, np.int32([0, 9]), [2, 2])
    expect(x - np.int64([[0], [1]]), "tf.InplaceSub", np.int64(x), [1], np.ones((1, 4), "i8"))


def test_least_squares_and_roots(expect, normal):
    a, b = normal(3, 5), normal(3, 2)
    for fast in (True, False):
        expect(np.linalg.lstsq(a, b, rcond=None)[0], "tf.MatrixSolveLs", a, b, 0.0, fast=fast)
    root = a @ a.T + np.eye(3, dtype="f4")
    expect(root, "tf.MatrixSquareRoot", root @ root)


def test_banded_matrices(expect, normal):
    bands, b = normal(3, 4) + np.float32([[0], [4], [0]]), normal(4, 2)
    a = np.diag(bands[0, :-1], 1) + np.diag(bands[1]) + np.diag(bands[2, 1:], -1)
    expect(np.linalg.solve(a, b), "tf.TridiagonalSolve", bands, b)
    expect(a @ b, "tf.TridiagonalMatMul", *bands[:, None], b)
    expect(np.linalg.solve(np.tril(a), b), "tf.BandedTriangularSolve", bands[1:], b)


def test_gradients_of_movement(expect, normal):
    slope = normal(6)
    expect(np.bincount(np.pad(range(3), (2, 1), "reflect"), slope), "tf.MirrorPadGrad", slope, [[2, 1]], mode="REFLECT")
    slope = normal(1, 4, 6, 2)
    expect(slope.reshape(1, 2, 2, 2, 3, 2).sum((2, 4)), "tf.ResizeNearestNeighborGrad", slope, [2, 2])


def test_draws_equal_tensorflows(expect):
    expect(
        [0.54411, 0.20738, 0.073564, 0.046435, 0.168206, -1.685033],
        "tf.StatelessTruncatedNormal",
        [6],
        np.int32([1, 2]),
    )


def test_shuffle_equals_tensorflows(tensel, model):
    source = model("""func.func @main() -> tensor<*xi32> {
      %x = arith.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi32>
      %key = arith.constant dense<7> : tensor<1xui64>
      %counter = arith.constant dense<[1, 2]> : tensor<2xui64>
      %philox = arith.constant dense<1> : tensor<i32>
      %y = "tf.StatelessShuffle"(%x, %key, %counter, %philox)
        : (tensor<6xi32>, tensor<1xui64>, tensor<2xui64>, tensor<i32>) -> tensor<*xi32>
      return %y : tensor<*xi32>
    }""")
    assert "[3, 4, 0, 2, 5, 1]" in tensel("run", source).stdout


def test_general_convolution_and_glimpses(expect, normal):
    x, kernel = normal(2, 3, 4, 4, 2), normal(1, 1, 2, 5)
    expect(x[:, :, ::2] @ kernel[0, 0], "tf.Conv", x, kernel, strides=[1, 2, 1, 1], padding="VALID", batch_dims=2)
    x = normal(1, 4, 4, 2)
    wanted = np.pad(x[:, :1, 2:], ((0, 0), (1, 0), (0, 1), (0, 0)))
    options = {"centered": False, "normalized": False, "noise": "zero"}
    expect(wanted, "tf.ExtractGlimpseV2", x, [2, 3], np.float32([[-1, 2]]), **options)
