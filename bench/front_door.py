"""What a server's connections cost: an upload, and a crowd of watchers."""

import json
from statistics import median

import ours
from places import BIN, SCRATCH
from result import Result, seconds
from service import load, running_server, verdict
from workloads import Workload

MEBIBYTES = 512
WATCHERS = 500


def upload(workload: Workload) -> Result:
    bare_file = SCRATCH / "bare-upload"
    bare_file.unlink(missing_ok=True)
    with running_server() as server:
        rates = load("upload", server.address, bare_file, MEBIBYTES)
    nadir, bare = rates["nadir"], rates["bare"]
    target = workload.target or 1
    return {"Uploading, against a bare gRPC stream that is written to disk and synced": {
        "data": workload.title, "Nadir": f"{nadir:.0f} MiB/s", "bare": f"{bare:.0f} MiB/s",
        "ratio": f"{nadir / bare:.2f}x", "target": f"{target:g}x",
        "result": verdict(nadir >= target * bare)}}


def watchers(workload: Workload) -> Result:
    with running_server("--workers", "1") as server:
        def nadir(*words: str) -> str:
            return ours.output_of([str(BIN / "nadir"), *words, "--server", server.address]).strip()

        def solve_seconds(job: str) -> float:
            return float(json.loads(nadir("wait", job, "--json", "--quiet"))["seconds"]["solve"])

        alone, watched = [], []
        for _ in range(3):
            # The watchers connect while the first job runs.
            jobs = [nadir("submit", *workload.task.arguments(), "--quiet") for _ in range(2)]
            events = load("watchers", server.address, jobs[1], WATCHERS)["events"]
            watched.append(solve_seconds(jobs[1]))
            alone.append(solve_seconds(nadir("submit", *workload.task.arguments(), "--quiet")))
    slowdown, target = median(watched) / median(alone) - 1, workload.target or 0
    return {f"A solve with {WATCHERS} watchers, who run on the same cores": {
        "data": workload.title, "alone": seconds(median(alone)),
        "watched": seconds(median(watched)), "events": f"{events:,.0f}",
        "slower by": f"{slowdown:.1%}", "target": f"under {target:.0%}",
        "result": verdict(slowdown < target)}}
