"""The survey's peers: scikit-learn, SciPy and pandas at their defaults, in a forked process."""

import math
import pydoc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import scipy.io
import scipy.sparse.linalg
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from forked import steps_of
from formats import Array
from places import SCRATCH
from stopwatch import Times, least, runs_of
from survey_cases import Case, Peer

FOLDS = 3
READERS = {".csv": pd.read_csv, ".svm": load_svmlight_file,
           ".mtx": lambda path: scipy.io.mmread(path, spmatrix=False).tocsr()}
# A forked process may need this long to get going, which does not count against the peer.
START_SECONDS = 0.1


class Lsqr:
    def fit(self, x: Array, y: Array) -> None:
        self.solution = scipy.sparse.linalg.lsqr(x, y)[0]

    def predict(self, x: Array) -> Array:
        return x @ self.solution


class Autoencoder:
    def __init__(self, **settings: object) -> None:
        self.network = MLPRegressor(**settings)

    def fit(self, x: Array, _: None) -> None:
        self.network.fit(x, x)


def class_named(name: str) -> Any:
    return pydoc.locate(f"sklearn.{name}" if "." in name else f"{__name__}.{name}")


def with_encoder(model: Any, x: Array) -> Any:
    text = make_column_selector(dtype_exclude="number")(x) if isinstance(x, pd.DataFrame) else []
    if not text:
        return model
    return make_pipeline(make_column_transformer((OneHotEncoder(), text), remainder="passthrough"),
                         model)


def estimator(case: Case, peer: Peer, x: Array, tuned: bool) -> Any:
    values = [peer.convert(value, x.shape[0]) for value in case.grid[1]] if case.grid else []
    if tuned and peer.tuner:
        return class_named(peer.tuner)(**peer.settings, **{f"{peer.parameter}s": values}, cv=FOLDS)
    model = class_named(peer.name)(**peer.settings, **{peer.parameter: v for v in values[1:2]})
    return GridSearchCV(model, {peer.parameter: values}, cv=FOLDS) if tuned else model


def fit_and_use(case: Case, model: Any, x: Array, y: Array) -> Iterator[tuple[str, float]]:
    yield from runs_of("solve", lambda: model.fit(x, y))
    file = SCRATCH / "peer.joblib"
    yield from runs_of("save", lambda: joblib.dump(model, file))
    yield from runs_of("load", lambda: joblib.load(file))
    for method in ("predict_proba", "predict", "transform") if case.use else ():
        if hasattr(model, method):
            yield from runs_of("predict", partial(getattr(model, method), x))
            break


def measure(case: Case, x: Array, y: Array, path: Path, caps: Times) -> Times:
    """A solve or a cross-validation that is stopped at its cap has an infinite time."""
    runs = []
    if path.suffix in READERS:
        runs += steps_of(lambda: runs_of("read", partial(READERS[path.suffix], path)), 60)
    if peer := case.peer:
        model = with_encoder(estimator(case, peer, x, tuned=False), x)
        fitted = steps_of(partial(fit_and_use, case, model, x, y), caps["solve"] + START_SECONDS)
        runs += [("solve", math.inf), *fitted]
        if case.grid and fitted:
            tuner = with_encoder(estimator(case, peer, x, tuned=True), x)
            runs += [("cv", math.inf), *steps_of(lambda: runs_of("cv", partial(tuner.fit, x, y)),
                                                 caps["cv"] + START_SECONDS)]
    return least(runs)
