"""Whatever goes wrong while a command writes, the old file stays whole and no other is left behind."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

LAYERS = Path(__file__).resolve().parents[1] / "api/Inputs/layers.mlir"
# The last word is the output.
COMMANDS = [
    "run --inputs x.npz -o out.npz",
    "run --inputs x.npz -o out.safetensors",
    "bench --seconds 0 --trace out.json",
    "opt -o out.mlir",
    "convert -o out.mlirbc",
    "convert -o out.tflite",
    "quantize --mode float16 -o out.tflite",
    "quantize --mode float16 -o null.mlir --report out.txt",
    "compile -o out.c",
    "compile -o null.c --weights out.bin",
]
# Stands in for the C library's functions, and does as FAULT says.
SHIM = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static int has(const char *fault) { return strstr(getenv("FAULT"), fault) != NULL; }
static int is_regular(int file) { struct stat status; return !fstat(file, &status) && S_ISREG(status.st_mode); }
static int is_draft(int file) { return is_regular(file) && (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY; }
ssize_t write(int file, const void *bytes, size_t size) {
    ssize_t put = syscall(SYS_write, file, bytes, is_draft(file) ? (size + 1) / 2 : size);
    if (is_draft(file) && has("kill")) raise(SIGKILL);
    return is_draft(file) && has("write") ? errno = ENOSPC, -1 : put;
}
int close(int file) {
    int fails = is_draft(file) && has("close"), result = syscall(SYS_close, file);
    return fails ? errno = ENOSPC, -1 : result;
}
int rename(const char *from, const char *to) {
    return has("rename") ? errno = ENOSPC, -1 : syscall(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}
int linkat(int folder, const char *from, int other, const char *to, int flags) {
    return has("link") ? errno = EPERM, -1 : syscall(SYS_linkat, folder, from, other, to, flags);
}
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """The environment for a file system with a fault."""
    shim = tmp_path_factory.mktemp("shim") / "shim.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim], input=SHIM, text=True, check=True)
    return lambda fault: {"LD_PRELOAD": shim, "FAULT": fault, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def prepare(tensel):
    def call(command):
        name, *words = command.split()
        np.savez("x.npz", x=np.ones((1, 4, 4, 2), np.float32))
        Path(words[-1]).write_text("old")
        for other in ("null.mlir", "null.c", "null.h"):
            Path(other).symlink_to(os.devnull)
        return [name, LAYERS, *words]

    return call


@pytest.mark.parametrize("command", COMMANDS)
def test_a_limit_on_file_sizes(tensel, prepare, command):
    words, before = prepare(command), files()
    done = tensel(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4)))
    assert "File too large" in done.stderr
    assert files() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_in_the_middle(tensel, prepare, faulty, command):
    words, before = prepare(command), files()
    tensel(*words, status=-signal.SIGKILL, env=faulty("kill"))
    after = files()
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:  # a draft needs a name here
        after = {name: data for name, data in after.items() if not name.startswith(".tensel-")}
    assert after == before


@pytest.mark.parametrize("fault", ["write", "close", "rename", "link close", "link rename"])
def test_a_file_system_that_fails(tensel, prepare, faulty, fault):
    words, before = prepare("opt -o out.mlir"), files()
    assert "cannot write out.mlir: No space left" in tensel(*words, status=1, env=faulty(fault)).stderr
    assert files() == before


@pytest.mark.parametrize("fault", ["write", "close", "kill"])
def test_a_saved_model_stays_whole(tensel, model, faulty, fault):
    def contents():
        return {path: path.read_bytes() for path in Path("saved").rglob("*") if path.is_file()}

    old = model("func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }")
    tensel("convert", old, "--to", "saved-model", "-o", "saved")
    before = contents()
    status = -signal.SIGKILL if fault == "kill" else 1
    tensel("convert", LAYERS, "--to", "saved-model", "-o", "saved", status=status, env=faulty(fault))
    assert before and contents() == before
    assert fault == "kill" or {path.name for path in Path().iterdir()} == {old, "saved"}


@pytest.mark.parametrize("fault", ["none", "link"])
def test_short_writes_and_no_hard_links(tensel, faulty, fault):
    tensel("opt", LAYERS, "-o", "out.mlir", env=faulty(fault))
    assert files() == {"out.mlir": tensel("opt", LAYERS).stdout.encode()}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_link_to_a_full_device(tensel, prepare, command):
    words = prepare(command)
    output = Path(words[-1])
    output.unlink()
    output.symlink_to("/dev/full")
    assert "No space left" in tensel(*words, status=1).stderr
    assert output.is_symlink() and output.is_char_device()


@pytest.mark.parametrize("command", ["opt", "inspect", "convert"])
def test_a_full_standard_output(build, command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([build / "tensel", command, LAYERS], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_links_that_lead_nowhere(tensel):
    Path("links").mkdir()
    Path("links/new").symlink_to("../made.mlir")
    tensel("opt", LAYERS, "-o", "links/new")
    assert Path("links/new").is_symlink() and "@main" in Path("made.mlir").read_text()
    Path("cycle").symlink_to("cycle")
    assert "symbolic links" in tensel("opt", LAYERS, "-o", "cycle", status=1).stderr


@pytest.mark.parametrize(
    "words",
    [
        ["compile", "-o", "m.c", "--weights", "./m.h"],
        ["compile", "-o", "m.c", "--weights", "m.c"],
        ["quantize", "--mode", "float16", "-o", "m.tflite", "--report", "m.tflite"],
    ],
)
def test_no_file_is_written_twice(tensel, words):
    assert "would be written twice" in tensel(words[0], LAYERS, *words[1:], status=2).stderr
    assert not files()


def test_only_a_model_replaces_the_model(tensel):
    np.savez("x.npz", x=np.ones((1, 4, 4, 2), np.float32))
    tensel("convert", LAYERS, "-o", "m.tflite")
    tensel("convert", "m.tflite", "-o", "m.tflite")
    Path("link").symlink_to("m.tflite")
    before = files()
    for words in (["run", "--inputs=x.npz", "-o"], ["bench", "--trace"], ["compile", "-o", "m.c", "--weights"]):
        assert "would replace the model" in tensel(words[0], "m.tflite", *words[1:], "link", status=2).stderr
    assert files() == before
    assert tensel("run", "m.tflite", "--inputs=x.npz").stdout.startswith("result0")
