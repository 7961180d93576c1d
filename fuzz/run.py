"""Runs fuzz targets, one on each core. Each goes on after a finding, and keeps what it learned for the next time."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_FINDINGS = 10  # more are likely to be the same fault again


def run(build: Path, target: str, minutes: float) -> list[Path]:
    """Gives the inputs that failed."""
    learned, findings = build / "learned" / target, build / "findings" / target
    for folder in learned, findings:
        folder.mkdir(parents=True, exist_ok=True)
    # Not libFuzzer's fork mode, whose processes each see a few of the seeds and leave most untouched.
    options = {
        "entropic": 0,  # with this many edges its counting takes a third of the time
        "timeout": 20,
        "max_len": 64 << 10,
        "len_control": 0,
        "dict": build / "seeds" / f"{target}.dict",
        "artifact_prefix": f"{findings}/",
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    command = [str(build / "fuzz/fuzzer"), *flags, str(learned), str(build / "seeds" / target)]
    environment = os.environ | {"TENSEL_FUZZ": target}
    end = time.monotonic() + 60 * minutes
    with (build / f"{target}.log").open("wb") as log:
        print(f"{target}: see {log.name}", flush=True)
        for _ in range(MOST_FINDINGS):
            limit = f"-max_total_time={max(1, round(end - time.monotonic()))}"
            done = subprocess.run([*command, limit], env=environment, stderr=log, check=False)
            if not any(findings.iterdir()):
                done.check_returncode()
            if done.returncode == 0 or time.monotonic() > end:
                break
    return sorted(findings.iterdir())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the fuzz preset, with its seeds")
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many targets run at once")
    arguments = parser.parse_args()
    targets = arguments.targets or sorted(path.stem for path in arguments.build.glob("seeds/*.dict"))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        runs = pool.map(lambda target: run(arguments.build, target, arguments.minutes), targets)
        found = [path for findings in runs for path in findings]
    for path in found:
        print(f"TENSEL_FUZZ={path.parent.name} {arguments.build}/fuzz/fuzzer {path}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
