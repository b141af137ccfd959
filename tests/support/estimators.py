"""Small estimators and tables for tests that must stay quick."""

import numpy as np
import pandas as pd

from credent import BNNClassifier, BNNRegressor

SMALL = {"hidden": [8], "chains": 4, "warmup": 60, "draws": 40, "n_jobs": 1, "random_state": 0}
# For tests of wiring, where the quality of the fit does not matter.
TINY = {**SMALL, "hidden": [3], "chains": 2, "warmup": 10, "draws": 8, "effort": 0.05}


def regressor(**settings):
    return BNNRegressor(**{**SMALL, **settings})


def classifier(**settings):
    return BNNClassifier(**{**SMALL, **settings})


def automatic(**settings):
    """The default model, on a smaller budget."""
    return BNNRegressor(**{"effort": 0.15, "n_jobs": 1, "random_state": 0, **settings})


def wave(n=60, noise=0.1, seed=0):
    """X (n, 1) on (−2, 2), and y = sin 2x plus noise."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 1))
    return X, np.sin(2 * X[:, 0]) + rng.normal(0, noise, n)


def alloys(n=80, seed=0):
    """A frame with every kind of column, and a strength that depends on its first two."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "heat": rng.uniform(300, 900, n),
            "metal": rng.choice(["copper", "tin", "zinc"], n),
            "annealed": rng.random(n) < 0.5,
            "grain": np.where(np.arange(n) % 7 == 0, np.nan, rng.random(n)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D"),
        }
    )
    strength = X["heat"] / 10 + 20 * (X["metal"] == "zinc") + rng.normal(0, 2, n)
    return X, strength.rename("strength")


def rmse(predicted, truth):
    return np.sqrt(np.mean((np.asarray(predicted) - np.asarray(truth)) ** 2))


def coverage(model, X, y):
    lower, upper = model.predict_dist(X).interval(0.9)
    return np.mean((lower <= y) & (y <= upper))
