"""The graphical lasso against glassoFast, on the same correlation matrix, and at scale."""

import json
import math
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ours
import peers
from formats import Array
from places import BENCH, SCRATCH
from result import Comparison, Result, seconds
from workloads import Task, Workload

GLASSO_RSCRIPT = Path(os.environ["NADIR_BENCH_PEERS"] + "-glasso", "bin", "Rscript")
RAW, ANSWER = SCRATCH / "graph.bin", SCRATCH / "answer.bin"
OUR_DEFAULT, THEIR_DEFAULT = 6, 4  # Tolerances are 10^-digits.


def objective(s: Array, x: Array, penalty: float) -> float:
    try:
        factor = np.linalg.cholesky(x)
    except np.linalg.LinAlgError:
        return math.inf
    return float(np.vdot(s, x) + penalty * np.abs(x).sum() - 2 * np.log(factor.diagonal()).sum())


def nadir(task: Task, digits: int) -> tuple[float, Array]:
    time = ours.solve(task, "--tol", f"1e-{digits}").solve
    return time, np.load(ours.export() / "precision.npy")


def glasso_fast(task: Task, digits: int) -> tuple[float, Array]:
    time = peers.output_of(GLASSO_RSCRIPT, BENCH / "graphical.R", RAW, task.lambda_value,
                           f"1e-{digits}", ours.SHORT_SECONDS, ANSWER)
    x = np.fromfile(ANSWER)
    return float(time), x.reshape(math.isqrt(len(x)), -1)


def measure(workload: Workload) -> Result:
    s = np.load(workload.task.input)
    s.tofile(RAW)
    penalty = workload.task.lambda_value or 0
    best = objective(s, nadir(workload.task, 11)[1], penalty)

    def sweep(solver: Callable[[Task, int], tuple[float, Array]],
              default: int) -> tuple[int, float, float, float]:
        """The loosest accurate tolerance and its time; the default's time and error."""
        trials: dict[int, tuple[float, float]] = {}
        accurate: list[int] = []
        for digits in range(2, 10):
            if accurate and digits != default:
                continue
            time, x = solver(workload.task, digits)
            trials[digits] = time, (objective(s, x, penalty) - best) / abs(best)
            print(f"  {solver.__name__} at 1e-{digits}: {seconds(time)}, "
                  f"error {trials[digits][1]:.1e}", flush=True)
            accurate += [digits] * (trials[digits][1] <= workload.accuracy)
        if not accurate:
            raise ours.Failure(f"{solver.__name__} does not reach the accuracy")
        return accurate[0], trials[accurate[0]][0], *trials[default]

    _, our_best, our_default, our_error = sweep(nadir, OUR_DEFAULT)
    digits, their_best, their_default, their_error = sweep(glasso_fast, THEIR_DEFAULT)
    return {
        "At equal accuracy": {
            "data": workload.title, "accuracy": "1e-6",
            "fastest peer": f"glassoFast at 1e-{digits}",
            **Comparison(our_best, their_best).cells(workload.target or 1)},
        "Defaults against defaults": {
            "fastest peer": "glassoFast",
            "errors (Nadir, peer)": f"{our_error:.0e}, {their_error:.0e}",
            **Comparison(our_default, their_default).cells(1)}}


def scale(workload: Workload) -> Result:
    report = json.loads(ours.output_of(ours.command(workload.task)))
    met = report["status"] == "optimal" and report["components"] == 1
    return {"Graphical lasso at scale": {
        "data": workload.title, "edges": f"{report['edges']:,}",
        "components": str(report["components"]), "gap": f"{report['gap']:.0e}",
        "Nadir": seconds(report["seconds"]["solve"]), "result": "met" if met else "**missed**"}}


def stop(workload: Workload) -> Result:
    """A time limit that falls before the first check."""
    limit, allowed = 1.0, workload.target or 1
    done = subprocess.run(ours.command(workload.task, "--time-limit", str(limit)),
                          capture_output=True, text=True, timeout=ours.TIME_LIMIT)
    if not done.stdout:
        raise ours.Failure(done.stderr)
    report = json.loads(done.stdout)
    late = report["seconds"]["solve"] - limit
    met = report["status"] == "limit" and report["edges"] > 0 and late <= allowed
    return {"Graphical lasso: stopping with a definite matrix": {
        "data": workload.title, "edges": f"{report['edges']:,}", "after the limit": seconds(late),
        "target": f"under {allowed:g} s", "result": "met" if met else "**missed**"}}
