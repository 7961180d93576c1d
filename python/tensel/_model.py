"""Loading and running models."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from tensel import _native
from tensel._arrays import (
    ELEMENTS,
    Array,
    Shapes,
    TensorSpec,
    arrange,
    conform,
    dtype_of,
    place,
    positions_by_name,
    stand_ins,
)
from tensel._errors import choose

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# By number of threads. All models share them, so that there is one for each call in progress, not for each shape.
_idle_workspaces: defaultdict[int, list[object]] = defaultdict(list)


def _forget_workspaces() -> None:
    for idle in _idle_workspaces.values():
        idle.clear()


os.register_at_fork(after_in_child=_forget_workspaces)


class Outputs(tuple[Array, ...]):
    """A model's outputs: a tuple that can also be indexed by name, and turned into a dict."""

    __module__ = "tensel"
    __slots__ = ()
    _names: tuple[str, ...] = ()

    def keys(self) -> tuple[str, ...]:
        return self._names

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Array: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Array, ...]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> Array | tuple[Array, ...]:
        if isinstance(key, str):
            if key not in self._names:
                raise KeyError(f"the model has no output named '{key}'; it has {', '.join(self._names)}")
            key = self._names.index(key)
        return super().__getitem__(key)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_outputs, (self._names, tuple(self))


def _outputs_named(names: tuple[str, ...]) -> type[Outputs]:
    return type("Outputs", (Outputs,), {"_names": names, "__slots__": (), "__module__": "tensel"})


def _rebuild_outputs(names: tuple[str, ...], arrays: tuple[Array, ...]) -> Outputs:
    return _outputs_named(names)(arrays)


def _spec(name: bytes, element: int, shape: tuple[int, ...] | None) -> TensorSpec:
    sizes = None if shape is None else tuple(None if size < 0 else size for size in shape)
    return TensorSpec(os.fsdecode(name), ELEMENTS[element], sizes)


class Model(_native.Model):
    """What `load` returns. Call it with arrays, by position or by name; several threads may do so at once.

    The result is an array, or `Outputs` if the model has several. Each new set of shapes is compiled once.
    """

    __module__ = "tensel"

    @cached_property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return tuple(_spec(*entry) for entry in self._signature()[0])

    @cached_property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return tuple(_spec(*entry) for entry in self._signature()[1])

    def compile(self, shapes: Shapes = ()) -> None:
        """Compiles now rather than on the first call. `shapes` is for the inputs that the model leaves open."""
        self._prepare(stand_ins(self.inputs, shapes))

    def inspect(self, shapes: Shapes | None = None) -> dict[str, Any]:
        """What `tensel inspect --json` reports."""
        pieces: list[bytes] = []
        self._inspect(self._stand_ins(shapes), pieces.append)
        return dict(json.loads(b"".join(pieces).decode(errors="replace")))

    @property
    def state(self) -> dict[str, Array]:
        """Copies of the variables that the model writes. Assigning a mapping sets those that it names."""
        return {os.fsdecode(name): array for name, _, array in self._variables()}

    @state.setter
    def state(self, values: Mapping[str, object]) -> None:
        known = {os.fsdecode(name): _spec(name, element, array.shape) for name, element, array in self._variables()}
        contents = {}
        for name, value in values.items():
            if name not in known:
                raise KeyError(f"the model has no variable '{name}'; it has {', '.join(known) or 'none'}")
            array = conform(value, known[name])
            if array.shape != known[name].shape:
                raise ValueError(f"'{name}' has the shape {array.shape}; expected {known[name].shape}")
            contents[os.fsencode(name)] = array.tobytes()
        self._write_state(contents)

    def __repr__(self) -> str:
        def listed(specs: Iterable[TensorSpec]) -> str:
            return ", ".join(f"{spec.name}: {spec.element}{_shape_text(spec)}" for spec in specs)

        return f"<tensel.Model ({listed(self.inputs)}) -> ({listed(self.outputs)})>"

    def _variables(self) -> list[tuple[bytes, int, Array]]:
        """They are known once there is a program."""
        if (variables := self._read_state()) is None:
            if any(spec.shape is None or None in spec.shape for spec in self.inputs):
                raise TypeError("the state of a model with open shapes is known after its first call, or `compile`")
            self.compile()
            variables = self._read_state()
        return variables or []

    def _fold_inputs(self, constants: Mapping[str, object]) -> None:
        placed = place(self.inputs, [], constants)
        # From the last, since the later inputs move up.
        for position in sorted(placed, reverse=True):
            self._set_constant(position, conform(placed[position], self.inputs[position]))
        del self.inputs

    def _stand_ins(self, shapes: Shapes | None) -> tuple[Array, ...] | None:
        return None if shapes is None else stand_ins(self.inputs, shapes)

    # The extension asks for the rest.

    _from_dlpack = staticmethod(np.from_dlpack)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return positions_by_name(self.inputs)

    def _arrange(self, by_position: tuple[object, ...], by_name: Mapping[str, object] | None) -> tuple[Array, ...]:
        return arrange(self.inputs, by_position, by_name or {})

    @staticmethod
    def _dtype(element: int) -> np.dtype[Any]:
        return dtype_of(ELEMENTS[element])

    @cached_property
    def _outputs_type(self) -> type[Outputs]:
        return _outputs_named(tuple(spec.name for spec in self.outputs))


def _shape_text(spec: TensorSpec) -> str:
    return "[...]" if spec.shape is None else f"[{', '.join('?' if n is None else str(n) for n in spec.shape)}]"


def load(
    source: Source,
    *,
    entry: str | None = None,
    fetches: Sequence[str] = (),
    constants: Mapping[str, object] | None = None,
    platform_index: int | None = None,
    per_replica: bool = False,
    threads: int = 0,
    engine: Literal["native", "reference"] = "native",
    fold: bool = True,
) -> Model:
    """Reads a model from a path, or from the bytes of its file. The format is recognised by the content.

    Args:
        entry: The function or signature to run; by default "main", "serving_default" or the only one.
        fetches: A GraphDef's outputs, each "node" or "node:1".
        constants: Inputs to fold into the model, by name. They are packed as weights are, and may decide shapes.
        platform_index: For an export for several platforms, the CPU's place in their list.
        per_replica: For a module of several replicas, gives inputs and outputs a first axis with an entry for each.
        threads: For each call, counting the caller; 0 means the cores that the process may use.
        engine: "reference" is a plain, slow evaluator.
        fold: Whether computations on constants are done while compiling.
    """
    name, contents = (os.fsencode(source), None) if isinstance(source, str | os.PathLike) else (b"<bytes>", source)
    model = Model(
        name,
        contents if contents is None or isinstance(contents, bytes) else memoryview(contents).tobytes(),
        entry,
        (fetches,) if isinstance(fetches, str) else tuple(fetches),
        platform_index,
        per_replica,
        choose("engine", engine, ("native", "reference")),
        fold,
        threads,
        _idle_workspaces[threads],
    )
    if constants:
        model._fold_inputs(constants)
    return model
