"""Trains a small convolutional network to read handwritten digits, and exports it as StableHLO.

Needs `pip install jax scikit-learn`. Writes model.mlir and samples.npz beside this file.

The data is "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository,
CC BY 4.0), as scikit-learn ships it: 1,797 images of 8x8 pixels with values from 0 to 16.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.datasets import load_digits

HERE = Path(__file__).resolve().parent
HELD_OUT = 360
STEPS = 1500
BATCH = 64
LAYERS = [(3, 3, 1, 16), (3, 3, 16, 32), (4 * 4 * 32, 10)]

Weights = list[tuple[jax.Array, jax.Array]]


def initial_weights(random: np.random.Generator) -> Weights:
    return [(jnp.asarray(random.normal(0, np.sqrt(2 / np.prod(s[:-1])), s)), jnp.zeros(s[-1])) for s in LAYERS]


def logits(weights: Weights, images: jax.Array) -> jax.Array:
    x = images[..., None] / 16
    for (kernel, bias), stride in zip(weights[:2], (1, 2), strict=True):
        x = jax.lax.conv_general_dilated(x, kernel, (stride, stride), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))
        x = jax.nn.relu(x + bias)
    matrix, bias = weights[2]
    return x.reshape(x.shape[0], -1) @ matrix + bias


def loss(weights: Weights, images: jax.Array, labels: jax.Array) -> jax.Array:
    return -jax.nn.log_softmax(logits(weights, images))[jnp.arange(BATCH), labels].mean()


def step(weights: Weights, velocity: Weights, images: jax.Array, labels: jax.Array) -> tuple[Weights, Weights]:
    velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, jax.grad(loss)(weights, images, labels))
    return jax.tree.map(lambda w, v: w - 0.03 * v, weights, velocity), velocity


def train(images: jax.Array, labels: jax.Array, random: np.random.Generator) -> Weights:
    weights = initial_weights(random)
    velocity = jax.tree.map(jnp.zeros_like, weights)
    compiled_step = jax.jit(step)
    for _ in range(STEPS):
        batch = random.integers(len(images), size=BATCH)
        noise = random.normal(0, 2, (BATCH, 8, 8))
        weights, velocity = compiled_step(weights, velocity, images[batch] + noise, labels[batch])
    return weights


def main() -> None:
    random = np.random.default_rng(0)
    data = load_digits()
    order = random.permutation(len(data.images))
    images, labels = data.images[order].astype(np.float32), data.target[order]
    weights = train(images[HELD_OUT:], labels[HELD_OUT:], random)

    def classify(images: jax.Array) -> tuple[jax.Array, jax.Array]:
        probabilities = jax.nn.softmax(logits(weights, images))
        return probabilities.argmax(-1), probabilities.max(-1)

    digits, _ = classify(images[:HELD_OUT])
    print(f"right on {np.sum(digits == labels[:HELD_OUT])} of {HELD_OUT} held-out images")

    # Locations name files without their folders.
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 8, 8"), jnp.float32)
    (HERE / "model.mlir").write_text(jax.export.export(jax.jit(classify))(any_batch).mlir_module())
    one_of_each = [np.flatnonzero(labels[:HELD_OUT] == digit)[-1] for digit in range(10)]
    np.savez(HERE / "samples.npz", images=images[one_of_each])


if __name__ == "__main__":
    main()
