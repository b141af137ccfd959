"""Fitting Credent to a split, and the scores that the peers get too."""

from functools import cache

import numpy as np
from scipy.stats import sem

from common.timing import timed
from credent import BNNRegressor
from credent._analysis.scores import LEVEL, ValuePredictions


def regressor(seed, effort, **settings):
    return BNNRegressor(effort=effort, progress=False, random_state=seed, **settings)


@cache
def load_libraries():
    """Run a tiny fit, so that no later time includes imports."""
    X = np.random.default_rng(0).random((20, 2))
    return regressor(0, 0.01, n_jobs=1).fit(X, X[:, 0]).diagnostics_


def fit_and_score(split, seed, effort):
    """The fit's seconds, and the test rmse, log_likelihood, crps and coverage."""
    X, y, X_test, y_test = split
    seconds, model = timed(regressor(seed, effort).fit, X, y)
    predictions = ValuePredictions.of(model.predict_dist(X_test), y_test[:, None])
    return predictions.scores(target=0) | {"seconds": seconds}


def interval_score(lower, upper, y):
    """Gneiting and Raftery's (2007), for each row's central interval. Lower is better."""
    missed_by = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return upper - lower + 2 / (1 - LEVEL) * missed_by


def mean_and_error(values, style):
    mean = format(np.mean(values), style)
    return f"{mean} ± {sem(values):{style.lstrip('+')}}" if len(values) > 1 else mean
