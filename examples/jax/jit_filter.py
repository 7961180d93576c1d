"""Runs a JAX function with tensel.jit: a Kalman filter over a pytree of matrices, on NumPy arrays."""

import jax
import jax.numpy as jnp
import numpy as np

import tensel

Belief = tuple[jax.Array, jax.Array]  # a mean and a covariance


@tensel.jit
def track(system: dict[str, jax.Array], positions: jax.Array) -> dict[str, jax.Array]:
    def observe(belief: Belief, position: jax.Array) -> tuple[Belief, jax.Array]:
        mean = system["motion"] @ belief[0]
        covariance = system["motion"] @ belief[1] @ system["motion"].T + system["drift"]
        gain = covariance[:, 0] / (covariance[0, 0] + system["noise"])
        mean += gain * (position - mean[0])
        return (mean, covariance - jnp.outer(gain, covariance[0])), mean

    _, means = jax.lax.scan(observe, (jnp.zeros(2), 10 * jnp.eye(2)), positions)
    return {"position": means[:, 0], "speed": means[:, 1]}


def main() -> None:
    measured = 0.5 * np.arange(1000) + np.random.default_rng(0).normal(size=1000)
    system = {"motion": np.array([[1.0, 1.0], [0.0, 1.0]]), "drift": 1e-8 * np.eye(2), "noise": 1.0}
    print(f"speed: {track(system, measured)['speed'][-1]:.2f}")


if __name__ == "__main__":
    main()
