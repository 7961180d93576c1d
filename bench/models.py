"""The groups of workloads, and where their files lie in the cache."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Group:
    suffix: str
    writer: str  # the peer whose Python can write the models
    peers: tuple[str, ...]  # the first gives the right answer, and the time to beat


JAX = Group(".mlir", "xla", ("xla", "iree", "onnx"))
GROUPS = {
    "network": JAX,
    "loop": JAX,
    "array": JAX,
    "small": JAX,
    "tflite": Group(".tflite", "tensorflow", ("litert",)),
    "tensorflow": Group(".savedmodel", "tensorflow", ("tensorflow",)),
}


def workloads(group: str) -> dict[str, Any]:
    """Imports the group's framework."""
    return dict(importlib.import_module(f"bench.{group}_workloads").WORKLOADS)


@dataclass(frozen=True)
class Model:
    cache: Path
    group: str
    name: str

    @property
    def path(self) -> Path:
        return self.cache / (self.name + GROUPS[self.group].suffix)

    @property
    def inputs(self) -> Path:
        """Written last, so it shows that the model's files are whole."""
        return self.beside("inputs.npz")

    @property
    def bytecode(self) -> Path:
        return self.path.with_suffix(".mlirbc")

    @property
    def costs(self) -> Path:
        return self.beside("costs.json")

    def beside(self, suffix: str) -> Path:
        return self.cache / f"{self.path.name}.{suffix}"

    def workload(self) -> Any:
        return workloads(self.group)[self.name]


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A name to write to, so that an interrupted run leaves no half file under the real one."""
    partial = path.with_name(f"partial-{path.name}")
    yield partial
    partial.replace(path)


def by_position(arrays: Iterable[Any]) -> dict[str, Any]:
    return {f"arg{i}": np.asarray(array) for i, array in enumerate(arrays)}


def load_arrays(archive: Path) -> dict[str, Array]:
    with np.load(archive) as arrays:
        return dict(arrays)
