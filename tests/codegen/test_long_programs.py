"""Long functions: those of small tensors are compiled as calls, and those of vast ones are refused."""

import json

import numpy as np

STEP = """
  %a{n} = stablehlo.dot_general %x{n}, %w, contracting_dims = [1] x [0] : (!rows, tensor<16x16xi32>) -> !rows
  %b{n} = stablehlo.xor %a{n}, %x0 : !rows
  %c{n} = stablehlo.reverse %b{n}, dims = [1] : !rows
  %x{next} = stablehlo.add %c{n}, %x{n} : !rows
"""


def unrolled(steps):
    body = "".join(STEP.format(n=n, next=n + 1) for n in range(steps))
    head = "!rows = tensor<3x16xi32>\nfunc.func @main(%x0: !rows, %w: tensor<16x16xi32>) -> !rows {"
    return f"{head}{body}  return %x{steps} : !rows\n}}\n"


def test_repeated_steps_share_their_code(tensel, outputs_of, model):
    random = np.random.default_rng(0)
    start, weights = (random.integers(-9, 9, shape, np.int32) for shape in [(3, 16), (16, 16)])
    expected = start
    for _ in range(2000):
        expected = ((expected @ weights) ^ start)[:, ::-1] + expected
    np.testing.assert_array_equal(outputs_of(model(unrolled(2000)), [start, weights])["result0"], expected)

    short, long = (json.loads(tensel("inspect", model(unrolled(n)), "--json").stdout) for n in (500, 2000))
    assert long["code_bytes"] < short["code_bytes"]


def test_buffers_whose_sum_could_overflow_are_refused(tensel, model):
    step = "%x{1} = stablehlo.popcnt %x{0} : !t\ncheck.expect_eq %x{1}, %x0 : !t\n"
    steps = "".join(step.format(n, n + 1) for n in range(1100))
    text = f"!t = tensor<{2**43}xi64>\nfunc.func @main() {{\n%x0 = stablehlo.iota dim = 0 : !t\n{steps}return\n}}"
    assert "over 2^56 bytes in all" in tensel("run", model(text), status=1).stderr
