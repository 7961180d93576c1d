"""JAX functions that tensel compiles and runs, whatever back end JAX itself uses."""

import functools
import inspect
from collections.abc import Callable, Hashable, Sequence
from types import MethodType
from typing import Any, Generic, ParamSpec, overload

import numpy as np

from tensel._errors import Error
from tensel._model import load

Parameters = ParamSpec("Parameters")


@functools.cache
def _jax() -> Any:
    """Imported late, since the rest of the package does without it."""
    import jax
    from jax._src import source_info_util

    # Diagnostics then start at the user's line.
    source_info_util.register_exclusion(__file__)
    return jax


def _export(function: Callable[..., Any], leaves: list[Any]) -> Any:
    jax = _jax()
    try:
        return jax.export.export(jax.jit(function, keep_unused=True), platforms=["cpu"])(*leaves)
    except (NotImplementedError, ValueError) as error:
        # How JAX refuses a callback, with the CPU as its default platform and with another.
        if "host_callbacks" not in str(error) and "different from the lowering platform" not in str(error):
            raise
        raise Error(
            "the function calls back into Python, which tensel.jit cannot do; use jax.jit with JAX_PLATFORMS=tensel, "
            "or set EQX_ON_ERROR=nan if the callbacks are Equinox's checks"
        ) from error


class _Program:
    """The function for one structure of arguments, with their types, and one set of static values."""

    def __init__(self, function: Callable[..., Any], leaves: list[Any], threads: int) -> None:
        exported = _export(function, leaves)
        self.model = load(exported.mlir_module_serialized, threads=threads)
        self.structure = exported.out_tree
        self.keys = [i for i, leaf in enumerate(leaves) if _is_key(getattr(leaf, "dtype", None))]
        outputs = zip(exported.out_avals, self.model.outputs, strict=True)
        self.output_dtypes = {i: want.dtype for i, (want, got) in enumerate(outputs) if want.dtype != got.dtype}

    def __call__(self, leaves: list[Any]) -> Any:
        for i in self.keys:
            leaves[i] = _jax().random.key_data(leaves[i])
        result = self.model(*leaves)
        outputs = list(result) if isinstance(result, tuple) else [result]
        for i, dtype in self.output_dtypes.items():
            outputs[i] = _restore(outputs[i], dtype)
        return self.structure.unflatten(outputs)


def _is_key(dtype: Any) -> bool:
    return dtype is not None and bool(_jax().dtypes.issubdtype(dtype, _jax().dtypes.prng_key))


def _restore(output: Any, dtype: Any) -> Any:
    """A key or a narrow integer comes from the model as plain integers."""
    return _jax().random.wrap_key_data(output, dtype=dtype) if _is_key(dtype) else output.astype(dtype)


def _static_parameters(function: Callable[..., Any], positions: Sequence[int], names: Sequence[str]) -> set[int | str]:
    """A parameter is static whichever way it is passed."""
    static: set[int | str] = {*positions, *names}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items() if static else ()):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and {position, name} & static:
            static |= {position, name}
    return static


class Jitted(Generic[Parameters]):
    """What `jit` returns."""

    def __init__(self, function: Callable[Parameters, Any], static: set[int | str], threads: int) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._static, self._threads = function, static, threads
        self._programs: dict[Hashable, _Program] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Any:
        jax = _jax()
        dynamic, static = self._split(args, kwargs) if self._static else ((args, kwargs), ())
        leaves, structure = jax.tree_util.tree_flatten(dynamic)
        types = []
        for leaf in leaves:
            if isinstance(leaf, np.ndarray):
                types.append((leaf.shape, leaf.dtype))
            elif isinstance(leaf, jax.core.Tracer):
                return self._function(*args, **kwargs)
            else:
                types.append(jax.typeof(leaf))

        key = structure, tuple(types), static, jax.config.jax_enable_x64
        if (program := self._programs.get(key)) is None:
            program = self._programs[key] = _Program(self._flat(structure, static), leaves, self._threads)
        return program(leaves)

    def _split(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
        """The arguments with None for the static ones; and those, with their types, since 1 == 1.0 == True."""
        given: list[tuple[Any, Any]] = [*enumerate(args), *sorted(kwargs.items())]
        static = tuple((where, type(value), value) for where, value in given if self._is_static(where, len(args)))
        args = [None if self._is_static(i, len(args)) else value for i, value in enumerate(args)]
        return (args, {name: value for name, value in kwargs.items() if name not in self._static}), static

    def _is_static(self, where: int | str, count: int) -> bool:
        return where in self._static or (isinstance(where, int) and where - count in self._static)

    def _flat(self, structure: Any, static: tuple[Any, ...]) -> Callable[..., Any]:
        def flat(*leaves: Any) -> Any:
            positional, kwargs = structure.unflatten(leaves)
            args = list(positional)
            for where, _, value in static:
                (args if isinstance(where, int) else kwargs)[where] = value
            return self._function(*args, **kwargs)

        flat.__name__ = getattr(self._function, "__name__", "function")
        return flat


@overload
def jit(
    function: Callable[Parameters, Any],
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    threads: int = 0,
) -> Jitted[Parameters]: ...
@overload
def jit(
    *, static_argnums: int | Sequence[int] = (), static_argnames: str | Sequence[str] = (), threads: int = 0
) -> Callable[[Callable[Parameters, Any]], Jitted[Parameters]]: ...
def jit(
    function: Callable[..., Any] | None = None,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    threads: int = 0,
) -> Any:
    """Like `jax.jit`, but tensel compiles and runs the function, and the leaves of its result are NumPy arrays.

    Inside a transformation such as `jax.grad` the function is traced as it is, so put `jit` outermost.
    """
    positions = (static_argnums,) if isinstance(static_argnums, int) else static_argnums
    names = (static_argnames,) if isinstance(static_argnames, str) else static_argnames

    def wrap(function: Callable[..., Any]) -> Jitted[...]:
        return Jitted(function, _static_parameters(function, positions, names), threads)

    return wrap if function is None else wrap(function)
