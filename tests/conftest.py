"""Fixtures for the tests that drive the built programs."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build", help="the folder that holds the tensel command")


def pytest_configure(config):
    sys.path.insert(0, str(config.getoption("--build").resolve() / "python"))


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def build(request):
    return request.config.getoption("--build").resolve()


@pytest.fixture
def tensel(build, tmp_path, monkeypatch):
    """Calls the command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0, **options):
        command = [build / "tensel", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120, **options)
        assert done.returncode in (status if isinstance(status, tuple) else [status]), done.stderr
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        return done

    return call


@pytest.fixture
def outputs_of(tensel):
    """Runs a model on a mapping or a sequence of arrays, and gives a dict of its outputs."""

    def run(path, inputs, *words):
        if isinstance(inputs, Mapping):
            np.savez("in.npz", **inputs)
        else:
            np.savez("in.npz", *inputs)
        tensel("run", path, *(["--inputs", "in.npz"] if inputs else []), "--output", "out.npz", *words)
        with np.load("out.npz") as outputs:
            return dict(outputs)

    return run


@pytest.fixture
def model(tmp_path):
    """Saves a model's text, and gives its path."""

    def save(text):
        (tmp_path / "model.mlir").write_text(text)
        return "model.mlir"

    return save
