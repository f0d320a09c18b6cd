"""Arrays, sparse matrices and frames as an upload, and a table of predictions from one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from nadir._cells import Cells, as_array, column_of, is_categorical, labels_of, numbers_of
from nadir._options import ignored_columns
from nadir._wire import Message, v1
from nadir.errors import InvalidArgument
from nadir.records import Table


def is_table(data: Any) -> bool:
    if hasattr(type(data), "tocsr"):  # SciPy's DOK format is a dict too.
        return False
    return (isinstance(data, Mapping) or hasattr(data, "columns")
            or bool(getattr(getattr(data, "dtype", None), "names", None)))


def is_name(y: Any) -> bool:
    """Of a column, which a frame may call by a number."""
    return isinstance(y, (str, int, np.integer))


class Upload:
    """A schema, and the arrays that follow it. It refers to the user's memory.

    A column that `options` ignore is sent as zeros, unless it is among a model's `features`.
    """

    def __init__(self, data: Any, *, is_image: bool = False, first_index: int = 0,
                 options: Mapping[str, Any] = {}, features: Iterable[str] = ()) -> None:
        self.schema = v1.DatasetSchema()
        self.kinds: dict[str, str] = {}  # Of each column's dtype.
        self.categorical: list[str] = []
        self._matrix: list[Cells] = []
        self._columns: dict[str, Cells] = {}
        self._index: Any = None  # Of the first column that has one.
        self._arrays: dict[str, Cells] = {}
        if is_table(data):
            self._set_table(data, options, features)
        elif hasattr(type(data), "tocsr"):
            self._set_sparse(data, first_index)
        else:
            self._set_dense(as_array("X", data), is_image)

    def add_column(self, name: str, data: Any) -> str:
        """Returns the name that it got, which no other column has."""
        while name in self.kinds:
            name += "_"
        self._append(name, data)
        return name

    def set_response(self, y: Any) -> None:
        name = getattr(y, "name", None)
        if is_name(y):
            self.schema.response = str(y)
        elif str(name) in self._columns and self._columns[str(name)].equals(self._cells("y", y)):
            self.schema.response = str(name)  # As a feature too, it would predict itself.
        elif y is not None:
            self.schema.response = self.add_column(isinstance(name, str) and name or "y", y)

    def attach(self, name: str, data: Any) -> None:
        if hasattr(data, "tocoo"):
            coo = data.tocoo()
            self.attach(f"{name}_entries", np.column_stack([coo.row, coo.col, coo.data]))
            self.attach(f"{name}_shape", coo.shape)
        else:
            self._arrays[name] = numbers_of(name, data)

    def describe(self, schema: Message) -> None:
        schema.CopyFrom(self.schema)
        for name, cells in sorted(self._arrays.items()):
            schema.arrays.add(name=name, shape=cells.values.shape or [1], precision=cells.precision)

    def size_in_bytes(self) -> int:
        return sum(cells.size_in_bytes for cells in self._in_order())

    def pieces(self) -> Iterator[memoryview]:
        for cells in self._in_order():
            yield from cells.pieces()

    def _in_order(self) -> list[Cells]:
        return [*self._matrix, *self._columns.values(),
                *(self._arrays[name] for name in sorted(self._arrays))]

    def _set_shape(self, shape: tuple[int, ...]) -> None:
        if 0 in shape:
            raise InvalidArgument(f"X: is empty, with shape {shape}")
        self.schema.rows = shape[0]

    def _set_table(self, table: Any, options: Mapping[str, Any], features: Iterable[str]) -> None:
        if hasattr(table, "items"):
            columns = list(table.items())
        else:
            columns = [(name, table[name]) for name in getattr(table, "columns", None)
                       or table.dtype.names]
        self._set_shape((np.size(columns[0][1]) if columns else 0, len(columns)))
        ignored = ignored_columns([str(key) for key, _ in columns], options, features)
        for key, column in columns:
            name = str(key)
            if name in self.kinds:
                raise InvalidArgument(f"X: has two columns called {name!r}; rename or drop one")
            if name in ignored:
                column = np.zeros(self.schema.rows, np.float32)
            if is_categorical(column):
                self.categorical.append(name)
            self._append(name, column)

    def _set_sparse(self, matrix: Any, first_index: int) -> None:
        if len(matrix.shape) != 2:
            raise InvalidArgument(f"X: must have two axes, not shape {matrix.shape}")
        self._set_shape(matrix.shape)
        rows = matrix.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        entries = int(rows.indptr[-1])
        values = numbers_of("X", rows.data[:entries])
        self.schema.MergeFrom(v1.DatasetSchema(sparse={
            "columns": rows.shape[1], "precision": values.precision, "entries": entries,
            "first_index": first_index}))
        self._matrix = [Cells(rows.indptr, "<i8"), Cells(rows.indices[:entries], "<i4"), values]

    def _set_dense(self, array: Any, is_image: bool) -> None:
        cells = numbers_of("X", array)
        if array.ndim != 2 and not (is_image and array.ndim == 3):
            raise InvalidArgument(f"X: must have two axes, rows and columns, not shape "
                                  f"{array.shape}; reshape it")
        self._set_shape(array.shape)
        if array.ndim == 3:
            self.attach("channels", array.shape[2])
        if array.dtype.kind == "u" and array.itemsize <= 2:
            self.attach("depth", 8 * array.itemsize)
            self.attach("white", np.iinfo(array.dtype).max)
        by_column = array.ndim == 2 and 1 not in array.shape and (
            abs(cells.values.strides[0]) < abs(cells.values.strides[1]))
        self.schema.MergeFrom(v1.DatasetSchema(dense={
            "columns": array.size // len(array), "precision": cells.precision,
            "column_major": by_column}))
        self._matrix = [Cells(cells.values.T, cells.dtype) if by_column else cells]

    def _cells(self, name: str, data: Any) -> Cells:
        cells = column_of(name, data)
        if len(cells.values) != self.schema.rows:
            raise InvalidArgument(
                f"{name}: has {len(cells.values)} values, but there are {self.schema.rows} rows")
        if hasattr(data, "iloc"):
            self._check_order(name, data.index)
        return cells

    def _check_order(self, name: str, index: Any) -> None:
        """pandas would pair such rows by label and scikit-learn by position, so none is guessed."""
        if self._index is None:
            self._index = index
        elif (not index.equals(self._index) and index.nlevels == self._index.nlevels
              and index.isin(self._index).all() and self._index.isin(index).all()):
            raise InvalidArgument(
                f"{name}: has the index of X in another order; give it with .loc[X.index] to pair "
                "the rows by label, or with .to_numpy() to pair them by position")

    def _append(self, name: str, data: Any) -> None:
        cells = self._cells(name, data)
        if cells.levels is None:
            self.schema.columns.add(name=name, numbers=cells.precision)
        else:
            self.schema.columns.add(name=name, text_levels=len(cells.levels))
            self.schema.levels.extend(cells.levels)
        self.kinds[name] = cells.kind
        self._columns[name] = cells


def read_table(responses: Iterator[Message], kinds: Mapping[str, str]) -> Table:
    """Decodes raw predictions. `kinds` says which columns of text were text for the user."""
    table = Table()
    first = next(responses)
    table.scores = {score.measure: score.value for score in first.scores}
    table.confusion = next((np.reshape(list(array.values), list(array.shape))
                            for array in first.arrays if array.name == "test_confusion"), None)
    table.notes = tuple(first.notes)
    schema, data = first.chunk.schema, bytearray(first.chunk.data)
    for response in responses:
        schema.MergeFrom(response.chunk.schema)
        data += response.chunk.data
    start = 0
    levels = iter(schema.levels)
    for column in schema.columns:
        is_text = column.HasField("text_levels")
        dtype = "<i4" if is_text else "<f4" if column.numbers else "<f8"
        values = np.frombuffer(data, dtype, schema.rows, start)
        start += values.nbytes
        if is_text:
            names = [next(levels) for _ in range(column.text_levels)]
            values = labels_of(values, names, kinds.get(column.name, "f"))
        table[column.name] = np.require(values, requirements="A")
    return table
