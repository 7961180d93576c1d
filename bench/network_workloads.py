"""Neural networks: inference and training steps."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn

from bench.jax_workload import Data, Program, Tree, Workload, workload
from bench.layers import conv, conv_bn, cross_entropy, dense, layer_norm, max_pool, transformer_layers

WORKLOADS: dict[str, Workload] = {}


@workload(WORKLOADS)
def resnet50(data: Data) -> Program:
    """ResNet-50 on one 224x224 image; weights are constants."""
    stem, blocks, channels = data.conv_bn(7, 3, 64, gain=1), [], 64
    for width, count, stride in (64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2):
        for i in range(count):
            shortcut = data.conv_bn(1, channels, 4 * width, gain=1) if i == 0 else None
            blocks.append(
                (
                    data.conv_bn(1, channels, width),
                    data.conv_bn(3, width, width),
                    data.conv_bn(1, width, 4 * width, gain=0.3),
                    shortcut,
                    stride if i == 0 else 1,
                )
            )
            channels = 4 * width
    head = data.layer(2048, 1000)

    def predict(x: Tree) -> Tree:
        x = max_pool(nn.relu(conv_bn(stem, x, 2)), 3)
        for reduce, middle, expand, shortcut, stride in blocks:
            y = conv_bn(expand, nn.relu(conv_bn(middle, nn.relu(conv_bn(reduce, x)), stride)))
            x = nn.relu(y + (conv_bn(shortcut, x, stride) if shortcut else x))
        return dense(head, x.mean((1, 2)))

    return predict, (data(1, 224, 224, 3),)


@workload(WORKLOADS)
def mobilenet_v2(data: Data) -> Program:
    """MobileNetV2 on one 224x224 image; weights are constants."""
    stem, blocks, channels = data.conv_bn(3, 3, 32), [], 32
    stages = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
    for factor, width, count, stride in stages:
        for i in range(count):
            hidden = factor * channels
            blocks.append(
                (
                    data.conv_bn(1, channels, hidden) if factor > 1 else None,
                    data.conv_bn(3, 1, hidden),
                    data.conv_bn(1, hidden, width, gain=0.5 if i else 0.9),
                    1 if i else stride,
                )
            )
            channels = width
    last, head = data.conv_bn(1, 320, 1280), data.layer(1280, 1000)

    def predict(x: Tree) -> Tree:
        x = nn.relu6(conv_bn(stem, x, 2))
        for expand, depthwise, project, stride in blocks:
            y = nn.relu6(conv_bn(expand, x)) if expand else x
            y = conv_bn(project, nn.relu6(conv_bn(depthwise, y, stride)))
            x = x + y if x.shape == y.shape else y
        return dense(head, nn.relu6(conv_bn(last, x)).mean((1, 2)))

    return predict, (data(1, 224, 224, 3),)


@workload(WORKLOADS)
def bert_base(data: Data) -> Program:
    """BERT-base on one sequence of 128 tokens; weights are arguments."""

    def encode(p: Tree, ids: Tree, segments: Tree, mask: Tree) -> Tree:
        x = layer_norm(p["norm"], p["words"][ids] + p["segments"][segments] + p["positions"][:128])
        for layer in p["layers"]:
            q, k, v = (t.reshape(1, 128, 12, 64) for t in jnp.split(dense(layer["qkv"], x), 3, -1))
            scores = jnp.where(mask[:, None, None], jnp.einsum("bqhd,bkhd->bhqk", q, k) / 8, -1e9)
            y = jnp.einsum("bhqk,bkhd->bqhd", nn.softmax(scores), v).reshape(x.shape)
            x = layer_norm(layer["norm1"], x + dense(layer["out"], y))
            y = nn.gelu(dense(layer["up"], x), approximate=False)
            x = layer_norm(layer["norm2"], x + dense(layer["down"], y))
        return x, jnp.tanh(dense(p["pool"], x[:, 0]))

    p = {
        "words": data(30522, 768),
        "segments": data(2, 768),
        "positions": data(512, 768),
        "norm": data.norm(768),
        "layers": transformer_layers(data),
        "pool": data.layer(768, 768),
    }
    return encode, (p, data.ints(30522, 1, 128), data.ints(2, 1, 128), np.arange(128)[None] < 117)


@workload(WORKLOADS)
def gpt2_decode(data: Data) -> Program:
    """GPT-2 124M, one token against a 512-long KV cache; weights are arguments. Returns logits and the new cache."""

    def step(p: Tree, cache: Tree, token: Tree, pos: Tree) -> Tree:
        x, updated = p["words"][token] + p["positions"][pos], []
        for layer, (keys, values) in zip(p["layers"], cache, strict=False):
            q, k, v = dense(layer["qkv"], layer_norm(layer["norm1"], x)).reshape(3, 12, 1, 64)
            keys = lax.dynamic_update_slice(keys, k, (0, pos, 0))
            values = lax.dynamic_update_slice(values, v, (0, pos, 0))
            scores = jnp.where(jnp.arange(512) <= pos, jnp.einsum("hqd,htd->hqt", q, keys) / 8, -1e9)
            x = x + dense(layer["out"], (nn.softmax(scores) @ values).reshape(1, 768))
            x = x + dense(layer["down"], nn.gelu(dense(layer["up"], layer_norm(layer["norm2"], x))))
            updated.append((keys, values))
        return jnp.einsum("bd,vd->bv", layer_norm(p["norm"], x), p["words"]), updated

    p = {
        "words": data(50257, 768, scale=0.04),
        "positions": data(1024, 768, scale=0.04),
        "layers": transformer_layers(data),
        "norm": data.norm(768),
    }
    return step, (p, [(data(12, 512, 64), data(12, 512, 64)) for _ in range(12)], data.ints(50257, 1), np.int32(500))


@workload(WORKLOADS)
def mlp_train_step(data: Data) -> Program:
    """One Adam step of a 784-512-512-10 MLP on a batch of 128."""

    def loss(params: Tree, x: Tree, y: Tree) -> Tree:
        for p in params[:-1]:
            x = nn.relu(dense(p, x))
        return cross_entropy(dense(params[-1], x), y)

    def step(params: Tree, m: Tree, v: Tree, count: Tree, x: Tree, y: Tree) -> Tree:
        value, grads = jax.value_and_grad(loss)(params, x, y)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        return jax.tree.map(lambda p, m, v: p - rate * m / (jnp.sqrt(v) + 1e-8), params, m, v), m, v, value

    params = [data.layer(784, 512), data.layer(512, 512), data.layer(512, 10)]
    m = jax.tree.map(lambda p: data(*p.shape, scale=1e-3), params)
    v = jax.tree.map(lambda p: data.uniform(1e-6, 1e-5, *p.shape), params)
    return step, (params, m, v, np.int32(1000), data(128, 784), data.ints(10, 128))


@workload(WORKLOADS)
def cnn_train_step(data: Data) -> Program:
    """One momentum step of a three-layer CNN with max pooling on 32 images of 32x32."""

    def loss(params: Tree, x: Tree, y: Tree) -> Tree:
        for w, bias in params[:-1]:
            x = max_pool(nn.relu(conv(w, x) + bias), 2)
        return cross_entropy(dense(params[-1], x.reshape(len(x), -1)), y)

    def step(params: Tree, velocity: Tree, x: Tree, y: Tree) -> Tree:
        value, grads = jax.value_and_grad(loss)(params, x, y)
        velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, grads)
        return jax.tree.map(lambda p, v: p - 0.01 * v, params, velocity), velocity, value

    params = [data.layer(3, 3, 3, 32), data.layer(3, 3, 32, 64), data.layer(3, 3, 64, 64), data.layer(1024, 10)]
    velocity = jax.tree.map(lambda p: data(*p.shape, scale=0.01), params)
    return step, (params, velocity, data(32, 32, 32, 3), data.ints(10, 32))
