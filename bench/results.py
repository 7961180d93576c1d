"""The file in which figures accumulate: by part, then number of threads, then name."""

import json
from pathlib import Path

from bench.models import writing
from bench.setting import Figures

Results = dict[str, dict[str, dict[str, Figures]]]


def read_results(path: Path) -> Results:
    return dict(json.loads(path.read_text())) if path.exists() else {}


def record(path: Path, part: str, threads: int, name: str, figures: Figures) -> None:
    results = read_results(path)
    results.setdefault(part, {}).setdefault(str(threads), {})[name] = figures
    with writing(path) as partial:
        partial.write_text(json.dumps(results, indent=1) + "\n")
