"""The estimators, against scikit-learn's own and by its checks."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from nadir import estimators
from python_fixture import FolderTest, regression

X, Y = regression(90, 4)
WEIGHTS = 1 + np.arange(90) % 3
TIGHT = {"tol": 1e-11}
# Every intercept from 1 to 2 is optimal for its data, and its shuffle of the rows picks another.
SEVERAL_OPTIMA = ("QuantileRegressor", "check_sample_weights_invariance", "zeros")


class SameMeaning(FolderTest):
    def assert_same(self, name, y, theirs=None, attributes=("coef_", "intercept_"), **parameters):
        with self.subTest(name, **parameters):
            peer = getattr(svm if "SVC" in name else linear_model, name)(**parameters)
            exact = {"tol": 1e-10, "max_iter": 100_000, **(theirs or {})}
            peer.set_params(**{key: exact[key] for key in exact if key in peer.get_params()})
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                peer.fit(X, y, WEIGHTS)
            for x in (X, sparse.csr_matrix(X)):
                ours = getattr(estimators, name)(**parameters, **TIGHT).fit(x, y, WEIGHTS)
                for attribute in attributes:
                    assert_allclose(getattr(ours, attribute), getattr(peer, attribute), atol=2e-3)
                assert_allclose(ours.score(x, y), peer.score(X, y), atol=1e-3)
                if name != "SVC" or len(set(y)) == 2:
                    for method in ("decision_function", "predict_proba", "predict_log_proba"):
                        if hasattr(ours, method):
                            assert_allclose(getattr(ours, method)(x), getattr(peer, method)(X),
                                            atol=5e-3)

    def test_regressors(self):
        self.assert_same("LinearRegression", Y)
        self.assert_same("LinearRegression", -Y, positive=True, fit_intercept=False)
        self.assert_same("Ridge", Y, alpha=30)
        self.assert_same("Lasso", Y, alpha=0.5)
        self.assert_same("ElasticNet", Y, alpha=0.5, l1_ratio=0.3)
        self.assert_same("PoissonRegressor", np.round(np.abs(Y)), alpha=0.5)
        self.assert_same("QuantileRegressor", Y, {"solver": "highs"}, quantile=0.31, alpha=0.02)

    def test_a_class_of_weight_0_is_deleted(self):
        y = np.digitize(Y, [1, 5])
        for estimator in (estimators.LogisticRegression, estimators.QuantileRegressor):
            weighted = estimator(**TIGHT).fit(X, y, y != 1)
            assert_allclose(weighted.predict(X),
                            estimator(**TIGHT).fit(X[y != 1], y[y != 1]).predict(X), atol=1e-6)

    def test_huber_at_scikit_learns_scale(self):
        peer = linear_model.HuberRegressor(alpha=0, tol=1e-10).fit(X, Y)
        ours = estimators.HuberRegressor(delta=peer.epsilon * peer.scale_, alpha=0, **TIGHT)
        assert_allclose(ours.fit(X, Y).coef_, peer.coef_, atol=1e-3)

    def test_cross_validation(self):
        x, y = np.column_stack([X, regression(90, 20, 1)[0]]), Y
        for name in ("LassoCV", "ElasticNetCV"):
            peer = getattr(linear_model, name)(cv=3, tol=1e-10).fit(x, y)
            ours = getattr(estimators, name)(cv=3, **TIGHT).fit(x, y)
            assert_allclose(ours.alphas_, peer.alphas_)
            assert_allclose(ours.mean_squared_errors_, peer.mse_path_.mean(axis=1), 1e-4)
            assert_allclose([ours.alpha_, *ours.coef_], [peer.alpha_, *peer.coef_], atol=1e-4)
        self.assertRaisesRegex(ValueError, "cv: ", estimators.LassoCV(cv=ShuffleSplit()).fit, x, y)

    def test_classifiers(self):
        for y in (np.where(Y > 3, "b", "a"), np.digitize(Y, [1, 5])):
            self.assert_same("LogisticRegression", y, C=0.3)
            self.assert_same("LogisticRegression", y, {"solver": "saga"}, penalty="elasticnet",
                             l1_ratio=0.4, C=0.1, class_weight={y[0]: 2})
            self.assert_same("LinearSVC", y, C=0.1, fit_intercept=False)
            self.assert_same("SVC", y, kernel="linear", C=0.1)
            kernel = ("support_", "n_support_", "dual_coef_", "intercept_")
            self.assert_same("SVC", y, attributes=kernel, C=2)
            self.assert_same("SVC", y, attributes=kernel, kernel="poly", gamma="auto", coef0=1)


class InScikitLearn(FolderTest):
    def test_a_pipeline_is_searched_in_two_processes_and_pickled(self):
        frame, labels = pd.DataFrame(X, columns=list("abcd")), np.where(Y > 3, "high", "low")
        grid = {"logisticregression__C": [1e-3, 1]}
        ours, theirs = (
            GridSearchCV(make_pipeline(StandardScaler(), module.LogisticRegression()), grid, cv=3,
                         n_jobs=jobs).fit(frame, labels)
            for module, jobs in ((estimators, 2), (linear_model, 1)))
        assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
        assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(frame), theirs.predict(frame))

    def test_an_early_stop_is_a_convergence_warning(self):
        with self.assertWarns(ConvergenceWarning):
            estimators.Lasso(0.01, max_iter=1, options={"algorithm": "ista"}).fit(X, Y)

    def test_check_estimator(self):
        warnings.simplefilter("ignore")
        for name in estimators.__all__:
            estimator = getattr(estimators, name)()
            for check in checks_of(estimator):
                title = check.func.__name__
                # These compare two fits to seven digits, which a gap of 1e-4 does not promise.
                tol = 1e-13 if "SVC" in name and "sample_weight" in title else None
                if (name, title, check.keywords.get("kind")) != SEVERAL_OPTIMA:
                    with self.subTest(name, check=title):
                        check(clone(estimator).set_params(tol=tol))
            with self.subTest(name):
                estimator_checks.check_dataframe_column_names_consistency(name, estimator)


def checks_of(estimator):
    """Those of check_estimator, one by one."""
    if "generate_only" in inspect.signature(estimator_checks.check_estimator).parameters:
        pairs = estimator_checks.check_estimator(estimator, generate_only=True)
    else:
        pairs = estimator_checks.estimator_checks_generator(estimator)
    return [check for _, check in pairs]
