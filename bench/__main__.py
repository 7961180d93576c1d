"""Times tensel beside other engines, and keeps the figures in a file. The parts run in the order given.

  network loop array small   race XLA, IREE and ONNX Runtime
  tflite, tensorflow         race LiteRT, and TensorFlow
  quantize                   race TensorFlow's converter, and then its files in LiteRT
  machine                    the FMA peak and the read bandwidth
  checks                     short for: threads arena memory start growth exported plugin call
  prepare                    only write the models, and build the peers' versions of them, for the groups after it
  tables                     print all figures in the file
  docs                       put them into docs/performance.md, and draw docs/performance.svg

The cache keeps models and builds, failed ones too; delete a workload's files there after changing it.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import checks, plugin
from bench.checks import Rows, machine
from bench.models import GROUPS, Model
from bench.peers import ARTIFACT_SUFFIXES, TITLES
from bench.processes import ROOT, Failure
from bench.quantize import quantize
from bench.race import race
from bench.results import read_results, record
from bench.setting import Figures, Setting
from bench.tables import fill_page, number, tables

CHECKS = checks.CHECKS | plugin.CHECKS


def python_choice(text: str) -> tuple[str, str]:
    peer, _, python = text.partition("=")
    if peer not in TITLES or not python:
        raise argparse.ArgumentTypeError(f"expected PEER=PATH, where PEER is one of {', '.join(TITLES)}")
    return peer, str(Path(python).absolute()) if "/" in python else python


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = [*GROUPS, "quantize", "machine", "checks", *CHECKS, "prepare", "tables", "docs"]
    add = parser.add_argument
    add("parts", nargs="+", choices=parts, metavar="PART")
    add("-k", default="", metavar="TEXT", help="only workloads whose name holds TEXT")
    add("--threads", type=int, default=2, help="and as many cores; the default is 2")
    add("--without", action="append", default=[], choices=list(ARTIFACT_SUFFIXES), help="leave out a peer")
    add("--python", action="append", default=[], type=python_choice, metavar="PEER=PATH", help="a peer's Python")
    add("--tensel", type=Path, default=Path(os.environ.get("TENSEL", ROOT / "build/tensel")), metavar="PATH")
    add("--cache", type=Path, default=Path(tempfile.gettempdir()) / "tensel-bench", metavar="FOLDER")
    add("--results", type=Path, metavar="FILE", help="the default is results.json in the cache")
    options = parser.parse_args()
    if not 1 <= options.threads <= (cores := len(os.sched_getaffinity(0))):
        parser.error(f"--threads must be from 1 to {cores}, the cores at hand")
    options.parts = [part for word in options.parts for part in (CHECKS if word == "checks" else [word])]
    options.results = options.results or options.cache / "results.json"
    return options


def prepare(setting: Setting, model: Model) -> Figures:
    setting.export(model)
    peers = [peer for peer in GROUPS[model.group].peers if peer in ARTIFACT_SUFFIXES and peer in setting.peers]
    return {"peers": {peer: setting.build(model, peer) for peer in peers}}


def rows_of(setting: Setting, part: str, on_model: Callable[[Setting, Model], Figures]) -> Rows:
    if part in GROUPS:
        return ((model.name, partial(on_model, setting, model)) for model in setting.models(part))
    return (CHECKS | {"machine": machine, "quantize": quantize})[part](setting)


def progress(figures: Figures) -> str:
    own = (
        f"{key} {number(value) if isinstance(value, float) else value}"
        for key, value in figures.items()
        if key not in ("peers", "version")
    )
    return ", ".join(own) + "".join(f"\n    {peer}: {progress(its)}" for peer, its in figures.get("peers", {}).items())


def measure(setting: Setting, part: str, results: Path | None) -> bool:
    """Without a file for the results, models are only prepared. Says whether every row could be measured."""
    succeeded = True
    for name, work in rows_of(setting, part, race if results else prepare):
        try:
            figures = work()
        except Failure as failure:
            figures = {"error": str(failure)}
        print(f"{part} {name}: {progress(figures)}", flush=True)
        if results:
            record(results, part, setting.threads, name, figures)
        succeeded &= "error" not in figures
    return succeeded


def write_docs(results_file: Path, threads: int) -> None:
    from bench.chart import draw_chart

    page, results = ROOT / "docs/performance.md", read_results(results_file)
    draw_chart(results, threads, page.with_suffix(".svg"))
    page.write_text(fill_page(page.read_text() if page.exists() else "# Performance\n", tables(results)))


def run_parts(setting: Setting, options: argparse.Namespace) -> bool:
    succeeded, preparing = True, False
    for part in options.parts:
        try:
            if part == "prepare":
                preparing = True
            elif part == "tables":
                print(*(f"{name}\n\n{text}" for name, text in tables(read_results(options.results)).items()), sep="\n")
            elif part == "docs":
                write_docs(options.results, options.threads)
            else:
                succeeded &= measure(setting, part, None if preparing and part in GROUPS else options.results)
        except (Failure, OSError, ValueError) as failure:
            print(f"error: {part}: {failure}", file=sys.stderr)
            succeeded = False
    return succeeded


def main() -> int:
    options = parse_options()
    options.cache.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    peers = [peer for peer in TITLES if peer not in options.without]
    paths = options.tensel.absolute(), options.cache.absolute()
    setting = Setting(*paths, options.threads, dict(options.python), peers, options.k)
    with setting.lifetime:
        return 0 if run_parts(setting, options) else 1


if __name__ == "__main__":
    sys.exit(main())
