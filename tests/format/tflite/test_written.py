"""`convert` to .tflite: quantized models stay quantized, and names, signatures and devices are kept in the file."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from graphs import RELU, Scale, assert_close, stored
from numpy.testing import assert_allclose

# For each type: an input's, another input's and a result's scale, and then those that softmax and tanh must give.
SCALES = {
    "int8": ["i8:f32, 0.02:-9", "i8:f32, 0.03:5", "i8:f32, 0.04:-3", "i8:f32, 0.00390625:-128", "i8:f32, 0.0078125"],
    "uint8": [
        "u8:f32, 0.02:119",
        "u8:f32, 0.03:133",
        "u8:f32, 0.04:125",
        "u8:f32, 0.00390625",
        "u8:f32, 0.0078125:128",
    ],
    "int16": ["i16:f32, 0.0001", "i16:f32, 0.0002", "i16:f32, 0.0004", *["i16:f32, 0.000030517578125"] * 2],
}
FIRST, SECOND, RESULT, UNIT, SIGNED_UNIT = range(5)
IMAGE, ALL, BYTES, SIGNED = (1, 4, 4, 2), tuple(SCALES), ("int8", "uint8"), ("int8", "int16")
POOL = 'padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32, filter_height = 2 : i32, filter_width = 2 : i32'

# The op's types, its result's shape and scale, a second operand (an input or constant integers), and its attributes.
OPS = {
    "abs": (SIGNED, IMAGE, RESULT, None, ""),
    "add": (ALL, IMAGE, RESULT, SECOND, 'fused_activation_function = "RELU"'),
    "average_pool_2d": (ALL, (1, 2, 2, 2), FIRST, None, POOL),
    "batch_matmul": (SIGNED, (1, 4, 4, 4), RESULT, SECOND, "adj_y = true"),
    "concatenation": (BYTES, (1, 4, 4, 4), FIRST, FIRST, "axis = 3 : i32"),
    "exp": (SIGNED, IMAGE, RESULT, None, ""),
    "gelu": (BYTES, IMAGE, RESULT, None, ""),
    "hard_swish": (BYTES, IMAGE, RESULT, None, ""),
    "leaky_relu": (ALL, IMAGE, RESULT, None, "alpha = 0.25 : f32"),
    "logistic": (ALL, IMAGE, UNIT, None, ""),
    "max_pool_2d": (ALL, (1, 2, 2, 2), FIRST, None, POOL),
    "maximum": (ALL, IMAGE, FIRST, FIRST, ""),
    "mean": (ALL, (1, 2), FIRST, [1, 2], ""),
    "mul": (ALL, IMAGE, RESULT, SECOND, ""),
    "pad": (ALL, (1, 5, 6, 2), FIRST, [[0, 0], [1, 0], [1, 1], [0, 0]], ""),
    "quantize": (ALL, IMAGE, RESULT, None, ""),
    "reduce_max": (ALL, (1, 4, 2), FIRST, [1], ""),
    "relu6": (ALL, IMAGE, RESULT, None, ""),
    "resize_bilinear": (ALL, (1, 8, 8, 2), FIRST, [8, 8], ""),
    "softmax": (ALL, IMAGE, UNIT, None, "beta = 1.0 : f32"),
    "squared_difference": (("int8",), IMAGE, RESULT, SECOND, ""),
    "sub": (ALL, IMAGE, RESULT, SECOND, ""),
    "sum": (ALL, (1, 4, 2), RESULT, [1], ""),
    "tanh": (ALL, IMAGE, SIGNED_UNIT, None, ""),
    "transpose": (ALL, (1, 2, 4, 4), FIRST, [0, 3, 1, 2], ""),
}
WINDOW = 'padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, fused_activation_function = "RELU6"'
# The weights' shape and axis of outputs, the result's shape, and the attributes.
LAYERS = {
    "conv_2d": ((4, 3, 3, 2), 0, (1, 4, 4, 4), WINDOW),
    "depthwise_conv_2d": ((1, 3, 3, 4), 3, (1, 4, 4, 4), WINDOW + ", depth_multiplier = 2 : i32"),
    "fully_connected": ((4, 32), 0, (1, 4), 'fused_activation_function = "RELU6"'),
}


def tensor(shape, element):
    element = f"!quant.uniform<{element}>" if ":" in element else element
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


class Program:
    """A function in the tfl dialect with several independent results, so that one conversion covers many ops."""

    def __init__(self, *inputs):
        self.types = {f"%arg{i}": kind for i, kind in enumerate(inputs)}
        self.signature = ", ".join(f"{name}: {kind}" for name, kind in self.types.items())
        self.lines, self.results = [], []

    def op(self, name, operands, result, attributes=""):
        value = f"%v{len(self.lines)}"
        types = ", ".join(self.types[operand] for operand in operands)
        self.lines.append(f'{value} = "tfl.{name}"({", ".join(operands)}) {{{attributes}}} : ({types}) -> {result}')
        self.types[value] = result
        return value

    def constant(self, values, storage, element=None):
        values = np.array(values)
        value = f"value = dense<{values.tolist()}> : {tensor(values.shape, storage)}"
        return self.op(
            "pseudo_qconst" if element else "pseudo_const", [], tensor(values.shape, element or storage), value
        )

    def text(self):
        types = ", ".join(self.types[result] for result in self.results)
        body = "\n".join([*self.lines, f"return {', '.join(self.results)} : {types}"])
        return f"func.func @main({self.signature}) -> ({types}) {{\n{body}\n}}"


@pytest.fixture
def convert(tensel):
    """Gives the written file's contents, its text in the tfl dialect, and the warnings."""

    def call(source, *words):
        Path("source").write_bytes(source if isinstance(source, bytes) else source.encode())
        warnings = tensel("convert", "source", *words, "-o", "written.tflite").stderr
        return Path("written.tflite").read_bytes(), tensel("opt", "written.tflite").stdout, warnings

    return call


@pytest.fixture
def round_trip(convert, outputs_of, run):
    """Gives the names of the written ops, and the outputs before and after."""

    def call(source, *inputs):
        contents, text, _ = convert(source)
        expected = outputs_of("source", inputs, "--engine", "reference")
        pairs = list(zip(run(contents, *inputs), expected.values(), strict=True))
        names = re.findall(r'= "?tfl\.(\w+)', text)
        return [name for name in names if not name.startswith(("pseudo", "no_value"))], pairs

    return call


@pytest.mark.parametrize("dtype", SCALES)
def test_quantized_ops_stay_quantized(round_trip, random, dtype):
    scales = SCALES[dtype]
    program = Program(*(tensor(IMAGE, scales[scale]) for scale in (FIRST, SECOND, FIRST)))
    ops = {name: row for name, row in OPS.items() if dtype in row[0]}
    for name, (_, shape, scale, second, attributes) in ops.items():
        others = [program.constant(second, "i32")] if isinstance(second, list) else []
        others += ["%arg1"] if second == SECOND else ["%arg2"] if second == FIRST else []
        program.results.append(program.op(name, ["%arg0", *others], tensor(shape, scales[scale]), attributes))

    written, pairs = round_trip(program.text(), *(stored(random, IMAGE, dtype) for _ in range(3)))
    assert sorted(name for name in written if name != "reshape") == sorted(ops)
    for name, (found, expected) in zip(ops, pairs, strict=True):
        # LiteRT's 16-bit functions interpolate in tables.
        assert found.dtype == dtype and len(np.unique(expected)) > 1, name
        assert_allclose(found.astype(int), expected, atol=1 if dtype in BYTES else 16, err_msg=name)


@pytest.mark.parametrize(
    ("dtype", "weights", "bias"),
    [
        ("int8", "i8", "i32"),
        ("int8", "i4", "i32"),
        ("uint8", "u8", "i32"),
        ("int16", "i8", "i64"),
        ("float32", "i8", "f32"),
    ],
)
def test_layers_keep_their_weights(round_trip, random, dtype, weights, bias):
    first, _, result, *_ = SCALES.get(dtype, ["f32"] * 3)
    program = Program(tensor(IMAGE, first))
    for name, (shape, axis, result_shape, attributes) in LAYERS.items():
        if weights == "u8":
            kernel = program.constant(random.integers(0, 256, shape), "ui8", "u8:f32, 0.004:120")
        else:
            most, scales = (7, "0.06, 0.05, 0.07, 0.04") if weights == "i4" else (127, "0.004, 0.003, 0.005, 0.002")
            values = random.integers(-most, most + 1, shape)
            kernel = program.constant(values, weights, f"{weights}:f32:{axis}, {{{scales}}}")
        offsets = program.constant([0.5, 3.0, 1.0, 2.0] if bias == "f32" else [500, 3000, -1000, 9000], bias)
        attributes += ", asymmetric_quantize_inputs = true" if name == "fully_connected" else ""
        program.results.append(program.op(name, ["%arg0", kernel, offsets], tensor(result_shape, result), attributes))

    x = random.normal(size=IMAGE).astype(dtype) if dtype == "float32" else stored(random, IMAGE, dtype)
    written, pairs = round_trip(program.text(), x)
    assert sorted(name for name in written if name != "reshape") == sorted(LAYERS)
    for found, expected in pairs:
        assert len(np.unique(expected)) > 1
        assert_allclose(found.astype(float), expected, atol=0.03 if dtype == "float32" else 1)


@pytest.mark.skipif("TENSEL_PEER" in os.environ, reason="LiteRT's reference kernels take no blocks")
def test_stored_weights_stay_small(round_trip, random):
    program = Program(tensor((2, 64), "f32"), tensor((3,), "i32"))
    integers = program.constant(random.integers(-7, 8, (4, 64)), "i4")
    scales = program.constant(random.integers(1, 9, (4, 2)) / 64, "f16")
    none = program.op("no_value", [], "none")
    blocks = program.op(
        "blockwise_dequantize", [integers, scales, none], tensor((4, 64), "f32"), "block_shape = array<i64: 1, 32>"
    )
    halves = program.op(
        "dequantize", [program.constant(random.integers(-9, 9, (4, 64)) / 8, "f16")], tensor((4, 64), "f32")
    )
    for weights in (blocks, halves):
        program.results.append(program.op("fully_connected", ["%arg0", weights, none], tensor((2, 4), "f32")))
    table = program.constant(random.integers(-99, 99, (3, 6)), "i8", "i8:f32:0, {0.5, 0.25, 2.0}")
    program.results.append(program.op("embedding_lookup", ["%arg1", table], tensor((3, 6), "f32")))

    written, pairs = round_trip(program.text(), random.normal(size=(2, 64)).astype("float32"), np.int32([2, 0, 2]))
    assert written.count("dequantize") == 1 and {"blockwise_dequantize", "embedding_lookup"} <= set(written)
    for found, expected in pairs:
        assert_allclose(found, expected, atol=0.05)


def test_a_recurrent_op_keeps_its_integer_weights(graph, convert, run, random):
    scale, x = Scale(0.01), random.normal(size=(2, 8)).astype("float32")
    weights = stored(random, (8, 8), "int8")
    operands = [graph.constant(weights, scale), graph.constant(weights.T.copy(), scale), graph.constant(x[0])]
    graph.op("RNN", [graph.input(x.shape), *operands, graph.variable(x.shape)], [graph.output(x.shape)], RELU)
    contents, text, _ = convert(graph.model.contents())
    assert text.count("tensor<8x8xi8>") == 2 and "tensor<8x8xf32>" not in text
    assert_allclose(run(contents, x)[0], np.maximum(x @ scale.real(weights).T + x[0], 0), atol=0.05)


ON_QUANTIZED_TYPES = """
!x = !quant.uniform<i8:f32, 0.02:-9>
!sums = !quant.uniform<i32:f32, 0.01>
!y = !quant.uniform<i8:f32, 0.1:4>
func.func @main(%x: tensor<1x4x4x2x!x>) -> tensor<1x2x2x3x!y> {
  %w = stablehlo.constant() {value = dense<[[1, -2, 3], [4, 0, -3]]> : tensor<2x3xi8>}
      : () -> tensor<2x3x!quant.uniform<i8:f32, 0.5>>
  %bias = stablehlo.constant() {value = dense<[100, -50, 7]> : tensor<3xi32>} : () -> tensor<3x!sums>
  %least = stablehlo.constant() {value = dense<-128> : tensor<i8>} : () -> tensor<!y>
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [3] x [0]
      : (tensor<1x4x4x2x!x>, tensor<2x3x!quant.uniform<i8:f32, 0.5>>) -> tensor<1x4x4x3x!sums>
  %1 = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<3x!sums>) -> tensor<1x4x4x3x!sums>
  %2 = stablehlo.add %0, %1 : tensor<1x4x4x3x!sums>
  %3 = stablehlo.uniform_quantize %2 : (tensor<1x4x4x3x!sums>) -> tensor<1x4x4x3x!y>
  %4 = "stablehlo.reduce_window"(%3, %least) ({ ^bb0(%a: tensor<!y>, %b: tensor<!y>):
    %5 = stablehlo.maximum %a, %b : tensor<!y>
    stablehlo.return %5 : tensor<!y>
  }) {window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}
      : (tensor<1x4x4x3x!y>, tensor<!y>) -> tensor<1x2x2x3x!y>
  return %4 : tensor<1x2x2x3x!y>
}"""


def test_stablehlo_on_quantized_types_stays_quantized(round_trip, random):
    written, [(found, expected)] = round_trip(ON_QUANTIZED_TYPES, stored(random, IMAGE, "int8"))
    assert written == ["fully_connected", "max_pool_2d"]
    assert_close(found, expected)


def two_signatures(graph, second_shape=(2,)):
    for key, name, side, shape in (
        ("double", "ADD", graph, (2,)),
        ("square", "MUL", graph.model.graph(), second_shape),
    ):
        x, y = side.input(shape, name=f"{key}_x:0"), side.output(shape, name=f"{key}_y:0")
        side.op(name, [x, x], [y])
        graph.model.signature(key, side, {"x": x}, {"y": y})
    return graph.model.contents()


def test_signatures_and_names_are_kept(graph, convert, tensel):
    source = two_signatures(graph)
    contents, text, _ = convert(source)
    assert re.findall(r"func.func @(\w+)", text) == ["double", "square"]
    assert text.count('["x"]') == text.count('["y"]') == 2
    assert all(name in contents for name in (b"double_x:0", b"square_y:0"))
    np.savez("in.npz", x=np.float32([3, 4]))
    tensel("run", "written.tflite", "--entry", "square", "--inputs", "in.npz", "--output", "y.npy")
    assert np.load("y.npy").tolist() == [9, 16]
    assert re.findall(r"func.func @(\w+)", convert(source, "--entry", "square")[1]) == ["square"]


def test_a_signature_takes_the_shape_of_an_input_of_the_same_name(graph, convert):
    assert "@square(%arg0: tensor<2xf32>" in convert(two_signatures(graph, (-1,)))[1]


def test_a_signature_with_open_shapes_is_left_out(graph, convert):
    _, text, warnings = convert(two_signatures(graph, (-1, 3)))
    assert "'square' is left out" in warnings and "@square" not in text


def test_signatures_of_a_saved_model_that_cannot_join_are_named(tensel):
    folder = Path(__file__).parents[1] / "tensorflow/Inputs/signatures"
    warnings = tensel("convert", folder, "--shape", "arg1=2x2", "-o", "written.tflite").stderr
    assert "'look_up' is left out: entries cannot share variables" in warnings


SPLIT = """
func.func @main(%x: tensor<512x512xf32>, %w: tensor<512x512xf32>) -> (tensor<512x512xf32>, tensor<512x512xf32>) {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %1 = stablehlo.atan2 %0, %x : tensor<512x512xf32> loc("angle.py":7:3)
  %2 = stablehlo.tanh %0 : tensor<512x512xf32>
  return %1, %2 : tensor<512x512xf32>, tensor<512x512xf32>
}"""  # noqa: E501


def test_devices_are_recorded_in_the_order_of_the_operators(convert, tensel):
    contents, text, warnings = convert(SPLIT, "--devices", "gpu,cpu")
    assert "angle.py:7:3: warning: 'tfl.atan2' cannot run on the GPU delegate: it has no kernel there" in warnings
    assert re.findall(r'= "?tfl\.(\w+)', text) == ["batch_matmul", "atan2", "tanh"]
    assert b"tensel.devices" in contents and b'[["GPU","CPU","CPU"]]' in contents
    assert b"tensel.devices" not in convert(SPLIT)[0]

    def refusal(devices, output="refused.tflite"):
        message = tensel("convert", "source", "--devices", devices, "-o", output, status=1).stderr
        assert not Path(output).exists()
        return message

    assert "angle.py:7:3: error: 'tfl.atan2' cannot run" in refusal("gpu")
    assert "'npu' is not a device" in refusal("npu,cpu")
    assert "only a .tflite file" in refusal("gpu,cpu", "refused.mlir")
