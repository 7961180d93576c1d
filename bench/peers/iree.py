"""IREE: the same StableHLO, compiled by LLVM for this processor."""

import json
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench.models import Model, load_arrays
from bench.peers import Engine, artifact, build_record

FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]


def build(tuning: list[str], model: Model, path: Path) -> None:
    from iree import compiler

    compiler.compile_file(str(model.path), input_type="stablehlo", extra_args=FLAGS + tuning, output_file=str(path))


# Some programs compile only without the tuning.
BUILDS = [partial(build, ["--iree-opt-level=O3", "--iree-opt-data-tiling"]), partial(build, [])]


def load(model: Model, threads: int) -> Engine:
    from iree import runtime

    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    config = runtime.Config("local-task")
    module = runtime.VmModule.mmap(config.vm_instance, str(artifact(model, "iree")))
    main = runtime.load_vm_module(module, config)["main"]
    on_device = [runtime.asdevicearray(config.device, array) for array in load_arrays(model.inputs).values()]

    def run() -> list[Any]:
        outputs = main(*on_device)
        return list(outputs) if isinstance(outputs, tuple | list) else [outputs]

    build_ms = json.loads(build_record(model, "iree").read_text())["build_ms"]
    return Engine(run, build_ms, version("iree-base-compiler"))
