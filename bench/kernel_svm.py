"""RBF SVMs against oneDAL: fitting at equal accuracy, and predicting the training rows."""

import os
import time
from pathlib import Path

import numpy as np
import scipy.sparse
from sklearn.metrics.pairwise import rbf_kernel

import ours
import peers
from evaluator import Score
from formats import Array, load
from places import BENCH, BIN, SCRATCH
from race import NADIR, Race, Trial
from result import Comparison, Result
from workloads import Workload

PEER = "oneDAL"
PEER_PYTHON = Path(os.environ["NADIR_BENCH_PEERS"] + "-onedal", "bin", "python")
ARRAYS = ("support", "dual_coef", "intercept")


class KernelRace(Race):
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.trials = {}
        x, y = load(workload.task.input)
        self.x = x.toarray() if scipy.sparse.issparse(x) else x
        self.signs = np.where(y == y.max(), 1, -1)
        options = workload.task.options
        self.c, self.gamma = (float(options[options.index(flag) + 1])
                              for flag in ("--C", "--gamma"))
        self.peer_predictions: list[float] = []

    def score(self, support: Array, dual_coef: Array, intercept: Array) -> Score:
        support, beta = support.astype(int), dual_coef.astype(float)
        vectors = self.x[support]
        scores = np.concatenate([rbf_kernel(rows, vectors, gamma=self.gamma) @ beta
                                 for rows in np.array_split(self.x, len(self.x) // 250)])
        loss = np.maximum(1 - self.signs * (scores + intercept), 0).sum()
        return Score(np.array([beta @ scores[support] / 2 + self.c * loss]), 0)

    def run(self, solver: str, digits: int | None, cap: float) -> Trial:
        task, tolerance = self.workload.task, f"1e-{digits}"
        if solver == PEER:
            output = SCRATCH / "onedal.npz"
            peers.output_of(PEER_PYTHON, BENCH / "onedal_peer.py", task.input, output,
                            self.c, self.gamma, tolerance)
            found = np.load(output)
            self.peer_predictions.append(float(found["predict"]))
            score = self.score(*(found[name] for name in ARRAYS))
            return Trial(solver, digits, float(found["fit"]), score=score)
        run = ours.solve(task, "--tol", tolerance)
        folder = ours.export()
        score = self.score(*(np.load(folder / f"{name}.npy") for name in ARRAYS))
        return Trial(solver, digits, run.solve, run.whole, score)


def time_prediction(path: Path) -> float:
    start = time.perf_counter()
    ours.output_of([str(BIN / "nadir"), "predict", str(ours.MODEL), str(path)])
    return time.perf_counter() - start


def measure(workload: Workload) -> Result:
    race = KernelRace(workload)
    race.trial(NADIR, 6)  # This run only sharpens the best objective.
    our_default = race.trial(NADIR, 4)
    prediction = min(time_prediction(workload.task.input) for _ in range(2))
    their_default = race.trial(PEER, 3)
    race.sweep(PEER, 3)
    their_best = race.fastest(False)
    equal = Comparison(race.fastest(True).seconds, their_best.seconds, race.accurate(their_best))
    errors = f"{race.error(our_default):.0e}, {race.error(their_default):.0e}"
    return {
        "At equal accuracy": {
            "data": workload.title, "accuracy": "1e-4", "fastest peer": their_best.label(),
            **equal.cells(workload.target or 1)},
        "Defaults against defaults": {
            "fastest peer": PEER, "errors (Nadir, peer)": errors,
            **Comparison(our_default.seconds, their_default.seconds).cells(1)},
        "Kernel prediction: the whole command in double precision, against oneDAL's call in single":
            Comparison(prediction, min(race.peer_predictions)).cells(1)}
