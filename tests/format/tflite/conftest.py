"""Each model runs with both engines. With TENSEL_PEER=litert, LiteRT's reference kernels run it instead, which checks
the tests' own expectations."""

import os
from pathlib import Path

import numpy as np
import pytest
from graphs import Model

ENGINES = [os.environ["TENSEL_PEER"]] if "TENSEL_PEER" in os.environ else ["native", "reference"]


@pytest.fixture
def graph():
    return Model().graph()


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture
def beyond_litert():
    if "TENSEL_PEER" in os.environ:
        pytest.skip("LiteRT's reference kernels refuse some of these cases, or are less accurate")


def run_in_litert(contents, inputs):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(model_content=contents, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.resize_tensor_input(details["index"], value.shape)
    interpreter.allocate_tensors()
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]


@pytest.fixture(params=ENGINES)
def run(request, outputs_of):
    """Gives the outputs of a graph's model, or of a file's contents."""

    def call(source, *inputs):
        contents = source if isinstance(source, bytes) else source.model.contents()
        if request.param == "litert":
            return run_in_litert(contents, inputs)
        Path("model.tflite").write_bytes(contents)
        return list(outputs_of("model.tflite", inputs, "--engine", request.param).values())

    return call
