"""The reports that lead back to source: verification, profiles, faults and inspection."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

LAYER = """
#caller = loc("forward"("net.py":30:4))
func.func @main(%x: tensor<64x48xf32> loc("x \\"1\\" &lt; \\\\N"), %w: tensor<48x32xf32> loc("w")) -> tensor<64xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<64x48xf32>, tensor<48x32xf32>) -> tensor<64x32xf32> loc(callsite("dense"("net.py":10:2) at #caller))
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.maximum across dimensions = [1]
      : (tensor<64x32xf32>, tensor<f32>) -> tensor<64xf32> loc(callsite("pool"("net.py":20:2) at #caller))
  return %1 : tensor<64xf32>
}
"""

# A matrix product sums in f32 as machine code and more exactly in the evaluator, so cancellation parts the two.
CANCELLING = """
func.func @main(%x: tensor<8x64xf32>, %w: tensor<64x8xf32>) -> tensor<8x8xf32> {
  %0 = stablehlo.negate %x : tensor<8x64xf32>
  %1 = stablehlo.abs %w : tensor<64x8xf32>
  %2 = stablehlo.dot_general %0, %1, contracting_dims = [1] x [0]
      : (tensor<8x64xf32>, tensor<64x8xf32>) -> tensor<8x8xf32> loc("project"("net.py":7:3))
  %3 = stablehlo.add %2, %2 : tensor<8x8xf32>
  %4 = stablehlo.negate %3 : tensor<8x8xf32>
  return %4 : tensor<8x8xf32>
}
"""

ENDLESS = """
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.while(%n = %x) : tensor<i32>
  cond {
    %1 = stablehlo.compare EQ, %n, %x : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1 = stablehlo.multiply %n, %n : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }
  return %0 : tensor<i32>
}
"""


def test_verify_accepts_rounding(tensel, model):
    random = np.random.default_rng(0)
    np.savez("in.npz", random.normal(size=(8, 64)).astype("f4"), random.normal(size=(64, 8)).astype("f4"))
    assert tensel("run", model(CANCELLING), "--inputs", "in.npz", "--verify").stdout.startswith("result0")


def test_verify_names_the_first_op_that_differs(tensel, model):
    # The large terms cancel exactly, but only if their products are rounded alike and summed in one order.
    x = np.tile(np.array([1e8 + 8, 1, -1e8 - 8, 1], np.float32), (8, 16))
    np.savez("in.npz", x, np.full((64, 8), 1 + 2**-12, np.float32))
    errors = tensel("run", model(CANCELLING), "--inputs", "in.npz", "--verify", status=1).stderr
    assert errors.startswith("net.py:7:3: error: 'stablehlo.dot_general' is the first op that differs, in 64 of 64")
    assert "at project (net.py:7:3)" in errors
    assert "result0 differs" in errors


def test_profile(tensel, model):
    words = ("bench", model(LAYER), "--seconds", 0, "--profile")
    assert re.search(r"GFLOP/s +GB/s +kernel\n.*net\.py:10.*source line\n.*net\.py:10", tensel(*words).stdout, re.S)
    profile = json.loads(tensel(*words, "--json", "--trace", "trace.json").stdout)["profile"]
    (product,) = [row for row in profile["kernels"] if "dot_general" in row["kernel"]]
    assert (product["source"], product["calls"]) == ("net.py:10", 1)
    np.testing.assert_allclose(product["gflops"] * product["ms"] * 1e6, 2 * 64 * 48 * 32, rtol=0.05)
    np.testing.assert_allclose(*[sum(row["ms"] for row in profile[table]) for table in profile], atol=1e-5)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert len(events) == sum(row["calls"] for row in profile["kernels"])
    assert product["kernel"] in [event["name"] for event in events]


def test_perf_map(tensel, build, model):
    command = [build / "tensel", "bench", model(LAYER), "--seconds", "0", "--perf-map"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        assert process.wait() == 0
    path = Path(f"/tmp/perf-{process.pid}.map")
    text = path.read_text()
    path.unlink()
    assert re.fullmatch(r"([0-9a-f]+ [0-9a-f]+ tensel .*\n)+", text)
    assert "dot_general [64, 32] net.py:10" in text


def cpu_ticks(process):
    return int(Path(f"/proc/{process.pid}/stat").read_text().split()[13])


def test_a_fault_prints_the_registers_and_takes_its_course(tensel, build, model):
    np.save("one.npy", np.int32(1))
    command = [build / "tensel", "run", model(ENDLESS), "--input", "one.npy"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and cpu_ticks(process) < 30:
            time.sleep(0.02)
        process.send_signal(signal.SIGILL)
        errors = process.communicate()[1]
    assert process.returncode == -signal.SIGILL
    assert "error: fault in generated code" in errors
    assert re.search(r"rip [0-9a-f]{16}", errors)


def test_inspect(tensel, model):
    report = json.loads(tensel("inspect", model(LAYER), "--json").stdout)
    assert report["inputs"][0] == {"name": 'x "1" &lt; \\N', "type": "tensor<64x48xf32>"}
    assert report["outputs"] == [{"name": "result0", "type": "tensor<64xf32>"}]
    assert report["ops"] == {f"stablehlo.{name}": 1 for name in ("constant", "dot_general", "maximum", "reduce")}
    np.testing.assert_allclose(report["operations"], 2 * 64 * 48 * 32, rtol=0.05)
    timed = json.loads(tensel("bench", model(LAYER), "--seconds", 0, "--json").stdout)
    assert report["live_bytes"] <= report["arena_bytes"] == timed["arena_bytes"]
    assert report["code_bytes"] > 0
    assert f"\narena bytes: {report['arena_bytes']}\n" in tensel("inspect", model(LAYER)).stdout


def test_inspect_with_open_shapes(tensel, root):
    digits = root / "examples/digits/model.mlir"
    report = json.loads(tensel("inspect", digits, "--json").stdout)
    assert report["weight_bytes"] >= 4 * (9 * 16 + 16 + 9 * 16 * 32 + 32 + 512 * 10 + 10)
    assert (report["unsupported"], report["outputs"][0]["type"]) == ([], "tensor<?xi32>")
    assert "arena_bytes" not in report
    report = json.loads(tensel("inspect", digits, "--json", "--shape", "images=3x8x8").stdout)
    assert report["outputs"][0]["type"] == "tensor<3xi32>"
    assert report["arena_bytes"] > 0


def test_inspect_lists_every_unsupported_op(tensel, model):
    text = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.custom_call @mystery(%x) : (tensor<f32>) -> tensor<f32>
      %1 = "vendor.op"(%0) : (tensor<f32>) -> tensor<f32>
      %2 = stablehlo.custom_call @mystery(%1) : (tensor<f32>) -> tensor<f32>
      %3 = chlo.erf %2 : tensor<f32> -> tensor<f32>
      return %3 : tensor<f32>
    }"""
    assert json.loads(tensel("inspect", model(text), "--json").stdout)["unsupported"] == [
        {"op": "stablehlo.custom_call @mystery", "source": "model.mlir:2", "count": 2},
        {"op": "vendor.op", "source": "model.mlir:3", "count": 1},
    ]


@pytest.mark.parametrize("name", ["saved_model", "frozen.pb"])
def test_inspect_finds_nothing_amiss_in_a_tensorflow_model_of_open_shapes(tensel, root, name):
    report = json.loads(tensel("inspect", root / "examples/digits" / name, "--json").stdout)
    assert (report["unsupported"], report["inputs"][0]["type"]) == ([], "tensor<?x8x8xf32>")


@pytest.mark.parametrize("size", ["?", "4"])
def test_inspect_lists_only_the_tensorflow_op_that_is_unsupported(tensel, model, size):
    text = """func.func @main(%x: T) -> T {
      %0 = "tf.Relu"(%x) : (T) -> T
      %1 = "tf.Dawsn"(%0) : (T) -> T
      return %1 : T
    }""".replace("T", f"tensor<{size}xf32>")
    report = json.loads(tensel("inspect", model(text), "--json").stdout)
    assert report["unsupported"] == [{"op": "tf.Dawsn", "source": "model.mlir:3", "count": 1}]


def test_graphviz(tensel, model):
    picture = tensel("inspect", model(LAYER), "--graphviz").stdout
    assert r'label="x \"1\" &amp;lt; \\N\ntensor<64x48xf32>\n"' in picture
    product, reduction = (re.search(rf'(n\d+) \[label="stablehlo.{op}', picture)[1] for op in ("dot_general", "reduce"))
    assert f"{product} -> {reduction};" in picture
    assert picture.count("{") == picture.count("}") == 3
