"""Observations for the graphical lasso."""

import subprocess

import numpy as np

from formats import Array
from places import BENCH, RSCRIPT, SCRATCH


def stocks() -> Array:
    """Daily log returns, from R's package huge."""
    raw = SCRATCH / "stocks.bin"
    subprocess.run([RSCRIPT, BENCH / "graphical.R", "stocks", raw], check=True)
    return np.fromfile(raw).reshape(452, -1).T


def chain(rows: int, columns: int) -> Array:
    """Each column is 0.6 of the one before, plus noise."""
    x = np.random.default_rng(0).standard_normal((columns, rows))
    for j in range(1, columns):
        x[j] = 0.6 * x[j - 1] + 0.8 * x[j]
    return x.T
