"""Matrix completion: against softImpute at equal accuracy, and on ten million ratings."""

import json
import select
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import ours
import peers
from formats import Array
from places import BENCH, BIN, RSCRIPT, SCRATCH
from result import Comparison, Result, seconds
from workloads import Workload

PEER = BENCH / "soft_impute.R"
DIGITS = range(1, 10)
# softImpute does not find the rank, so it is told the optimum's, with this much to spare.
SPARE_RANK = 5
LEAST_CAP_SECONDS = 3


def solve(path: Path, *options: object) -> list[str]:
    return [str(word) for word in (BIN / "nadir", "solve", "complete", path, *options, "--quiet",
                                   "--json", "-o", ours.MODEL)]


@dataclass(frozen=True)
class Ratings:
    """Rows and columns count from 1, and none is empty."""

    path: Path
    table: pd.DataFrame
    penalty: float

    def objective(self, u: Array, s: Array, v: Array) -> float:
        left = u * s
        fitted = np.einsum("ik,ik->i", left[self.table.user - 1], v[self.table.item - 1])
        core = np.linalg.qr(left, mode="r") @ np.linalg.qr(v, mode="r").T
        return float(np.sum((self.table.rating - fitted) ** 2) / 2
                     + self.penalty * np.linalg.svd(core, compute_uv=False).sum())

    def run_nadir(self, *options: object) -> tuple[float, float, int]:
        """The seconds, the objective and the rank."""
        command = solve(self.path, "--no-center", "--lambda", self.penalty, *options)
        time = ours.solve_once(command).solve
        if time < ours.SHORT_SECONDS:
            time = min(time, *(ours.solve_once(command).solve for _ in range(2)))
        folder = ours.export()
        u, s, v = (np.load(folder / f"{name}.npy") for name in "usv")
        return time, self.objective(u, s, v), len(s)

    def race_peer(self, rank: int, enough: float, cap: float) -> tuple[float, int | None]:
        """The seconds at the loosest threshold whose objective is `enough`, and its digits."""
        output = SCRATCH / "answer.bin"
        command = [str(word) for word in (RSCRIPT, PEER, self.path, self.penalty, rank, output)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                              env=peers.ENVIRONMENT) as process:
            assert process.stdin and process.stdout
            try:
                process.stdout.readline()
                for digits in DIGITS[2:]:
                    process.stdin.write(f"1e-{digits}\n".encode())
                    if not select.select([process.stdout], [], [], cap)[0]:
                        return cap, None
                    time, found = process.stdout.readline().split()
                    factors = np.fromfile(output).reshape(int(found), -1).T
                    u, s, v = np.split(factors, np.cumsum([self.table.user.max(), 1]))
                    if self.objective(u, s[0], v) <= enough:
                        return float(time), digits
            finally:
                process.kill()
        return float(time), None


def race(workload: Workload) -> Result:
    task, target = workload.task, workload.target or 1
    ratings = Ratings(task.input, pd.read_csv(task.input), task.lambda_value or 0)
    _, best, rank = ratings.run_nadir("--tol", workload.accuracy / 10)
    enough = best * (1 + workload.accuracy)
    certified = ratings.run_nadir()[0]
    runs = (ratings.run_nadir("--tol", 10.0 ** -digits) for digits in DIGITS)
    our_time = min(certified, next(time for time, objective, _ in runs if objective <= enough))
    cap = max(LEAST_CAP_SECONDS, 1.5 * target * certified)
    their_time, digits = ratings.race_peer(rank + SPARE_RANK, enough, cap)
    comparison = Comparison(our_time, their_time, digits is not None)
    return {"Matrix completion, at equal accuracy": {
        "data": workload.title, "rank": str(rank),
        "peer": "softImpute als" + (f" at 1e-{digits}" if digits else ""),
        "Nadir, certified": seconds(certified), **comparison.cells(target)}}


def alone(workload: Workload) -> Result:
    """Where softImpute would take minutes."""
    task = workload.task
    command = solve(task.input, "--no-center", "--lambda", task.lambda_value)
    report = json.loads(ours.output_of(command))
    return {"Matrix completion that all but interpolates": {
        "data": workload.title, "rank": str(report["rank"]),
        "iterations": str(report["iterations"]), "Nadir": seconds(report["seconds"]["solve"])}}


def scale(workload: Workload) -> Result:
    """The whole command with its defaults, and iterations of one width on a quarter and on all."""
    record, trace, quarter = SCRATCH / "kibibytes", SCRATCH / "trace.csv", SCRATCH / "quarter.csv"
    path = workload.task.input
    report = json.loads(ours.output_of(["/usr/bin/time", "-f%M", f"-o{record}", *solve(path)]))
    peak = 1024 * int(record.read_text())
    text = path.read_bytes()
    quarter.write_bytes(text[:text.index(b"\n", len(text) // 4) + 1])
    times = []
    for file in (quarter, path):
        subprocess.run(solve(file, "--rank", 8, "--lambda", 10, "--tol", 1e-7, "--trace", trace,
                             "--max-iterations", 4), capture_output=True, timeout=ours.TIME_LIMIT)
        times.append(float(np.median(np.diff(pd.read_csv(trace).seconds))))
    growth, limit = times[1] / times[0], workload.target or 0
    return {"Matrix completion at scale": {
        "data": workload.title, "whole command": seconds(report["seconds"]["total"]),
        "rank": f"{report['rank']:g}", "peak": f"{peak / 1e6:.0f} MB",
        "an iteration on a quarter, and on all": f"{seconds(times[0])}, {seconds(times[1])}",
        "target": f"2000 MB, and {limit:g}x at most",
        "result": "met" if peak < 2e9 and growth <= limit else "**missed**"}}
