"""The engines that tensel is compared with, one module each.

A module has `load(model, threads) -> Engine`. One whose model has to be built first also has `BUILDS`:
functions of the model and the file to write, which are tried in turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.models import Model

TITLES = {"xla": "XLA", "iree": "IREE", "onnx": "ONNX Runtime", "litert": "LiteRT", "tensorflow": "TensorFlow"}
ARTIFACT_SUFFIXES = {"iree": "vmfb", "onnx": "onnx"}


@dataclass(frozen=True)
class Engine:
    run: Callable[[], Sequence[Any]]  # returns once the outputs are ready
    compile_ms: float
    version: str


def artifact(model: Model, peer: str) -> Path:
    return model.beside(ARTIFACT_SUFFIXES[peer])


def build_record(model: Model, peer: str) -> Path:
    """JSON: the processor time that the build took as `build_ms`, or why it failed as `error`."""
    return model.beside(f"{peer}.json")
