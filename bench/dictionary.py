"""Dictionary learning against scikit-learn, to an equal objective on rows that neither has seen."""

import bisect
import contextlib
import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.linear_model import lars_path_gram
from threadpoolctl import threadpool_limits

import ours
from formats import Array
from places import CORES, SCRATCH
from result import Comparison, Result
from workloads import Workload

HELD_OUT = 1000
# The peer gets this many times what the target allows it, with each of its coders.
PATIENCE = 2.5


def objective(rows: Array, atoms: Array, weight: float) -> float:
    """With each row's code by least angle regression, which is exact."""
    rows, atoms = rows.astype(float), atoms.astype(float)
    gram = atoms @ atoms.T
    codes = np.array([lars_path_gram(products, gram, n_samples=1, alpha_min=weight, method="lasso",
                                     return_path=False)[2] for products in rows @ atoms.T])
    total = np.square(rows - codes @ atoms).sum() / 2 + weight * np.abs(codes).sum()
    return float(total) / len(rows)


def peer(rows: Array, atoms: int, weight: float, coder: str,
         cap: float) -> list[tuple[float, Array]]:
    """The seconds and the atoms after each step, with its own early stops turned off."""
    steps: list[tuple[float, Array]] = []

    def record(state: dict[str, Any]) -> None:
        steps.append((time.perf_counter() - start, state["dictionary"].copy()))
        if steps[-1][0] > cap:
            raise TimeoutError

    start = time.perf_counter()
    with contextlib.suppress(TimeoutError), threadpool_limits(CORES):
        MiniBatchDictionaryLearning(atoms, alpha=weight, fit_algorithm=coder, tol=0, random_state=0,
                                    max_no_improvement=None, callback=record).fit(rows)
    return steps


def measure(workload: Workload) -> Result:
    task, target = workload.task, workload.target or 1
    weight = task.lambda_value or 1
    held_out, rows = np.split(np.load(task.input).astype(np.float32), [HELD_OUT])
    path = SCRATCH / "dictionary.npy"
    np.save(path, rows)
    run = ours.solve(replace(task, file=str(path)))
    atoms = np.load(ours.export() / "atoms.npy")
    goal = objective(held_out, atoms, weight)

    def race(coder: str) -> tuple[bool, float, float, str]:
        """Whether it fell short, when it got there or was stopped, and its last objective."""
        steps = peer(rows, len(atoms), weight, coder, PATIENCE * target * run.solve)
        last = objective(held_out, steps[-1][1], weight)
        print(f"  {coder}: {last:.5g} after {steps[-1][0]:.3g} s, against {goal:.5g}", flush=True)
        if last > goal:
            return True, last, steps[-1][0], coder
        first = bisect.bisect(steps, False,
                              key=lambda step: objective(held_out, step[1], weight) <= goal)
        return False, steps[first][0], steps[first][0], coder

    with warnings.catch_warnings(action="ignore"):
        is_short, _, spent, coder = min(map(race, ("cd", "lars")))
    return {"At equal accuracy": {
        "data": workload.title, "accuracy": f"held-out objective {goal:.4g}",
        "fastest peer": f"MiniBatchDictionaryLearning, {coder}",
        **Comparison(run.solve, spent, not is_short).cells(target)}}
