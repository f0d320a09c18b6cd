"""Times oneDAL's RBF SVM in single precision, in an environment of its own: see kernel_svm.py."""

import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse
from sklearnex.svm import SVC

from formats import load


def main() -> None:
    path, output, c, gamma, tolerance = sys.argv[1:]
    x, y = load(Path(path))
    # It is faster on dense rows than on these sparse ones.
    x = np.ascontiguousarray(x.toarray() if scipy.sparse.issparse(x) else x, np.float32)
    SVC().fit(x[:500], y[:500])  # Loads the library and starts its threads.
    start = time.perf_counter()
    model = SVC(C=float(c), gamma=float(gamma), tol=float(tolerance), cache_size=4096).fit(x, y)
    fitted = time.perf_counter()
    model.predict(x)
    np.savez(output, fit=fitted - start, predict=time.perf_counter() - fitted,
             support=model.support_, dual_coef=model.dual_coef_[0], intercept=model.intercept_)


if __name__ == "__main__":
    main()
