"""Makes the PJRT plugin a platform of JAX. JAX has no public interface for most of this."""

import os
from collections import ChainMap
from functools import partial
from pathlib import Path
from typing import Any

import jax
from jax._src import callback, xla_bridge
from jax._src.interpreters import mlir
from jax._src.lax import linalg

from tensel import _callbacks

PLATFORM = "tensel"
# tensel has no routine for these factorizations.
LEFT_TO_JAX = (linalg.eig_p, linalg.geqp3_p, linalg.hessenberg_p, linalg.schur_p, linalg.tridiagonal_p)


def _client_options() -> dict[str, int]:
    threads = os.environ.get("TENSEL_THREADS") or "0"
    if not threads.isdecimal():
        raise ValueError(f"TENSEL_THREADS is {threads!r}; expected a number")
    return {"threads": int(threads), **_callbacks.client_options()}


def _emit_callback(for_others: Any, ctx: Any, *arguments: Any, **options: Any) -> Any:
    is_ours = tuple(ctx.module_context.platforms) == (PLATFORM,)
    return (_callbacks.emit if is_ours else for_others)(ctx, *arguments, **options)


def _lower_to_cpu_device(primitive: Any, ctx: Any, *operands: Any, **parameters: Any) -> Any:
    x64 = jax.config.jax_enable_x64

    def compute(*arrays: Any) -> Any:
        with jax.enable_x64(x64):
            return primitive.bind(*jax.device_put(arrays, jax.devices("cpu")[0]), **parameters)

    return _callbacks.emit(ctx, compute, None, operands, ctx.avals_in, ctx.avals_out, has_side_effect=False)[0]


def _register_lowerings() -> None:
    """tensel runs what JAX writes for the CPU, its LAPACK calls included."""
    rules = mlir._platform_specific_lowerings
    rules[PLATFORM] = ChainMap(rules[PLATFORM], rules["cpu"])
    rules[PLATFORM][linalg.ormqr_p] = mlir._lowerings[linalg.ormqr_p]
    for primitive in LEFT_TO_JAX:
        mlir.register_lowering(primitive, partial(_lower_to_cpu_device, primitive), platform=PLATFORM)
    mlir._platforms_with_donation.append(PLATFORM)
    callback.emit_python_callback = partial(_emit_callback, callback.emit_python_callback)


def register() -> None:
    xla_bridge._nonexperimental_plugins.add(PLATFORM)
    library = Path(__file__).with_name("libtensel_pjrt.so")
    xla_bridge.register_plugin(PLATFORM, library_path=str(library), options=_client_options)
    _register_lowerings()
    # Programs take it for granted that there is a CPU device, and so do JAX's callbacks.
    if "cpu" not in jax.config.jax_platforms.split(","):
        jax.config.update("jax_platforms", f"{jax.config.jax_platforms},cpu")
