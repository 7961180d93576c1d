"""From what a caller has to the arrays that a model takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Value = TypeVar("Value")

# In the order of tensel_element.
ELEMENTS = (
    *("bool", "int2", "int4", "int8", "int16", "int32", "int64"),
    *("uint2", "uint4", "uint8", "uint16", "uint32", "uint64"),
    *("float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e3m4", "float8_e4m3", "float8_e4m3fn"),
    *("float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
    *("bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
)
NARROW_RANGES = {"int2": (-2, 1), "int4": (-8, 7), "uint2": (0, 3), "uint4": (0, 15)}
# A value converts to its own kind of number, or to a later one.
KINDS = ("bool", "int", "float", "complex")


@cache
def dtype_of(element: str) -> np.dtype[Any]:
    if element in NARROW_RANGES:
        return np.dtype(np.int8 if element.startswith("int") else np.uint8)
    if hasattr(np, element) or element == "bool":
        return np.dtype(element)
    try:
        import ml_dtypes
    except ImportError:
        raise ImportError(f"NumPy lacks {element}; `pip install ml_dtypes` adds it") from None
    scalar: type[np.generic] = getattr(ml_dtypes, element)
    return np.dtype(scalar)


@dataclass(frozen=True)
class TensorSpec:
    """An input or an output. None stands for a size, or a whole shape, that the model leaves open."""

    name: str
    element: str
    shape: tuple[int | None, ...] | None

    @property
    def dtype(self) -> np.dtype[Any]:
        """Integers of 2 and 4 bits are passed as int8 or uint8."""
        return dtype_of(self.element)


def _as_array(value: Any) -> Array:
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        try:
            return np.from_dlpack(value)
        except (BufferError, RuntimeError, TypeError):
            # Such as bfloat16, or memory on a device.
            if not hasattr(value, "__array__"):
                raise
    return np.asarray(value)


def _kind(element: str) -> int:
    return next((index for index, kind in enumerate(KINDS) if kind in element), len(KINDS))


def _check_values(array: Array, spec: TensorSpec) -> None:
    if _kind(array.dtype.name) > _kind(spec.element):
        raise TypeError(f"'{spec.name}' is an array of {array.dtype}; expected {spec.element}")
    if KINDS[_kind(spec.element)] == "int" and array.size:
        low, high = NARROW_RANGES.get(spec.element) or (np.iinfo(spec.dtype).min, np.iinfo(spec.dtype).max)
        if int(array.min()) < low or int(array.max()) > high:
            raise OverflowError(f"'{spec.name}' has values that do not fit {spec.element}")


def conform(value: object, spec: TensorSpec) -> Array:
    """A dense array of the spec's dtype, which shares the value's memory where it can."""
    array, dtype = _as_array(value), spec.dtype
    if array.dtype != dtype or spec.element in NARROW_RANGES:
        _check_values(array, spec)
    elif array.flags.c_contiguous and array.flags.aligned:
        return array
    return array.astype(dtype, order="C")


def positions_by_name(specs: Sequence[TensorSpec]) -> dict[str, int]:
    """Besides their own names, inputs go by "arg0", "arg1" and so on."""
    return {f"arg{i}": i for i in range(len(specs))} | {spec.name: i for i, spec in enumerate(specs)}


def place(specs: Sequence[TensorSpec], by_position: Sequence[Value], by_name: Mapping[str, Value]) -> dict[int, Value]:
    """The given values by the positions of their inputs."""
    names = [spec.name for spec in specs]
    if len(by_position) > len(names):
        raise TypeError(f"got {len(by_position)} inputs; the model takes {len(names)}: {', '.join(names)}")
    placed = dict(enumerate(by_position))
    if by_name:
        positions = positions_by_name(specs)
        for name, value in by_name.items():
            if name not in positions:
                raise TypeError(f"the model has no input named '{name}'; it takes {', '.join(names) or 'none'}")
            if positions[name] in placed:
                raise TypeError(f"the input '{name}' is given twice")
            placed[positions[name]] = value
    return placed


def arrange(specs: Sequence[TensorSpec], by_position: Sequence[Any], by_name: Mapping[str, Any]) -> tuple[Array, ...]:
    """An array for each input, in order. A lone mapping is taken as values by name."""
    if len(by_position) == 1 and not by_name and isinstance(by_position[0], Mapping):
        return arrange(specs, [], by_position[0])
    placed = place(specs, by_position, by_name)
    if len(placed) < len(specs):
        missing = (spec.name for i, spec in enumerate(specs) if i not in placed)
        raise TypeError(f"no value is given for {', '.join(missing)}")
    return tuple(conform(placed[i], spec) for i, spec in enumerate(specs))


Shapes = Mapping[str, Sequence[int]] | Sequence[Sequence[int]]


def stand_ins(specs: Sequence[TensorSpec], shapes: Shapes) -> tuple[Array, ...]:
    """Uninitialized inputs of the given shapes, or of the model's own where none is given."""
    placed: dict[int, Sequence[int]]
    placed = place(specs, [], shapes) if isinstance(shapes, Mapping) else place(specs, shapes, {})
    arrays = []
    for i, spec in enumerate(specs):
        shape: Any = placed.get(i, spec.shape)
        if shape is None or None in shape:
            raise TypeError(f"the model leaves the shape of '{spec.name}' open; give it in `shapes`")
        arrays.append(np.empty(shape, spec.dtype))
    return tuple(arrays)
