"""Arrays and columns as the numbers and levels that the server takes, and back."""

import numbers
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nadir._wire import CHUNK_BYTES
from nadir.errors import InvalidArgument
from nadir.records import Array


@dataclass(frozen=True)
class Cells:
    """An array that is sent in C order as `dtype`, or with `levels` as their positions."""

    values: Array
    dtype: str
    levels: Sequence[str] | None = None
    kind: str = "f"  # That of the user's dtype.

    @property
    def precision(self) -> str:
        return "PRECISION_FLOAT32" if self.dtype == "<f4" else "PRECISION_FLOAT64"

    @property
    def size_in_bytes(self) -> int:
        return int(self.values.size * np.dtype(self.dtype).itemsize)

    def equals(self, other: "Cells") -> bool:
        return self.levels == other.levels and np.array_equal(self.values, other.values, True)

    def pieces(self) -> Iterator[memoryview]:
        """Views of the user's memory, or where that must be converted, copies of a chunk each."""
        values = self.values.reshape(-1) if self.values.flags.c_contiguous else self.values
        if values.size == 0:
            return
        step = max(1, CHUNK_BYTES * len(values) // self.size_in_bytes)
        for start in range(0, len(values), step):
            yield np.ascontiguousarray(values[start:start + step], self.dtype).data.cast("B")


def spell(value: Any) -> str:
    """A label as the server knows it. A missing one is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, (numbers.Integral, np.bool_)):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None or str(value) in ("<NA>", "NaT") else str(value)


def as_array(name: str, data: Any) -> Array:
    """Masked numbers, and pandas' missing ones, become NaN."""
    if isinstance(data, (str, os.PathLike)):
        raise InvalidArgument(f"{name}: must be the data, not a name; read the file first")
    dtype = getattr(data, "dtype", None)
    kind = getattr(dtype, "kind", "O")
    if not isinstance(dtype, np.dtype) and kind in "biuf" and data.isna().any():
        return data.to_numpy(_holder_of(data.dropna(), kind), na_value=np.nan)
    if np.ma.is_masked(data):
        return data.astype(_holder_of(data.compressed(), kind)).filled(np.nan)
    try:
        array = np.asarray(data, getattr(dtype, "numpy_dtype", None))
    except ValueError as error:
        raise InvalidArgument(f"{name}: is no array: {error}") from None
    # NumPy would spell a list's NaN as the level "nan".
    return np.array(data, object) if array.dtype.kind == "U" and dtype is None else array


def _holder_of(present: Any, kind: str) -> type:
    """The dtype that holds both NaN and these values, unrounded."""
    if kind in "iu" and len(present) and _is_long_id(present.min(), present.max()):
        return object
    return float if kind in "biuf" else object


def is_categorical(data: Any) -> bool:
    return getattr(getattr(data, "dtype", None), "name", None) == "category"


def numbers_of(name: str, data: Any) -> Cells:
    """Whatever float32 holds exactly is sent as that."""
    array = as_array(name, data)
    if array.dtype.kind == "O":
        try:
            array = array.astype(float)
        except (TypeError, ValueError) as error:
            raise InvalidArgument(
                f"{name}: must be an array of numbers ({error}); text goes in a frame") from None
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(f"{name}: must be an array of real numbers, not of {array.dtype}")
    return Cells(array, "<f4" if np.can_cast(array.dtype, np.float32) else "<f8",
                 kind=array.dtype.kind)


def column_of(name: str, data: Any) -> Cells:
    if is_categorical(data):
        category = getattr(data, "array", data)
        categories = as_array(name, category.categories)
        return _text(np.asarray(category.codes), list(categories), categories.dtype.kind)
    array = as_array(name, data)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InvalidArgument(f"{name}: must have one value for each row, not shape {array.shape}")
    kind = array.dtype.kind
    if kind in "bfc" or (kind in "iu"
                         and not _is_long_id(array.min(initial=0), array.max(initial=0))):
        return numbers_of(name, array)
    if kind == "m":
        return numbers_of(name, array / np.timedelta64(1, "s"))
    if kind == "M":  # The spelling must not depend on the dtype's unit.
        array = np.where(np.isnat(array), "", np.datetime_as_string(array, "auto"))
    values = array.tolist()
    positions = {value: k for k, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(positions.__getitem__, values), np.int32, len(values))
    present = [value for value in positions if spell(value)]
    if not all(isinstance(value, (numbers.Number, np.bool_)) for value in present):
        return _text(codes, list(positions), "O")
    if _is_long_id(*present):
        return _text(codes, list(positions), "i")
    cells = numbers_of(name, [value if spell(value) else np.nan for value in positions])
    return Cells(cells.values[codes], cells.dtype, kind=np.array(present).dtype.kind)


def _is_long_id(*values: Any) -> bool:
    """Whether float64 would round one of them."""
    return any(isinstance(value, numbers.Integral) and abs(int(value)) > 2**53 for value in values)


def _text(codes: Array, distinct: Sequence[Any], kind: str) -> Cells:
    positions = {"": -1}
    recoded = [positions.setdefault(spell(value), len(positions) - 1) for value in distinct]
    return Cells(np.array([*recoded, -1], np.int32)[codes], "<i4", list(positions)[1:], kind)


def labels_of(codes: Array, levels: Sequence[str], kind: str) -> Array:
    """Text from the server, as numbers if it spells them and the user's column was not text."""
    labels = np.array(levels, object)
    if kind not in "OUS":
        for number in (int, float):
            try:
                parsed = [number(level) for level in levels]
            except ValueError:
                continue
            if [spell(value) for value in parsed] == list(levels):
                labels = np.array(parsed, bool if kind == "b" else None)
                break
    if (codes < 0).any():
        labels = np.append(labels.astype(object), None)
    return labels[codes]
