"""Writes a graph op by op, and runs it before and after a pass."""

import re
from pathlib import Path

import numpy as np
import pytest
from mlir_text import ELEMENTS, tensor


class Graph:
    def __init__(self, tensel, outputs_of):
        self.tensel, self.outputs_of = tensel, outputs_of
        self.random = np.random.default_rng(0)
        self.arguments, self.inputs, self.lines, self.functions, self.types = [], [], [], [], {}

    def normal(self, *shape):
        return self.random.standard_normal(shape).astype("f4")

    def bytes(self, *shape):
        return self.random.integers(-128, 128, shape).astype("i1")

    def input(self, array, shape=None):
        name = f"%arg{len(self.inputs)}"
        self.types[name] = tensor(shape or array.shape, ELEMENTS[array.dtype.name])
        self.arguments.append(f"{name}: {self.types[name]}")
        self.inputs.append(array)
        return name

    def op(self, name, operands, shape, element="f32", attributes="", others=0):
        """`others` is the number of further results, which nothing uses."""
        result = f"%v{len(self.lines)}"
        self.types[result] = tensor(shape, element)
        defined = ", ".join([result] + [f"{result}_{index}" for index in range(others)])
        given = ", ".join([self.types[result]] + ["tensor<*xf32>"] * others)
        taken = ", ".join(self.types[operand] for operand in operands)
        self.lines.append(f'{defined} = "{name}"({", ".join(operands)}) {{{attributes}}} : ({taken}) -> ({given})')
        return result

    def constant(self, value, dtype=None):
        array = np.asarray(value, dtype)
        element = ELEMENTS[array.dtype.name]
        dense = f'dense<"0x{array.tobytes().hex()}"> : {tensor(array.shape, element)}'
        return self.op("tf.Const", [], array.shape, element, f"value = {dense}")

    def save(self, result):
        head = f"func.func @main({', '.join(self.arguments)}) -> {self.types[result]} {{"
        lines = [head, *self.lines, f"return {result} : {self.types[result]}", "}", *self.functions]
        Path("before.mlir").write_text("\n".join(lines))

    def run(self, path, engine="native"):
        return next(iter(self.outputs_of(path, self.inputs, "--engine", engine).values()))

    def apply(self, result, *flags):
        """The results before and after. Leaves the new module in `text`, and the names of its ops in `ops`."""
        self.save(result)
        self.tensel("opt", "before.mlir", *flags, "--mlir-print-op-generic", "-o", "after.mlir")
        self.text = Path("after.mlir").read_text()
        names = re.findall(r'= "\w+\.(\w+)"\(', self.text)
        self.ops = [name for name in names if name not in ("Const", "constant")]
        return self.run("before.mlir", "reference"), self.run("after.mlir")

    def refusal(self, result, *flags):
        self.save(result)
        return self.tensel("opt", "before.mlir", *flags, status=1).stderr


@pytest.fixture
def graph(tensel, outputs_of):
    return Graph(tensel, outputs_of)
