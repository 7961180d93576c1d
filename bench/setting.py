"""What one run of the benchmark works with: the tensel command, the Pythons and the cache."""

import json
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.models import GROUPS, Model
from bench.peers import TITLES, build_record
from bench.processes import Child, Failure, NotInstalled, output_of
from bench.timing import SECONDS_A_ROUND

# What was measured of one thing; or, under "error", why nothing was.
Figures = dict[str, Any]

EXPORT_LIMIT_S = 900
BUILD_LIMIT_S = 90  # of processor time


def medians(reports: Sequence[Figures]) -> Figures:
    return {key: statistics.median(report[key] for report in reports) for key in ("run_ms", "load_ms", "compile_ms")}


@dataclass
class Setting:
    tensel: Path
    cache: Path
    threads: int
    pythons: dict[str, str] = field(default_factory=dict)
    peers: Sequence[str] = tuple(TITLES)
    name_filter: str = ""
    builders: dict[str, Child] = field(default_factory=dict)
    lifetime: ExitStack = field(default_factory=ExitStack)  # closing it ends the builders

    def python(self, peer: str) -> str:
        return self.pythons.get(peer, sys.executable)

    @contextmanager
    def worker(self, peer: str, model: Model | None = None) -> Iterator[Child]:
        with Child([self.python(peer), "-m", "bench.worker"]) as child:
            if model:
                child.ask("choose", model.cache, model.group, model.name)
            yield child

    def chosen(self, group: str, names: Sequence[str]) -> list[Model]:
        return [Model(self.cache, group, name) for name in names if self.name_filter in name]

    def models(self, *groups: str) -> Iterator[Model]:
        for group in groups:
            with self.worker(GROUPS[group].writer) as worker:
                names = worker.ask("names", group)
            yield from self.chosen(group, names)

    def export(self, model: Model) -> None:
        if not (model.inputs.exists() and model.path.exists()):
            with self.worker(GROUPS[model.group].writer, model) as worker:
                worker.ask("export", seconds=EXPORT_LIMIT_S)

    def builder(self, peer: str, model: Model) -> Child:
        """One process serves all models, because jax2onnx takes far longer to start than to convert."""
        if peer not in self.builders or not self.builders[peer].alive:
            self.builders[peer] = self.lifetime.enter_context(self.worker(peer))
        self.builders[peer].ask("choose", model.cache, model.group, model.name)
        return self.builders[peer]

    def build(self, model: Model, peer: str) -> Figures:
        """A failure is remembered too, since it may have taken minutes."""
        record = build_record(model, peer)
        if not record.exists():
            try:
                build_ms = self.builder(peer, model).ask("build", peer, BUILD_LIMIT_S, seconds=EXPORT_LIMIT_S)
                outcome = {"build_ms": build_ms}
            except NotInstalled as failure:
                return {"error": str(failure)}
            except Failure as failure:
                outcome = {"error": str(failure)}
            record.write_text(json.dumps(outcome))
        return dict(json.loads(record.read_text()))

    def bench(self, path: Path, *words: object, threads: int) -> Figures:
        """One round of tensel's."""
        words = (*words, "--threads", threads, "--seconds", SECONDS_A_ROUND, "--json")
        report = dict(json.loads(output_of(self.tensel, "bench", path, *words)))
        if report["evaluator_ops"]:
            raise Failure(f"{report['evaluator_ops']} ops ran in the reference evaluator")
        return report

    def inspect(self, path: Path) -> Figures:
        return dict(json.loads(output_of(self.tensel, "inspect", path, "--json")))
