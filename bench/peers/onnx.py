"""ONNX Runtime, on the workload as jax2onnx converts it. Its compile time is that of opening a session."""

from importlib.metadata import version
from pathlib import Path

from bench.models import Model, load_arrays
from bench.peers import Engine, artifact
from bench.timing import timed


def build(model: Model, path: Path) -> None:
    import jax
    import jax2onnx

    workload = model.workload()
    function, inputs = workload.flattened()
    shapes = [jax.ShapeDtypeStruct(array.shape, array.dtype) for array in inputs]
    converted = jax2onnx.to_onnx(function, shapes, model_name=model.name, enable_double_precision=workload.x64)
    path.write_bytes(converted.SerializeToString())


BUILDS = [build]


def load(model: Model, threads: int) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    path = str(artifact(model, "onnx"))
    session, compile_ms = timed(lambda: onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]))
    names = [inlet.name for inlet in session.get_inputs()]
    feed = dict(zip(names, load_arrays(model.inputs).values(), strict=True))
    return Engine(lambda: session.run(None, feed), compile_ms, version("onnxruntime"))
