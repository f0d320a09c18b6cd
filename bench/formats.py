"""Reading the inputs: a matrix NAME.npy or NAME.mtx with NAME.y.csv, or a PLINK fileset."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

Array = Any  # A NumPy array, or a SciPy sparse one.

BED_MAGIC = bytes([0x6C, 0x1B, 0x01])
BED_SHIFTS = np.array([0, 2, 4, 6], dtype=np.uint8)


def response_file(path: Path) -> Path:
    return path.with_suffix(".y.csv")


def decode_calls(packed: Array) -> Array:
    """People by markers, from PLINK's bytes. A missing call takes the marker's mean."""
    copies = np.array([2, np.nan, 1, 0])[(np.arange(256)[:, None] >> BED_SHIFTS) & 3]
    calls = copies.take(packed, axis=0).reshape(len(packed), -1)
    for marker in calls:
        missing = np.isnan(marker)
        marker[missing] = marker[~missing].mean()
    return calls.T


def load(path: Path) -> tuple[Array, Array]:
    """The features and the response."""
    if path.suffix == ".bed":
        y = np.loadtxt(path.with_suffix(".fam"), usecols=5)
        packed = np.fromfile(path, np.uint8, offset=len(BED_MAGIC))
        return decode_calls(packed.reshape(-1, len(y) // 4)), y
    x = np.load(path) if path.suffix == ".npy" else scipy.io.mmread(path, spmatrix=False).tocsc()
    return x, np.loadtxt(response_file(path), delimiter=",", skiprows=1, usecols=0)
