"""Starts servers, and puts the load of bench/load/ on them."""

import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import ours
from places import BIN, SCRATCH
from result import Result, seconds
from workloads import Workload

CLIENTS = 16


@dataclass(frozen=True)
class Server:
    address: str
    pid: int

    def resident_megabytes(self) -> float:
        """Of the server and its workers."""
        statuses = ""
        for path in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):  # Other processes may end meanwhile.
                status = path.read_text(errors="replace")
                if re.search(rf"^P?Pid:\s*{self.pid}$", status, re.MULTILINE):
                    statuses += status
        return sum(map(int, re.findall(r"VmRSS:\s*(\d+)", statuses))) * 1024 / 1e6


@contextmanager
def running_server(*flags: str) -> Iterator[Server]:
    """On a free port and a new store, unless `flags` say otherwise."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as store, subprocess.Popen(
            [BIN / "nadir-server", "--listen", "127.0.0.1:0", "--store", store, *flags],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            address = process.stdout.readline().partition("listening on ")[2].strip()
            if not address:
                raise ours.Failure("nadir-server did not start")
            yield Server(address, process.pid)
        finally:
            process.terminate()


def load(*arguments: object) -> dict[str, float]:
    """The figures of one scenario."""
    lines = ours.output_of([str(word) for word in (BIN / "service-load", *arguments)]).splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def run_tiny_jobs(server: Server, count: int, scenario: str = "tiny-jobs") -> float:
    return load(scenario, count, CLIENTS, server.address)["per_second"]


def commit_rate() -> float:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        return load("commits", Path(folder, "commits.sqlite"), 5000)["per_second"]


def tiny_jobs(workload: Workload) -> Result:
    with running_server() as server:
        run_tiny_jobs(server, 500)
        rounds = [(commit_rate(), run_tiny_jobs(server, 3000, workload.kind)) for _ in range(3)]
    commits = statistics.median(rate for rate, _ in rounds)
    jobs = statistics.median(rate for _, rate in rounds)
    target = workload.target or 1
    return {"Tiny jobs, against the disk's rate of single SQLite commits": {
        "load": workload.title, "jobs a second": f"{jobs:.0f}",
        "commits a second": f"{commits:.0f}", "ratio": f"{jobs / commits:.2f}",
        "target": f"{target:g}", "result": verdict(jobs >= target * commits)}}


def history(workload: Workload) -> Result:
    with running_server() as young, running_server() as old:
        run_tiny_jobs(young, 100)
        run_tiny_jobs(old, 10_000, "queued-jobs")
        early = old.resident_megabytes()
        for _ in range(9):
            run_tiny_jobs(old, 10_000, "queued-jobs")
        late = old.resident_megabytes()
        times = load("latencies", young.address, old.address)
    limit = workload.target or 1
    growth = max(late / early, times["list_1"] / times["list_0"],
                 times["claim_1"] / times["claim_0"])
    return {"A long history": {
        "load": workload.title,
        "listing 100 jobs": f"{seconds(times['list_0'])}, then {seconds(times['list_1'])}",
        "submission to claim": f"{seconds(times['claim_0'])}, then {seconds(times['claim_1'])}",
        "memory at 10,000 and 100,000": f"{early:.0f} MB, then {late:.0f} MB",
        "target": f"at most {limit:g}x", "result": verdict(growth <= limit)}}
