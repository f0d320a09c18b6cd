"""Fits from Python, upload included, against a peer's call on data in its own process."""

import os
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from sklearn import linear_model
from threadpoolctl import threadpool_limits

import peers
from evaluator import Evaluator
from formats import load
from kernel_svm import PEER, KernelRace
from ours import TIME_LIMIT, Failure
from places import BENCH, BIN, CORES
from result import Comparison, Result, seconds
from service import running_server
from workloads import Workload

sys.path.append(str(BENCH.parent / "client" / "python"))
os.environ["NADIR_SERVER_PROGRAM"] = str(BIN / "nadir-server")
import nadir  # noqa: E402
from nadir import estimators  # noqa: E402


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def compare(workload: Workload, fit: Callable[[str], Any], objective: Callable[[Any], Any],
            peer: str, peer_seconds: float, peer_objective: Any) -> Result:
    """`fit` takes a server's address. Each server's time is the better of two fits."""
    with running_server() as server:
        durable = min(timed(lambda: fit(server.address))[0] for _ in range(2))
    private, fitted = min((timed(lambda: fit("private")) for _ in range(2)), key=lambda t: t[0])
    ours = objective(fitted)
    best = np.minimum(ours, peer_objective)
    errors = [float(np.max(value / best - 1)) for value in (ours, peer_objective)]
    if errors[0] > workload.accuracy:
        raise Failure(f"Nadir's error is {errors[0]:.1e}")
    return {"From Python at default settings, upload included, against the peer in its process": {
        "data": workload.title, "peer": peer,
        "errors (Nadir, peer)": "{:.0e}, {:.0e}".format(*errors),
        "on a durable server over TCP": f"{seconds(durable)}, {peer_seconds / durable:.2f}x",
        **Comparison(private, peer_seconds).cells(workload.target or 1)}}


def lasso_path(workload: Workload) -> Result:
    evaluator = Evaluator(workload.task)
    theirs = peers.solve("lars_path", evaluator, None, TIME_LIMIT)
    assert theirs is not None

    def fit(address: str) -> Any:
        with nadir.Client(address) as client:
            model = client.solve("lasso", evaluator.x, evaluator.y, lambda_=evaluator.lambdas,
                                 no_standardize=True, progress=False)
            return evaluator.answer(model["intercept"], model["coef"])

    return compare(workload, fit, lambda answer: evaluator.score(answer).objective, "lars_path",
                   theirs.fit, evaluator.score(theirs.answer).objective)


def sparse_logistic(workload: Workload) -> Result:
    """Without an intercept, which LIBLINEAR would penalise."""
    x, y = load(workload.task.input)
    x = x.tocsr()
    settings: dict[str, Any] = {"C": 1, "l1_ratio": 1, "fit_intercept": False}

    def objective(fitted: Any) -> Any:
        coef = fitted.coef_[0]
        return np.logaddexp(0, (1 - 2 * y) * (x @ coef)).sum() + np.abs(coef).sum()

    with threadpool_limits(CORES):
        time_taken, theirs = timed(
            lambda: linear_model.LogisticRegression(solver="liblinear", **settings).fit(x, y))
    return compare(
        workload,
        lambda address: estimators.LogisticRegression(server=address, **settings).fit(x, y),
        objective, "scikit-learn's LIBLINEAR", time_taken, objective(theirs))


def rbf_svm(workload: Workload) -> Result:
    race = KernelRace(workload)
    theirs = race.trial(PEER, 3)
    assert theirs.score is not None
    return compare(
        workload,
        lambda address: estimators.SVC(C=race.c, gamma=race.gamma, server=address).fit(
            race.x, race.signs),
        lambda svc: race.score(svc.support_, svc.dual_coef_[0], svc.intercept_).objective,
        PEER, theirs.seconds, theirs.score.objective)


def latency(workload: Workload) -> Result:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 10))
    y = x[:, 0] + rng.normal(size=100)

    def typical(call: Callable[[], Any], times: int = 100) -> str:
        return seconds(median(timed(call)[0] for _ in range(times)))

    def first_fit() -> None:
        with nadir.Client("private") as client:
            client.solve("lasso", x, y, lambda_=0.1)

    ours, theirs = estimators.Lasso(0.1, server="private"), linear_model.Lasso(0.1)
    return {"The latency of `Lasso` from Python, against scikit-learn's": {
        "data": workload.title,
        "a private server's start, first fit and end": typical(first_fit, 5),
        "fit": typical(lambda: ours.fit(x, y)), "its fit": typical(lambda: theirs.fit(x, y)),
        "predict": typical(lambda: ours.predict(x)),
        "its predict": typical(lambda: theirs.predict(x))}}
