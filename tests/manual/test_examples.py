"""Does what the manual says, page by page, with the installed command and library."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from blocks import PAGES, ROOT, blocks_of, pattern_of

# What the fragments of C take for granted.
C_FRAME = """#include <tensel/tensel.h>
void check(tensel_error *error);
void fragment(const void *x, void *y, const void *bytes, size_t size, tensel_model *model) { {\n%s} }"""


@pytest.fixture(scope="module")
def environment(request, tmp_path_factory):
    build, prefix = request.config.getoption("--build").resolve(), tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, capture_output=True)
    [description] = prefix.rglob("tensel.pc")
    return os.environ | {
        "PATH": os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(build / "python"),
        "PKG_CONFIG_PATH": str(description.parent),
        "LD_LIBRARY_PATH": str(description.parents[1]),
        # Open MPI, as root, on fewer cores than ranks and without a network.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
        "TMPDIR": str(prefix),
    }


class Reader:
    """Has a method for each language."""

    def __init__(self, environment):
        self.environment, self.names = environment, {}

    def shell(self, block, script, status=0, text=""):
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=self.environment,
            timeout=120,
        )
        assert done.returncode == status, f"{block.place}: {done.stdout}"
        return done.stdout

    def sh(self, block):
        self.shell(block, block.text)

    def console(self, block):
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
        assert steps, block.place
        for command, expected in steps:
            printed = self.shell(block, command, status=int("error:" in expected))
            assert re.fullmatch(pattern_of(expected), printed, re.DOTALL), f"{block.place}: {command}\n{printed}"

    def python(self, block):
        named = re.match(r"# (\S+\.py)\n", block.text)
        exec(compile(block.text, named[1] if named else block.place, "exec"), self.names)

    def c(self, block):
        self.shell(block, "cc -fsyntax-only -Werror $(pkg-config --cflags tensel) -x c -", text=C_FRAME % block.text)


def runnable(page):
    return [block for block in blocks_of(page) if not block.mark and block.language not in ("", "text")]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.stem)
def test_page(page, environment, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(build)
    reader = Reader(environment)
    for block in runnable(page):
        getattr(reader, block.language)(block)
