"""Robust PCA against the inexact augmented Lagrangian method on LAPACK's SVD."""

import time

import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_limits

import ours
from formats import Array
from places import CORES
from result import Comparison, Result
from workloads import Task, Workload

# The penalty's growth in each step. The usual 1.5 freezes short of the optimum on real data.
GROWTHS = (1.5, 1.25, 1.12, 1.06)
# The baseline gets this many times what the target allows it, for each growth.
PATIENCE = 1.5


def objective(matrix: Array, low_rank: Array, weight: float) -> float:
    return float(scipy.linalg.svdvals(low_rank).sum() + weight * np.abs(matrix - low_rank).sum())


def nadir(task: Task, matrix: Array, weight: float, tolerance: float) -> tuple[float, float]:
    """The seconds and the objective."""
    run = ours.solve(task, "--tol", str(tolerance))
    folder = ours.export()
    return run.solve, objective(matrix, np.load(folder / "low_rank.npy"), weight)


def baseline(matrix: Array, weight: float, growth: float, goal: float,
             cap: float) -> tuple[float, bool]:
    """Lin, Chen and Ma's method. It is told when its objective is down to `goal`, at no cost.
    Returns the seconds, and whether it got there before it froze or ran past `cap`."""
    start = time.perf_counter()
    norm = np.linalg.norm(matrix, 2)
    dual = matrix / max(norm, np.abs(matrix).max() / weight)
    low_rank, penalty, spent = np.zeros_like(matrix), 1.25 / norm, 0.0
    while spent < cap:
        shifted = matrix + dual / penalty
        rest = shifted - low_rank
        sparse = rest - np.clip(rest, -weight / penalty, weight / penalty)
        u, values, vt = scipy.linalg.svd(shifted - sparse, full_matrices=False, overwrite_a=True,
                                         check_finite=False)
        values = values[values > 1 / penalty] - 1 / penalty
        low_rank = (u[:, :len(values)] * values) @ vt[:len(values)]
        residual = matrix - low_rank - sparse
        dual += penalty * residual
        penalty *= growth
        spent += time.perf_counter() - start
        excess = values.sum() + weight * np.abs(matrix - low_rank).sum() - goal
        if excess <= 0:
            return spent, True
        if weight * np.abs(residual).sum() < excess / 20:
            break
        start = time.perf_counter()
    return spent, False


def measure(workload: Workload) -> Result:
    task, target = workload.task, workload.target or 1
    matrix = np.load(task.input)
    weight = task.lambda_value or max(matrix.shape) ** -0.5
    runs = [nadir(task, matrix, weight, workload.accuracy * share) for share in (10, 1, 0.2)]
    goal = min(value for _, value in runs) * (1 + workload.accuracy)
    our_seconds = min(spent for spent, value in runs if value <= goal)
    cap = max(PATIENCE * target * our_seconds, 5)
    with threadpool_limits(CORES):
        for growth in GROWTHS:
            spent, has_reached = baseline(matrix, weight, growth, goal, cap)
            print(f"  growth {growth}: {spent:.3g} s, reached: {has_reached}", flush=True)
            if has_reached or spent >= cap:
                break
    return {"At equal accuracy": {
        "data": workload.title, "accuracy": f"1e{np.log10(workload.accuracy):.0f}",
        "fastest peer": f"augmented Lagrangian baseline, growth {growth}",
        **Comparison(our_seconds, spent, has_reached).cells(target)}}
