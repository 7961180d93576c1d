"""The process that imports a framework, so that its crash or hang costs one figure and its Python may be another.

Each line of input is a JSON list of a method of Worker and its arguments; each line of output is the answer.
"""

import importlib
import json
import math
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench import export
from bench.models import Model, by_position, load_arrays, workloads, writing
from bench.peers import artifact
from bench.timing import median_ms, timed

LONGEST_REASON = 120


def processor_ms() -> float:
    return sum(os.times()[:4]) * 1e3


def limit_processor_time(seconds: int) -> None:
    """From now on, and for the processes that this one starts."""
    most = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(time.process_time()) + seconds, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Worker:
    def names(self, group: str) -> list[str]:
        return list(workloads(group))

    def choose(self, cache: str, group: str, name: str) -> None:
        self.model = Model(Path(cache), group, name)

    def export(self) -> None:
        export.write(self.model)

    def build(self, peer: str, seconds: int) -> float:
        """Limited and measured in processor time, which other work on the machine hardly changes."""
        limit_processor_time(seconds)
        for build in importlib.import_module(f"bench.peers.{peer}").BUILDS:
            start = processor_ms()
            try:
                with writing(artifact(self.model, peer)) as path:
                    build(self.model, path)
                return processor_ms() - start
            except Exception as error:
                if processor_ms() - start >= seconds * 1e3:
                    raise TimeoutError(f"not built in {seconds} s of processor time") from None
                failure = error
        raise failure

    def load(self, peer: str, threads: int, outputs: str) -> dict[str, Any]:
        self.engine = importlib.import_module(f"bench.peers.{peer}").load(self.model, threads)
        np.savez(outputs, **by_position(self.engine.run()))
        return {"compile_ms": self.engine.compile_ms, "version": self.engine.version}

    def one_round(self) -> float:
        return median_ms(self.engine.run)

    def write_pictures(self, count: int, seed: int, path: str) -> None:
        from bench.tflite_workloads import pictures

        np.savez(path, pictures(count, seed))

    def convert(self, path: str, calibration: str | None) -> float:
        """The chosen SavedModel, with TensorFlow's converter. Returns the milliseconds."""
        from bench.tflite_workloads import converter_for

        samples = next(iter(load_arrays(Path(calibration)).values())) if calibration else None
        contents, milliseconds = timed(lambda: converter_for(self.model.path, samples).convert())
        Path(path).write_bytes(contents)
        return milliseconds

    def examine(self, samples: str, answers: str) -> list[str]:
        """Writes LiteRT's answers for the chosen .tflite file, and returns its ops."""
        from bench.peers.litert import answers_for, op_names

        np.savez(answers, answers_for(self.model, *load_arrays(Path(samples)).values()))
        return op_names(self.model)


def reason(error: Exception) -> str:
    """A compiler's own complaint if the message quotes one, else the first line."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    return next((line.partition("error: ")[2] for line in lines if "error: " in line), lines[0])[:LONGEST_REASON]


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # frameworks chatter
    worker = Worker()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"value": getattr(worker, method)(*arguments)}
        except Exception as error:
            answer = {"error": reason(error), "missing": isinstance(error, ImportError)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
