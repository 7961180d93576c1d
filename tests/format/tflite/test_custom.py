"""The custom ops of vision models, on values that are small enough to follow."""

import numpy as np
import pytest
from flat import flexbuffer
from graphs import Scale, integers
from numpy.testing import assert_allclose, assert_array_equal

SAME, VALID = 1, 2

# Boxes 0, 1 and 2 overlap, as do 3 and 4. Box 1 is moved and box 3 is made twice as wide.
ANCHORS = np.float32([[0.5, x, 1, 1] for x in (0.5, 0.5, 0.5, 10.5, 10.6, 100.5)])
ENCODINGS = np.float32([[[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 5 * np.log(2)], [0] * 4, [0] * 4]])
BOXES = np.float32(
    [[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 0, 1, 1], [0, 9.5, 1, 11.5], [0, 10.1, 1, 11.1], [0, 100, 1, 101]]
)
SCORES = np.float32([[[1, 0.9, 0.1], [1, 0.2, 0.8], [1, 0.6, 0.5], [1, 0.3, 0.95], [1, 0.7, 0.4], [1, 0.05, 0.15]]])


def detect(graph, run, scores=SCORES, scale=None, **options):
    settings = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 2, "nms_iou_threshold": 0.4}
    settings |= {"nms_score_threshold": 0.25, "y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    operands = [graph.input(ENCODINGS.shape), graph.input(scores.shape, scores.dtype, scale), graph.constant(ANCHORS)]
    outputs = [graph.output([]) for _ in range(4)]
    graph.op("TFLite_Detection_PostProcess", operands, outputs, custom=flexbuffer(settings | options))
    return run(graph, ENCODINGS, scores)


@pytest.mark.parametrize(
    ("options", "boxes", "classes"),
    [
        ({}, [3, 0], [1, 0]),
        ({"nms_score_threshold": 0.0}, [3, 0, 5], [1, 0, 1]),
        ({"nms_iou_threshold": 0.9, "max_detections": 3}, [3, 0, 1], [1, 0, 1]),
        ({"use_regular_nms": True}, [3, 0, 1, 4], [1, 0, 1, 0]),
        ({"use_regular_nms": True, "detections_per_class": 1}, [3, 0], [1, 0]),
    ],
)
def test_detection(graph, run, options, boxes, classes):
    found, count = detect(graph, run, **options), len(boxes)
    assert found[0].shape == (1, options.get("max_detections", 4), 4) and found[3].tolist() == [count]
    assert_allclose(found[0][0, :count], BOXES[boxes], atol=1e-5)
    assert_array_equal(found[1][0, :count], classes)
    assert_array_equal(found[2][0, :count], SCORES[0, boxes, np.add(classes, 1)])


def test_detection_lists_several_classes_from_quantized_scores(graph, run):
    scale = Scale(0.05)
    found = detect(graph, run, scale.store(SCORES, "uint8"), scale, max_classes_per_detection=2, max_detections=2)
    assert_allclose(found[0][0], BOXES[[3, 3, 0, 0]], atol=1e-5)
    assert found[1].tolist() == [[1, 0, 0, 1]] and found[3].tolist() == [2]
    assert_allclose(found[2], [[0.95, 0.3, 0.9, 0.1]], rtol=1e-6)


def pool_options(padding, stride, size):
    return integers([padding, stride, stride, size, size, 0, 0, 0, 0, 0]).tobytes()


IMAGE = np.float32([[1, 9, 2, 2], [3, 4, 2, 1], [-5, -6, 0, 1], [-4, -7, 3, 8]]).reshape(1, 4, 4, 1)


def test_pool_with_argmax_and_back(graph, run):
    pooled, places = graph.output([1, 2, 2, 1]), graph.output([1, 2, 2, 1])
    graph.op("MaxPoolingWithArgmax2D", [graph.input(IMAGE.shape)], [pooled, places], custom=pool_options(SAME, 2, 2))
    graph.op("MaxUnpooling2D", [pooled, places], [graph.output(IMAGE.shape)], custom=pool_options(SAME, 2, 2))
    largest, where, image = run(graph, IMAGE)
    assert largest.ravel().tolist() == [9, 2, -4, 8]
    assert_allclose(where.ravel(), [1.1, 0.1, 2.1, 3.1], rtol=1e-6)
    assert image[0, :, :, 0].tolist() == [[0, 9, 2, 0], [0, 0, 0, 0], [0, 0, 0, 0], [-4, 0, 0, 8]]


def test_unpool_with_places_in_the_image(graph, run):
    values, places = np.float32([[[[1, 2]]], [[[3, 4]]]]), integers([[[[6, 1]]], [[[2, 5]]]])
    operands = [graph.input(values.shape), graph.input(places.shape, "int32")]
    graph.op("MaxUnpooling2D", operands, [graph.output([2, 2, 2, 2])], custom=pool_options(VALID, 2, 2))
    assert run(graph, values, places)[0].reshape(2, 8).tolist() == [[0, 2, 0, 0, 0, 0, 1, 0], [0, 0, 3, 0, 0, 4, 0, 0]]


@pytest.mark.parametrize(("padding", "size"), [(SAME, 8), (VALID, 9)])
def test_transposed_convolution_with_bias(graph, run, padding, size):
    weights, bias = np.arange(18, dtype=np.float32).reshape(2, 3, 3, 1), np.float32([100, 200])
    operands = [graph.input(IMAGE.shape), graph.constant(weights), graph.constant(bias)]
    options = integers([padding, 2, 2]).tobytes()
    graph.op("Convolution2DTransposeBias", operands, [graph.output([1, size, size, 2])], custom=options)
    expected = np.zeros((9, 9, 2)) + bias
    for y, x in np.ndindex(4, 4):
        expected[2 * y : 2 * y + 3, 2 * x : 2 * x + 3] += IMAGE[0, y, x, 0] * weights[..., 0].transpose(1, 2, 0)
    assert_array_equal(run(graph, IMAGE)[0][0], expected[:size, :size])
