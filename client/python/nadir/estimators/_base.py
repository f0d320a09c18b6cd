"""What all estimators share. A dataclass's fields are an estimator's parameters."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, validation

from nadir.client import shared_client
from nadir.errors import StoppedEarly
from nadir.job import checked
from nadir.model import Model
from nadir.records import Array, Table


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(BaseEstimator):
    """`options` are further ones of `Client.solve`, and `server` is a Client's address."""

    fit_intercept: bool = True
    tol: float | None = None
    max_iter: int | None = None
    warm_start: bool = False
    random_state: Any = None
    verbose: int = 0
    server: str | None = None
    options: dict[str, Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, *data: Any, **checks: Any) -> Any:
        if hasattr(validation, "validate_data"):  # From scikit-learn 1.6.
            return validation.validate_data(self, *data, accept_sparse="csr", **checks)
        return self._validate_data(*data, accept_sparse="csr", **checks)

    def _solve(self, problem: str, X: Any, y: Array, weights: Array | None,
               **options: Any) -> Model:
        seed = self.random_state
        if seed is not None and not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        options |= {
            "weights": weights, "no_intercept": not self.fit_intercept, "tol": self.tol,
            "max_iterations": None if self.max_iter == -1 else self.max_iter, "seed": seed,
            "warm_start": getattr(self, "model_", None) if self.warm_start else None,
            "progress": bool(self.verbose), **(self.options or {})}
        model = shared_client(self.server)._solve(problem, X, y, **options)
        self.model_ = checked(model, NotConverged)
        self.gap_ = self.model_.gap
        self.n_iter_ = max(self.model_.summary.iterations, 1)
        return self.model_

    def _table(self, X: Any, **options: Any) -> Table:
        validation.check_is_fitted(self, "model_")
        self.model_._client = shared_client(self.server)
        return self.model_.predict_table(self._validated(X, reset=False), **options)


class NotConverged(StoppedEarly, ConvergenceWarning):
    """So that filters for scikit-learn's warning apply."""


def weights_of(sample_weight: Any, X: Any) -> Array | None:
    if sample_weight is None:
        return None
    return validation._check_sample_weight(sample_weight, X, dtype=np.float64)


def total_of(weights: Array | None, X: Any) -> float:
    """What turns scikit-learn's sums over the rows into means. The server refuses bad weights."""
    total: float = X.shape[0] if weights is None else float(weights.sum())
    return total if total > 0 else 1


def checked_number(name: str, value: Any, *, may_be_zero: bool = False) -> float:
    """For a parameter that the server sees only in another's guise."""
    if isinstance(value, numbers.Real) and (float(value) > 0 or (may_be_zero and value == 0)):
        return float(value)
    raise ValueError(f"{name}: must be {'0 or more' if may_be_zero else 'above 0'}, not {value!r}")


def chosen(name: str, value: Any, choices: dict[Any, Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name}: must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]
