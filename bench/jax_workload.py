"""What a JAX workload is: a function and its seeded NumPy arguments, which may be nested in lists and dicts."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

# An array, traced or not, or a nest of them.
Tree = Any
Program = tuple[Callable[..., Tree], tuple[Tree, ...]]


class Data:
    """Seeded NumPy inputs. Calling it gives standard normal values."""

    def __init__(self, name: str, dtype: Any) -> None:
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))
        self.dtype = dtype

    def __call__(self, *shape: int, scale: float = 1.0) -> Tree:
        return self.rng.standard_normal(shape, self.dtype) * self.dtype(scale)

    def uniform(self, low: float, high: float, *shape: int) -> Tree:
        return np.asarray(self.rng.uniform(low, high, shape), self.dtype)

    def ints(self, high: int, *shape: int) -> Tree:
        return self.rng.integers(0, high, shape, np.int32)

    def weight(self, *shape: int, gain: float = 1.0) -> Tree:
        """Weights whose last axis is the output, scaled by their fan-in."""
        return self(*shape, scale=gain * float(np.prod(shape[:-1]) ** -0.5))

    def layer(self, *shape: int, gain: float = 1.0) -> Tree:
        return self.weight(*shape, gain=gain), self(shape[-1], scale=0.1)

    def norm(self, width: int) -> Tree:
        return self.uniform(0.8, 1.2, width), self(width, scale=0.1)

    def conv_bn(self, size: int, inputs: int, outputs: int, gain: float = 2**0.5) -> Tree:
        """Kernel, then batch-norm scale, offset, mean and variance."""
        kernel = self.weight(size, size, inputs, outputs, gain=gain)
        return kernel, *self.norm(outputs), self(outputs, scale=0.1), self.uniform(0.8, 1.2, outputs)


@dataclass(frozen=True)
class Workload:
    make: Callable[[Data], Program]
    x64: bool

    def flattened(self) -> tuple[Callable[..., list[Tree]], list[Tree]]:
        """The program from a list of arrays to a list of arrays. Sets JAX's precision for the whole process."""
        jax.config.update("jax_enable_x64", self.x64)
        function, arguments = self.make(Data(self.make.__name__, np.float64 if self.x64 else np.float32))
        inputs, tree = jax.tree.flatten(arguments)
        return lambda *leaves: jax.tree.leaves(function(*jax.tree.unflatten(tree, leaves))), inputs


def workload(group: dict[str, Workload], x64: bool = False) -> Callable[[Callable[[Data], Program]], None]:
    return lambda make: group.update({make.__name__: Workload(make, x64)})
