"""Convolutions, pools, products, resizing and image ops, against NumPy."""

import colorsys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def windows(x, size, stride, pads, fill=0.0):
    """[batch, row, column, feature, window row, window column]"""
    padded = np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=fill)
    return sliding_window_view(padded, size, (1, 2))[:, ::stride, ::stride]


SAME = [(0, 1), (0, 1)]  # for a window of 3 by 2 and a stride of 2 on 6 by 5
TF = {"strides": [1, 2, 2, 1], "padding": "SAME"}
TFL = {"stride_h": 2, "stride_w": 2, "padding": "SAME"}


def convolve(x, kernel):
    return np.einsum("nhwcij,ijco->nhwo", windows(x, (3, 2), 2, SAME), kernel)


def test_convolution(expect, normal):
    x, kernel, bias = normal(2, 6, 5, 3), normal(3, 2, 3, 4), normal(4)
    y = convolve(x, kernel)
    expect(y, "tf.Conv2D", x, kernel, **TF)
    expect(y + bias, "tfl.conv_2d", x, kernel.transpose(3, 0, 1, 2), bias, **TFL)
    first = {"strides": [1, 1, 2, 2], "padding": "SAME", "data_format": "NCHW"}
    expect(y.transpose(0, 3, 1, 2), "tf.Conv2D", x.transpose(0, 3, 1, 2), kernel, **first)
    each = np.einsum("nhwcij,ijcm->nhwcm", windows(x, (3, 2), 2, SAME), kernel).reshape(2, 3, 3, 12)
    expect(each, "tf.DepthwiseConv2dNative", x, kernel, **TF)
    expect(each + 1, "tfl.depthwise_conv_2d", x, kernel.reshape(1, 3, 2, 12), np.ones(12, "f4"), **TFL)


def test_convolution_gradients(expect, normal):
    x, kernel, slope = normal(1, 6, 5, 2), normal(3, 2, 2, 4), normal(1, 3, 3, 4)
    units = np.eye(x.size, dtype="f4").reshape(-1, 6, 5, 2)
    back = (convolve(units, kernel) * slope).sum((1, 2, 3)).reshape(x.shape)
    expect(back, "tf.Conv2DBackpropInput", [1, 6, 5, 2], kernel, slope, **TF)
    weights = kernel.transpose(2, 0, 1, 3)
    expect(back + 1, "tfl.transpose_conv", [1, 6, 5, 2], weights, slope, np.ones(2, "f4"), **TFL)
    change = np.einsum("nhwcij,nhwo->ijco", windows(x, (3, 2), 2, SAME), slope)
    expect(change, "tf.Conv2DBackpropFilter", x, [3, 2, 2, 4], slope, **TF)


def test_pools(expect, normal):
    x = normal(2, 6, 5, 3)
    seen = windows(x, (3, 2), 2, SAME, np.nan)
    expect(np.nanmax(seen, (4, 5)), "tf.MaxPool", x, ksize=[1, 3, 2, 1], **TF)
    expect(np.nanmean(seen, (4, 5)), "tfl.average_pool_2d", x, filter_height=3, filter_width=2, **TFL)
    expect(np.nanmean(seen**2, (4, 5)) ** 0.5, "tfl.l2_pool_2d", x, filter_height=3, filter_width=2, **TFL)
    patches = np.nan_to_num(seen).transpose(0, 1, 2, 4, 5, 3).reshape(2, 3, 3, 18)
    expect(patches, "tf.ExtractImagePatches", x, ksizes=[1, 3, 2, 1], rates=[1, 1, 1, 1], **TF)
    tied = np.float32([1, 5, 5, 2]).reshape(1, 2, 2, 1)
    expect((np.float32([[[[5]]]]), np.int64([[[[1]]]])), "tf.MaxPoolWithArgmax", tied, ksize=[1, 2, 2, 1], **TF)


def test_products(expect, normal):
    x, y, weights, bias = normal(2, 1, 3, 4), normal(5, 2, 4), normal(6, 4), normal(6)
    expect(x @ y.swapaxes(1, 2), "tfl.batch_matmul", x, y, adj_y=True)
    expect(weights.T @ weights, "tf.MatMul", weights, weights, transpose_a=True)
    expect(x.reshape(6, 4) @ weights.T + bias, "tfl.fully_connected", x, weights, bias)
    expect(x @ weights.T + bias, "tfl.fully_connected", x, weights, bias, keep_num_dims=True)
    for equation in ("...ij,...kj->...ki", "abcd,efd->fca"):
        expect(np.einsum(equation, x, y), "tf.Einsum", x, y, equation=equation)
    expect(np.diag(weights[:4]), "tf.Einsum", weights[:4], equation="ii->i")
    expect(np.diag(bias), "tf.Einsum", bias, equation="i->ii")
    expect(np.einsum("a...b->b...", x), "tf.Einsum", x, equation="a...b->b...")
    expect(np.einsum("ii,ji->j", weights[:4], weights), "tf.Einsum", weights[:4], weights, equation="ii,ji->j")


@pytest.mark.parametrize(
    ("name", "attributes", "row"),
    [
        ("tf.ResizeNearestNeighbor", {}, [0, 0, 6, 6]),
        ("tfl.resize_nearest_neighbor", {"align_corners": True}, [0, 6, 6]),
        ("tf.ResizeBilinear", {}, [0, 3, 6, 6]),
        ("tfl.resize_bilinear", {"align_corners": True}, [0, 2, 4, 6]),
        ("tfl.resize_bilinear", {"half_pixel_centers": True}, [0, 1.5, 4.5, 6]),
        ("tf.ResizeBicubic", {}, [0, 3, 6, 6.5625]),
        ("tf.ResizeArea", {}, [0, 3, 6]),
    ],
)
def test_resize(expect, name, attributes, row):
    x = np.float32([0, 6]).reshape(1, 1, 2, 1)
    expect(np.float32(row).reshape(1, 1, -1, 1), name, x, [1, len(row)], **attributes)


def test_area_of_one_pixel(expect):
    expect(np.full((1, 1, 3, 1), 5.0), "tf.ResizeArea", np.float32([[[[5]]]]), [1, 3], align_corners=True)


def test_sampling(expect):
    ramp = np.arange(4, dtype="f4").reshape(1, 1, 4, 1)
    shrunk = np.float32([5 / 7, 16 / 7]).reshape(1, 1, 2, 1)
    expect(shrunk, "tf.ScaleAndTranslate", ramp, [1, 2], [1.0, 0.5], [0.0, 0.0], kernel_type="triangle")
    cropped = np.float32([1.5, 3, 9]).reshape(1, 1, 3, 1)
    expect(cropped, "tf.CropAndResize", ramp, np.float32([[0, 0.5, 0, 1.5]]), [0], [1, 3], extrapolation_value=9.0)
    shift = np.float32([[1, 0, 2, 0, 1, 0, 0, 0]])
    for mode, row in {"CONSTANT": [2, 3, 7, 7], "REFLECT": [2, 3, 3, 2], "WRAP": [2, 3, 0, 1]}.items():
        moved = np.float32(row).reshape(ramp.shape)
        expect(
            moved, "tf.ImageProjectiveTransformV3", ramp, shift, [1, 4], 7.0, interpolation="NEAREST", fill_mode=mode
        )


def test_colors(expect, normal):
    rgb = np.abs(normal(12, 3)) % 1
    hsv = np.float32([colorsys.rgb_to_hsv(*pixel) for pixel in rgb])
    expect(hsv, "tf.RGBToHSV", rgb)
    expect(rgb, "tf.HSVToRGB", hsv)
    expect(np.roll(rgb, 1, 1), "tf.AdjustHue", rgb, 1 / 3)
    expect(np.repeat(hsv[:, 2:], 3, 1), "tf.AdjustSaturation", rgb, 0.0)
