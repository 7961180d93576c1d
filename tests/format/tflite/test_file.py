"""What a .tflite file can hold, and what happens when it is damaged."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from flat import flexbuffer
from graphs import Scale, integers
from numpy.testing import assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def save(graph):
    Path("model.tflite").write_bytes(graph.model.contents())
    return "model.tflite"


def adding(graph, constant):
    graph.op("ADD", [graph.input(X.shape), graph.constant(constant)], [graph.output(X.shape)])
    return graph


def test_signatures_name_inputs_outputs_and_entries(graph, tensel):
    x, y = graph.input([1]), graph.input([1])
    graph.op("SUB", [x, y], [graph.output([1])])
    graph.model.signature("difference", graph, {"b": y, "a": x}, {"gap": graph.outputs[0]})
    other = graph.model.graph()
    other.op("MUL", [other.input([1])] * 2, [other.output([1])])
    graph.model.signature("square", other, {"a": 0}, {"area": 1})
    np.savez("two.npz", b=np.float32([3]), a=np.float32([10]))
    np.savez("one.npz", a=np.float32([10]))

    tensel("run", save(graph), "--inputs", "two.npz", "--output", "first.npz")
    tensel("run", save(graph), "--inputs", "one.npz", "--output", "second.npz", "--entry", "square")
    assert dict(np.load("first.npz")) == {"gap": 7}
    assert dict(np.load("second.npz")) == {"area": 100}


def test_inputs_without_a_signature_have_their_tensors_names(graph, tensel):
    graph.op("TANH", [graph.input([-1, 3], name="rows")], [graph.output([-1, 3])])
    report = json.loads(tensel("inspect", save(graph), "--json").stdout)
    assert [tensor["name"] for tensor in report["inputs"] + report["outputs"]] == ["rows", "result0"]
    assert report["unsupported"] == []


def test_a_profile_names_tensors_for_want_of_lines(graph, tensel):
    graph.op("TANH", [graph.input([64])], [graph.output([64], name="squashed")])
    profile = json.loads(tensel("bench", save(graph), "--seconds", 0, "--profile", "--json").stdout)["profile"]
    assert "squashed" in [row["source"] for row in profile["lines"]]


def test_open_dimensions_follow_the_input(graph, run):
    graph.op("ADD", [graph.input([-1, 3]), graph.constant(X[0])], [graph.output([-1, 3])])
    assert_array_equal(run(graph, X)[0], X + X[0])


def test_old_reshape_has_its_shape_as_an_option(graph, run):
    graph.op("RESHAPE", [graph.input(X.shape)], [graph.output([], fields={8: None})], integers([3, -1]))
    assert_array_equal(run(graph, X)[0], X.reshape(3, 2))


@pytest.mark.parametrize("offset", [4096, 4097])
def test_buffer_past_the_flatbuffer(graph, run, offset):
    adding(graph, X).model.buffers[1] = {1: np.uint64(offset), 2: np.uint64(X.nbytes)}
    assert_array_equal(run(graph.model.contents().ljust(offset, b"\0") + (X * 2).tobytes(), X)[0], X * 3)


def test_appended_archive(graph, run):
    file = io.BytesIO(adding(graph, X).model.contents())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    assert_array_equal(run(file.getvalue(), X)[0], X * 2)


def test_packed_int4(graph, run):
    weights = graph.tensor([5], "int4", Scale(0.5), bytes([0x78, 0x0F, 0x03]))
    graph.op("DEQUANTIZE", [weights], [graph.output([5])])
    assert_array_equal(run(graph)[0], [-4, 3.5, -0.5, 0, 1.5])


def test_old_bias_has_the_axis_of_its_weights(graph, tensel):
    graph.op("DEQUANTIZE", [graph.constant(integers([1, 1]), Scale([2, 3], axis=3))], [graph.output([2])])
    tensel("run", save(graph), "--output", "y.npy")
    assert_array_equal(np.load("y.npy"), [2, 3])


def test_every_float16(graph, run):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    graph.op("DEQUANTIZE", [graph.constant(halves)], [graph.output(halves.shape)])
    assert_array_equal(run(graph)[0], halves.astype(np.float32))


def sparse_blocks(graph, columns):
    """A 4x6 matrix with two blocks of 2x2 in its first block row, and one in its second."""
    compressed = {0: 1, 2: 1, 3: {0: integers([0, 2, 3])}, 4: 3, 5: {0: np.uint8(columns)}}
    sparsity = {0: integers([0, 1, 2, 3]), 1: integers([0, 1]), 2: [{1: 2}, compressed, {1: 2}, {1: 2}]}
    stored = graph.tensor([4, 6], data=np.arange(1, 13, dtype=np.float32).tobytes(), fields={6: sparsity})
    graph.op("DENSIFY", [stored], [graph.output([4, 6])])
    return graph


def test_sparse_blocks(graph, run):
    expected = [[1, 2, 0, 0, 5, 6], [3, 4, 0, 0, 7, 8], [0, 0, 9, 10, 0, 0], [0, 0, 11, 12, 0, 0]]
    assert_array_equal(run(sparse_blocks(graph, [0, 2, 1]))[0], expected)


def test_embedded_stablehlo(graph, run):
    body = graph.model.graph()
    body.op("STABLEHLO_ADD", [body.input([]), body.input([])], [body.output([])])
    sums, ones = graph.tensor([2, 3]), np.int64([1, 1])
    operands = [graph.input(X.shape), graph.constant(np.zeros((), np.float32))]
    window = np.int64([1, 2]), ones, ones, ones, np.int64([0, 0, 1, 0])
    graph.op("STABLEHLO_REDUCE_WINDOW", operands, [sums], *window, body.index)
    numbers = np.int64([1]), np.int64([0]), np.int64([0]), np.int64(1), np.int64([1, 3])
    graph.op("STABLEHLO_GATHER", [sums, graph.constant(integers([[1], [0]]))], [graph.output([2, 3])], *numbers)
    assert_array_equal(run(graph, X)[0], [[3, 7, 9], [0, 1, 3]])


def with_composite(graph):
    body = adding(graph.model.graph(), X)
    attributes = flexbuffer({"gain": 2.5, "steps": 3})
    graph.op("STABLEHLO_COMPOSITE", [graph.input(X.shape)], [graph.output(X.shape)], "my.op", body.index, attributes)
    return graph


def test_composite_runs_its_decomposition(graph, run):
    assert_array_equal(run(with_composite(graph), X)[0], X * 2)


def test_text_of_a_model_reads_back(graph, tensel):
    tensel("opt", save(with_composite(graph)), "-o", "model.mlir")
    assert "{gain = 2.500000e+00 : f32, steps = 3 : i64}" in Path("model.mlir").read_text()
    np.save("x.npy", X)
    tensel("run", "model.mlir", "--input", "x.npy", "--output", "y.npy")
    assert_array_equal(np.load("y.npy"), X * 2)


def test_unsupported_ops_are_listed_together(graph, tensel):
    middle = graph.tensor([1])
    graph.op("SKIP_GRAM", [graph.input([1])], [middle])
    graph.op("FlexErf", [middle], [graph.output([1])])
    assert "not supported: tfl.skip_gram, tfl.custom.FlexErf" in tensel("bench", save(graph), status=1).stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda g: g.operators[0].update({1: integers([0, 9])}), "tensor 9 is used, but there are 3"),
        (lambda g: g.operators[0].update({0: 4}), "operator code 4, but there are 1"),
        (lambda g: g.operators[0].update({4: {0: 17}}), "fused_activation_function = 17"),
        (lambda g: g.model.buffers[1].update({0: bytes(8)}), "has only 8 bytes"),
        (lambda g: g.tensors[1].update({2: 0}), "has no data"),
        (lambda g: g.tensors[1].update({1: 99}), "unknown element type 99"),
        (lambda g: g.tensors[1].update({1: 9, 4: Scale([1, 2, 3]).table()}), "3 scales along dimension 0"),
        (lambda g: g.tensors[1].update({0: integers([3, 2])}), "cannot broadcast [2, 3] against [3, 2]"),
        (lambda g: sparse_blocks(g, [0, 3, 1]), "index out of range"),
        (lambda g: g.op("WHILE", [0], [2], 0, 0), "recursive"),
        (lambda g: g.tensors[1].update({10: 1}), "is stored in another file"),
        (lambda g: (sparse_blocks(g, [0, 2, 1]), g.tensors[3].update({0: integers([1 << 20] * 2)})), "2 GiB in all"),
    ],
)
def test_contradictions_are_named(graph, tensel, damage, message):
    damage(adding(graph, X))
    assert message in tensel("bench", save(graph), status=1).stderr


def test_an_op_that_does_not_fit_is_named_by_its_tensor(graph, tensel):
    graph.op("ADD", [graph.input([2]), graph.input([3])], [graph.output([3], name="block7/sum")])
    assert "block7/sum" in tensel("bench", save(graph), status=1).stderr


def test_run_takes_a_shape_from_the_values_of_an_input(graph, run):
    operands = [graph.input([2], "int32", name="shape"), graph.input([], name="value")]
    graph.op("FILL", operands, [graph.output([-1, -1])])
    assert_array_equal(run(graph, integers([2, 3]), np.array(1.5, np.float32))[0], np.full((2, 3), 1.5))


def test_truncated_files_are_refused(graph, tensel):
    contents = with_composite(graph).model.contents()
    for size in range(8, len(contents) - 8, 53):
        Path("short.tflite").write_bytes(contents[:size])
        assert "short.tflite is truncated or damaged" in tensel("inspect", "short.tflite", status=1).stderr


def test_corrupted_files_run_or_are_refused(graph, tensel, random):
    contents = with_composite(sparse_blocks(graph, [0, 2, 1])).model.contents()
    np.save("x.npy", X)
    statuses = set()
    for position in random.choice([i for i, byte in enumerate(contents) if byte], 100):
        Path("bad.tflite").write_bytes(contents[:position] + random.bytes(1) + contents[position + 1 :])
        statuses.add(tensel("run", "bad.tflite", "--input", "x.npy", status=(0, 1)).returncode)
    assert statuses == {0, 1}
