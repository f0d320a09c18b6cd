"""Calls as bytes: over a gRPC channel, or after a fork through a fresh interpreter that has one."""

import ctypes
import itertools
import os
import subprocess
import sys
import weakref
from collections.abc import Iterable, Iterator
from multiprocessing import connection

import grpc

from nadir._route import Route

_UNAVAILABLE: int = grpc.StatusCode.UNAVAILABLE.value[0]
_channels: "weakref.WeakSet[grpc.Channel]" = weakref.WeakSet()
_has_used_grpc = False
_grpc_is_inherited = False


class CallFailed(Exception):
    """Its arguments are a status code and a message."""


class Direct:
    def __init__(self, route: Route) -> None:
        global _has_used_grpc
        _has_used_grpc = True
        # Otherwise gRPC's threads start again in a forked child, and write to descriptors that it
        # has closed and the child has reused. The first channel of a process reads this.
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
        self._channel = route.open()
        _channels.add(self._channel)
        self._metadata = [("authorization", "Bearer " + route.token)] if route.token else None

    def call(self, path: str, requests: Iterable[bytes], has_one_response: bool,
             timeout: float | None) -> Iterator[bytes]:
        rest = iter(requests)
        first = list(itertools.islice(rest, 2))
        # A stream of one message is a unary call on the wire, and that needs no thread.
        shape, request = (("unary", first[0]) if len(first) == 1
                          else ("stream", itertools.chain(first, rest)))
        start = getattr(self._channel, f"{shape}_{'unary' if has_one_response else 'stream'}")(path)
        try:
            answer = start(request, timeout=timeout, metadata=self._metadata)
            try:
                yield from [answer] if has_one_response else answer
            finally:
                if not has_one_response:
                    answer.cancel()
        except grpc.RpcError as error:
            raise CallFailed(error.code().value[0], error.details() or "") from None

    def close(self) -> None:
        self._channel.close()


class Relayed:
    """gRPC hangs in the forked child of a process that has used it. Each relay has one call."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._idle: list[tuple[subprocess.Popen[bytes], connection.Connection]] = []

    def call(self, path: str, requests: Iterable[bytes], has_one_response: bool,
             timeout: float | None) -> Iterator[bytes]:
        try:
            process, pipe = self._idle.pop()
        except IndexError:
            process, pipe = self._spawn()
        try:
            pipe.send((path, has_one_response, timeout))
            for request in requests:
                pipe.send(request)
            pipe.send(None)
            while isinstance(answer := pipe.recv(), bytes):
                yield answer
        except BaseException as error:
            process.kill()  # That cancels the call.
            process.wait()
            if isinstance(error, (EOFError, OSError)):
                raise CallFailed(_UNAVAILABLE, "the relay of this forked process died") from None
            raise
        self._idle.append((process, pipe))
        if answer is not None:
            raise answer

    def close(self) -> None:
        while self._idle:
            process, pipe = self._idle.pop()
            pipe.close()
            process.wait()

    def _spawn(self) -> "tuple[subprocess.Popen[bytes], connection.Connection]":
        ours, theirs = connection.Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-c", f"import sys; sys.path[:] = {list(map(str, sys.path))!r}\n"
                 "from nadir._transport import relay; relay()"],
                stdin=theirs.fileno(), start_new_session=True)
        ours.send(self._route)
        return process, ours


def relay() -> None:
    """The other end of Relayed."""
    pipe = connection.Connection(0)
    try:
        direct = Direct(pipe.recv())
        while True:
            path, has_one_response, timeout = pipe.recv()
            # All are read first, since the server may answer before it has them.
            requests: list[bytes] = list(iter(pipe.recv, None))
            try:
                for response in direct.call(path, requests, has_one_response, timeout):
                    pipe.send(response)
                pipe.send(None)
            except CallFailed as failure:
                pipe.send(failure)
            del requests
    except (EOFError, OSError):
        os._exit(0)


def open_transport(route: Route) -> Direct | Relayed:
    return Relayed(route) if _grpc_is_inherited else Direct(route)


def _after_fork() -> None:
    global _grpc_is_inherited
    _grpc_is_inherited = _has_used_grpc
    for channel in _channels:  # Freeing one would wait for threads that are gone.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(channel))


os.register_at_fork(after_in_child=_after_fork)
