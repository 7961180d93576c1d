"""Layers that the JAX workloads share."""

import jax.numpy as jnp
from jax import lax, nn

from bench.jax_workload import Data, Tree


def dense(p: Tree, x: Tree) -> Tree:
    return x @ p[0] + p[1]


def conv(w: Tree, x: Tree, stride: int = 1) -> Tree:
    return lax.conv_general_dilated(
        x,
        w,
        (stride, stride),
        "SAME",
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=x.shape[-1] // w.shape[2],
    )


def conv_bn(p: Tree, x: Tree, stride: int = 1) -> Tree:
    w, scale, offset, mean, var = p
    return (conv(w, x, stride) - mean) * (scale * lax.rsqrt(var + 1e-5)) + offset


def max_pool(x: Tree, size: int) -> Tree:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, size, size, 1), (1, 2, 2, 1), "SAME")


def layer_norm(p: Tree, x: Tree) -> Tree:
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * p[0] + p[1]


def cross_entropy(logits: Tree, labels: Tree) -> Tree:
    return -jnp.take_along_axis(nn.log_softmax(logits), labels[:, None], 1).mean()


def transformer_layers(data: Data) -> Tree:
    """Twelve layers of width 768, as in both BERT-base and GPT-2 124M."""
    return [
        {
            "qkv": data.layer(768, 2304),
            "out": data.layer(768, 768, gain=0.5),
            "up": data.layer(768, 3072),
            "down": data.layer(3072, 768, gain=0.5),
            "norm1": data.norm(768),
            "norm2": data.norm(768),
        }
        for _ in range(12)
    ]
