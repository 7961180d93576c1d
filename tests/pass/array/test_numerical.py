"""Linear algebra, Fourier transforms and seeded random numbers."""

import numpy as np


def test_solvers(expect, normal):
    a, b = normal(2, 4, 4), normal(2, 4, 3)
    positive = a @ a.swapaxes(1, 2) + np.eye(4, dtype="f4")
    expect(np.linalg.inv(a), "tf.MatrixInverse", a)
    expect(np.linalg.solve(a.swapaxes(1, 2), b), "tf.MatrixSolve", a, b, adjoint=True)
    expect(np.linalg.solve(np.tril(positive[0]), b), "tf.MatrixTriangularSolve", positive[0], b)
    expect(np.linalg.cholesky(positive), "tf.Cholesky", positive)
    expect(tuple(np.linalg.slogdet(a)), "tf.LogMatrixDeterminant", a)


def test_factorizations(expect, normal):
    a, nothing = normal(5, 3), np.zeros(0)
    expect(tuple(np.linalg.qr(a, "complete")), "tf.Qr", a, full_matrices=True)
    expect((np.linalg.svd(a)[1], nothing, nothing), "tf.Svd", a, compute_uv=False)
    expect((np.linalg.eigvalsh(a[:3]), nothing), "tf.SelfAdjointEigV2", a[:3], compute_v=False)


def test_diagonals(expect, normal):
    x = normal(3, 4)
    expect(np.triu(np.tril(x, 1)), "tf.MatrixBandPart", x, 0, 1)
    expect(np.diag(x[0]), "tfl.matrix_diag", x[0])
    band = np.float32([[9, *np.diag(x, 2)], np.diag(x, 1), np.diag(x), [*np.diag(x, -1), 9]])
    expect(band, "tf.MatrixDiagPartV3", x, [-1, 2], 9.0)
    expect(np.triu(np.tril(x, 2), -1), "tf.MatrixSetDiagV3", np.zeros_like(x), band, [-1, 2])


def test_fourier(expect, normal):
    x = normal(3, 8)
    spectrum = np.fft.rfft(x).astype("c8")
    expect(np.fft.rfft2(x, (4, 6)), "tfl.rfft2d", x, [4, 6])
    expect(np.fft.irfft(spectrum, 6), "tf.IRFFT", spectrum, [6])
    expect(np.fft.ifft2(spectrum), "tf.IFFT2D", spectrum)


def test_seeded_numbers_are_those_of_tensorflow(expect):
    """The expected values are what TensorFlow 2.19 draws on a CPU."""
    seed = np.int32([5, -7])
    expect(np.float32([0.5455766, 0.19691694, 0.23146129]), "tf.StatelessRandomUniform", [3], seed)
    expect(np.float32([1.0401648, 0.3603907, 0.59618306]), "tf.StatelessRandomNormal", [3], seed)
    expect(np.int32([11, 6, 16]), "tf.StatelessRandomUniformInt", [3], seed, 2, 19)


def test_quantize_and_dequantize(expect):
    x = np.float32([-3, 0.2, 0.8, 3])  # three signed bits over [-2, 1.5] make steps of a half
    expect(np.float32([-2, 0, 1, 1.5]), "tf.QuantizeAndDequantizeV4", x, -2.0, 1.5, num_bits=3, range_given=True)
