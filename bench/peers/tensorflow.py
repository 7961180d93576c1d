"""TensorFlow, calling a SavedModel's serving signature. Its compile time is that of loading and the first call."""

from typing import Any

import tensorflow as tf

from bench.models import Model, load_arrays
from bench.peers import Engine
from bench.timing import elapsed_ms, timed


def load(model: Model, threads: int) -> Engine:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    inputs = {name: tf.constant(array) for name, array in load_arrays(model.inputs).items()}
    loaded, load_ms = timed(lambda: tf.saved_model.load(str(model.path)))

    def run() -> list[Any]:
        outputs = loaded.signatures["serving_default"](**inputs)
        return [outputs[name] for name in sorted(outputs)]

    return Engine(run, load_ms + elapsed_ms(run), tf.__version__)
