"""Exported C, built by the system's compiler, beside tensel's own machine code on one thread."""

import ctypes
import os
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bench.models import Model
from bench.processes import Failure, output_of
from bench.setting import Figures, Setting
from bench.timing import ROUNDS, median_ms

FLAGS = ("-O2", "-march=native", "-shared", "-fPIC")


def aligned(size: int) -> np.ndarray:
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size]


def addresses(arrays: Sequence[np.ndarray]) -> object:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def exported_runner(folder: Path, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> Callable[[], object]:
    library = ctypes.CDLL(str(folder / "model.so"))
    library.model_workspace_bytes.restype = ctypes.c_size_t
    workspace, weights = aligned(library.model_workspace_bytes()), aligned((folder / "model.bin").stat().st_size)
    weights[:] = np.fromfile(folder / "model.bin", np.uint8)
    library.model_set_weights(weights.ctypes, ctypes.c_size_t(weights.size))
    library.model_reset(workspace.ctypes)
    return lambda: (library.model_run(addresses(inputs), addresses(outputs), workspace.ctypes), weights)


def exported_speed(setting: Setting, model: Model) -> Figures:
    setting.export(model)
    given = (model.path, "--inputs", model.inputs)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output_of(setting.tensel, "compile", *given, "-o", folder / "model.c", "--weights", folder / "model.bin")
        output_of(os.environ.get("CC", "cc"), *FLAGS, folder / "model.c", "-lm", "-o", folder / "model.so")
        output_of(setting.tensel, "run", *given, "--output", folder / "out.npz")
        inputs, expected = (list(np.load(path).values()) for path in (model.inputs, folder / "out.npz"))
        outputs = [np.zeros_like(array) for array in expected]
        run = exported_runner(folder, inputs, outputs)
        rounds = [(median_ms(run), setting.bench(*given, threads=1)["run_ms"]) for _ in range(ROUNDS)]
    if not all(np.array_equal(got, wanted) for got, wanted in zip(outputs, expected, strict=True)):
        raise Failure("the outputs differ from those of tensel run")
    exported_ms, native_ms = map(statistics.median, zip(*rounds, strict=True))
    return {"exported_ms": exported_ms, "native_ms": native_ms}
