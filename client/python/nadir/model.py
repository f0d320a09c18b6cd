"""A solve's result. It holds the model file, and a server does the arithmetic."""

from __future__ import annotations

import itertools
import os
import secrets
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nadir._cells import labels_of
from nadir._data import Upload, is_table, read_table
from nadir._options import in_python_words, read_spec
from nadir._wire import CHUNK_BYTES, Message, enum_name, optional, read_varint, v1, with_data
from nadir.errors import InvalidArgument, NadirWarning
from nadir.records import Array, Summary, Table, read_scores

if TYPE_CHECKING:
    from nadir._connection import Connection
    from nadir.client import Client

_MARK_BYTES = 12  # "NADIRMOD" and the version, before the header.
_EAGER_BYTES = 16 << 20  # A larger array, such as a long sparse path in full, comes on demand.


class Model:
    """`model[name]` is an array that `nadir export` writes, or a list such as "features"."""

    def __init__(self, file: bytes, client: Client, kinds: Mapping[str, str] = {},
                 job: str = "") -> None:
        self._file = file
        self._client: Client | None = client
        self._kinds = dict(kinds)
        self._arrays: dict[str, Array] = {}
        contents = self._export(v1.ExportModelRequest(job=job, most_bytes=_EAGER_BYTES))
        self._names = [*contents.array_names, *contents.text_names]
        self._intercepts = np.array(contents.fit.intercept)
        # Of the chosen fit, else the last: "lambda", "C", "rank", ...
        self.quantities: dict[str, float] = {
            "lambda": getattr(contents.fit, "lambda"),
            **{quantity.name: quantity.value for quantity in contents.fit.quantities}}

        size, start = read_varint(file, _MARK_BYTES)  # The server has checked the file.
        header = v1.ModelRecord.FromString(file[start:start + size]).header
        self.job: str = header.job
        self.problem: str = header.spec.problem
        self.options = read_spec(header.spec)  # With the defaults that depend on the data.
        self.summary = Summary.read(header.summary)
        self.status, self.objective = self.summary.status, self.summary.objective
        self.certificate, self.gap = self.summary.certificate, self.summary.gap
        self.scores = read_scores(header.scores)
        self.chosen: int | None = optional(header, "chosen")  # Its position on the path.
        self._first_index: int = (header.encoding.first_index
                                  if enum_name(header.encoding, "kind") == "sparse" else 0)
        self._columns = [column.name for column in header.encoding.columns]
        self._width: int = len(self._columns) or header.encoding.features
        self._kinds["prediction"] = self._kinds.get(header.encoding.response, "f")

    def __repr__(self) -> str:
        notes = f"; summary.notes: {len(self.summary.notes)}" if self.summary.notes else ""
        return (f"<nadir.Model of {self.problem}: {self.status}, objective {self.objective:.6g}, "
                f"{self.certificate} {self.gap:.1e}{notes}>")

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_client": None, "_arrays": {}}

    def keys(self) -> list[str]:
        return list(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(f"the model has no {name!r}, only {', '.join(self._names)}")
        if name not in self._arrays:
            self._export(v1.ExportModelRequest(names=[name]))
        return self._arrays[name]

    @property
    def coef(self) -> Array:
        """The chosen fit's coefficients, with a row for each output if there are several."""
        if "coef" not in self._names:
            raise AttributeError(f"the model has no coef, only {', '.join(self._names)}")
        coef = self["coef"]
        fits = coef.reshape(-1, max(len(self._intercepts), 1), coef.shape[-1])
        fit = fits[self._position(len(fits))]
        return fit[0] if len(fit) == 1 else fit

    @property
    def intercept(self) -> Any:
        """The chosen fit's intercept, or an array of one for each output."""
        self._position(len(self["objective"]) if "objective" in self._names else 1)
        return self._intercepts if len(self._intercepts) > 1 else float(self._intercepts.sum())

    @property
    def classes(self) -> Array:
        """The labels, as `predict` gives them. Of two, the positive one is last."""
        names = self["classes"]
        return labels_of(np.arange(len(names)), list(names), self._kinds["prediction"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that the command and `Client.load` read, all of it or nothing."""
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device must stay one.
            Path(path).write_bytes(self._file)
            return
        target = Path(path).resolve()
        part = target.with_name(f".nadir-{secrets.token_hex(8)}")
        try:
            with part.open("xb") as stream:
                if target.exists():
                    part.chmod(target.stat().st_mode)
                stream.write(self._file)
                stream.flush()
                os.fsync(stream.fileno())
            part.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            part.unlink(missing_ok=True)

    def predict(self, X: Any, **options: Any) -> Array:
        """A number or a label for each row. The options are those of `predict_table`."""
        return self._noted(self.predict_table(X, **options))["prediction"]

    def predict_proba(self, X: Any, **options: Any) -> Array:
        """A column for each of `model["classes"]`."""
        table = self._noted(self.predict_table(X, **options))
        columns = [values for name, values in table.items() if name.startswith("probability_")]
        if not columns:
            raise InvalidArgument(f"this model of {self.problem} gives no probabilities")
        return np.column_stack(columns)

    def score(self, X: Any, y: Any = None, **options: Any) -> dict[str, float]:
        """The measures of the predictions against y, or against the response that X holds."""
        return self._noted(self.predict_table(X, y, score=True, **options)).scores

    def transform(self, X: Any, **options: Any) -> Any:
        """Codes, or X with its holes filled: a frame for a frame, and an array for an array."""
        table = self._noted(self.predict_table(X, transform=True, **options))
        if hasattr(X, "iloc"):
            frame = type(X)(table, index=X.index)
            return frame.rename(columns={str(name): name for name in X.columns})
        return table if is_table(X) else np.array(list(table.values())).T

    def predict_table(self, X: Any = None, y: Any = None, *, columns: Mapping[str, Any] = {},
                      lambda_: float | None = None, C: float | None = None,
                      gamma: float | None = None, threshold: float | None = None,
                      top: int | None = None, steps: int | None = None, score: bool = False,
                      decision: bool = False, transform: bool = False) -> Table:
        """All the columns of `nadir predict`. `columns` go beside X, as a ranking's queries do."""
        from nadir.job import Dataset

        if C is not None and (lambda_ is not None or not C > 0):
            raise InvalidArgument("C: must be above 0, and does not go with lambda_")
        request = v1.PredictRequest(
            gamma=gamma, threshold=threshold, top=top, steps=steps, score=score, decision=decision,
            transform=transform, raw=True, **{"lambda": lambda_ if C is None else 1 / C})
        upload = None
        if X is None:
            request.no_data = True
        elif isinstance(X, Dataset):
            X._refuse_more(y=y, **columns)
            request.dataset = X.id
        else:
            upload = Upload(X, first_index=self._first_index, features=self._columns,
                            options={} if transform else self.options)
            # The server takes sparse rows of any width, since a LIBSVM file states none.
            if upload.schema.HasField("sparse") and upload.schema.sparse.columns < self._width:
                raise InvalidArgument(f"X: has {upload.schema.sparse.columns} columns, but the "
                                      f"model takes {self._width}; encode it as in training")
            upload.set_response(y)
            for name, values in columns.items():
                upload.add_column(name, values)
        connection = X._client._connection if isinstance(X, Dataset) else self._connection()
        kinds = {**(upload.kinds if upload else {}), **self._kinds}
        return connection.persist(lambda: read_table(
            connection.stream("Predict", self._messages(request, upload)), kinds))

    def _position(self, fits: int) -> int:
        if fits > 1 and self.chosen is None:
            raise InvalidArgument(f"the model holds {fits} fits, and none is chosen; solve again "
                                  'with `cv`, or take one from model["coef"]')
        return (self.chosen or 0) if fits > 1 else 0

    def _connection(self) -> Connection:
        from nadir.client import shared_client

        if self._client is None:
            self._client = shared_client(None)
        elif self._client._connection.closed:
            self._client = self._client._successor()
        return self._client._connection

    def _messages(self, request: Message, upload: Upload | None) -> Iterator[bytes]:
        request.model.total_bytes = len(self._file)
        model = with_data(request, "model", [self._file])
        if upload is None:
            return model
        head = v1.PredictRequest()
        upload.describe(head.chunk.schema)
        data = with_data(head, "chunk", upload.pieces())
        if len(self._file) <= CHUNK_BYTES:
            return itertools.chain([next(model) + next(data)], data)
        return itertools.chain(model, data)

    def _export(self, request: Message) -> Message:
        """Fetches arrays, and returns the first response."""
        connection = self._connection()

        def attempt() -> Message:
            responses = connection.stream("ExportModel", [request.SerializeToString()]
                                          if request.job else self._messages(request, None))
            contents = next(responses)
            for _, pieces in itertools.groupby(responses, lambda r: (r.array.name, r.texts.name)):
                self._keep(pieces)
            return contents

        return connection.persist(attempt)

    def _keep(self, pieces: Iterator[Message]) -> None:
        first = next(pieces)
        pieces = itertools.chain([first], pieces)
        if first.HasField("texts"):
            name = first.texts.name
            texts = [entry.decode(errors="surrogateescape")
                     for piece in pieces for entry in piece.texts.entries]
            self._arrays[name] = np.array(texts, object)
            return
        array = np.empty(first.array.shape)
        rest = array.reshape(-1)
        for piece in pieces:
            values = np.frombuffer(piece.array.data, "<f8")
            rest[:len(values)] = values
            rest = rest[len(values):]
        self._arrays[first.array.name] = array

    @staticmethod
    def _noted(table: Table) -> Table:
        for note in table.notes:
            warnings.warn(in_python_words(note), NadirWarning, stacklevel=3)
        return table
