"""A stock LiteRT interpreter with its default XNNPACK delegate. Its compile time is its whole set-up."""

from importlib.metadata import version
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from bench.models import Array, Model, load_arrays
from bench.peers import Engine
from bench.timing import timed


def interpreter(model: Model, threads: int) -> Any:
    return Interpreter(model_path=str(model.path), num_threads=threads)


def op_names(model: Model) -> list[str]:
    return [op["op_name"] for op in interpreter(model, threads=1)._get_ops_details()]


def answers_for(model: Model, samples: Array) -> Array:
    """Of a model with one input and one output, and a batch of 1."""
    run = interpreter(model, threads=1).get_signature_runner()
    (name,) = run.get_input_details()
    return np.concatenate([answer for sample in samples for answer in run(**{name: sample[None]}).values()])


def load(model: Model, threads: int) -> Engine:
    def set_up() -> Any:
        made = interpreter(model, threads)
        made.allocate_tensors()
        return made

    interpreter(model, threads)  # starting the library is no part of a model's time
    ready, compile_ms = timed(set_up)
    inputs = load_arrays(model.inputs).values()
    inlets = [detail["index"] for detail in ready.get_input_details()]
    outlets = [detail["index"] for detail in ready.get_output_details()]

    def run() -> list[Array]:
        for index, array in zip(inlets, inputs, strict=True):
            ready.set_tensor(index, array)
        ready.invoke()
        return [ready.get_tensor(index) for index in outlets]

    return Engine(run, compile_ms, version("ai-edge-litert"))
