"""Runs tensel as a user would, and talks to workers. Nothing is waited for without a limit."""

import json
import os
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parents[1]
TIME_LIMIT_S = 120


class Failure(Exception):
    """A figure could not be had; the message says why."""


class NotInstalled(Failure):
    pass


def describe_exit(status: int) -> str:
    if status == -signal.SIGXCPU:
        return "over its limit of processor time"
    return f"killed by {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"


def output_of(*words: object) -> str:
    try:
        done = subprocess.run(
            list(map(str, words)), cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT_S
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"no answer in {TIME_LIMIT_S} s") from None
    except OSError as error:
        raise Failure(str(error)) from None
    if done.returncode != 0:
        raise Failure(next(iter(done.stderr.splitlines()), describe_exit(done.returncode)))
    return done.stdout


class Child:
    """A process that answers as bench.worker does. Leaving the `with` ends it, and those that it started."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                command, cwd=ROOT, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0, process_group=0
            )
        except OSError as error:
            raise NotInstalled(str(error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self.process:
            self.stop()

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    def stop(self) -> int:
        if self.alive:
            os.killpg(self.process.pid, signal.SIGKILL)
        return self.process.wait()

    def ask(self, *request: object, seconds: float = TIME_LIMIT_S) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
        except BrokenPipeError:
            raise Failure(describe_exit(self.stop())) from None
        if not select.select([self.process.stdout], [], [], seconds)[0]:
            self.stop()
            raise Failure(f"no answer in {seconds} s")
        if not (line := self.process.stdout.readline()):
            raise Failure(describe_exit(self.stop()))
        answer = json.loads(line)
        if "error" in answer:
            raise (NotInstalled if answer["missing"] else Failure)(answer["error"])
        return answer["value"]
