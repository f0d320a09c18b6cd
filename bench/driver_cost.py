"""What the driver, its checks and progress reporting add to the bare steps of an algorithm."""

import json
import math

import ours
from formats import response_file
from places import BIN
from result import Result, seconds
from workloads import Workload

ROUNDS = 5


def measure(workload: Workload) -> Result:
    task, limit = workload.task, workload.target or 0
    driven, bare = math.inf, math.inf
    for _ in range(ROUNDS):
        report = json.loads(ours.output_of(ours.command(task, "--algorithm", workload.algorithm)))
        elapsed, objective = map(float, ours.output_of(
            [str(BIN / "bare-steps"), str(ours.MODEL), str(task.input),
             str(response_file(task.input))]).split())
        if not math.isclose(objective, report["objective"], rel_tol=1e-6):
            raise ours.Failure("the bare steps reached another objective")
        driven, bare = min(driven, report["seconds"]["solve"]), min(bare, elapsed)
    share = 1 - bare / driven
    return {"The driver's share of a solve": {
        "data": workload.title, "algorithm": workload.algorithm,
        "iterations": str(report["iterations"]), "bare steps": seconds(bare),
        "solve": seconds(driven), "share": f"{share:.1%}", "target": f"under {limit:.0%}",
        "result": "met" if share < limit else "**missed**"}}
