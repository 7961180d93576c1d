"""Trains a small network to tell three spirals apart. It is plain JAX; to run it on tensel:

JAX_PLATFORMS=tensel python train_spirals.py
"""

from functools import partial

import jax
import jax.numpy as jnp

CLASSES = 3
WIDTHS = (2, 64, 64, CLASSES)
POINTS = 3072
BATCH = 128
STEPS = 600
RATE = 0.01

Weights = list[tuple[jax.Array, jax.Array]]
State = tuple[Weights, Weights, Weights]  # the weights, and Adam's two moments


def spirals(key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    label_key, radius_key, noise_key = jax.random.split(key, 3)
    labels = jax.random.randint(label_key, (count,), 0, CLASSES)
    radius = jax.random.uniform(radius_key, (count,), minval=0.1)
    angle = 2 * jnp.pi * (labels / CLASSES + radius) + 0.2 * jax.random.normal(noise_key, (count,))
    return radius[:, None] * jnp.stack([jnp.cos(angle), jnp.sin(angle)], -1), labels


def initial_weights(key: jax.Array) -> Weights:
    layers = zip(jax.random.split(key, len(WIDTHS) - 1), WIDTHS[:-1], WIDTHS[1:], strict=True)
    return [(jax.random.normal(k, (m, n)) * (2 / m) ** 0.5, jnp.zeros(n)) for k, m, n in layers]


def logits(weights: Weights, x: jax.Array) -> jax.Array:
    for matrix, bias in weights[:-1]:
        x = jax.nn.gelu(x @ matrix + bias)
    return x @ weights[-1][0] + weights[-1][1]


def loss(weights: Weights, x: jax.Array, labels: jax.Array) -> jax.Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits(weights, x)), labels[:, None], -1).mean()


@partial(jax.jit, donate_argnums=0)
def step(state: State, number: int, key: jax.Array, x: jax.Array, labels: jax.Array) -> tuple[State, jax.Array]:
    weights, mean, square = state
    batch = jax.random.randint(jax.random.fold_in(key, number), (BATCH,), 0, len(x))
    value, gradient = jax.value_and_grad(loss)(weights, x[batch], labels[batch])
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
    rate = RATE * jnp.sqrt(1 - 0.999**number) / (1 - 0.9**number)
    weights = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), weights, mean, square)
    return (weights, mean, square), value


def main() -> None:
    data_key, test_key, weight_key, batch_key = jax.random.split(jax.random.key(0), 4)
    x, labels = spirals(data_key, POINTS)
    weights = initial_weights(weight_key)
    state = weights, jax.tree.map(jnp.zeros_like, weights), jax.tree.map(jnp.zeros_like, weights)
    for number in range(1, STEPS + 1):
        state, value = step(state, number, batch_key, x, labels)
        if number % 200 == 0:
            print(f"step {number}: loss {value:.3f}")

    x, labels = spirals(test_key, POINTS)
    print(f"accuracy on {jax.default_backend()}: {(logits(state[0], x).argmax(-1) == labels).mean():.3f}")


if __name__ == "__main__":
    main()
