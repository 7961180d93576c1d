"""The figures that are no race: the machine's limits, and tensel's threads, memory, start-up and growth."""

import json
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.exported import exported_speed
from bench.long_programs import KINDS, long_program
from bench.models import Model
from bench.processes import ROOT, output_of
from bench.race import expect_same_answer
from bench.setting import Figures, Setting, medians
from bench.timing import ROUNDS, elapsed_ms

# The rows of a table, each with the function that measures it.
Rows = Iterator[tuple[str, Callable[[], Figures]]]

OP_COUNTS = (10_000, 20_000, 50_000, 100_000)
# A process inherits the peak memory of the one that started it, so that has to be a small one.
PEAK_KIB_OF_COMMAND = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def machine_limits(setting: Setting) -> Figures:
    program = setting.cache / "machine"
    output_of(os.environ.get("CC", "cc"), "-O2", "-march=native", "-pthread", ROOT / "bench/machine.c", "-o", program)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return {"processor": processor, **json.loads(output_of(program, setting.threads))}


def thread_gain(setting: Setting, model: Model) -> Figures:
    setting.export(model)
    one_round = partial(setting.bench, model.path, "--inputs", model.inputs)
    one, many = zip(*[(one_round(threads=1), one_round(threads=setting.threads)) for _ in range(ROUNDS)], strict=True)
    return {"one_ms": medians(one)["run_ms"], "many_ms": medians(many)["run_ms"]}


def arena_use(setting: Setting, model: Model) -> Figures:
    setting.export(model)
    report = setting.inspect(model.bytecode)
    return {key: report[key] for key in ("arena_bytes", "live_bytes")}


def peak_memory(setting: Setting, model: Model) -> Figures:
    setting.export(model)
    with tempfile.TemporaryDirectory() as folder:
        command = [setting.tensel, "run", model.bytecode, "--inputs", model.inputs, "--output", f"{folder}/out.npz"]
        peak_kib = int(output_of(sys.executable, "-S", "-c", PEAK_KIB_OF_COMMAND, *command))
    return {"peak_bytes": peak_kib * 1024, "weight_bytes": setting.inspect(model.bytecode)["weight_bytes"]}


def cold_start(setting: Setting, model: Model) -> Figures:
    """Whole processes, from the same bytecode and inputs to a file of outputs."""
    setting.export(model)
    with tempfile.TemporaryDirectory() as folder:
        got, want = Path(folder, "tensel.npz"), Path(folder, "xla.npz")
        ours = partial(output_of, setting.tensel, "run", model.bytecode, "--inputs", model.inputs, "--output", got)
        theirs = partial(output_of, setting.python("xla"), "-m", "bench.peers.xla", model.bytecode, model.inputs, want)
        xla_times, times = zip(*[(elapsed_ms(theirs), elapsed_ms(ours)) for _ in range(2 * ROUNDS + 1)], strict=True)
        expect_same_answer(got, want, "xla")
    return {"tensel_ms": statistics.median(times), "xla_ms": statistics.median(xla_times)}


def compile_cost(setting: Setting, kind: str, op_count: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.mlir")
        path.write_text(long_program(kind, op_count))
        times = medians([setting.bench(path, threads=setting.threads) for _ in range(ROUNDS)])
        return times | {"ops": op_count, "code_bytes": setting.inspect(path)["code_bytes"]}


def machine(setting: Setting) -> Rows:
    yield "limits", partial(machine_limits, setting)


def threads(setting: Setting) -> Rows:
    return ((model.name, partial(thread_gain, setting, model)) for model in setting.models("network", "loop", "small"))


def arena(setting: Setting) -> Rows:
    return ((model.name, partial(arena_use, setting, model)) for model in setting.models("network", "loop", "array"))


def memory(setting: Setting) -> Rows:
    return ((model.name, partial(peak_memory, setting, model)) for model in setting.chosen("network", ["resnet50"]))


def start(setting: Setting) -> Rows:
    return ((model.name, partial(cold_start, setting, model)) for model in setting.models("small"))


def growth(setting: Setting) -> Rows:
    for kind in KINDS:
        for op_count in OP_COUNTS:
            if setting.name_filter in (name := f"{kind}_{op_count}"):
                yield name, partial(compile_cost, setting, kind, op_count)


def exported(setting: Setting) -> Rows:
    models = setting.chosen("network", ["mobilenet_v2"]) + setting.chosen("tflite", ["mobilenet_v2_int8"])
    return ((model.name, partial(exported_speed, setting, model)) for model in models)


CHECKS = {check.__name__: check for check in (threads, arena, memory, start, growth, exported)}
