"""tensel.jit."""

import runpy
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensel


class Layer(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray


def test_pytrees_go_in_and_come_out_as_numpy_arrays():
    @tensel.jit
    def apply(layer, x, *, unused=None):
        return {"y": x @ layer.weights + layer.bias, "rest": (None, [layer], 2)}

    layer, x = Layer(np.arange(6.0).reshape(2, 3), jnp.ones(3)), np.float32([1, 2])
    result = apply(layer, x=x, unused=[1, 2.0])
    assert all(isinstance(leaf, np.ndarray) for leaf in jax.tree.leaves(result))
    np.testing.assert_array_equal(result["y"], np.float32([7, 10, 13]), strict=True)
    assert result["rest"][0] is None and isinstance(result["rest"][1][0], Layer) and result["rest"][2] == 2
    assert apply.__name__ == "apply"
    assert tensel.jit(lambda: None)() is None


def test_a_function_is_traced_once_for_each_type_and_static_value():
    traces = []

    @tensel.jit(static_argnames="count")
    def repeat(x, count):
        traces.append(None)
        return jnp.tile(x, count)

    x = np.int32([1, 2])
    results = [repeat(x, 2), repeat(x + 1, 2), repeat(x, count=1), repeat(x[:1], 2), repeat(x, 2)]
    assert [result.tolist() for result in results] == [[1, 2, 1, 2], [2, 3, 2, 3], [1, 2], [1, 1], [1, 2, 1, 2]]
    assert len(traces) == 3


def test_types_follow_jax():
    scale = tensel.jit(lambda x, factor: x * factor)
    assert scale(np.ones(1, jnp.bfloat16), 2.0).dtype == jnp.bfloat16
    assert scale(np.ones(1, jnp.bfloat16), np.float32(2)).dtype == np.float32
    assert scale(np.ones(1), 2).dtype == np.float32
    with jax.enable_x64():
        assert scale(np.ones(1), 2).dtype == np.float64
    np.testing.assert_array_equal(scale(np.int8([-3]).astype(jnp.int4), 2), np.int8([-6]).astype(jnp.int4), strict=True)


def test_random_keys_go_in_and_out():
    def draw(key):
        key, used = jax.random.split(key)
        return key, jax.random.randint(used, (4,), 0, 1000)

    (key, numbers), (want_key, want) = tensel.jit(draw)(jax.random.key(3)), draw(jax.random.key(3))
    assert key == want_key and numbers.tolist() == want.tolist()


def test_it_composes_with_transformations_and_methods():
    class Power:
        exponent = 3

        @tensel.jit(static_argnums=0)
        def __call__(self, x):
            return x**self.exponent

    assert Power()(2.0) == 8
    assert tensel.jit(jax.vmap(jax.grad(Power())))(np.float32([1, 2])).tolist() == [3, 12]


def test_what_cannot_run_is_named():
    with pytest.raises(tensel.Error, match=r"^\S*test_jit\.py:\d+.*lapack_sgeev"):
        tensel.jit(jnp.linalg.eigvals)(np.eye(2))


def test_the_example(root, capsys):
    runpy.run_path(root / "examples/jax/jit_filter.py", run_name="__main__")
    assert capsys.readouterr().out == "speed: 0.50\n"


def test_a_callback_is_refused_with_the_way_out():
    with pytest.raises(tensel.Error, match=r"calls back into Python.*JAX_PLATFORMS=tensel"):
        tensel.jit(lambda x: jax.pure_callback(np.sin, jax.ShapeDtypeStruct(x.shape, x.dtype), x))(np.float32([1]))
