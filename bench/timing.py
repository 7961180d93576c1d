"""How a time is taken."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

ROUNDS = 3
SECONDS_A_ROUND = 0.4

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The work's result, and its milliseconds."""
    start = time.perf_counter()
    result = work()
    return result, (time.perf_counter() - start) * 1e3


def elapsed_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def median_ms(work: Callable[[], object]) -> float:
    work()
    times: list[float] = []
    total = 0.0
    while len(times) < 3 or total < SECONDS_A_ROUND * 1e3:
        times.append(elapsed_ms(work))
        total += times[-1]
    return statistics.median(times)
