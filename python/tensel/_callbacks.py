"""JAX's callbacks on the plugin. Each becomes a custom call whose first operand numbers a Python function."""

import itertools
import traceback
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax._src.interpreters import mlir

from tensel import _native

TARGET = "tensel.host_call"


@dataclass
class _Callback:
    function: Callable[..., Sequence[Any]]
    operand_types: Sequence[Any]
    result_types: Sequence[Any]

    def __call__(self, operands: Sequence[memoryview], results: Sequence[memoryview]) -> None:
        # Copies, since the function may keep them.
        typed = zip(operands, self.operand_types, strict=True)
        values = self.function(*(_view(memory, aval).copy() for memory, aval in typed))
        if len(values) != len(results):
            raise TypeError(f"the callback gave {len(values)} results; expected {len(results)}")
        for value, memory, aval in zip(map(np.asarray, values), results, self.result_types, strict=True):
            if value.shape != aval.shape or jax.dtypes.canonicalize_dtype(value.dtype) != aval.dtype:
                raise TypeError(f"the callback gave {value.dtype}{list(value.shape)}; expected {aval.str_short()}")
            # tensel extends a narrow integer to fill its byte.
            is_narrow = aval.dtype.name in ("int2", "int4")
            (_view(memory, aval).view(np.int8) if is_narrow else _view(memory, aval))[...] = value


def _view(memory: memoryview, aval: Any) -> Any:
    return np.frombuffer(memory, aval.dtype).reshape(aval.shape)


# Each is kept alive by the executables that call it.
_callbacks: weakref.WeakValueDictionary[int, _Callback] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def _dispatch(operands: list[memoryview], results: list[memoryview]) -> str | None:
    try:
        _callbacks[operands[0].cast("i")[0]](operands[1:], results)
    except Exception as error:
        return "".join(traceback.format_exception_only(error)).rstrip()
    return None


def client_options() -> dict[str, int]:
    return {"host_call": _native.host_call_address, "host_call_user": id(_dispatch)}


def emit(
    ctx: Any,
    callback: Callable[..., Sequence[Any]],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    *,
    has_side_effect: bool,
    **_: Any,
) -> tuple[Sequence[Any], Any, Any]:
    """In place of JAX's emit_python_callback. Calls with side effects keep their order, so the token just passes."""
    number = next(_numbers)
    kept = _callbacks[number] = _Callback(callback, operand_avals, result_avals)
    ctx.module_context.add_keepalive(kept)
    call = mlir.custom_call(
        TARGET,
        result_types=[mlir.aval_to_ir_type(ctx.module_context, aval) for aval in result_avals],
        operands=[mlir.ir_constant(np.int32(number)), *operands],
        has_side_effect=has_side_effect,
    )
    return call.results, token, kept
