"""Several servers on one PostgreSQL database, and what they cost it."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import ours
from places import BENCH, SCRATCH
from result import Result, seconds
from service import CLIENTS, Server, load, running_server, verdict
from workloads import Workload

PRIVATE_POSTGRES = BENCH.parent / "tools" / "private-postgres"
ROUNDS = 2
# The estimate is for servers and jobs like these, and a database that may use this many cores.
WORKERS, JOB_SECONDS, DATABASE_CORES = 16, 10, 2


@dataclass(frozen=True)
class Database:
    folder: Path

    def processor_seconds(self) -> float:
        """Of all its processes so far."""
        pid = (self.folder / "data" / "postmaster.pid").read_text().split()[0]
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):  # Other processes may end meanwhile.
                fields = re.sub(r"\(.*\)", "NAME", path.read_text(errors="replace")).split()
                if pid in (fields[0], fields[3]):
                    ticks += sum(map(int, fields[13:17]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def cost_of(self, work: Callable[[], object]) -> tuple[float, float]:
        """Its processor's seconds, and the clock's."""
        used, start = self.processor_seconds(), time.perf_counter()
        work()
        return self.processor_seconds() - used, time.perf_counter() - start

    @contextmanager
    def server(self, *flags: str, core: int | None = None) -> Iterator[Server]:
        allowed = os.sched_getaffinity(0)
        with ExitStack() as stack:
            cache = stack.enter_context(tempfile.TemporaryDirectory(dir=SCRATCH))
            os.sched_setaffinity(0, allowed if core is None else {sorted(allowed)[core]})
            try:
                server = stack.enter_context(running_server(
                    "--store", f"postgresql://nadir@/nadir?host={self.folder}", "--cache", cache,
                    *flags))
            finally:
                os.sched_setaffinity(0, allowed)
            yield server


@contextmanager
def running_database() -> Iterator[Database]:
    """With PostgreSQL's default settings, so every commit waits for the disk."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    folder = Path(tempfile.mkdtemp(prefix="nadir-postgres-", dir="/tmp"))
    with subprocess.Popen([PRIVATE_POSTGRES, folder, "hold"], stdin=subprocess.PIPE):
        ours.output_of([str(PRIVATE_POSTGRES), str(folder), "start"])
        yield Database(folder)


def second_server(workload: Workload, jobs: int, rows: int, folds: int) -> Result:
    """The database and the client share the servers' cores."""
    if len(os.sched_getaffinity(0)) < 2:
        raise ours.Failure("this needs two cores")
    alone, together = [], []
    with running_database() as database, database.server(core=0) as first:
        for _ in range(ROUNDS if workload.target else 1):
            alone.append(load("batch", jobs, rows, folds, first.address)["seconds"])
            with database.server(core=1):
                together.append(load("batch", jobs, rows, folds, first.address)["seconds"])
    one, two, target = min(alone), min(together), workload.target
    return {"A second one-core server on one PostgreSQL queue": {
        "load": workload.title, "one server": seconds(one), "two servers": seconds(two),
        "gain": f"{one / two:.2f}x", "target": f"{target:g}x" if target else "none",
        "result": verdict(one >= target * two) if target else ""}}


def batch(workload: Workload) -> Result:
    return second_server(workload, jobs=60, rows=8000, folds=0)


def folds(workload: Workload) -> Result:
    return second_server(workload, jobs=1, rows=24_000, folds=10)


def store_cost(workload: Workload) -> Result:
    jobs = 2000
    flags = ("--workers", str(WORKERS), "--spread-after", "1000")
    with running_database() as database, database.server(*flags) as server:
        load("tiny-jobs", 200, CLIENTS, server.address)
        used, elapsed = database.cost_of(lambda: load("tiny-jobs", jobs, CLIENTS, server.address))
        per_job, rate = used / jobs, jobs / elapsed
        used, elapsed = database.cost_of(lambda: time.sleep(5))
        idle = used / elapsed
        # This counts the jobs' starts and ends and the server's own polling a second time.
        used, elapsed = database.cost_of(lambda: load("batch", WORKERS, 500, 12, server.address))
        running = used / elapsed / WORKERS
    per_server = idle + WORKERS * (running + per_job / JOB_SECONDS)
    return {"What servers cost their PostgreSQL database, in its processor's time": {
        "load": workload.title, "a job": seconds(per_job),
        "a second of an idle server": seconds(idle), "a second of a running job": seconds(running),
        "tiny jobs a second": f"{rate:.0f}",
        f"servers that {DATABASE_CORES} cores feed, each with {WORKERS} workers on jobs of "
        f"{JOB_SECONDS} s": f"about {DATABASE_CORES / per_server:.0f}"}}
