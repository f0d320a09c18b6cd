"""Calls to one server, which outlast its restart and raise Nadir's exceptions."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import grpc

from nadir import errors
from nadir._options import in_python_words
from nadir._private_server import PrivateServer
from nadir._route import Route, socket_route
from nadir._transport import CallFailed, Direct, Relayed, open_transport
from nadir._wire import SERVICE, Message, v1

T = TypeVar("T")

_ERRORS: dict[int, type[errors.Error]] = {
    getattr(grpc.StatusCode, code).value[0]: error for code, error in {
        "INVALID_ARGUMENT": errors.InvalidArgument, "UNAUTHENTICATED": errors.Unauthenticated,
        "NOT_FOUND": errors.NotFound, "ALREADY_EXISTS": errors.AlreadyExists,
        "FAILED_PRECONDITION": errors.FailedPrecondition, "DEADLINE_EXCEEDED": errors.Timeout,
        "RESOURCE_EXHAUSTED": errors.ResourceExhausted, "UNAVAILABLE": errors.Unavailable,
        "CANCELLED": errors.Unavailable}.items()}
_RETRY_PAUSE = 0.1
_PROBE_SECONDS = 5


def error_of(code: int, message: str) -> errors.Error:
    return _ERRORS.get(code, errors.Error)(in_python_words(message))


class Connection:
    """Safe to use from many threads. Without a route, it is to a private server."""

    def __init__(self, route: Route | None, reconnect_timeout: float) -> None:
        self.is_private = route is None
        self._route = route
        self._reconnect_timeout = 0 if route is None else reconnect_timeout
        self._server: PrivateServer | None = None
        self._transport: Direct | Relayed | None = None
        self._process = os.getpid()
        self._lock = threading.Lock()
        self.closed = False

    def close(self) -> None:
        self._notice_fork()
        with self._lock:
            self.closed = True
            self._disconnect()

    def ask(self, method: str, request: Message) -> Message:
        """A call with one message each way."""
        return self.persist(functools.partial(self.send, method, [request.SerializeToString()]))

    def send(self, method: str, requests: Iterable[bytes], timeout: float | None = None) -> Message:
        """One attempt at a call with one response."""
        (response,) = self._call(method, requests, True, timeout)
        return response

    def stream(self, method: str, requests: Iterable[bytes],
               timeout: float | None = None) -> Iterator[Message]:
        """One attempt at a call with many responses."""
        return self._call(method, requests, False, timeout)

    def persist(self, attempt: Callable[[], T]) -> T:
        """Runs `attempt` again while the server is away."""
        pauses = self.pauses()
        while True:
            try:
                return attempt()
            except errors.Unavailable:
                if not next(pauses, False):
                    raise

    def pauses(self) -> Iterator[bool]:
        """Waits for the server before each further attempt, and ends once it is time to give up."""
        patience = self._reconnect_timeout
        give_up = time.monotonic() + patience
        while time.monotonic() < give_up:
            time.sleep(_RETRY_PAUSE)
            if self._answers():
                start = time.monotonic()
                yield True
                # Each outage gets its own time, but a server that only refuses does not.
                if time.monotonic() - start > patience or not self._answers():
                    give_up = time.monotonic() + patience

    def _answers(self) -> bool:
        try:
            self.send("GetServerInfo", [b""], _PROBE_SECONDS)
        except (errors.Unavailable, errors.Timeout):
            return False
        return True

    def _call(self, method: str, requests: Iterable[bytes], has_one_response: bool,
              timeout: float | None) -> Iterator[Message]:
        response = getattr(v1, SERVICE.methods_by_name[method].output_type.name)
        path = f"/{SERVICE.full_name}/{method}"
        try:
            for answer in self._connect().call(path, requests, has_one_response, timeout):
                yield response.FromString(answer)
        except CallFailed as failure:
            raise self._explain(error_of(*failure.args)) from None

    def _connect(self) -> Direct | Relayed:
        self._notice_fork()
        with self._lock:
            if self.closed:
                raise errors.FailedPrecondition("the client is closed")
            if self._server is not None and self._server.is_gone():
                self._disconnect()
            if self.is_private and self._server is None:
                self._server = PrivateServer()
                self._route = socket_route(self._server.socket)
            assert self._route is not None
            if self._transport is None:
                self._transport = open_transport(self._route)
                if self._server is not None:  # Otherwise gRPC logs its farewell as Python exits.
                    self._server.on_stop.callback(self._transport.close)
            return self._transport

    def _disconnect(self) -> None:
        if self._transport is not None:
            self._transport.close()
        if self._server is not None:
            self._server.stop()
        self._transport = self._server = None

    def _notice_fork(self) -> None:
        if self._process != os.getpid():
            self._process, self._transport, self._lock = os.getpid(), None, threading.Lock()

    def _explain(self, error: errors.Error) -> errors.Error:
        if isinstance(error, errors.Unauthenticated):
            return errors.Unauthenticated(f"{error}; give yours as `token`, or in NADIR_TOKEN")
        if isinstance(error, errors.Unavailable) and self.is_private:
            return errors.Unavailable(f"lost the private nadir-server and its jobs ({error})")
        return error
