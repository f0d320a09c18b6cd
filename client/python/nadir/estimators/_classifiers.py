"""Logistic regression and support vector machines."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse, special
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from nadir.estimators._base import Estimator, checked_number, chosen, total_of, weights_of
from nadir.model import Model
from nadir.records import Array

Self = TypeVar("Self", bound="Classifier")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, Estimator):
    """The server's labels are positions in `classes_`, as if rows of weight 0 were deleted."""

    C: float = 1.0
    class_weight: Any = None

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._validated(X, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        weights = weights_of(sample_weight, X)
        is_balanced = self.class_weight == "balanced"
        if self.class_weight is not None and not is_balanced:
            factors = compute_class_weight(self.class_weight, classes=classes, y=y)[codes]
            weights = factors if weights is None else factors * weights
        kept = np.flatnonzero(np.bincount(codes, weights))
        codes = np.searchsorted(kept, codes)
        problem, options = self._settings(X, len(kept), total_of(weights, X))
        model = self._solve(problem, X, codes, weights, categorical="y",
                            class_weight="balanced" if is_balanced else None, **options)
        self.classes_ = classes[kept]
        self._describe(model, X, codes)
        return self

    def predict(self, X: Any) -> Array:
        codes = self._table(X)["prediction"]
        return self.classes_[codes]

    def decision_function(self, X: Any) -> Array:
        scores = self._columns(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _columns(self, X: Any, **options: Any) -> Array:
        return np.column_stack(list(self._table(X, **options).values())[1:])

    def _settings(self, X: Any, classes: int, total_weight: float) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def _describe(self, model: Model, X: Any, codes: Array) -> None:
        self.coef_ = np.array(model.coef, ndmin=2)
        self.intercept_ = np.array(model.intercept, ndmin=1)


@dataclass(eq=False, repr=False)
class LogisticRegression(Classifier):
    """Minimises C sum_i w_i log-loss_i + l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2.

    `penalty` "l1", "l2" or None overrules l1_ratio. More than two classes are multinomial.
    """

    penalty: str | None = "elasticnet"
    _: KW_ONLY
    l1_ratio: float | None = 0.0

    def predict_proba(self, X: Any) -> Array:
        return self._columns(X)

    def predict_log_proba(self, X: Any) -> Array:
        scores = self._columns(X, decision=True)
        if len(self.classes_) == 2:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return special.log_softmax(scores, axis=1)

    def decision_function(self, X: Any) -> Array:
        scores = self._columns(X, decision=True)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _settings(self, X: Any, classes: int, total_weight: float) -> tuple[str, dict[str, Any]]:
        ratio = chosen("penalty", self.penalty,
                       {"elasticnet": self.l1_ratio or 0, "l1": 1, "l2": 0, None: 0})
        strength = 0 if self.penalty is None else 1 / (checked_number("C", self.C) * total_weight)
        penalty = {0: "l2", 1: "l1"}.get(ratio, "elastic-net")
        return "multinomial" if classes > 2 else "logistic", {
            "no_standardize": True, "penalty": penalty, "lambda_": strength,
            "l1_ratio": ratio if penalty == "elastic-net" else None}


@dataclass(eq=False, repr=False)
class LinearSVC(Classifier):
    """A linear SVM for each class against the rest. The intercept is not penalised."""

    penalty: str = "l2"
    loss: str = "squared_hinge"

    def _settings(self, X: Any, classes: int, total_weight: float) -> tuple[str, dict[str, Any]]:
        squared = chosen("loss", self.loss, {"hinge": False, "squared_hinge": True})
        return "svm", {"C": checked_number("C", self.C), "penalty": self.penalty,
                       "squared": squared}


@dataclass(eq=False, repr=False, kw_only=True)
class SVC(Classifier):
    """An SVM with a model for each pair of classes. Of more than two, the scores are votes."""

    kernel: str = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    cache_size: float | None = None

    def _settings(self, X: Any, classes: int, total_weight: float) -> tuple[str, dict[str, Any]]:
        options = {"C": checked_number("C", self.C), "kernel": self.kernel,
                   "multiclass": "one-vs-one" if classes > 2 else None}
        if self.kernel != "linear":
            options |= {"gamma": self._gamma(X), "cache_size": self.cache_size}
        if self.kernel == "poly":
            options |= {"degree": self.degree, "coef0": self.coef0}
        return "svm", options

    def _gamma(self, X: Any) -> float:
        if not isinstance(self.gamma, str):
            return checked_number("gamma", self.gamma)
        variance = 1.0
        if chosen("gamma", self.gamma, {"scale": True, "auto": False}):
            variance = (X.astype(float).power(2).mean() - X.mean(dtype=float) ** 2
                        if sparse.issparse(X) else X.var(dtype=float))
        return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0

    def _describe(self, model: Model, X: Any, codes: Array) -> None:
        """In scikit-learn's layout, where the first class of a pair is positive among many."""
        classes = len(self.classes_)
        sign = 1 if classes == 2 else -1
        self.intercept_ = sign * np.array(model.intercept, ndmin=1)
        for name in ("coef_", "support_", "support_vectors_", "n_support_", "dual_coef_"):
            self.__dict__.pop(name, None)
        if self.kernel == "linear":
            self.coef_ = sign * np.array(model.coef, ndmin=2)
            return
        support = model["support"].astype(np.int32)
        order = np.argsort(codes[support], kind="stable")
        self.support_ = support[order]
        self.support_vectors_ = X[self.support_]
        owners = codes[self.support_]
        self.n_support_ = np.bincount(owners, minlength=classes).astype(np.int32)
        self.dual_coef_ = np.zeros((classes - 1, len(support)))
        duals = sign * np.array(model["dual_coef"], ndmin=2)[:, order]
        for first, second, dual in zip(*np.triu_indices(classes, 1), duals):
            self.dual_coef_[second - 1, owners == first] = dual[owners == first]
            self.dual_coef_[first, owners == second] = dual[owners == second]
