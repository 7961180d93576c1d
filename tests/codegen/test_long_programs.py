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
    """Each step is kept in memory, since the next reads it in two orders."""
    step = "%r{0} = stablehlo.reverse %x{0}, dims = [0] : !t\n%x{1} = stablehlo.multiply %r{0}, %x{0} : !t\n"
    steps = "".join(step.format(n, n + 1) for n in range(4200))
    text = f"""!t = tensor<{2**35}xi64>
    func.func @main() -> tensor<1xi64> {{
      %x0 = stablehlo.iota dim = 0 : !t
      {steps}
      %first = stablehlo.slice %x4200 [0:1] : (!t) -> tensor<1xi64>
      return %first : tensor<1xi64>
    }}"""
    assert "over 2^50 bytes in all" in tensel("run", model(text), status=1).stderr
