"""tensel from Python: a whole JAX script on the PJRT plugin, and the cost of a call through the package.

As a program, it prints the second figure.
"""

import json
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.checks import Rows
from bench.processes import ROOT, Failure, output_of
from bench.setting import Figures, Setting
from bench.timing import ROUNDS, timed

SCRIPTS = [ROOT / "examples/jax/train_spirals.py"]
ACCURACY_TOLERANCE = 0.01
CALLS = 20_000
ADD = b"""func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %x, %y : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


def python_output(setting: Setting, platform: str, *words: object) -> str:
    package = setting.tensel.parent / "python"
    if not (package / "tensel").exists():
        raise Failure("the Python package is not built; configure with -DTENSEL_PYTHON=ON")
    return output_of("env", f"PYTHONPATH={package}", f"JAX_PLATFORMS={platform}", setting.python("xla"), *words)


def whole_script(setting: Setting, script: Path) -> Figures:
    """The script's last word is the accuracy that it reached."""
    times: dict[str, list[float]] = {"cpu": [], "tensel": []}
    for _ in range(2 * ROUNDS + 1):
        accuracies = []
        for platform, its_times in times.items():
            output, milliseconds = timed(partial(python_output, setting, platform, script))
            accuracies.append(float(output.split()[-1]))
            its_times.append(milliseconds)
        if max(accuracies) - min(accuracies) > ACCURACY_TOLERANCE:
            raise Failure(f"the accuracies differ: {accuracies}")
    return {"xla_ms": statistics.median(times["cpu"]), "tensel_ms": statistics.median(times["tensel"])}


def call_microseconds() -> dict[str, float]:
    import jax
    import numpy as np

    import tensel

    x = np.ones(4, np.float32)
    jitted, on_device = jax.jit(jax.numpy.add), jax.device_put(x)
    calls: dict[str, Callable[[], Any]] = {
        "load_us": partial(tensel.load(ADD), x, x),
        "jit_us": partial(tensel.jit(jax.numpy.add), x, x),
        "xla_us": lambda: jitted(on_device, on_device).block_until_ready(),
    }
    if any(call().tolist() != [2] * 4 for call in calls.values()):
        raise SystemExit("a sum is wrong")
    return {key: statistics.median(timeit.repeat(call, number=CALLS)) / CALLS * 1e6 for key, call in calls.items()}


def plugin(setting: Setting) -> Rows:
    return ((script.stem, partial(whole_script, setting, script)) for script in SCRIPTS)


def call(setting: Setting) -> Rows:
    yield "add_4", lambda: dict(json.loads(python_output(setting, "cpu", "-m", "bench.plugin")))


CHECKS = {"plugin": plugin, "call": call}

if __name__ == "__main__":
    print(json.dumps(call_microseconds()))
