"""Handles of what a server keeps: jobs and datasets."""

from __future__ import annotations

import contextlib
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from nadir import errors
from nadir._connection import error_of
from nadir._options import in_python_words
from nadir._progress_line import ProgressLine, is_watched
from nadir._wire import Message, enum_name, v1
from nadir.model import Model
from nadir.records import Progress, Summary

if TYPE_CHECKING:
    from nadir.client import Client

# None draws a line in a terminal or a notebook, True always does, and a function gets each event.
ProgressOption = bool | Callable[[Progress], object] | None


def listener(progress: ProgressOption) -> Callable[[Progress], object] | None:
    if callable(progress):
        return progress
    return ProgressLine() if (is_watched() if progress is None else progress) else None


class Dataset:
    """Data on a server, to give in place of X and y."""

    def __init__(self, client: Client, info: Message) -> None:
        self.id: str = info.id
        self.name: str = info.name
        self.shape: tuple[int, int] = (info.rows, info.columns)
        self._client = client
        # What only the uploader knows: the kinds of the dtypes, and pandas' categories.
        self._kinds: dict[str, str] = {}
        self._categorical: list[str] = []

    def __repr__(self) -> str:
        return f"<nadir.Dataset {self.id}: {self.shape[0]} x {self.shape[1]}>"

    def delete(self) -> None:
        self._client._connection.ask("DeleteDataset", v1.DatasetRequest(dataset=self.id))

    def _refuse_more(self, **arrays: object) -> None:
        for name, array in arrays.items():
            if array is not None:
                raise errors.InvalidArgument(
                    f"{name}: a stored dataset takes no more arrays; give it to `upload`")


class Job:
    """A solve on a server. It goes on whether or not anyone waits for it."""

    def __init__(self, client: Client, info: Message, kinds: Mapping[str, str] = {}) -> None:
        self.id: str = info.id
        self.problem: str = info.spec.problem
        self._client = client
        self._connection = client._connection
        self._info = info
        self._kinds = kinds

    def __repr__(self) -> str:
        return f"<nadir.Job {self.id}: {self.problem}>"

    def state(self) -> str:
        """ "queued", "running", "succeeded", "failed" or "cancelled"."""
        return enum_name(self._ask("GetJob"), "state")

    def summary(self) -> Summary | None:
        """Present once there is a model."""
        info = self._ask("GetJob")
        return Summary.read(info.summary) if info.HasField("summary") else None

    def cancel(self) -> None:
        """A running job stops within a second, and keeps its best model."""
        self._ask("CancelJob")

    def delete(self) -> None:
        """Removes a final job, its model, and the data that came with it."""
        self._connection.ask("DeleteJob", v1.JobRequest(job=self.id))

    def watch(self, after: int = 0, timeout: float | None = None) -> Iterator[Progress]:
        """The events after the sequence number `after`, up to the final one."""
        deadline = None if timeout is None else time.monotonic() + timeout
        pauses = self._connection.pauses()
        while True:
            request = v1.WatchJobRequest(job=self.id, after_sequence=after).SerializeToString()
            left = None if deadline is None else max(deadline - time.monotonic(), 1e-3)
            try:
                for event in self._connection.stream("WatchJob", [request], left):
                    after, pauses = event.sequence, self._connection.pauses()
                    if event.HasField("job"):
                        self._info = event.job
                    yield Progress.read(event)
                return
            except errors.Unavailable:
                if not next(pauses, False):
                    raise

    def result(self, progress: ProgressOption = None, timeout: float | None = None) -> Model:
        """Waits for the model. Neither Ctrl-C nor the timeout, in seconds, affects the job."""
        self._wait(listener(progress), timeout)
        return checked(self._download())

    def _ask(self, method: str) -> Message:
        self._info = self._connection.ask(method, v1.JobRequest(job=self.id))
        return self._info

    def _wait(self, on_event: Callable[[Progress], object] | None, timeout: float | None) -> None:
        try:
            if on_event is not None or timeout is not None:
                for event in self.watch(timeout=timeout):
                    if on_event is not None:
                        on_event(event)
            else:
                self._ask("WaitJob")
        except errors.Timeout:
            raise errors.Timeout(f"job {self.id} goes on after {timeout} s") from None
        finally:
            if isinstance(on_event, ProgressLine):
                on_event.clear()

    def _take(self) -> Model:
        """Deletes the job, unless it has a model that could not be fetched."""
        try:
            model = self._download()
        except errors.Error as error:
            if self._info.HasField("summary"):
                raise type(error)(f"job {self.id}: {error}") from None
            self.delete()
            raise
        with contextlib.suppress(errors.Error):
            self.delete()
        return model

    def _download(self) -> Model:
        if self._info.HasField("error"):
            raise error_of(self._info.error.code, self._info.error.message)
        pieces: list[bytes] = []

        def go_on() -> None:
            request = v1.DownloadModelRequest(job=self.id, offset=sum(map(len, pieces)))
            for chunk in self._connection.stream("DownloadModel", [request.SerializeToString()]):
                pieces.append(chunk.data)

        self._connection.persist(go_on)
        return Model(b"".join(pieces), self._client, self._kinds, self.id)


def checked(model: Model, warning: type[Warning] = errors.StoppedEarly) -> Model:
    """Nobody must take a model for an optimum that is none."""
    notes = " ".join(map(in_python_words, model.summary.notes))
    if model.status in ("infeasible", "unbounded"):
        error = errors.NoOptimum(f"the problem is {model.status}. {notes}")
        error.model = model
        raise error
    if model.status == "failed":
        raise errors.Error(f"the solve failed. {notes}")
    if model.status in ("limit", "cancelled"):
        warnings.warn(f"the solve ended as '{model.status}', with gap {model.gap:.2g}. {notes}",
                      warning, stacklevel=3)
    return model
