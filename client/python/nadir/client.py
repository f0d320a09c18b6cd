"""The way in."""

from __future__ import annotations

import contextlib
import copy
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nadir import errors
from nadir._connection import Connection
from nadir._data import Upload, is_name
from nadir._options import Options, keyword_of, read_spec, unknown
from nadir._progress_line import ProgressLine
from nadir._route import network_route
from nadir._wire import Message, v1, with_data
from nadir.job import Dataset, Job, ProgressOption, checked, listener
from nadir.model import Model
from nadir.records import Problem

PRIVATE = "private"
_CONNECT_SECONDS = 10


class Client:
    """A connection to a server. It is safe to use from many threads.

    `address` is HOST:PORT, tls://HOST:PORT or "private". By default it is NADIR_SERVER, else
    "private": a server that only this user can reach, and that ends with the client. `token`,
    `tls_ca` and `allow_plaintext` default to the command's variables. A call that loses a server
    keeps trying for `reconnect_timeout` seconds.
    """

    def __init__(self, address: str | None = None, *, token: str | None = None,
                 tls_ca: str | os.PathLike[str] | None = None, allow_plaintext: bool = False,
                 reconnect_timeout: float = 60) -> None:
        self.address = _or_default(address)
        route = (None if self.address == PRIVATE
                 else network_route(self.address, token, tls_ca, allow_plaintext))
        self._connection = Connection(route, reconnect_timeout)
        try:
            catalogue = self._connection.send("ListProblems", [b""], _CONNECT_SECONDS)
        except (errors.Unavailable, errors.Timeout) as error:
            if route is None:
                raise
            doubt = ("that the server uses TLS, and that its certificate is trusted and names this "
                     "host" if route.tls else "and write tls://HOST:PORT if the server uses TLS")
            raise errors.Unavailable(
                f"no Nadir server answers at {self.address}; start nadir-server, or check the "
                f"address, {doubt} ({error})") from None
        self._problems = {problem.name: problem for problem in catalogue.problems}

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"nadir.Client({self.address!r})"

    def __reduce__(self) -> str:
        raise TypeError("a Client cannot be pickled; make one in each process, from its address")

    def close(self) -> None:
        """Stops a private server, with its jobs and datasets. Models stay usable."""
        self._connection.close()

    def problems(self) -> dict[str, Problem]:
        return {name: Problem(name, problem.summary, problem.objective,
                              {keyword_of(option.flag): option.help for option in problem.options},
                              {entry.name: entry.summary for entry in problem.algorithms})
                for name, problem in self._problems.items()}

    def solve(self, problem: str, X: Any, y: Any = None, *, warm_start: Model | None = None,
              progress: ProgressOption = None, priority: int = 0, **options: Any) -> Model:
        """Solves a problem, and leaves nothing on the server.

        X is an array, a sparse matrix, a frame, a dict of columns or a Dataset. y is the response,
        or its name in X. The options are the command's, as in `lambda_=0.1, no_intercept=True`.
        Ctrl-C cancels the job, and raises Interrupted with the best model so far.
        """
        return checked(self._solve(problem, X, y, warm_start, progress, priority, **options))

    def submit(self, problem: str, X: Any, y: Any = None, *, warm_start: Model | None = None,
               key: str = "", priority: int = 0, **options: Any) -> Job:
        """Queues what `solve` would solve. The same key and request give the same job again."""
        return self._submit(problem, X, y, options, warm_start, None, key=key, priority=priority)

    def job(self, id: str) -> Job:
        return Job(self, self._connection.ask("GetJob", v1.JobRequest(job=id)))

    def jobs(self) -> list[Job]:
        """The newest first."""
        return [Job(self, info) for page in self._pages("ListJobs") for info in page.jobs]

    def upload(self, X: Any, y: Any = None, *, name: str = "", columns: Mapping[str, Any] = {},
               arrays: Mapping[str, Any] = {}) -> Dataset:
        """Stores data for many jobs, with `columns` for options to name and `arrays` like blur."""
        upload = Upload(X, is_image=True)
        upload.set_response(y)
        for column, values in columns.items():
            upload.add_column(column, values)
        for array, values in arrays.items():
            upload.attach(array, values)
        dataset = Dataset(self, self._send("UploadDataset", v1.UploadDatasetRequest(name=name),
                                           upload, None))
        dataset._kinds, dataset._categorical = upload.kinds, upload.categorical
        return dataset

    def dataset(self, id: str) -> Dataset:
        for dataset in self.datasets():
            if dataset.id == id:
                return dataset
        raise errors.NotFound(f"there is no dataset {id!r}")

    def datasets(self) -> list[Dataset]:
        """The newest first."""
        return [Dataset(self, info) for page in self._pages("ListDatasets")
                for info in page.datasets]

    def load(self, path: str | os.PathLike[str]) -> Model:
        """Reads a model that `Model.save` or the command wrote."""
        try:
            return Model(Path(path).read_bytes() or b"\0", self)
        except errors.InvalidArgument as error:
            raise errors.InvalidArgument(f"{path}: {str(error).removeprefix('model: ')}") from None

    def _solve(self, problem: str, X: Any, y: Any, warm_start: Model | None,
               progress: ProgressOption, priority: int = 0, **options: Any) -> Model:
        on_event = listener(progress)
        line = on_event if isinstance(on_event, ProgressLine) else None
        job = self._submit(problem, X, y, options, warm_start, line, priority=priority)
        try:
            job._wait(on_event, None)
        except errors.Unavailable as error:
            raise errors.Unavailable(f"job {job.id}: {error}") from None
        except BaseException as cause:  # Nobody else knows of this job.
            job.cancel()
            job._wait(None, None)
            if not isinstance(cause, KeyboardInterrupt):
                job.delete()
                raise
            interrupted = errors.Interrupted("the solve was cancelled")
            with contextlib.suppress(errors.Error):
                interrupted.model = job._take()
            raise interrupted from None
        return job._take()

    def _submit(self, name: str, X: Any, y: Any, given: Mapping[str, Any],
                warm_start: Model | None, line: ProgressLine | None, **fields: Any) -> Job:
        if name not in self._problems:
            raise unknown("there is no problem", name, self._problems)
        problem = self._problems[name]
        options = Options(problem, given)
        if is_name(y):
            options.set("target", y)
            y = None
        elif y is not None and (not options.takes("target") or given.get("target") is not None):
            raise errors.InvalidArgument("y: does not go with `target`; give only one"
                                         if options.takes("target") else f"y: {name} takes none")
        if warm_start is not None:
            if not isinstance(warm_start, Model):
                raise errors.InvalidArgument("warm_start: must be a Model")
            fields["warm_start"] = warm_start._file
        request = v1.SubmitJobRequest(request_id=secrets.token_hex(16), **fields)
        if isinstance(X, Dataset):
            X._refuse_more(y=y, **options.columns, **options.arrays)
            options.add_categorical(X._categorical)
            request.spec.CopyFrom(options.spec)
            request.dataset = X.id
            return Job(self, self._connection.ask("SubmitJob", request), X._kinds)
        upload = Upload(X, is_image=problem.takes_image, options=read_spec(options.spec))
        upload.set_response(y)
        for option, values in options.columns.items():
            options.set(option, upload.add_column(option, values))
        for option, values in options.arrays.items():
            upload.attach(option, values)
        options.add_categorical(upload.categorical)
        request.spec.CopyFrom(options.spec)
        info = self._send("UploadAndSubmitJob", v1.UploadAndSubmitJobRequest(submit=request),
                          upload, line)
        return Job(self, info, upload.kinds)

    def _send(self, method: str, request: Message, upload: Upload,
              line: ProgressLine | None) -> Message:
        def attempt() -> Message:
            pieces = upload.pieces()
            if line is not None:
                pieces = line.count(pieces, upload.size_in_bytes())
            return self._connection.send(method, with_data(request, "chunk", pieces))

        upload.describe(request.chunk.schema)
        return self._connection.persist(attempt)

    def _pages(self, method: str) -> Iterator[Message]:
        request = v1.ListRequest(page_size=1000)
        while True:
            page = self._connection.ask(method, request)
            yield page
            request.page = page.next_page
            if not request.page:
                return

    def _successor(self) -> Client:
        """What the models of a closed client use."""
        if self.address == PRIVATE:
            return shared_client(PRIVATE)
        client = Client.__new__(Client)
        client.__dict__.update(self.__dict__, _connection=copy.copy(self._connection))
        client._connection.closed = False
        return client


_shared: dict[str, Client] = {}
os.register_at_fork(after_in_child=_shared.clear)


def shared_client(address: str | None) -> Client:
    """This process's own client of that address, for estimators and unpickled models."""
    address = _or_default(address)
    return _shared.get(address) or _shared.setdefault(address, Client(address))


def _or_default(address: str | None) -> str:
    return address or os.environ.get("NADIR_SERVER") or PRIVATE
