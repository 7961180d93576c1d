"""Races TensorFlow's converter from one SavedModel to a .tflite file, and then the two files in LiteRT."""

import statistics
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from bench.checks import Rows
from bench.models import Model, load_arrays
from bench.processes import Failure, output_of
from bench.setting import EXPORT_LIMIT_S, Figures, Setting
from bench.timing import ROUNDS, elapsed_ms

SOURCE = "keras_mobilenet_v2"
CALIBRATION_COUNT, TEST_COUNT = 100, 20
RUN_ROUNDS = 3 * ROUNDS  # the two times are meant to be close
LEAST_DECIBELS = {"f32": 60, "int8": 3}  # an unrelated answer has less than 0


def decibels(got: Path, want: Path) -> float:
    (found,), (wanted,) = load_arrays(got).values(), load_arrays(want).values()
    return float(10 * np.log10(np.sum(wanted**2) / max(np.sum((found - wanted) ** 2), 1e-30)))


def op_differences(ours: Counter[str], theirs: Counter[str]) -> str:
    """Such as "+1 RESHAPE, -4 PAD"."""
    names = sorted(name for name in ours | theirs if ours[name] != theirs[name])
    return ", ".join(f"{ours[name] - theirs[name]:+} {name}" for name in names) or "none"


def convert_with_both(setting: Setting, kind: str, files: dict[str, Model]) -> Figures:
    """Tensel's time is that of its whole process; TensorFlow's leaves out importing it."""
    source = Model(setting.cache, "tensorflow", SOURCE)
    setting.export(source)
    calibration = source.beside("calibration.npz") if kind == "int8" else None
    with setting.worker("tensorflow", source) as worker:
        worker.ask("write_pictures", CALIBRATION_COUNT, 2, source.beside("calibration.npz"), seconds=EXPORT_LIMIT_S)
        worker.ask("write_pictures", TEST_COUNT, 4, source.beside("test.npz"))
        worker.ask("convert", files["exact"].path, None, seconds=EXPORT_LIMIT_S)
        theirs_ms = worker.ask("convert", files["tensorflow"].path, calibration, seconds=EXPORT_LIMIT_S)
    words = ["quantize", "--calibration", calibration] if calibration else ["convert"]
    command = partial(output_of, setting.tensel, *words, source.path, "-o", files["tensel"].path)
    return {"tensel_ms": statistics.median(elapsed_ms(command) for _ in range(ROUNDS)), "tensorflow_ms": theirs_ms}


def run_in_litert(setting: Setting, files: dict[str, Model]) -> Figures:
    source = Model(setting.cache, "tensorflow", SOURCE)
    ops, workers, figures = {}, {}, {}
    with ExitStack() as stack:
        for name, model in files.items():
            model.inputs.write_bytes(source.inputs.read_bytes())
            workers[name] = stack.enter_context(setting.worker("litert", model))
            ops[name] = Counter(workers[name].ask("examine", source.beside("test.npz"), model.beside("answers.npz")))
        times: dict[str, list[float]] = {"tensel": [], "tensorflow": []}
        for name in times:
            workers[name].ask("load", "litert", setting.threads, files[name].beside("outputs.npz"))
        for name in list(times) * RUN_ROUNDS:
            times[name].append(workers[name].ask("one_round"))
            time.sleep(0.1)  # its threads spin for a while after a call
    for name in times:
        figures[f"{name}_run_ms"] = statistics.median(times[name])
        figures[f"{name}_bytes"] = files[name].path.stat().st_size
        figures[f"{name}_db"] = decibels(files[name].beside("answers.npz"), files["exact"].beside("answers.npz"))
    return figures | {"op_differences": op_differences(ops["tensel"], ops["tensorflow"])}


def race_converter(setting: Setting, kind: str) -> Figures:
    files = {
        name: Model(setting.cache, "tflite", f"{SOURCE}_{kind}_{name}") for name in ("exact", "tensel", "tensorflow")
    }
    figures = convert_with_both(setting, kind, files) | run_in_litert(setting, files)
    if not figures["tensel_db"] >= LEAST_DECIBELS[kind]:
        raise Failure(f"the file's answers are {figures['tensel_db']:.1f} dB from the float model's")
    return figures


def quantize(setting: Setting) -> Rows:
    for kind in LEAST_DECIBELS:
        if setting.name_filter in (name := f"mobilenet_v2_{kind}"):
            yield name, partial(race_converter, setting, kind)
