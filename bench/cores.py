"""What an asynchronous algorithm gains from a second core, to the same certified accuracy."""

import json

import ours
from result import Result, seconds
from workloads import Workload

RUNS = 2


def fastest(workload: Workload, threads: int) -> tuple[float, int]:
    """The seconds and the passes of the best run. One that misses the accuracy is a failure."""
    command = ours.command(workload.task, "--algorithm", workload.algorithm,
                           "--tol", str(workload.accuracy), "--threads", str(threads))
    reports = [json.loads(ours.output_of(command)) for _ in range(RUNS)]
    if any(report["status"] != "optimal" for report in reports):
        raise ours.Failure(f"{threads} threads did not reach a gap of {workload.accuracy:g}")
    return min((report["seconds"]["solve"], report["iterations"]) for report in reports)


def measure(workload: Workload) -> Result:
    (one, one_passes), (two, two_passes) = fastest(workload, 1), fastest(workload, 2)
    target = workload.target
    verdict = "" if target is None else "met" if one >= target * two else "**missed**"
    return {"Asynchronous algorithms on a second core": {
        "data": workload.title, "algorithm": workload.algorithm, "gap": f"{workload.accuracy:g}",
        "one core": f"{seconds(one)}, {one_passes} passes",
        "two cores": f"{seconds(two)}, {two_passes} passes", "gain": f"{one / two:.2f}x",
        "target": f"{target:g}x" if target else "none", "result": verdict}}
