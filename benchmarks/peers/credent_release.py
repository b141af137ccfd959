"""The scores of whichever Credent this Python has, by its public names alone.

Usage: python credent_release.py PROBLEM.npz RESULT.npz

The problem holds Parquet frames of inputs, `y`, `y_test` and a `seed`.
"""

import io
import sys
import time
from functools import cache

import numpy as np
import pandas as pd

from credent import BNNClassifier, BNNRegressor


def scores(X, y, X_test, y_test, seed, effort=1.0):
    """Whole-number targets are classes. The seconds are of the fit, verdict and prediction."""
    start, are_classes = time.process_time(), y.dtype.kind == "i"
    estimator = BNNClassifier if are_classes else BNNRegressor
    model = estimator(effort=effort, n_jobs=1, progress=False, random_state=seed).fit(X, y)
    found = {"ok": model.diagnostics_.ok}
    if are_classes:
        chances = model.predict_proba(X_test)[np.arange(len(y_test)), y_test]
        found["log_loss"] = -np.log(np.maximum(chances, 1e-6)).mean()
        return found | {"seconds": time.process_time() - start}
    dist = model.predict_dist(X_test)
    lower, upper = dist.interval(0.9)
    found["seconds"] = time.process_time() - start
    covered = (lower <= y_test) & (y_test <= upper)
    return found | {"crps": dist.crps(y_test).mean(), "coverage": covered.mean()}


@cache
def load_libraries():
    """By a tiny fit, so that imports are timed on neither side."""
    X, y = (np.random.default_rng(0).random(shape) for shape in ((20, 2), 20))
    scores(X, y, X, y, seed=0, effort=0.01)


if __name__ == "__main__":
    load_libraries()
    problem = np.load(sys.argv[1])
    X, X_test = (pd.read_parquet(io.BytesIO(problem[name].tobytes())) for name in ("X", "X_test"))
    np.savez(
        sys.argv[2], **scores(X, problem["y"], X_test, problem["y_test"], int(problem["seed"]))
    )
