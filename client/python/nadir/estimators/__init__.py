"""Nadir's linear models and SVMs as scikit-learn estimators.

Parameters mean what they do in scikit-learn, but for `tol`, which is a relative duality gap.
"""

from nadir.estimators._classifiers import SVC, LinearSVC, LogisticRegression
from nadir.estimators._regressors import (ElasticNet, ElasticNetCV, HuberRegressor, Lasso, LassoCV,
                                          LinearRegression, PoissonRegressor, QuantileRegressor,
                                          Ridge)

__all__ = ["ElasticNet", "ElasticNetCV", "HuberRegressor", "Lasso", "LassoCV", "LinearRegression",
           "LinearSVC", "LogisticRegression", "PoissonRegressor", "QuantileRegressor", "Ridge",
           "SVC"]
