"""`convert` from StableHLO: which builtin ops a program becomes, and that they give the program's results."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

ELEMENTS = {"f32": np.float32, "i32": np.int32, "ui32": np.uint32, "f16": np.float16}
NHWC = "dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]"


def tensor(shape):
    return f"tensor<{shape}>" if re.search(r"[fi]\d", shape) else f"tensor<{shape}{'x' if shape else ''}f32>"


class Program:
    """Writes StableHLO. A value is its name and its shape, such as "2x3" for f32 or "2x3xi32"."""

    def __init__(self):
        self.lines, self.arguments, self.inputs, self.random = [], [], [], np.random.default_rng(3)

    def numbers(self, shape):
        *sizes, element = tensor(shape)[7:-1].split("x")
        return np.array(3 * self.random.normal(size=list(map(int, sizes)))).astype(ELEMENTS[element])

    def input(self, shape, change=lambda x: x):
        self.arguments.append((f"%arg{len(self.arguments)}", shape))
        self.inputs.append(change(self.numbers(shape)))
        return self.arguments[-1]

    def line(self, text, *shapes):
        names = [f"%v{len(self.lines)}_{i}" for i in range(len(shapes))]
        self.lines.append(f"{', '.join(names)} = {text}")
        values = list(zip(names, shapes, strict=True))
        return values if len(values) > 1 else values[0]

    def constant(self, shape, value=None):
        text = self.numbers(shape).tolist() if value is None else value
        text = re.sub(r"(?<![.\d])(\d+)e", r"\1.0e", str(text))
        return self.line(f"stablehlo.constant dense<{text}> : {tensor(shape)}", shape)

    def op(self, name, *operands, to=None, using="", body=""):
        """A number as an operand takes the first operand's shape."""
        shape = next(x[1] for x in reversed(operands) if isinstance(x, tuple))
        values = [x if isinstance(x, tuple) else self.constant(shape, x) for x in operands]
        results = [shape] if to is None else to if isinstance(to, list) else [to]
        names, types = ", ".join(x[0] for x in values), ", ".join(tensor(x[1]) for x in values)
        name = name if "." in name else f"stablehlo.{name}"
        signature = f"({types}) -> ({', '.join(map(tensor, results))})"
        return self.line(f'"{name}"({names}) {body} {{{using}}} : {signature}', *results)

    def broadcast(self, x, shape, axes):
        return self.op("broadcast_in_dim", x, to=shape, using=f"broadcast_dimensions = array<i64: {axes}>")

    def per_feature(self, x):
        sizes = x[1].split("x")
        return self.broadcast(self.constant(sizes[-1]), x[1], len(sizes) - 1)

    def fold(self, name, combiner, x, to, using):
        initial = self.constant("", {"add": "0.0", "maximum": "0xFF800000"}[combiner])
        body = f"""({{ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.{combiner} %a, %b : tensor<f32>
            stablehlo.return %c : tensor<f32> }})"""
        return self.op(name, x, initial, to=to, using=using, body=body)

    def reduce(self, combiner, x, to, axes):
        return self.fold("reduce", combiner, x, to, f"dimensions = array<i64: {axes}>")

    def transpose(self, x, to, order):
        return self.op("transpose", x, to=to, using=f"permutation = array<i64: {order}>")

    def compare(self, direction, x, y):
        using = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return self.op("compare", x, y, to=f"{x[1]}xi1", using=using)

    def convolution(self, x, kernel, to, window="", groups=1, layout=NHWC):
        w = self.constant(kernel)
        return self.line(
            f"stablehlo.convolution({x[0]}, {w[0]}) {layout}, window = {{{window}}} {{batch_group_count = 1 : i64, "
            f"feature_group_count = {groups} : i64}} : ({tensor(x[1])}, {tensor(kernel)}) -> {tensor(to)}",
            to,
        )

    def dot(self, x, y, to, axes):
        types = f"({tensor(x[1])}, {tensor(y[1])}) -> {tensor(to)}"
        return self.line(f"stablehlo.dot_general {x[0]}, {y[0]}, {axes} : {types}", to)

    def text(self, results):
        arguments = ", ".join(f"{name}: {tensor(shape)}" for name, shape in self.arguments)
        types = ", ".join(tensor(x[1]) for x in results)
        ending = f"return {', '.join(x[0] for x in results)} : {types}"
        return "\n".join([f"func.func @main({arguments}) -> ({types}) {{", *self.lines, ending, "}"])


CASES = []


def becomes(ops):
    """`ops` lists all but constants; None leaves them open."""
    return lambda build: CASES.append(pytest.param(build, ops, id=build.__name__))


@becomes("conv_2d depthwise_conv_2d mean fully_connected softmax")
def mobile_network(p):
    x = p.convolution(p.input("1x6x6x2"), "3x3x2x4", "1x3x3x4", "stride = [2, 2], pad = [[0, 1], [0, 1]]")
    x = p.op("add", p.op("multiply", p.op("subtract", x, p.per_feature(x)), p.per_feature(x)), p.per_feature(x))
    x = p.op("minimum", p.op("maximum", x, 0.0), 6.0)
    x = p.convolution(x, "3x3x1x8", "1x3x3x8", "pad = [[1, 1], [1, 1]]", groups=4)
    x = p.op("divide", p.reduce("add", p.op("clamp", -1.0, x, 1.0), "1x8", "1, 2"), 9.0)
    x = p.dot(x, p.constant("8x5"), "1x5", "contracting_dims = [1] x [0]")
    x = p.op("add", p.per_feature(x), x)
    x = p.op("exponential", p.op("subtract", x, p.broadcast(p.reduce("maximum", x, "1", 1), "1x5", 0)))
    return p.op("divide", x, p.broadcast(p.reduce("add", x, "1", 1), "1x5", 0))


@becomes("transpose conv_2d conv_2d transpose")
def channels_first(p):
    layout = "dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]"
    x = p.convolution(p.input("2x4x5x6"), "6x2x2x2", "2x6x4x5", groups=2, layout=layout)
    x = p.op("maximum", p.op("add", x, p.broadcast(p.constant("6"), x[1], 1)), 0.0)
    return p.convolution(x, "3x6x2x2", "2x3x2x3", "rhs_dilate = [2, 2]", layout=layout)


@becomes("transpose_conv")
def upsampling(p):
    x = p.convolution(p.input("1x3x4x2"), "3x3x2x3", "1x6x8x3", "pad = [[2, 1], [2, 1]], lhs_dilate = [2, 2]")
    return p.op("maximum", p.op("add", x, p.per_feature(x)), 0.0)


@becomes("conv_2d")
def dilation_through_the_batch(p):
    x = p.transpose(p.op("reshape", p.input("1x8x9x2"), to="4x2x3x3x2"), "2x3x4x3x2", "1, 3, 0, 2, 4")
    x = p.convolution(p.op("reshape", x, to="6x4x3x2"), "2x2x2x5", "6x3x2x5")
    x = p.transpose(p.op("reshape", x, to="2x3x3x2x5"), "3x2x2x3x5", "2, 0, 3, 1, 4")
    x = p.op("reshape", x, to="1x6x6x5")
    return p.op("add", x, p.per_feature(x))


@becomes("fully_connected reshape")
def heads_with_a_bias(p):
    x = p.dot(p.input("2x3x4"), p.constant("4x5x6"), "2x3x5x6", "contracting_dims = [2] x [0]")
    return p.op("add", x, p.broadcast(p.constant("5x6"), x[1], "2, 3"))


@becomes("batch_matmul")
def attention_scores(p):
    return p.dot(p.input("2x3x4"), p.input("2x5x4"), "2x3x5", "batching_dims = [0] x [0], contracting_dims = [2] x [2]")


@becomes("max_pool_2d average_pool_2d")
def pools(p):
    window = "window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>"
    padding = ", padding = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi64>"
    x = p.fold("reduce_window", "maximum", p.input("1x9x9x2"), "1x5x5x2", window + padding)
    return p.op("divide", p.fold("reduce_window", "add", x, "1x2x2x2", window), 9.0)


@becomes("cumsum")
def running_sum(p):
    using = "window_dimensions = array<i64: 1, 7>, padding = dense<[[0, 0], [0, 6]]> : tensor<2x2xi64>"
    return p.fold("reduce_window", "add", p.input("2x7"), "2x7", using)


@becomes("transpose log_softmax transpose reshape reshape")
def log_softmax_along_a_middle_axis(p):
    x = p.input("2x5x3x2")
    x = p.op("subtract", x, p.broadcast(p.reduce("maximum", x, "2x3x2", 1), x[1], "0, 2, 3"))
    total = p.op("log", p.reduce("add", p.op("exponential", x), "2x3x2", 1))
    return p.op("subtract", x, p.broadcast(total, x[1], "0, 2, 3"))


@becomes("gelu gelu hard_swish leaky_relu prelu prelu elu logistic")
def activations(p):
    x = p.input("4x8")
    cubic = p.op("add", x, p.op("multiply", 0.044715, p.op("multiply", p.op("multiply", x, x), x)))
    is_positive = p.compare("GT", x, 0.0)
    negative_half = p.op("maximum", p.op("negate", x), 0.0)
    return [
        p.op("multiply", x, p.op("multiply", 0.5, p.op("add", 1.0, p.op("tanh", p.op("multiply", 0.7978846, cubic))))),
        p.op("multiply", p.op("multiply", x, 0.5), p.op("chlo.erfc", p.op("multiply", p.op("negate", x), 0.70710678))),
        p.op("multiply", x, p.op("divide", p.op("clamp", 0.0, p.op("add", x, 3.0), 6.0), 6.0)),
        p.op("select", is_positive, x, p.op("multiply", x, 0.1)),
        p.op("select", is_positive, x, p.op("multiply", x, p.per_feature(x))),
        p.op("add", p.op("maximum", x, 0.0), p.op("multiply", p.per_feature(x), negative_half)),
        p.op("select", is_positive, x, p.op("exponential_minus_one", x)),
        p.op("divide", 1.0, p.op("add", 1.0, p.op("exponential", p.op("negate", x)))),
    ]


@becomes("add relu minimum mul mul")
def nearly_hard_swish(p):
    x = p.input("4x8")
    return p.op("multiply", x, p.op("multiply", p.op("clamp", 0.0, p.op("add", x, 3.0), 5.0), 1 / 6))


@becomes("topk_v2")
def top_k(p):
    return p.op("chlo.top_k", p.input("3x9"), to=["3x2", "3x2xi32"], using="k = 2 : i64")


@becomes(None)
def sort_by_two_keys(p):
    body = """({ ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<f32>, %d: tensor<f32>):
        %tied = stablehlo.compare EQ, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %first = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %second = stablehlo.compare GT, %c, %d : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %before = stablehlo.select %tied, %second, %first : tensor<i1>, tensor<i1>
        stablehlo.return %before : tensor<i1> })"""
    using = "dimension = 0 : i64, is_stable = true"
    return p.op("sort", p.input("13x2xi32"), p.input("13x2"), to=["13x2xi32", "13x2"], using=using, body=body)


@becomes(None)
def floats_of_eight_bits(p):
    x = p.op("multiply", p.input("64"), p.op("exponential", p.input("64", lambda x: -abs(x))))
    return [p.op("convert", p.op("convert", x, to=f"64x{name}"), to="64") for name in ("f8E4M3FN", "f8E5M2", "i4")]


@becomes(None)
def fourier_transforms(p):
    def transform(kind, x, to, lengths):
        return p.op(
            "fft", x, to=to, using=f"fft_type = #stablehlo<fft_type {kind}>, fft_length = array<i64: {lengths}>"
        )

    spectrum = transform("RFFT", p.input("2x3x6"), "2x3x4xcomplex<f32>", "3, 6")
    return [
        p.op("imag", spectrum, to="2x3x4"),
        transform("IRFFT", spectrum, "2x3x6", "6"),
        p.op("abs", transform("RFFT", p.input("3x8"), "3x5xcomplex<f32>", "8"), to="3x5"),
    ]


@becomes(None)
def linear_algebra(p):
    positive = p.input("2x4x4", lambda x: x @ x.swapaxes(1, 2) + 9 * np.eye(4, dtype=np.float32))
    factor = p.op("cholesky", positive, using="lower = false")
    how = "left_side = false, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>"
    lu = p.op(
        "custom_call",
        p.input("2x4x3"),
        to=["2x4x3", "2x3xi32", "2xi32"],
        using='call_target_name = "lapack_sgetrf_ffi"',
    )
    return [factor, p.op("triangular_solve", factor, p.input("2x3x4"), using=how), *lu]


def builtin_ops(tensel):
    names = re.findall(r'= "?tfl\.(\w+)', tensel("opt", "converted.tflite").stdout)
    return Counter(name for name in names if name not in ("pseudo_const", "no_value"))


@pytest.mark.parametrize(("write", "ops"), CASES)
def test_program(tensel, outputs_of, model, run, write, ops):
    program = Program()
    results = write(program)
    source = model(program.text(results if isinstance(results, list) else [results]))
    expected = outputs_of(source, program.inputs, "--engine", "reference")
    tensel("convert", source, "-o", "converted.tflite")
    assert ops is None or builtin_ops(tensel) == Counter(ops.split())
    outputs = run(Path("converted.tflite").read_bytes(), *program.inputs)
    for got, wanted in zip(outputs, expected.values(), strict=True):
        assert got.dtype == wanted.dtype
        assert_allclose(got, wanted, rtol=1e-5, atol=1e-5 * np.abs(wanted).max())


@pytest.mark.parametrize(("scale", "is_gelu"), [(0.70710678, True), (0.7, False)])
def test_gelu_with_its_error_function_written_out(tensel, model, scale, is_gelu):
    p = Program()
    x = p.input("4x8")
    gate = p.op("add", p.op("chlo.erf", p.op("multiply", x, scale)), 1.0)
    source = model(p.text([p.op("multiply", p.op("multiply", x, 0.5), gate)]))
    tensel("opt", source, "--chlo-legalize-to-stablehlo", "-o", "plain.mlir")
    tensel("convert", "plain.mlir", "-o", "converted.tflite")
    assert (builtin_ops(tensel) == {"gelu": 1}) == is_gelu


def test_all_that_cannot_be_expressed_is_listed(tensel, model):
    source = model("""func.func @main(%x: tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3x3xi4>) {
      %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%x) : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xf32>)
      %1 = stablehlo.convert %x : (tensor<3x3xf32>) -> tensor<3x3xi4>
      return %0#1, %1 : tensor<3xf32>, tensor<3x3xi4>
    }""")
    message = tensel("convert", source, "-o", "converted.tflite", status=1).stderr
    assert message.count("error:") == 1
    assert re.search(r"model.mlir:2:\d+: note: the custom call @lapack_sgeqrf_ffi", message)
    assert re.search(r"model.mlir:3:\d+: note: 'stablehlo.convert' of tensor<3x3xf32> to tensor<3x3xi4>", message)
    assert not Path("converted.tflite").exists()


def test_double_precision_is_lost_with_a_warning(tensel, model):
    source = model("""func.func @main(%x: tensor<3xf64>) -> tensor<3xf64> {
      %0 = stablehlo.sine %x : tensor<3xf64>
      return %0 : tensor<3xf64>
    }""")
    assert "warning: LiteRT has no f64 arithmetic" in tensel("convert", source, "-o", "converted.tflite").stderr
    assert builtin_ops(tensel) == {"cast": 2, "sin": 1}
