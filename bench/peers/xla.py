"""XLA, through jax.jit.

As a script, it does what `tensel run` does: python -m bench.peers.xla MODEL.mlirbc INPUTS.npz OUTPUTS.npz
"""

import sys
from pathlib import Path

import jax
import numpy as np

from bench.models import Model, by_position, load_arrays
from bench.peers import Engine
from bench.timing import timed


def load(model: Model, threads: int) -> Engine:
    """XLA takes its number of threads from the affinity mask."""
    function, inputs = model.workload().flattened()
    jax.jit(lambda x: jax.numpy.tanh(x @ x).sum())(np.eye(4))  # starting the compiler is no part of a model's time
    compiled, compile_ms = timed(jax.jit(function, keep_unused=True).lower(*inputs).compile)
    on_device = jax.device_put(inputs)
    return Engine(lambda: jax.block_until_ready(compiled(*on_device)), compile_ms, f"jax {jax.__version__}")


def run_once(model: Path, inputs: Path, outputs: Path) -> None:
    from jax.extend import backend

    client = backend.get_backend("cpu")
    executable = client.compile_and_load(model.read_bytes(), client.devices()[:1], backend.get_compile_options(1, 1))
    np.savez(outputs, **by_position(executable.execute(jax.device_put(list(load_arrays(inputs).values())))))


if __name__ == "__main__":
    run_once(*map(Path, sys.argv[1:]))
