"""Writes a workload's model and inputs into the cache. Runs in the Python that has the workload's framework."""

import json
import math
import shutil
from collections import Counter
from typing import Any

import numpy as np

from bench.models import Model, by_position, writing


def contraction_costs(jaxpr: Any) -> Counter[str]:
    """Two operations for each multiply-add of the products and convolutions, and the bytes of their operands.

    A loop's body counts once.
    """
    import jax.extend

    costs: Counter[str] = Counter()
    for inner in jax.extend.core.subjaxprs(jaxpr):
        costs += contraction_costs(inner)
    for equation in jaxpr.eqns:
        if equation.primitive.name not in ("dot_general", "conv_general_dilated"):
            continue
        left, right = (variable.aval for variable in equation.invars)
        numbers = equation.params["dimension_numbers"]
        if equation.primitive.name == "dot_general":
            depth = math.prod(left.shape[axis] for axis in numbers[0][0])
        else:
            depth = right.size // right.shape[numbers.rhs_spec[0]]
        costs["operations"] += 2 * depth * equation.outvars[0].aval.size
        costs["bytes"] += sum(operand.size * operand.dtype.itemsize for operand in (left, right))
    return costs


def write_jax(model: Model) -> dict[str, Any]:
    import jax

    function, inputs = model.workload().flattened()
    exported = jax.export.export(jax.jit(function, keep_unused=True))(*inputs)
    if not model.path.exists():
        with writing(model.path) as path:
            path.write_text(exported.mlir_module())
    model.bytecode.write_bytes(exported.mlir_module_serialized)
    model.costs.write_text(json.dumps(contraction_costs(jax.make_jaxpr(function)(*inputs).jaxpr)))
    return by_position(jax.device_put(inputs))


def write_tflite(model: Model) -> dict[str, Any]:
    from bench.peers.litert import interpreter

    if not model.path.exists():
        with writing(model.path) as path:
            path.write_bytes(model.workload()())
    random = np.random.default_rng(0)
    return by_position(
        (random.uniform(-1, 1, inlet["shape"]) * (1 if np.dtype(inlet["dtype"]).kind == "f" else 127)).astype(
            inlet["dtype"]
        )
        for inlet in interpreter(model, threads=1).get_input_details()
    )


def write_saved_model(model: Model) -> dict[str, Any]:
    shutil.rmtree(model.path, ignore_errors=True)
    return dict(model.workload()(model.path))


def write(model: Model) -> None:
    inputs = {".mlir": write_jax, ".tflite": write_tflite, ".savedmodel": write_saved_model}[model.path.suffix](model)
    with writing(model.inputs) as path:
        np.savez(path, **inputs)
