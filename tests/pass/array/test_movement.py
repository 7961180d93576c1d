"""Shapes, slices, pads, gathers, scatters and selections, against NumPy."""

import numpy as np


def test_shapes(expect, normal):
    x = normal(2, 1, 4)
    expect(x.reshape(4, 2), "tf.Reshape", x, [-1, 2])
    expect(x[:, 0], "tfl.squeeze", x, squeeze_dims=[-2])
    expect(x.transpose(2, 0, 1), "tf.Transpose", x, [2, 0, 1])
    expect(np.tile(x, (2, 3, 1)), "tfl.tile", x, [2, 3, 1])
    expect(np.concatenate([x, -x], -1), "tf.ConcatV2", x, -x, -1)
    expect(np.stack([x, -x], 2), "tfl.pack", x, -x, axis=2)
    expect(tuple(np.split(x, [1, 3], 2)), "tf.SplitV", x, [1, -1, 1], 2)
    expect(tuple(x), "tf.Unpack", x)


def test_creation(expect):
    expect(np.int32([7, 4, 1, -2]), "tf.Range", 7, -3, -3)
    expect(np.float32([0.5, 0.9, 1.3]), "tfl.range", 0.5, 1.5, 0.4)
    expect(np.float32([[0, 0], [5, 0], [0, 0]]), "tf.OneHot", np.int32([1, -1]), 3, 5.0, 0.0, axis=0)


def test_strided_slices(expect, normal):
    x = normal(4, 5, 6)
    expect(x[:, -3:10:2, 4:0:-3], "tf.StridedSlice", x, [9, -3, 4], [0, 10, 0], [1, 2, -3], begin_mask=1, end_mask=1)
    masks = {"new_axis_mask": 1, "ellipsis_mask": 4, "shrink_axis_mask": 8, "begin_mask": 2, "end_mask": 2}
    expect(x[None, ::-1, ..., -2], "tfl.strided_slice", x, [0, 0, 0, -2], [0, 0, 0, 0], [1, -1, 1, 1], **masks)
    expect(x[3:1], "tf.StridedSlice", x, [3], [1], [1])
    changed = x.copy()
    changed[::-2, 1] = 7
    masks = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}
    expect(changed, "tf.TensorStridedSliceUpdate", x, [0, 1], [0, 2], [-2, 1], 7.0, **masks)


def test_slices_placed_at_run_time(expect, normal):
    x = normal(4, 5)
    expect(x[-3], "tf.StridedSlice", x, np.int32([-3]), [0], [1], shrink_axis_mask=1)
    expect(x[1:3, 2:5], "tfl.slice", x, np.int32([1, 2]), [2, 3])
    expect(x[1:-1], "tf.StridedSlice", x, np.int32([1]), np.int32([-1]), [1])


def test_rearrangements(expect, normal):
    x = normal(1, 4, 6, 2)
    pads = [[0, 0], [1, 2], [3, 0], [0, 1]]
    expect(np.pad(x, pads, constant_values=3), "tfl.padv2", x, pads, 3.0)
    for mode in ("reflect", "symmetric"):
        expect(np.pad(x, pads, mode), "tf.MirrorPad", x, pads, mode=mode.upper())
    expect(np.roll(x, (1, -8), (1, 2)), "tf.Roll", x, [1, -8], [1, 2])
    expect(np.roll(x, -8, 2), "tf.Roll", x, np.int32([-8]), [2])
    phases = [x[:, row::2, column::2] for row in (0, 1) for column in (0, 1)]
    expect(np.concatenate(phases, 3), "tfl.space_to_depth", x, block_size=2)
    expect(x, "tf.DepthToSpace", np.concatenate(phases, 3), block_size=2)
    expect(np.concatenate(phases), "tf.SpaceToBatchND", x, [2, 2], [[0, 0], [0, 0]])
    expect(x[:, 1:, :-2], "tfl.batch_to_space_nd", np.concatenate(phases), [2, 2], [[1, 0], [0, 2]])


def test_gathers(expect, normal):
    x, indices = normal(3, 4, 5), np.int32([[0, 2], [2, 1], [1, 1]])
    expect(x[:, indices], "tf.GatherV2", x, indices, -2)
    expect(np.take_along_axis(x, indices[:, None], 2), "tfl.gather", x, indices, axis=2, batch_dims=1)
    expect(x[indices[:, 0], indices[:, 1]], "tf.GatherNd", x, indices)
    rows = np.int32([[1, 2, 3], [4, 5, 6]])
    expect(np.int32([[2, 1, 3], [6, 5, 4]]), "tf.ReverseSequence", rows, np.int32([2, 3]), seq_dim=1)


def test_scatters(expect):
    values, segments = np.float32([1, 2, 4, 8]), np.int32([0, 0, 2, 2])
    expect(np.float32([3, 0, 12]), "tf.ScatterNd", segments[:, None], values, [3])
    expect(np.float32([-2, 2, -8, 8]), "tf.TensorScatterSub", values, segments[:, None], values)
    expect(np.float32([1.5, 0, 6]), "tf.SegmentMean", values, segments)
    lowest = np.finfo("f4").min
    expect(np.float32([2, lowest, 4]), "tfl.unsorted_segment_max", values, np.int32([0, 0, 2, -1]), 3)
    expect(np.float32([9, 5, 9]), "tfl.sparse_to_dense", np.int32([1]), [3], 5.0, 9.0)
    expect(np.float32([3, 0]), "tf.Bincount", segments, 2, values)


def test_selections(expect, normal):
    x = normal(4, 3)
    expect(np.argwhere(x > 0), "tf.Where", x > 0)
    results = np.int32([4, 1, 7]), np.int32([0, 1, 0, 2, 1, 0]), np.int32([3, 2, 1])
    expect(results, "tf.UniqueWithCounts", np.int32([4, 1, 4, 7, 1, 4]))
    expect((np.float32([5, 5, 2]), np.int32([1, 3, 2])), "tfl.topk_v2", np.float32([1, 5, 2, 5]), 3)
    expect((x[[1, 2]], x[[0, 3]]), "tf.DynamicPartition", x, np.int32([1, 0, 0, 1]))
    expect(np.int32([[0, 3, 5]]), "tf.UpperBound", np.float32([[1, 2, 2, 3, 4]]), np.float32([[0, 2, 9]]))


def test_non_max_suppression(expect):
    boxes = np.float32([[0, 0, 1, 1], [1, 1, 0, 0.25], [0, 2, 1, 3], [0, 4, 1, 5]])  # the first two overlap by 3/4
    scores = np.float32([0.8, 0.9, 0.5, 0.1])
    expect(np.int32([1, 2]), "tf.NonMaxSuppressionV3", boxes, scores, 3, 0.5, 0.2)
    expect((np.int32([1, 2, 0]), np.int32(2)), "tfl.non_max_suppression_v4", boxes, scores, 3, 0.5, 0.2)
    softened = np.int32([1, 2, 0]), np.float32([0.9, 0.5, 0.8 * np.exp(-(0.75**2))]), np.int32(3)
    expect(softened, "tf.NonMaxSuppressionV5", boxes, scores, 4, 0.5, 0.2, 0.5)
    images = boxes.reshape(1, 4, 1, 4), np.stack([scores, scores[::-1] / 2], 1)[None]
    best = boxes[None, [1, 2, 2]], np.float32([[0.9, 0.5, 0.45]]), np.float32([[0, 0, 1]])
    expect((*best, np.int32([3])), "tf.CombinedNonMaxSuppression", *images, 2, 3, 0.5, 0.2, clip_boxes=False)


def test_sparse_operands(expect, normal):
    expect((np.int32([4, 4]), np.int32([0, 2])), "tf.ListDiff", np.int32([4, 1, 4, 7]), np.int32([7, 1]))
    dense, places = normal(3, 2), np.int64([[0, 2], [1, 0]])
    expect(dense[[2, 0]] * [[2], [3]], "tf.SparseTensorDenseMatMul", places, np.float32([2, 3]), [2, 3], dense)
