"""Linear SVMs against LIBLINEAR, as scikit-learn ships it, and with an intercept against without."""

import math
import multiprocessing
import shutil
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse
from sklearn.svm import LinearSVC

import ours
from formats import Array, load
from places import BIN, SCRATCH
from result import Comparison, Result, seconds
from workloads import Task, Workload

# Half a decade apart, so that neither side overshoots the accuracy by much.
OUR_TOLERANCES = (1e-2, 3e-3, 1e-3, 3e-4, 1e-4)
THEIR_TOLERANCES = (0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6)
LEAST_CAP = 3.0
INTERCEPT_LIMIT = 1.5

Trial = tuple[float, float, float]  # The tolerance, the seconds and the objective.


class Problem:
    """Without an intercept, which LIBLINEAR would penalise."""

    def __init__(self, task: Task) -> None:
        self.task = replace(task, options=(*task.options, "--no-intercept"))
        self.cost = float(task.options[task.options.index("--C") + 1])
        self.squared = "--squared" in task.options
        x, y = load(task.input)
        self.x = scipy.sparse.csr_matrix(x) if scipy.sparse.issparse(x) else x
        self.y = np.where(y == y.max(), 1.0, -1.0)

    def objective(self, coef: Array) -> float:
        slacks = np.maximum(1 - self.y * (self.x @ coef), 0)
        return float(coef @ coef / 2 + self.cost * (slacks ** (1 + self.squared)).sum())

    def nadir(self, tolerance: float) -> Trial:
        run = ours.solve(self.task, "--tol", str(tolerance))
        folder = SCRATCH / "export"
        shutil.rmtree(folder, ignore_errors=True)
        ours.output_of([str(BIN / "nadir"), "export", str(ours.MODEL), "--to", str(folder)])
        return tolerance, run.solve, self.objective(np.load(folder / "coef.npy"))

    def liblinear(self, dual: bool, tolerance: float, cap: float) -> Trial:
        """Its objective is infinite if it was stopped."""
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)

        def fit() -> None:
            warnings.simplefilter("ignore")
            model = LinearSVC(loss="squared_hinge" if self.squared else "hinge", dual=dual,
                              C=self.cost, tol=tolerance, fit_intercept=False, max_iter=10**8,
                              random_state=0)
            times: list[float] = []
            while len(times) < 3 and sum(times[:1]) < ours.SHORT_SECONDS:
                start = time.perf_counter()
                model.fit(self.x, self.y)
                times.append(time.perf_counter() - start)
            sender.send((tolerance, min(times), self.objective(model.coef_[0])))

        process = context.Process(target=fit)
        process.start()
        trial: Trial = receiver.recv() if receiver.poll(cap) else (tolerance, cap, math.inf)
        process.kill()
        process.join()
        return trial


def first_accurate(trials: Iterator[Trial], accurate: Callable[[Trial], bool]) -> Trial:
    """Or the first that was stopped, or else the last."""
    for trial in trials:
        print(f"  at {trial[0]:g}: {seconds(trial[1])}, objective {trial[2]:.8g}", flush=True)
        if accurate(trial) or trial[2] == math.inf:
            break
    return trial


def measure(workload: Workload) -> Result:
    problem, target = Problem(workload.task), workload.target or 1
    best = problem.nadir(workload.accuracy / 100)[2]

    def accurate(trial: Trial) -> bool:
        return trial[2] <= best * (1 + workload.accuracy)

    our_time = first_accurate(map(problem.nadir, OUR_TOLERANCES), accurate)[1]
    cap = max(LEAST_CAP, 1.2 * target * our_time)
    solvers = {"-s 2": False, "-s 1": True} if problem.squared else {"-s 3": True}
    theirs = {name: first_accurate((problem.liblinear(dual, tolerance, cap)
                                    for tolerance in THEIR_TOLERANCES), accurate)
              for name, dual in solvers.items()}
    name = min(theirs, key=lambda name: (not accurate(theirs[name]), theirs[name][1]))
    equal = Comparison(our_time, theirs[name][1], accurate(theirs[name]))
    without, free = ours.solve(problem.task).solve, ours.solve(workload.task).solve
    return {
        "At equal accuracy": {
            "data": workload.title, "accuracy": f"1e{math.log10(workload.accuracy):.0f}",
            "fastest peer": f"LIBLINEAR {name} at {theirs[name][0]:g}", **equal.cells(target)},
        "Linear SVM: the cost of a free intercept": {
            "with": seconds(free), "without": seconds(without), "ratio": f"{free / without:.2f}x",
            "target": f"under {INTERCEPT_LIMIT:g}x",
            "result": "met" if free <= INTERCEPT_LIMIT * without else "**missed**"}}
