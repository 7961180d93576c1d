"""Models have a batch of many rows, so that one run shows their accuracy."""

from pathlib import Path

import numpy as np
import pytest
from programs import Program


@pytest.fixture
def net():
    return Program()


@pytest.fixture
def quantize(tensel):
    """Quantizes a program's text, or a file, with stacks of samples by name."""

    def call(source, *words, to="out.mlir", status=0, **samples):
        if isinstance(source, str):
            Path("float.mlir").write_text(source)
        if samples:
            np.savez("samples.npz", **samples)
            words += ("--calibration", "samples.npz")
        return tensel("quantize", "float.mlir" if isinstance(source, str) else source, "-o", to, *words, status=status)

    return call


@pytest.fixture
def run(outputs_of):
    def call(path, **inputs):
        return next(iter(outputs_of(path, inputs).values()))

    return call


@pytest.fixture
def decibels(run):
    """The signal-to-noise ratio of a quantized model's first output."""

    def call(path="out.mlir", exact="float.mlir", **inputs):
        wanted = run(exact, **inputs).astype(np.float64)
        return 10 * np.log10(np.sum(wanted**2) / max(np.sum((run(path, **inputs) - wanted) ** 2), 1e-30))

    return call
