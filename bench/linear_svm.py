"""Linear SVMs against LIBLINEAR or HiGHS, and with an intercept against without."""

import time
from dataclasses import replace

import numpy as np
import scipy.sparse
from scipy.optimize import linprog
from sklearn.svm import LinearSVC

import ours
from evaluator import Score
from forked import fastest_call
from formats import Array, load
from race import NADIR, Race, Trial
from result import Comparison, Result, seconds
from workloads import Workload

PRIMAL = "LIBLINEAR -s 2"
SPARSE = "LIBLINEAR -s 5"
LEAST_CAP = 4.0
INTERCEPT_LIMIT = 1.5


class LinearRace(Race):
    """Without an intercept, which LIBLINEAR would penalise."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.trials = {}
        options = workload.task.options
        self.task = replace(workload.task, options=(*options, "--no-intercept"))
        self.cost = float(options[options.index("--C") + 1])
        self.squared = "--squared" in options
        self.l1 = "l1" in options
        x, y = load(self.task.input)
        self.x = scipy.sparse.csr_matrix(x) if scipy.sparse.issparse(x) else x
        self.signs = np.where(y == y.max(), 1, -1)

    def score(self, coef: Array) -> Score:
        losses = np.maximum(1 - self.signs * (self.x @ coef), 0) ** (1 + self.squared)
        penalty = np.abs(coef).sum() if self.l1 else coef @ coef / 2
        return Score(np.array([penalty + self.cost * losses.sum()]), 0)

    def run(self, solver: str, digits: int | None, cap: float) -> Trial:
        if solver == NADIR:
            run = ours.solve(self.task, "--tol", f"1e-{digits}")
            score = self.score(np.load(ours.export() / "coef.npy"))
            return Trial(solver, digits, run.solve, run.whole, score)
        model = LinearSVC(loss="squared_hinge" if self.squared else "hinge",
                          penalty="l1" if self.l1 else "l2", dual=solver not in (PRIMAL, SPARSE),
                          C=self.cost, tol=float(f"1e-{digits}"), fit_intercept=False,
                          max_iter=10**8, random_state=0)

        def coefficients() -> Array:
            return model.fit(self.x, self.signs).coef_[0]

        fit = fastest_call(coefficients, cap)
        if fit is None:
            return Trial(solver, digits, cap)
        return Trial(solver, digits, fit[0], score=self.score(fit[1]))


def measure(workload: Workload) -> Result:
    race, target = LinearRace(workload), workload.target or 1
    race.trial(NADIR, 6)  # This run only sharpens the best objective.
    without, free = race.trial(NADIR, 4).seconds, ours.solve(workload.task).solve
    race.sweep(NADIR, 4)
    our_time = race.fastest(True).seconds
    squared_peers = (SPARSE,) if race.l1 else (PRIMAL, "LIBLINEAR -s 1")
    for peer in squared_peers if race.squared else ("LIBLINEAR -s 3",):
        race.sweep(peer, 1, max(LEAST_CAP, 1.2 * target * our_time))
    theirs = race.fastest(False)
    equal = Comparison(our_time, theirs.seconds, race.accurate(theirs))
    return {
        "At equal accuracy": {"data": workload.title, "accuracy": "1e-4",
                              "fastest peer": theirs.label(), **equal.cells(target)},
        "Linear SVM: the cost of a free intercept": {
            "with": seconds(free), "without": seconds(without), "ratio": f"{free / without:.2f}x",
            "target": f"under {INTERCEPT_LIMIT:g}x",
            "result": "met" if free <= INTERCEPT_LIMIT * without else "**missed**"}}


def program(workload: Workload) -> Result:
    """The L1 penalty with the hinge, which LIBLINEAR lacks, is a linear program."""
    race, target = LinearRace(workload), workload.target or 1
    our_time = ours.solve(race.task).solve
    signed = scipy.sparse.diags(race.signs.astype(float)) @ race.x
    rows, columns = signed.shape
    constraints = scipy.sparse.hstack([-signed, signed, -scipy.sparse.identity(rows)], "csc")
    costs = np.concatenate([np.ones(2 * columns), np.full(rows, race.cost)])
    cap = 1.1 * target * our_time
    start = time.perf_counter()
    found = linprog(costs, constraints, -np.ones(rows), options={"time_limit": cap})
    their_time = time.perf_counter() - start if found.success else cap
    return {"At equal accuracy": {
        "data": workload.title, "accuracy": "1e-4", "fastest peer": "HiGHS",
        **Comparison(our_time, their_time, found.success).cells(target)}}
