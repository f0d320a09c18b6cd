"""The survey's calls of the Python client. gRPC cannot be forked, so only a child imports it."""

import importlib
import keyword
import sys
from collections.abc import Iterator
from typing import Any

from formats import Array
from places import BENCH
from stopwatch import runs_of
from survey_cases import Case, Options


def calls(case: Case, address: str, x: Array, y: Array, attached: Options,
          options: Options) -> Iterator[tuple[str, float]]:
    sys.path.insert(0, str(BENCH.parent / "client" / "python"))
    client = importlib.import_module("nadir").Client(address)
    named = {name + "_" * keyword.iskeyword(name): value for name, value in options.items()}
    results: list[Any] = []
    for run in runs_of("python_upload",
                       lambda: results.append(client.upload(x, y, arrays=attached))):
        results.pop().delete()
        yield run
    yield from runs_of("python", lambda: results.append(
        client.solve(case.problem, x, y, progress=False, **attached, **named)))
    if case.use:
        use = getattr(results[-1], case.use)
        yield from runs_of("python_predict", lambda: use(x))
