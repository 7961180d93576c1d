"""Small files that ask for too much are refused with little memory. docs/limits.md states the limits."""

import io
import re
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

SCALAR, TERABYTE = "tensor<f32>", "tensor<262144x1048576xf32>"
RUNS = ["bench --seconds 0", "bench --seconds 0 --engine reference", "compile -o out.c"]
WRITES = ["convert -o out.tflite", "quantize --mode dynamic -o out.tflite"]


@pytest.fixture
def reserves_terabytes(build):
    return "-fsanitize" in (build / "CMakeCache.txt").read_text()


@pytest.fixture
def capped(tensel, reserves_terabytes):
    """Calls the command with 1 GB. The limit on processor time only turns a hang into a failure."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if not reserves_terabytes:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    return lambda *words, status=1: tensel(*words, status=status, preexec_fn=cap)


def function(body, result=SCALAR, name="@main", argument=SCALAR, attributes=""):
    return f"func.func {name}(%x: {argument}) -> {result} {attributes} {{\n{body}\nreturn %y : {result}\n}}\n"


def chain(length, calls, call="call @f{}({})", attributes=""):
    """Each function calls the one before it."""

    def body(callee, count):
        names = ["%x", *(f"%{i}" for i in range(count - 1)), "%y"]
        return "\n".join(
            f"{names[i + 1]} = {call.format(callee, names[i])} : ({SCALAR}) -> {SCALAR}" for i in range(count)
        )

    text = function(body(length, 1)) + function(f"%y = stablehlo.sine %x : {SCALAR}", name="private @f0")
    return text + "".join(
        function(body(i, calls), name=f"private @f{i + 1}", attributes=attributes) for i in range(length)
    )


def doubled(count):
    types = [f"tensor<{2 << i}xf32>" for i in range(count + 1)]
    lines = [
        f"%{i + 1} = stablehlo.concatenate %{i}, %{i}, dim = 0 : ({types[i]}, {types[i]}) -> {types[i + 1]}"
        for i in range(count)
    ]
    first = f"%0 = stablehlo.constant dense<[1.0, 2.0]> : {types[0]}"
    return function("\n".join([first, *lines, f"%y = stablehlo.sine %{count} : {types[-1]}"]), types[-1])


SORTED = f"""%0 = stablehlo.constant dense<1.0> : {TERABYTE}
%1 = "stablehlo.sort"(%0) ({{ ^bb0(%a: {SCALAR}, %b: {SCALAR}):
  %c = stablehlo.compare LT, %a, %b : ({SCALAR}, {SCALAR}) -> tensor<i1>
  stablehlo.return %c : tensor<i1> }}) : ({TERABYTE}) -> {TERABYTE}
%y = stablehlo.slice %1 [0:1, 0:1] : ({TERABYTE}) -> tensor<1x1xf32>"""
FILLED = f"""%shape = "tf.Const"() {{value = dense<[262144, 1048576]> : tensor<2xi32>}} : () -> tensor<2xi32>
%y = "tf.Fill"(%shape, %x) : (tensor<2xi32>, {SCALAR}) -> tensor<*xf32>"""
STORED = f"""%0 = ml_program.global_load @g : {TERABYTE}
ml_program.global_store @g = %0 : {TERABYTE}
%y = stablehlo.sine %x : {SCALAR}"""
HUGE = {
    "splat": function(f"%y = stablehlo.constant dense<1.0> : {TERABYTE}", TERABYTE),
    "iota": function(f"%y = stablehlo.iota dim = 0 : {TERABYTE}", TERABYTE),
    "intermediate": function(SORTED, "tensor<1x1xf32>"),
    "fold": doubled(38),
    "inferred": function(FILLED, "tensor<*xf32>"),
    "variable": f"ml_program.global private mutable @g : {TERABYTE}\n" + function(STORED),
}
DOUBLING = {
    "calls": chain(40, 2),
    "no_inline": chain(40, 2, attributes="attributes {no_inline}"),
    "composites": chain(40, 2, 'stablehlo.composite "a.b" {1} {{decomposition = @f{0}}}'),
}


def assert_refused(capped, path, command, message):
    name, *words = command.split()
    assert re.match(rf"{path}:\d+:\d+: error: .*{message}", error := capped(name, path, *words).stderr), error


@pytest.mark.parametrize("kind", HUGE)
def test_a_terabyte(capped, model, kind):
    for command in RUNS + WRITES:
        assert_refused(capped, model(HUGE[kind]), command, "at most 256 GiB")
    capped("opt", "model.mlir", "--canonicalize", status=0)


def test_more_than_the_machine_has(capped, model, reserves_terabytes):
    if reserves_terabytes:
        pytest.skip("the sanitizers cannot run under a cap on memory")
    two_gibibytes = "tensor<536870912xf32>"
    text = function(f"%y = stablehlo.iota dim = 0 : {two_gibibytes}", two_gibibytes)
    assert re.search(r"out of memory: 21474\d{5} more bytes", capped("bench", model(text)).stderr)


def test_a_terabyte_of_input(capped, model):
    text = function(f"%y = stablehlo.sine %x : {TERABYTE}", TERABYTE, argument=TERABYTE)
    assert f"'arg0' is a {TERABYTE}; a tensor can take at most" in capped("bench", model(text)).stderr


@pytest.mark.parametrize("kind", DOUBLING)
def test_calls_that_double(capped, model, kind):
    for command in RUNS:
        assert_refused(capped, model(DOUBLING[kind]), command, "over 1000000000 ops")
    for command in WRITES:
        assert_refused(capped, "model.mlir", command, "past 2000000 ops")


def test_deep_calls(capped, model):
    assert_refused(capped, model(chain(600, 1)), RUNS[1], "more than 500 calls")
    assert_refused(capped, model(chain(70, 1, attributes="attributes {no_inline}")), RUNS[0], "over 64 calls")
    endless = function(f"%y = call @main(%x) : ({SCALAR}) -> {SCALAR}")
    assert_refused(capped, model(endless), RUNS[0], "more than 500 calls")


def test_locations_stay_readable_after_deep_inlining(capped, model):
    capped("convert", model(chain(2500, 1)), "--to", "stablehlo", "-o", "out.mlirbc", status=0)
    assert "stablehlo.sine" in capped("opt", "out.mlirbc", status=0).stdout


def aliases(count, step):
    return "#a0 = 1\n" + "".join(f"#a{i + 1} = {step.format(f'#a{i}')}\n" for i in range(count))


DEEP = 100000
NESTED = {
    "rank": (f"func.func private @f(tensor<{'1x' * 33}f32>)", "at most 32 dimensions"),
    "types": (f"func.func private @f({'tuple<' * DEEP}{'>' * DEEP})", "more than 256 levels"),
    "attributes": (f"#a = {'[' * DEEP}{']' * DEEP}", "more than 256 levels"),
    "elements": (f"#a = dense<{'[' * DEEP}1{']' * DEEP}> : tensor<1xi32>", "more than 256 levels"),
    "regions": ("module {" * DEEP + "}" * DEEP, "more than 256 levels"),
    "locations": ("module {} loc(" + '"a"(' * DEEP + "unknown" + ")" * (DEEP + 1), "more than 256 levels"),
    "deep aliases": (aliases(3000, "[{0}]"), "nested too deeply"),
    "doubling aliases": (aliases(60, "[{0}, {0}]"), "too much text"),
    "messages": ("node {" + " a {" * DEEP, "at most 100 deep"),
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting(capped, model, kind):
    assert_refused(capped, model(NESTED[kind][0]), "opt", NESTED[kind][1])


def test_a_long_graph_needs_no_deep_stack(capped, model):
    text = 'node { name: "n0" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'
    typed = 'attr { key: "T" value { type: DT_FLOAT } }'
    text += "".join(f'node {{ name: "n{i}" op: "Neg" input: "n{i - 1}" {typed} }}\n' for i in range(20001, 0, -1))
    np.save("x.npy", np.float32(3))
    assert "= -3" in capped("run", model(text), "--input", "x.npy", status=0).stdout


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_windows_take_no_memory_for_what_they_skip(capped, model, engine):
    far = 10**12
    body = f"""%zero = stablehlo.constant dense<0.0> : {SCALAR}
      %y = "stablehlo.reduce_window"(%x, %zero) ({{ ^bb0(%a: {SCALAR}, %b: {SCALAR}):
        %sum = stablehlo.add %a, %b : {SCALAR}
        stablehlo.return %sum : {SCALAR} }}) {{
        window_dimensions = array<i64: 1, 2>, window_strides = array<i64: 1, {far}>,
        base_dilations = array<i64: 1, {far}>, window_dilations = array<i64: 1, {far}>,
        padding = dense<[[0, 0], [{far}, 0]]> : tensor<2x2xi64>
      }} : (tensor<2x3xf32>, {SCALAR}) -> tensor<2x3xf32>"""
    np.save("x.npy", np.float32([[1, 2, 4], [8, 16, 32]]))
    path = model(function(body, "tensor<2x3xf32>", argument="tensor<2x3xf32>"))
    capped("run", path, "--input", "x.npy", "--engine", engine, "-o", "y.npy", status=0)
    assert np.load("y.npy").tolist() == [[1, 3, 6], [8, 24, 48]]


def archive():
    """An .npz of zeros, in its three parts: the member, its entry in the directory, and the directory's end."""
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as file, file.open("x.npy", "w") as member:
        np.save(member, np.zeros(1 << 20, np.float32))
    data = saved.getvalue()
    entry, end = data.rindex(b"PK\1\2"), data.rindex(b"PK\5\6")
    return data[:entry], data[entry:end], data[end:]


def test_archives_that_expand_too_far(capped, model):
    path = model(function(f"%y = stablehlo.sine %x : {SCALAR}"))
    member, entry, end = archive()
    Path("x.npz").write_bytes(member + entry[:24] + struct.pack("<I", 0xF0000000) + entry[28:] + end)
    assert "'x.npy' in x.npz is damaged" in capped("run", path, "--inputs", "x.npz").stderr
    copies = 10000
    Path("x.npz").write_bytes(
        member + entry * copies + end[:8] + struct.pack("<HHI", copies, copies, len(entry) * copies) + end[16:]
    )
    assert "of its zip directory overlaps others" in capped("run", path, "--inputs", "x.npz").stderr


@pytest.mark.parametrize("command", ["opt --inline", "convert --to stablehlo -o out.mlir", *WRITES, RUNS[2]])
def test_a_timeout_stops_every_command(capped, model, command):
    name, *words = command.split()
    assert "error: cancelled" in capped(name, model(chain(18, 2)), *words, "--timeout", "0.02").stderr
    assert [path.name for path in Path().iterdir()] == ["model.mlir"]
