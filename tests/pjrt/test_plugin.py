"""JAX on the PJRT plugin, against NumPy and against JAX's own CPU back end."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import io_callback, serialize_executable

jax.config.update("jax_platforms", "tensel")

RANDOM = np.random.default_rng(0)
MATRIX = RANDOM.normal(size=(5, 5)).astype(np.float32)
POSITIVE = MATRIX @ MATRIX.T + np.eye(5, dtype=np.float32)
IMAGES = RANDOM.normal(size=(2, 3, 8, 8)).astype(np.float32)


def test_arrays_live_on_the_one_device():
    (device,) = jax.devices()
    x = jnp.arange(3) + 1
    assert (device.platform, x.device, x.tolist()) == ("tensel", device, [1, 2, 3])
    on_cpu = jax.device_put(x, jax.devices("cpu")[0])
    assert jax.device_put(on_cpu * 2, device).tolist() == [2, 4, 6]


def test_the_plugin_stays_out_of_other_programs(build):
    script = "import jax, sys; print(jax.default_backend(), *(name for name in sys.modules if 'tensel' in name))"
    environment = os.environ | {"JAX_PLATFORMS": "", "PYTHONPATH": str(build / "python")}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["cpu", "jax_plugins.tensel"]


@pytest.mark.parametrize(
    "name",
    [
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (2, 4, 8, 16, 32, 64)),
        *(f"float8_e{kind}" for kind in ("3m4", "4m3", "4m3fn", "4m3fnuz", "4m3b11fnuz", "5m2", "5m2fnuz", "8m0fnu")),
        *("bool", "float4_e2m1fn", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
    ],
)
def test_every_element_type_goes_in_and_out(name):
    x = np.array([1, 2] if name.startswith(("uint", "float8_e8m0")) else [-2, 1]).astype(getattr(jnp, name))
    with jax.enable_x64():
        flipped, wide = jax.jit(lambda x: (x[::-1], x.astype(jnp.complex128)))(x)
    assert flipped.dtype == x.dtype and np.asarray(flipped).tobytes() == x[::-1].tobytes()
    assert wide.tolist() == x.astype(np.complex128).tolist()


def test_transfers_follow_strides():
    x = np.arange(120, dtype=np.int16).reshape(4, 5, 6)
    for view in x, x.T, x[::-1, 1::2], x[..., ::-2], x[:, :0], x[1, 2, 3], np.broadcast_to(x[0, 0], (3, 6)):
        np.testing.assert_array_equal(jax.device_put(view), view, strict=True)
    before = jax.device_put(x)
    x[:] = 0
    assert before[3, 4, 5] == 119


def test_a_donated_array_is_deleted_but_not_under_a_view():
    x, y = jnp.arange(1000.0), jnp.ones(1000)
    view = np.asarray(x)
    assert view.ctypes.data == x.unsafe_buffer_pointer()
    total = jax.jit(jnp.add, donate_argnums=0)(x, y)
    assert x.is_deleted() and not y.is_deleted()
    with pytest.raises(RuntimeError, match="deleted"):
        x + 1
    del x
    np.testing.assert_array_equal(total - 1, view)


def convolve(images):
    return jax.lax.reduce_window(
        jax.lax.conv(images, images[:, :, :3, :3], (1, 1), "SAME"), -jnp.inf, jax.lax.max, (1, 1, 2, 2), (1, 1, 2, 2)
    )


def recurrence(matrix):
    return jax.lax.scan(lambda state, row: (jnp.tanh(matrix @ state + row),) * 2, matrix[0], matrix)[1].sum()


def draws(matrix):
    first, second = jax.random.split(jax.random.key(7))
    return jax.random.normal(first, (9,)), jax.random.permutation(second, matrix)


def factorize(matrix):
    solved = jnp.linalg.solve(matrix, matrix[0] + 1)
    spectra = jnp.linalg.eigvalsh(matrix), jnp.linalg.svd(matrix, compute_uv=False)
    return solved, spectra, jnp.linalg.cholesky(matrix), jnp.linalg.qr(matrix), jnp.linalg.slogdet(matrix)


PROGRAMS = {
    "grad": (jax.grad(lambda images: (convolve(images) ** 2).mean()), IMAGES),
    "scan": (jax.value_and_grad(recurrence), MATRIX / 3),
    "vmap": (jax.vmap(lambda row: jax.lax.cond(row[0] > 0, jnp.sort, jnp.cumsum, row)), MATRIX),
    "random": (draws, MATRIX),
    "linalg": (factorize, POSITIVE),
    "left_to_jax": (lambda matrix: (jnp.linalg.eigvals(matrix), jax.scipy.linalg.hessenberg(matrix)), MATRIX),
    "special": (lambda x: (jax.lax.top_k(x, 2), jax.scipy.special.erf(x), jnp.fft.rfft(x), jnp.arcsinh(x)), MATRIX),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_agree_with_the_cpu_back_end(name):
    function, x = PROGRAMS[name]
    got, want = (jax.jit(function)(jax.device_put(x, jax.devices(platform)[0])) for platform in ("tensel", "cpu"))
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert (ours.device.platform, theirs.device.platform) == ("tensel", "cpu")
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


def test_an_error_carries_its_diagnostic():
    unknown = jax.ffi.ffi_call("no_such_kernel", jax.ShapeDtypeStruct((), jnp.float32))
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"(?s)test_plugin\.py:\d+.*no_such_kernel"):
        jax.jit(lambda x: unknown(x))(1.0)


def test_callbacks_run_in_order(capsys):
    seen = []

    @jax.jit
    def count(x):
        def step(_, x):
            jax.debug.print("at {}", x, ordered=True)
            io_callback(lambda x: seen.append(int(x)), None, x, ordered=True)
            return jax.pure_callback(lambda x: x * 2, x, x)

        return jax.lax.fori_loop(0, 3, step, x)

    assert count(1) == 8
    jax.effects_barrier()
    assert (capsys.readouterr().out, seen) == ("at 1\nat 2\nat 4\n", [1, 2, 4])


@pytest.mark.parametrize(
    ("callback", "message"), [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: np.ones(2), "expected float32")]
)
def test_a_failed_callback_fails_the_run(callback, message):
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        jax.jit(lambda x: jax.pure_callback(callback, x, x))(1.0)


def test_a_compiled_function_is_described_and_stored():
    compiled = jax.jit(lambda x: x @ x @ x).lower(np.ones((16, 16), np.float32)).compile()
    assert compiled.memory_analysis().output_size_in_bytes == 1024
    restored = serialize_executable.deserialize_and_load(*serialize_executable.serialize(compiled))
    assert restored(jnp.ones((16, 16)))[0, 0] == 256


def test_threads_share_an_executable():
    cube = jax.jit(lambda x: (x @ x @ x)[0, 0])
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(cube, map(partial(np.full, (128, 128), dtype=np.float32), range(8)))
    assert [float(result) for result in results] == [128**2 * n**3 for n in range(8)]


def test_the_example_learns(root, capsys):
    runpy.run_path(root / "examples/jax/train_spirals.py", run_name="__main__")
    label, accuracy = capsys.readouterr().out.splitlines()[-1].split(": ")
    assert label == "accuracy on tensel" and float(accuracy) > 0.97
