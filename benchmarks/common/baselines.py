"""The peers that scikit-learn can supply. Each takes training rows and the rows to predict."""

import math
import warnings

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, train_test_split

from common.scoring import interval_score
from credent._analysis.scores import LEVEL

GP_TUNING_ROWS = 500


def tuned_kernel(process, X, y):
    # A length at its bound is how a process ignores an input, and no fault.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return process.fit(X, y).kernel_


def gaussian_process(X, y, X_test):
    """Mean and sd under constant × Matérn 5/2, with a length per input, plus white noise.

    The kernel is tuned on at most GP_TUNING_ROWS rows, and then conditioned on all of them.
    """
    # Lengths start near the distance between rows, where the evidence is not flat.
    lengths = np.full(X.shape[1], math.sqrt(X.var(axis=0).sum()))
    kernel = ConstantKernel() * Matern(lengths, (1e-2, 1e4), nu=2.5) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, normalize_y=True)
    rows = np.random.default_rng(0).permutation(len(X))[:GP_TUNING_ROWS]
    process.set_params(kernel=tuned_kernel(process, X[rows], y[rows]), optimizer=None)
    return process.fit(X, y).predict(X_test, return_std=True)


def conformal_boosting(X, y, X_test):
    """The ends of central intervals, calibrated on a quarter of the rows.

    They widen either boosted quantiles (Romano, Patterson and Candès 2019) or a boosted mean,
    whichever has the better interval score on the calibration rows.
    """
    X, X_held, y, y_held = train_test_split(X, y, test_size=0.25, random_state=0)
    rank = math.ceil((len(y_held) + 1) * LEVEL) - 1

    def boost(**loss):
        trees = {"n_estimators": 300, "max_depth": 4, "min_samples_leaf": 5, "max_features": 0.5}
        model = GradientBoostingRegressor(**trees, **loss, learning_rate=0.07, random_state=0)
        return model.fit(X, y)

    def calibrate(*models):
        lower, upper = (model.predict(X_held) for model in models)
        margin = np.sort(np.maximum(lower - y_held, y_held - upper))[rank]
        score = interval_score(lower - margin, upper + margin, y_held).mean()
        return score, (models[0].predict(X_test) - margin, models[1].predict(X_test) + margin)

    quantiles = [boost(loss="quantile", alpha=(1 + side * LEVEL) / 2) for side in (-1, 1)]
    mean = boost()
    return min(calibrate(*quantiles), calibrate(mean, mean), key=lambda pair: pair[0])[1]


def logistic_regression(X, y, X_test):
    """Probabilities (row, class), with the penalty chosen by cross-validated log loss."""
    penalties = {"C": np.logspace(-2, 3, 11)}
    # With the labels given, a rare class may be absent from an inner fold.
    scorer = make_scorer(
        log_loss, greater_is_better=False, response_method="predict_proba", labels=np.unique(y)
    )
    search = GridSearchCV(LogisticRegression(max_iter=5000), penalties, scoring=scorer)
    return search.fit(X, y).predict_proba(X_test)


def random_forest(X, y, X_test):
    """Probabilities (row, class), with the size of a leaf chosen by out-of-bag log loss."""
    forests = [
        RandomForestClassifier(300, min_samples_leaf=leaf, oob_score=True, random_state=0).fit(X, y)
        for leaf in (1, 3, 8)
    ]
    best = min(forests, key=lambda forest: log_loss(y, forest.oob_decision_function_))
    return best.predict_proba(X_test)
