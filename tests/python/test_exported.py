"""The files that JAX's Exported.serialize() writes."""

import jax
import numpy as np
import pytest

import tensel

X = np.float32([1, 2])


def serialized(platforms):
    def scale(x):
        return jax.lax.platform_dependent(x, cpu=lambda x: x * 2, default=lambda x: x * 3)

    return bytes(jax.export.export(jax.jit(scale), platforms=platforms)(X).serialize())


@pytest.mark.filterwarnings("error::tensel.ModelWarning")
@pytest.mark.parametrize("platforms", [["cpu"], ["cpu", "tpu"], ["cuda", "tpu", "cpu"]])
def test_the_code_for_the_cpu_runs(platforms):
    assert tensel.load(serialized(platforms))(X).tolist() == [2, 4]


def test_a_given_platform_wins():
    assert tensel.load(serialized(["cpu", "tpu"]), platform_index=1)(X).tolist() == [3, 6]


def test_a_truncated_file_is_refused():
    contents = serialized(["cpu", "tpu"])
    for size in range(1, contents.index(b"ML\xefR") + 40, 7):
        with pytest.raises(tensel.Error):
            tensel.load(contents[:size])
