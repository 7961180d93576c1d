"""Tells lit how to run the RUN lines of the .mlir files here. `--param build=FOLDER` picks the build."""

import os
import shutil
from pathlib import Path

import lit.formats

tests = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", tests.parent / "build")).resolve()

# Debian keeps FileCheck and `not` off the path, in LLVM's own folder.
llvm = [str(folder) for folder in sorted(Path("/usr/lib").glob("llvm-*/bin"))]
path = os.pathsep.join([str(build), os.environ["PATH"], *llvm])
for tool in ("tensel", "FileCheck", "not"):
    if not shutil.which(tool, path=path):
        lit_config.fatal(f"cannot find {tool}; `make test` sets up all that the tests need")

config.name = "tensel"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "lit")
config.environment["PATH"] = path
