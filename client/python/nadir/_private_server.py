"""A nadir-server of this process's own."""

import contextlib
import os
import shutil
import subprocess
import weakref

from nadir.errors import Unavailable

_READY = b"nadir-server is listening on unix:"
_running: "weakref.WeakSet[PrivateServer]" = weakref.WeakSet()


class PrivateServer:
    """It ends with its standard input, so it also cleans up after a Python that was killed."""

    def __init__(self) -> None:
        command = [_find_program(), "--private", "--log-level", "error"]
        # That is how joblib and batch systems tell a process its share of the machine.
        cores = os.environ.get("OMP_NUM_THREADS", "")
        if cores.isdecimal() and 0 < int(cores) < len(os.sched_getaffinity(0)):
            command += ["--cores", cores]
        # In its own session, it is spared the signals for Python's process group.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         stderr=subprocess.STDOUT, start_new_session=True)
        _running.add(self)
        assert self._process.stdin is not None and self._process.stdout is not None
        with self._process.stdout as output:
            said = []
            while (line := output.readline()) and not line.startswith(_READY):
                said.append(line.decode(errors="replace").strip())
        if not line:
            self._process.stdin.close()
            self._process.wait()
            raise Unavailable(f"{command[0]} did not start: {' '.join(said)}")
        self.socket = os.fsdecode(line.removeprefix(_READY).removesuffix(b"\n"))
        self._owner = os.getpid()
        self.on_stop = contextlib.ExitStack()
        self.on_stop.callback(_stop, self._process, os.path.dirname(self.socket))
        self.stop = weakref.finalize(self, self.on_stop.close)

    def is_gone(self) -> bool:
        if os.getpid() == self._owner:
            return self._process.poll() is not None
        return not os.path.exists(self.socket) or os.stat(self.socket).st_uid != os.geteuid()

    def _leave_to_parent(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.returncode = 0  # It is not this process's child, to wait for or to signal.
        if hasattr(self, "stop"):
            self.stop.detach()


def _find_program() -> str:
    name = os.environ.get("NADIR_SERVER_PROGRAM") or "nadir-server"
    program = shutil.which(name)
    if program is None:
        raise Unavailable(
            f"the program {name} was not found; put nadir-server on PATH, set NADIR_SERVER_PROGRAM "
            "to its path (build/bin/nadir-server in a checkout), or give a server's address")
    return program


def _stop(process: "subprocess.Popen[bytes]", folder: str) -> None:
    assert process.stdin is not None
    process.terminate()
    process.stdin.close()
    if process.wait() != 0:
        shutil.rmtree(folder, ignore_errors=True)


def _after_fork() -> None:
    for server in _running:
        server._leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
