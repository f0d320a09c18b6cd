"""Runs work in a copy of this process, which has the data already and can be stopped."""

import multiprocessing
import time
import warnings
from collections.abc import Callable, Iterator
from typing import TypeVar

from threadpoolctl import threadpool_limits

from ours import SHORT_SECONDS, Failure
from places import CORES

Step = TypeVar("Step")


def steps_of(work: Callable[[], Iterator[Step]], cap: float) -> list[Step]:
    """What `work` yields on every core, until it ends or one step takes over `cap` seconds."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def send() -> None:
        warnings.simplefilter("ignore")
        threadpool_limits(CORES)
        for step in work():
            sender.send(step)

    process = context.Process(target=send)
    process.start()
    sender.close()
    steps: list[Step] = []
    try:
        while receiver.poll(cap):
            steps.append(receiver.recv())
    except EOFError:
        process.join()
        if process.exitcode != 0:
            raise Failure(f"a forked process ended with code {process.exitcode}") from None
    finally:
        process.kill()
        process.join()
    return steps


def fastest_call(call: Callable[[], Step], cap: float) -> tuple[float, Step] | None:
    """The seconds and the result, of three calls if they are short. None past `cap` seconds."""
    def calls() -> Iterator[tuple[float, Step]]:
        for _ in range(3):
            start = time.perf_counter()
            result = call()
            spent = time.perf_counter() - start
            yield spent, result
            if spent >= SHORT_SECONDS:
                break

    # A first call may be slow for being the first, so a short cap leaves it room.
    runs = steps_of(calls, max(cap, SHORT_SECONDS))
    return (min(spent for spent, _ in runs), runs[0][1]) if runs else None
