"""A program so small that starting up is all that it costs."""

import jax.numpy as jnp
import numpy as np
from jax import lax, nn

from bench.jax_workload import Data, Program, Tree, Workload, workload

WORKLOADS: dict[str, Workload] = {}


def rms_norm(scale: Tree, x: Tree) -> Tree:
    return x * lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6) * scale


@workload(WORKLOADS)
def llama_decode_step(data: Data) -> Program:
    """Two Llama layers of width 36: RMSNorm, RoPE, grouped-query attention, SwiGLU and a KV cache."""

    def rope(x: Tree, pos: Tree) -> Tree:
        angle = pos * 10000.0 ** (-jnp.arange(0, 6, 2) / 6)
        a, b = jnp.split(x, 2, -1)
        return jnp.concatenate([a * jnp.cos(angle) - b * jnp.sin(angle), b * jnp.cos(angle) + a * jnp.sin(angle)], -1)

    def step(embed: Tree, layers: Tree, keys: Tree, values: Tree, token: Tree, pos: Tree) -> Tree:
        x = embed[token]
        for i, p in enumerate(layers):
            h = rms_norm(p["norm1"], x)
            q = rope((h @ p["q"]).reshape(2, 2, 3, 6), pos)
            k, v = rope((h @ p["k"]).reshape(2, 2, 6), pos), (h @ p["v"]).reshape(2, 2, 6)
            keys = lax.dynamic_update_slice(keys, k[None, :, None], (i, 0, pos, 0, 0))
            values = lax.dynamic_update_slice(values, v[None, :, None], (i, 0, pos, 0, 0))
            scores = jnp.einsum("bkgd,btkd->bkgt", q, keys[i]) / 6**0.5
            weights = nn.softmax(jnp.where(jnp.arange(21) <= pos, scores, -jnp.inf))
            x = x + jnp.einsum("bkgt,btkd->bkgd", weights, values[i]).reshape(2, 36) @ p["o"]
            h = rms_norm(p["norm2"], x)
            x = x + (nn.silu(h @ p["gate"]) * (h @ p["up"])) @ p["down"]
        return rms_norm(1.0, x) @ embed.T / 6, keys, values

    layers = [
        {
            "q": data.weight(36, 36),
            "k": data.weight(36, 12),
            "v": data.weight(36, 12),
            "o": data.weight(36, 36),
            "gate": data.weight(36, 50),
            "up": data.weight(36, 50),
            "down": data.weight(50, 36),
            "norm1": data.uniform(0.6, 1.4, 36),
            "norm2": data.uniform(0.6, 1.4, 36),
        }
        for _ in range(2)
    ]
    return step, (data(67, 36), layers, data(2, 2, 21, 2, 6), data(2, 2, 21, 2, 6), data.ints(67, 2), np.int32(13))
