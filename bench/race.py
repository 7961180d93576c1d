"""Times tensel and its peers on one model, in alternating rounds, once their answers agree."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from bench.models import GROUPS, Model, load_arrays
from bench.peers import ARTIFACT_SUFFIXES, TITLES
from bench.processes import TIME_LIMIT_S, Failure, output_of
from bench.setting import Figures, Setting, medians
from bench.timing import ROUNDS

FIRST_ANSWER_LIMIT_S = 30  # for the peers that may be left out, whose models are built already


def expect_same_answer(got_file: Path, want_file: Path, peer: str, quantized: bool = False) -> None:
    """A speed counts only with the peer's answer, up to summation order or requantization rounding."""
    got, want = load_arrays(got_file).values(), load_arrays(want_file).values()
    if [array.shape for array in got] != [array.shape for array in want]:
        raise Failure(f"outputs differ in number or shape from {TITLES[peer]}'s")
    for index, pair in enumerate(zip(got, want, strict=True)):
        found, wanted = (array.astype(np.complex128).ravel() for array in pair)
        # LiteRT's own kernel sets differ by 17% on the int8 MobileNet; an unrelated answer is off by over 100%.
        if not np.linalg.norm(found - wanted) <= (0.3 if quantized else 1e-3) * np.linalg.norm(wanted):
            raise Failure(f"output {index} differs from {TITLES[peer]}'s")


class Race:
    def __init__(self, setting: Setting, model: Model, stack: ExitStack) -> None:
        self.setting, self.model, self.stack = setting, model, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.reference = GROUPS[model.group].peers[0]
        self.rounds: dict[str, Callable[[], Figures]] = {}

    def answer(self, engine: str) -> Path:
        return self.folder / f"{engine}.npz"

    def enter_peer(self, peer: str) -> Callable[[], Figures]:
        if peer in ARTIFACT_SUFFIXES and (error := self.setting.build(self.model, peer).get("error")):
            raise Failure(error)
        worker = self.stack.enter_context(self.setting.worker(peer, self.model))
        seconds = TIME_LIMIT_S if peer == self.reference else FIRST_ANSWER_LIMIT_S
        loaded = worker.ask("load", peer, self.setting.threads, self.answer(peer), seconds=seconds)

        def one_round() -> Figures:
            run_ms = worker.ask("one_round")
            time.sleep(0.1)  # the peer's workers spin for a while after a call
            return {**loaded, "run_ms": run_ms}

        return one_round

    def enter_tensel(self) -> Callable[[], Figures]:
        setting, words = self.setting, (self.model.path, "--inputs", self.model.inputs)
        output_of(setting.tensel, "run", *words, "--threads", setting.threads, "--output", self.answer("tensel"))
        return lambda: setting.bench(*words, threads=setting.threads)

    def enter(self, engine: str) -> None:
        one_round = self.enter_tensel() if engine == "tensel" else self.enter_peer(engine)
        if engine != self.reference:
            quantized = self.model.name.endswith("int8")
            expect_same_answer(self.answer(engine), self.answer(self.reference), self.reference, quantized)
        self.rounds[engine] = one_round


def summarise(engine: str, reports: list[Figures]) -> Figures:
    if engine == "tensel":
        return medians(reports)
    return reports[0] | {"run_ms": statistics.median(report["run_ms"] for report in reports)}


def race(setting: Setting, model: Model) -> Figures:
    """Tensel's figures, and each peer's under "peers". Only the first peer has to succeed."""
    setting.export(model)
    outcomes: dict[str, Figures] = {}
    with ExitStack() as stack:
        field = Race(setting, model, stack)
        field.enter(field.reference)
        for engine in [*(peer for peer in GROUPS[model.group].peers[1:] if peer in setting.peers), "tensel"]:
            try:
                field.enter(engine)
            except Failure as failure:
                outcomes[engine] = {"error": str(failure)}

        reports: dict[str, list[Figures]] = {engine: [] for engine in field.rounds}
        for engine in list(field.rounds) * ROUNDS:
            try:
                if engine not in outcomes:
                    reports[engine].append(field.rounds[engine]())
            except Failure as failure:
                if engine == field.reference:
                    raise
                outcomes[engine] = {"error": str(failure)}
    outcomes |= {engine: summarise(engine, reports[engine]) for engine in reports if engine not in outcomes}
    figures = outcomes.pop("tensel") | {"peers": outcomes}
    return figures | (json.loads(model.costs.read_text()) if model.costs.exists() else {})
