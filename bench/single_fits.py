"""A linear model at one lambda or with no penalty, against scikit-learn's estimators."""

from typing import Any

import numpy as np
import scipy.sparse
from sklearn import linear_model

from forked import fastest_call
from formats import Array, load
from race import NADIR, Race, Trial
from result import Comparison, Result
from workloads import Task, Workload

LEAST_CAP = 1.5


def estimator(task: Task, solver: str, rows: int, tolerance: float) -> Any:
    weight = task.lambda_value or 0
    if task.loss == "lad":
        return linear_model.QuantileRegressor(alpha=weight / 2, solver=solver)
    if task.loss != "least-squares":
        return linear_model.LogisticRegression(C=1 / (rows * weight) if weight else np.inf,
                                               solver=solver, tol=tolerance, max_iter=10**6)
    if task.penalty == "l1":
        return linear_model.Lasso(weight, precompute=solver == "Gram descent", tol=tolerance)
    if task.penalty == "l2":
        return linear_model.Ridge(rows * weight, solver=solver, tol=tolerance)
    return linear_model.LinearRegression(tol=tolerance)


class SingleRace(Race):
    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        x, self.y = load(workload.task.input)
        by_columns = workload.task.penalty == "l1"
        if scipy.sparse.issparse(x):
            self.x = (scipy.sparse.csc_matrix if by_columns else scipy.sparse.csr_matrix)(x)
        else:
            self.x = np.asfortranarray(x) if by_columns else x

    def run(self, solver: str, digits: int | None, cap: float) -> Trial:
        if solver == NADIR:
            return super().run(solver, digits, cap)
        model = estimator(self.workload.task, solver, len(self.y), float(f"1e-{digits or 14}"))

        def fit() -> tuple[Array, Array]:
            model.fit(self.x, self.y)
            return np.asarray(model.intercept_), model.coef_

        run = fastest_call(fit, cap)
        if run is None:
            return Trial(solver, digits, cap)
        return Trial(solver, digits, run[0],
                     score=self.evaluator.score(self.evaluator.answer(*run[1])))


def measure(workload: Workload) -> Result:
    race, target = SingleRace(workload), workload.target or 1
    ours = race.trial(NADIR, None)
    for peer, start in workload.peers.items():
        race.sweep(peer, start, max(LEAST_CAP, 1.1 * target * ours.seconds))
    theirs = race.fastest(False)
    return {"Single linear fits: Nadir at its default, and scikit-learn at an accuracy of 1e-6": {
        "data": workload.title, "fastest solver": theirs.label(),
        **Comparison(ours.seconds, theirs.seconds, race.accurate(theirs)).cells(target)}}
