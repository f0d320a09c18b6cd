"""Linear regressors."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import d2_tweedie_score
from sklearn.model_selection import check_cv

from nadir.estimators._base import Estimator, checked_number, total_of, weights_of
from nadir.records import Array

Self = TypeVar("Self", bound="Regressor")
Settings = tuple[str, dict[str, Any]]  # A problem, and its options.


@dataclass(eq=False, repr=False, kw_only=True)
class Regressor(RegressorMixin, Estimator):
    positive: bool = False

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._validated(X, y, y_numeric=True)
        weights = weights_of(sample_weight, X)
        problem, options = self._settings(X, y, weights)
        model = self._solve(problem, X, y, weights, no_standardize=True,
                            lower=0 if self.positive else None, **options)
        self.coef_, self.intercept_ = model.coef.copy(), model.intercept
        return self

    def predict(self, X: Any) -> Array:
        return self._table(X)["prediction"]

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        raise NotImplementedError


def _alpha(value: Any) -> float:
    return checked_number("alpha", value, may_be_zero=True)


class LinearRegression(Regressor):
    """Least squares."""

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "least-squares", {}


@dataclass(eq=False, repr=False)
class Ridge(Regressor):
    """Minimises sum_i w_i (y_i - z_i)^2 + alpha |coef|^2."""

    alpha: float = 1.0

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "ridge", {"lambda_": _alpha(self.alpha) / total_of(weights, X)}


@dataclass(eq=False, repr=False)
class Lasso(Regressor):
    """Minimises mean (y - z)^2 / 2 + alpha |coef|_1."""

    alpha: float = 1.0

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "lasso", {"lambda_": _alpha(self.alpha)}


@dataclass(eq=False, repr=False)
class ElasticNet(Regressor):
    """The lasso, with the penalty l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2."""

    alpha: float = 1.0
    _: KW_ONLY
    l1_ratio: float = 0.5

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "elastic-net", {"lambda_": _alpha(self.alpha), "l1_ratio": self.l1_ratio}


@dataclass(eq=False, repr=False, kw_only=True)
class LassoCV(Regressor):
    """Chooses alpha in one job. `alphas` lists the values, or gives their number."""

    eps: float = 1e-3
    alphas: Any = 100
    cv: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "LassoCV":
        super().fit(X, y, sample_weight)
        self.alpha_ = self.model_.quantities["lambda"]
        self.alphas_, self.mean_squared_errors_ = self.model_["lambda"], self.model_["cv_mean"]
        return self

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        folds, times_held_out = np.zeros(len(y)), np.zeros(len(y), int)
        is_partition = True
        for fold, (train, test) in enumerate(check_cv(self.cv).split(X, y)):
            folds[test] = fold
            times_held_out[test] += 1
            is_partition &= len(train) + len(test) == len(y)
        if not is_partition or (times_held_out != 1).any():
            raise ValueError("cv: must hold each row out once and train on all others, as KFold "
                             "does; use GridSearchCV for other splits")
        path = ({"lambda_": self.alphas} if np.iterable(self.alphas)
                else {"path": self.alphas, "lambda_min_ratio": self.eps})
        return "lasso", {"cv_folds": folds, "cv_measure": "mse", **path}


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNetCV(LassoCV):
    """The same for the elastic net, at one l1_ratio."""

    l1_ratio: float = 0.5

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "elastic-net", {**super()._settings(X, y, weights)[1], "l1_ratio": self.l1_ratio}


@dataclass(eq=False, repr=False, kw_only=True)
class QuantileRegressor(Regressor):
    """Minimises the mean pinball loss + alpha |coef|_1."""

    quantile: float = 0.5
    alpha: float = 1.0

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "quantile", {"tau": self.quantile, "penalty": "l1", "lambda_": _alpha(self.alpha)}

    def _more_tags(self) -> dict[str, bool]:
        return {"poor_score": True}  # The default alpha, scikit-learn's, leaves an empty model.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class HuberRegressor(Regressor):
    """Minimises sum_i w_i huber(y_i - z_i) + alpha |coef|^2 / 2.

    The loss turns linear at `delta`, by default 1.345 robust standard deviations of the residuals.
    """

    delta: float | None = None
    alpha: float = 0.0001

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "huber", {"delta": self.delta, "penalty": "l2",
                         "lambda_": _alpha(self.alpha) / total_of(weights, X)}


@dataclass(eq=False, repr=False, kw_only=True)
class PoissonRegressor(Regressor):
    """Minimises half the mean Poisson deviance + alpha |coef|^2 / 2."""

    alpha: float = 1.0

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the deviance that is explained, as in scikit-learn."""
        return float(d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=1))

    def _settings(self, X: Any, y: Array, weights: Array | None) -> Settings:
        return "poisson", {"penalty": "l2", "lambda_": _alpha(self.alpha)}

    def _more_tags(self) -> dict[str, bool]:
        return {"requires_positive_y": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
