"""Runs one tf or tfl op, lowered, on both engines. Arrays are inputs; lists and numbers are constants."""

import json

import numpy as np
import pytest
from mlir_text import ELEMENTS, tensor


def tensor_type(array):
    return tensor(array.shape, ELEMENTS[array.dtype.name])


def attribute_text(value, integer):
    if isinstance(value, list):
        return f"[{', '.join(attribute_text(item, integer) for item in value)}]"
    if isinstance(value, bool | str):
        return json.dumps(value)
    return f"{value:e} : f32" if isinstance(value, float) else f"{value} : {integer}"


def module_text(name, operands, results, attributes):
    arguments, lines, types = [], [], []
    for index, operand in enumerate(operands):
        array = np.asarray(operand)
        if isinstance(operand, np.ndarray):
            types.append(tensor_type(array))
            arguments.append(f"%{index}: {types[-1]}")
        else:
            types.append(tensor_type(array.astype("f4" if array.dtype.kind == "f" else "i4")))
            lines.append(f"%{index} = stablehlo.constant dense<{operand}> : {types[-1]}")
    integer = "i32" if name.startswith("tfl.") else "i64"
    fields = ", ".join(f"{key} = {attribute_text(value, integer)}" for key, value in attributes.items())
    given = ", ".join(f"tensor<*x{ELEMENTS[result.dtype.name]}>" for result in results)
    taken = ", ".join(f"%{index}" for index in range(len(operands)))
    lines.append(f'%r:{len(results)} = "{name}"({taken}) {{{fields}}} : ({", ".join(types)}) -> ({given})')
    lines.append(f"return {', '.join(f'%r#{index}' for index in range(len(results)))} : {given}")
    return f"func.func @main({', '.join(arguments)}) -> ({given}) {{\n" + "\n".join(lines) + "\n}\n"


@pytest.fixture
def expect(tensel, outputs_of, model):
    """expect(results, name, *operands, **attributes); several results come as a tuple."""

    def check(results, name, *operands, **attributes):
        results = [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]
        results = [result.astype({"f": "f4", "c": "c8"}.get(result.dtype.kind, result.dtype)) for result in results]
        source = model(module_text(name, operands, results, attributes))
        tensel("opt", source, "--allow-unregistered-dialect", "--legalize-arrays", "-o", "lowered.mlir")
        inputs = [operand for operand in operands if isinstance(operand, np.ndarray)]
        for engine in ("reference", "native"):
            outputs = outputs_of("lowered.mlir", inputs, "--engine", engine)
            for found, wanted in zip(outputs.values(), results, strict=True):
                np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5, strict=True, err_msg=name)

    return check


@pytest.fixture
def normal():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape).astype("f4")
