"""Long loops of small ops."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random

from bench.jax_workload import Data, Program, Tree, Workload, workload
from bench.layers import dense

WORKLOADS: dict[str, Workload] = {}


@workload(WORKLOADS)
def lstm_scan(data: Data) -> Program:
    """An LSTM with 128 units over 200 steps, batch 1."""

    def run(p: Tree, xs: Tree) -> Tree:
        def cell(state: Tree, x: Tree) -> Tree:
            h, c = state
            i, f, g, o = jnp.split(dense(p, jnp.concatenate([x, h], -1)), 4, -1)
            c = nn.sigmoid(f + 1) * c + nn.sigmoid(i) * jnp.tanh(g)
            h = nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        return lax.scan(cell, (jnp.zeros((1, 128)),) * 2, xs)[1]

    return run, (data.layer(192, 512), data(200, 1, 64))


@workload(WORKLOADS, x64=True)
def rk4_small_ode(data: Data) -> Program:
    """10,000 RK4 steps of the Brusselator, which settles on a limit cycle."""

    def simulate(y: Tree, p: Tree) -> Tree:
        def f(y: Tree) -> Tree:
            reaction = y[0] ** 2 * y[1] - p[1] * y[0]
            return jnp.array([p[0] + reaction - y[0], -reaction])

        def step(y: Tree, _: Tree, dt: float = 0.005) -> Tree:
            k1 = f(y)
            k2 = f(y + dt / 2 * k1)
            k3 = f(y + dt / 2 * k2)
            y = y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + f(y + dt * k3))
            return y, y

        return lax.scan(step, y, length=10_000)[1]

    return simulate, (data.uniform(1, 2, 2), np.array([1.0, 2.7]))


@workload(WORKLOADS, x64=True)
def kalman_f64(data: Data) -> Program:
    """1,000 Kalman steps with six states and three observations; the gain comes from jnp.linalg.solve."""

    def run(a: Tree, h: Tree, ys: Tree) -> Tree:
        def step(state: Tree, y: Tree) -> Tree:
            x, p = a @ state[0], a @ state[1] @ a.T + 0.1 * jnp.eye(6)
            s = h @ p @ h.T + 0.5 * jnp.eye(3)
            gain = jnp.linalg.solve(s, h @ p).T
            x, p = x + gain @ (y - h @ x), p - gain @ s @ gain.T
            return (x, (p + p.T) / 2), x

        (_, p), xs = lax.scan(step, (jnp.zeros(6), jnp.eye(6)), ys)
        return xs, p

    return run, (data.weight(6, 6, gain=0.7), data(3, 6), data(1000, 3))


@workload(WORKLOADS, x64=True)
def scalar_carry_grad(data: Data) -> Program:
    """Gradient through 2,000 steps of a rainfall-runoff model with eight scalar carries."""

    def loss(p: Tree, rain: Tree, temperature: Tree, observed: Tree) -> Tree:
        def day(state: Tree, inputs: Tree) -> Tree:
            snow, canopy, soil, upper, lower, reach, river, error = state
            rain, temperature, observed = inputs
            snowfall = rain * nn.sigmoid(-temperature)
            melt = jnp.minimum(snow, p[0] * nn.softplus(temperature))
            drip = p[1] * canopy
            recharge = (drip + melt) * jnp.tanh(p[2] * soil / 10)
            evaporation = 0.1 * p[3] * soil * jnp.exp(temperature / 20)
            quick, percolation, slow = p[4] * upper, p[5] * upper, 0.1 * p[6] * lower
            return (
                snow + snowfall - melt,
                canopy + rain - snowfall - drip,
                soil + drip + melt - recharge - evaporation,
                upper + recharge - quick - percolation,
                lower + percolation - slow,
                reach + p[7] * (quick + slow - reach),
                river + p[7] * (reach - river),
                error + jnp.log(river / observed) ** 2,
            ), None

        return lax.scan(day, (1.0,) * 7 + (0.0,), (rain, temperature, observed))[0][-1] / len(rain)

    temperature = 6 + 10 * np.sin(np.arange(2000) / 58) + data(2000)
    return jax.value_and_grad(loss), (
        data.uniform(0.2, 0.45, 8),
        data(2000) ** 2,
        temperature,
        data.uniform(0.2, 2, 2000),
    )


@workload(WORKLOADS)
def scalar_while(data: Data) -> Program:
    """Nested integer while loops: the longest Collatz sequence that starts below a limit."""

    def longest(limit: Tree) -> Tree:
        def advance(state: Tree) -> Tree:
            n, steps = state
            return jnp.where(n % 2 == 0, n // 2, 3 * n + 1), steps + 1

        def visit(start: Tree, state: Tree) -> Tree:
            best, best_start, total = state
            steps = lax.while_loop(lambda s: s[0] != 1, advance, (start, 0))[1]
            return jnp.maximum(best, steps), jnp.where(steps > best, start, best_start), total + steps

        return lax.fori_loop(1, limit, visit, (0, 0, 0))

    return longest, (np.int32(3000),)


@workload(WORKLOADS, x64=True)
def metropolis(data: Data) -> Program:
    """2,000 random-walk Metropolis steps on a five-parameter logistic regression, drawing inside the loop."""

    def sample(key: Tree, x: Tree, y: Tree) -> Tree:
        def log_density(w: Tree) -> Tree:
            return nn.log_sigmoid(y * (x @ w)).sum() - 0.5 * w @ w

        def step(state: Tree, _: Tree) -> Tree:
            key, w, log_p = state
            key, move, coin = random.split(key, 3)
            proposal = w + 0.3 * random.normal(move, w.shape)
            log_q = log_density(proposal)
            accept = jnp.log(random.uniform(coin)) < log_q - log_p
            w = jnp.where(accept, proposal, w)
            return (key, w, jnp.where(accept, log_q, log_p)), w

        return lax.scan(step, (key, jnp.zeros(5), log_density(jnp.zeros(5))), length=2000)[1]

    x = data(50, 5)
    return sample, (np.array([0, 42], np.uint32), x, np.sign(x @ data(5) + data(50)))


@workload(WORKLOADS)
def kinematics(data: Data) -> Program:
    """A seven-joint arm follows 500 targets: 4x4 link transforms and a Jacobian-transpose update per step."""
    twists, lengths, offsets = data.uniform(-1.5, 1.5, 7), data.uniform(0.1, 0.3, 7), data.uniform(0, 0.2, 7)

    def link(angle: Tree, twist: Tree, length: Tree, offset: Tree) -> Tree:
        c, s, ct, st = jnp.cos(angle), jnp.sin(angle), np.cos(twist), np.sin(twist)
        return jnp.array(
            [[c, -s * ct, s * st, length * c], [s, c * ct, -c * st, length * s], [0, st, ct, offset], [0, 0, 0, 1]]
        )

    def tip(angles: Tree) -> Tree:
        return functools.reduce(jnp.matmul, map(link, angles, twists, lengths, offsets))[:3, 3]

    def follow(angles: Tree, targets: Tree) -> Tree:
        def step(angles: Tree, target: Tree) -> Tree:
            position, pull_back = jax.vjp(tip, angles)
            return angles + 0.2 * pull_back(target - position)[0], position

        return lax.scan(step, angles, targets)

    t = np.arange(500, dtype=np.float32)[:, None] / 40
    return follow, (data(7), 0.3 + 0.2 * np.sin(t + data(3)))
