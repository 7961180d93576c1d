"""Scatters that are large enough to be done in parts give the evaluator's bits, on any number of threads."""

import numpy as np
import pytest

PROGRAM = """
func.func @main(%x: tensor<{size}x{width}xi32>, %at: tensor<{count}x1xi32>, %new: tensor<{count}x{width}xi32>)
    -> tensor<{size}x{width}xi32> {{
  %0 = "stablehlo.scatter"(%x, %at, %new) ({{
  ^body(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.{combiner} %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
      : (tensor<{size}x{width}xi32>, tensor<{count}x1xi32>, tensor<{count}x{width}xi32>) -> tensor<{size}x{width}xi32>
  return %0 : tensor<{size}x{width}xi32>
}}
"""


@pytest.mark.parametrize("seed", range(8))
def test_parts_agree_with_the_evaluator(outputs_of, model, seed):
    random = np.random.default_rng(seed)
    width, size = [1, 5, 16, 19][seed % 4], int(random.integers(1, 200))
    count = (70000 // width // 8 + 1) * 8 + 2 * (seed // 4)
    combiner = ["add", "maximum", "xor"][seed % 3]
    path = model(PROGRAM.format(size=size, width=width, count=count, combiner=combiner))
    shapes = [(size, width), (count, 1), (count, width)]
    inputs = [random.integers(-9, size + 9, shape, np.int32) for shape in shapes]
    ways = [("--engine", "reference"), ("--threads", 1), ("--threads", 3)]
    results = [outputs_of(path, inputs, *words)["result0"] for words in ways]
    np.testing.assert_array_equal(results[1], results[0])
    np.testing.assert_array_equal(results[2], results[0])
