"""Single operations on large arrays."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random

from bench.jax_workload import Data, Program, Tree, Workload, workload
from bench.layers import layer_norm

WORKLOADS: dict[str, Workload] = {}


@workload(WORKLOADS)
def matmul_1024(data: Data) -> Program:
    """The product of two 1024x1024 matrices."""
    return jnp.matmul, (data(1024, 1024), data.weight(1024, 1024))


@workload(WORKLOADS)
def softmax(data: Data) -> Program:
    """Softmax over 2,048 rows of 1,000."""
    return (lambda x: nn.softmax(x)), (data(2048, 1000, scale=2),)


@workload(WORKLOADS)
def layernorm_gelu(data: Data) -> Program:
    """Layer norm followed by tanh GELU on 2,048 rows of 768."""
    return (lambda p, x: nn.gelu(layer_norm(p, x))), (data.norm(768), data(2048, 768))


@workload(WORKLOADS)
def nbody(data: Data) -> Program:
    """All-pairs gravitational acceleration of 1,024 bodies."""

    def accelerate(x: Tree, mass: Tree) -> Tree:
        d = x - x[:, None]
        return jnp.sum(d * (mass * lax.rsqrt(jnp.sum(d * d, -1) + 0.01) ** 3)[..., None], 1)

    return accelerate, (data(1024, 3), data.uniform(0.005, 0.015, 1024))


@workload(WORKLOADS)
def stencil(data: Data) -> Program:
    """Twenty five-point diffusion steps on a 512x512 grid with fixed edges."""

    def step(_: Tree, u: Tree) -> Tree:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(0.6 * u[1:-1, 1:-1] + 0.1 * around)

    return (lambda u: lax.fori_loop(0, 20, step, u)), (data(512, 512),)


@workload(WORKLOADS)
def sort_1m(data: Data) -> Program:
    """Sorting a million floats."""
    return (lambda x: jnp.sort(x)), (data(1_000_000),)


@workload(WORKLOADS)
def segment_sum(data: Data) -> Program:
    """200,000 rows of 32 summed into 10,000 unsorted segments."""
    return (lambda x, ids: jax.ops.segment_sum(x, ids, 10_000)), (data(200_000, 32), data.ints(10_000, 200_000))


@workload(WORKLOADS)
def random_normal(data: Data) -> Program:
    """A million threefry normal draws."""
    return (lambda key: random.normal(key, (1000, 1000))), (np.array([0, 7], np.uint32),)


@workload(WORKLOADS)
def fft(data: Data) -> Program:
    """Filtering 256 signals of 4,096 samples: real FFT, product, inverse."""
    return (lambda x, gain: jnp.fft.irfft(jnp.fft.rfft(x) * gain)), (data(256, 4096), data.uniform(0, 2, 2049))
