"""The client of Nadir, an optimization service for machine learning.

    model = nadir.Client().solve("lasso", X, y, cv=5)
    model.status, model.gap, model.coef, model.predict(X)

`nadir.estimators` has the same for scikit-learn.
"""

from nadir.client import Client
from nadir.errors import (AlreadyExists, Error, FailedPrecondition, Interrupted, InvalidArgument,
                          NadirWarning, NoOptimum, NotFound, ResourceExhausted, StoppedEarly,
                          Timeout, Unauthenticated, Unavailable)
from nadir.job import Dataset, Job
from nadir.model import Model
from nadir.records import Problem, Progress, Summary, Table

__all__ = ["AlreadyExists", "Client", "Dataset", "Error", "FailedPrecondition", "Interrupted",
           "InvalidArgument", "Job", "Model", "NadirWarning", "NoOptimum", "NotFound", "Problem",
           "Progress", "ResourceExhausted", "StoppedEarly", "Summary", "Table", "Timeout",
           "Unauthenticated", "Unavailable"]
