"""Timing a call in this process."""

import time
from collections.abc import Callable, Iterator

Times = dict[str, float]  # Seconds, by what took them.

# A call is made up to three times, until it has had this long. bench/load/survey.cc does the same.
ENOUGH_SECONDS = 0.15


def runs_of(name: str, call: Callable[[], object]) -> Iterator[tuple[str, float]]:
    spent = 0.0
    for _ in range(3):
        start = time.perf_counter()
        call()
        elapsed = time.perf_counter() - start
        yield name, elapsed
        spent += elapsed
        if spent >= ENOUGH_SECONDS:
            break


def least(runs: list[tuple[str, float]]) -> Times:
    return {name: min(spent for other, spent in runs if other == name) for name, _ in runs}
