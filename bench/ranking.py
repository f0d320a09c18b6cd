"""How the time of a ranking grows with the length of its queries."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

import ours
from formats import response_file
from places import SCRATCH
from result import Result, seconds
from workloads import Workload

LENGTHS = (20_000, 200_000)
COLUMNS = 30


def write_query(path: Path, rows: int) -> None:
    """One query in which every row has a relevance of its own, so that all rows form pairs."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, COLUMNS))
    np.save(path, x)
    y = x @ rng.standard_normal(COLUMNS) + 3 * rng.standard_normal(rows)
    np.savetxt(response_file(path), y, header="y", comments="")


def measure(workload: Workload) -> Result:
    # A path that is absolute stands in place of the data folder.
    task = replace(workload.task, loss="rank", file=str(SCRATCH / "query.npy"), penalty="none",
                   lambda_value=None)
    times = []
    for rows in LENGTHS:
        write_query(task.input, rows)
        times.append(ours.solve(task).solve)
    power = math.log(times[1] / times[0], LENGTHS[1] / LENGTHS[0])
    limit = workload.target or 0
    return {"Ranking: growth with a query's length": {
        "data": workload.title,
        **{f"{rows:,} rows": seconds(time) for rows, time in zip(LENGTHS, times)},
        "power of the length": f"{power:.2f}", "target": f"under {limit:g}",
        "result": "met" if power < limit else "**missed**"}}
