"""Runs fuzz targets in turn. Each goes on after a finding, and keeps what it learned for the next time."""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def run(build: Path, target: str, minutes: float, jobs: int) -> list[Path]:
    """Gives the inputs that failed."""
    learned, findings = build / "learned" / target, build / "findings" / target
    for folder in learned, findings:
        folder.mkdir(parents=True, exist_ok=True)
    options = {
        "fork": jobs,
        "keep_seed": 1,
        "entropic": 0,  # with this many edges its counting takes a third of the time
        "ignore_crashes": 1,
        "timeout": 20,
        "max_len": 64 << 10,
        "len_control": 0,
        "max_total_time": round(60 * minutes),
        "dict": build / "seeds" / f"{target}.dict",
        "artifact_prefix": f"{findings}/",
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    command = [str(build / "fuzz/fuzzer"), *flags, str(learned), str(build / "seeds" / target)]
    done = subprocess.run(command, env=os.environ | {"TENSEL_FUZZ": target}, check=False)
    found = sorted(findings.iterdir())
    if not found:
        done.check_returncode()
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the fuzz preset, with its seeds")
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    targets = arguments.targets or sorted(path.stem for path in arguments.build.glob("seeds/*.dict"))
    found = [path for target in targets for path in run(arguments.build, target, arguments.minutes, arguments.jobs)]
    for path in found:
        print(f"TENSEL_FUZZ={path.parent.name} {arguments.build}/fuzz/fuzzer {path}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
