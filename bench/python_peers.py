"""The driver of the Python peers: see peers.py. Without a request, it prints their versions.

Each peer is a function that lays the data out as its solver likes, and returns the call to time.
Dense inputs have centred columns, so the intercept of a squared loss is the response's mean.
"""

import ctypes
import json
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from formats import Array, load
from places import BENCH, SCRATCH
from workloads import Task

Fit = Callable[[], tuple[Array, Array]]  # Returns intercepts, and coefficients a row a lambda.


@dataclass(frozen=True)
class Problem:
    task: Task
    x: Array
    y: Array
    lambdas: Array
    tolerance: float | None

    def means(self) -> Array:
        return np.full(len(self.lambdas), self.y.mean())


def lars_path(p: Problem) -> Fit:
    from sklearn import linear_model

    tall = p.x.shape[0] > p.x.shape[1]
    x = p.x if tall else np.asfortranarray(p.x)
    intercept = p.means() if p.task.path else np.zeros(1)

    def fit() -> tuple[Array, Array]:
        knots, _, coef = linear_model.lars_path(
            x, p.y - intercept[0], Gram="auto", method="lasso", alpha_min=p.lambdas[-1],
            max_iter=20 * min(x.shape))
        place = np.interp(-p.lambdas, -knots, np.arange(len(knots)))
        before, share = np.floor(place).astype(int), (place % 1)[:, None]
        return intercept, (1 - share) * coef.T[before] + share * coef.T[np.ceil(place).astype(int)]

    return fit


def enet_path(p: Problem) -> Fit:
    from sklearn import linear_model

    x = np.asfortranarray(p.x)
    options = {"tol": p.tolerance, "max_iter": 100_000} if p.tolerance else {}

    def fit() -> tuple[Array, Array]:
        coef = linear_model.enet_path(x, p.y - p.y.mean(), l1_ratio=p.task.l1_ratio,
                                      alphas=p.lambdas, copy_X=False, **options)[1]
        return p.means(), coef.T

    return fit


def ridge_regression(p: Problem) -> Fit:
    """With a copy of the response for each lambda, the whole path shares one Gram matrix."""
    from sklearn import linear_model

    copies = np.tile(p.y[:, None] - p.y.mean(), len(p.lambdas))
    return lambda: (p.means(), linear_model.ridge_regression(
        p.x, copies, len(p.y) * p.lambdas, solver="cholesky", check_input=False))


def dgelsd(p: Problem) -> Fit:
    x, lstsq = np.asfortranarray(p.x), scipy.linalg.lstsq
    return lambda: (p.means(), lstsq(x, p.y, lapack_driver="gelsd", check_finite=False)[0])


def huber_loss(p: Problem, residuals: Array) -> float:
    return float(scipy.special.huber(p.task.delta, residuals).mean())


def lbfgs(p: Problem) -> Fit:
    """The method of scikit-learn's HuberRegressor, which cannot hold delta fixed."""
    x, minimize, delta = np.c_[np.ones(len(p.y)), p.x], scipy.optimize.minimize, p.task.delta or 0

    def value_and_gradient(coef: Array) -> tuple[float, Array]:
        residuals = x @ coef - p.y
        return huber_loss(p, residuals), residuals.clip(-delta, delta) @ x / len(x)

    def fit() -> tuple[Array, Array]:
        coef = minimize(value_and_gradient, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B",
                        tol=p.tolerance).x
        return coef[:1], coef[1:]

    return fit


def irls(p: Problem) -> Fit:
    """The method of MASS::rlm and statsmodels, with a Gram product in place of their QR or SVD."""
    x, delta = np.c_[np.ones(len(p.y)), p.x], p.task.delta or 0

    def fit() -> tuple[Array, Array]:
        weights, last, scaled = np.ones(len(x)), np.inf, np.empty_like(x)
        while True:
            np.multiply(x, np.sqrt(weights)[:, None], out=scaled)
            coef = np.linalg.solve(scaled.T @ scaled, (weights * p.y) @ x)
            residuals = p.y - x @ coef
            loss = huber_loss(p, residuals)
            if last - loss <= (p.tolerance or 1e-8) * loss:
                return coef[:1], coef[1:]
            weights, last = delta / np.maximum(np.abs(residuals), delta), loss

    return fit


def concave_descent(p: Problem) -> Fit:
    source, library = BENCH / "concave_descent.c", SCRATCH / "concave_descent.so"
    if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
        subprocess.run(["gcc", "-O3", "-march=native", "-fopenmp-simd", "-shared", "-fPIC",
                        str(source), "-o", str(library)], check=True)
    solve_path, x = ctypes.CDLL(str(library)).SolvePath, np.asfortranarray(p.x)

    def fit() -> tuple[Array, Array]:
        residuals, coef = p.y - p.y.mean(), np.zeros((len(p.lambdas), x.shape[1]))
        solve_path(x.ctypes, *x.shape, residuals.ctypes, p.lambdas.ctypes, len(p.lambdas),
                   p.task.penalty == "scad", ctypes.c_double(p.task.gamma or 0),
                   ctypes.c_double(p.tolerance or 1e-4), coef.ctypes)
        return p.means(), coef

    return fit


def by_passes(p: Problem, model: Any) -> Fit:
    """For these peers, the request's tolerance is a number of passes."""
    x = p.x.tocsr() if scipy.sparse.issparse(p.x) else np.ascontiguousarray(p.x)
    model.set_params(max_iter=int(p.tolerance or 1), random_state=0)

    def fit() -> tuple[Array, Array]:
        model.fit(x, p.y)
        return model.intercept_, model.coef_

    return fit


def sgd(p: Problem, **settings: object) -> Fit:
    from sklearn.linear_model import SGDClassifier

    return by_passes(p, SGDClassifier("log_loss", penalty=p.task.penalty, alpha=p.lambdas[0],
                                      tol=None, **settings))


def saga(p: Problem) -> Fit:
    from sklearn.linear_model import LogisticRegression

    return by_passes(p, LogisticRegression(solver="saga", C=1 / (len(p.y) * p.lambdas[0]),
                                           l1_ratio=p.task.l1_ratio, tol=0))


PEERS: dict[str, Callable[[Problem], Fit]] = {
    "lars_path": lars_path, "enet_path": enet_path, "ridge_regression": ridge_regression,
    "dgelsd": dgelsd, "L-BFGS-B": lbfgs, "IRLS baseline": irls,
    "descent baseline": concave_descent, "saga": saga, "SGDClassifier": sgd,
    "SGDClassifier, averaged": partial(sgd, average=True),
    "SGDClassifier, invscaling": partial(sgd, learning_rate="invscaling", eta0=0.01)}


def main() -> None:
    if len(sys.argv) == 1:
        print(", ".join(f"{name} {version(name)}"
                        for name in ("scikit-learn", "SciPy", "NumPy", "pandas")))
        return
    warnings.simplefilter("ignore")  # The evaluator judges convergence.
    request = json.loads(Path(sys.argv[1]).read_text())
    task = Task(**request["task"])
    x, y = load(task.input)
    problem = Problem(task, x, y, np.array(request["lambdas"]), request["tolerance"])
    fit = PEERS[request["peer"]](problem)
    print("ready", flush=True)
    for _ in range(3):
        start = time.perf_counter()
        intercept, coef = fit()
        seconds = time.perf_counter() - start
        print(seconds, flush=True)
        if seconds >= request["short_seconds"]:
            break
    np.r_[intercept, coef.ravel()].tofile(request["output"])


if __name__ == "__main__":
    main()
