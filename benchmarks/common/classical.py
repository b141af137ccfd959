"""Classical regressions for counts, lifetimes and ratings, by maximum likelihood.

Each gives the log-likelihood of every test row. A unit Gaussian prior on the standardised slopes
keeps a fold from diverging on a level that it barely saw.
"""

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit


def negative_binomial(X, y, X_test, y_test, exposure=1.0, test_exposure=1.0):
    def score(linear, own, counts, amount):
        size, mean = np.exp(min(own[0], 15)), amount * np.exp(linear)
        return stats.nbinom.logpmf(counts, size, size / (size + mean))

    start = np.log(np.mean(y) / np.mean(exposure))
    return _fit(score, start, [1.0], X, (y, exposure), X_test, (y_test, test_exposure))


def accelerated_failure(X, y, X_test, y_test, censored, test_censored, weibull):
    """With a Weibull or a lognormal life."""
    shape = stats.gumbel_l if weibull else stats.norm

    def score(linear, own, life, ran_out):
        z = (np.log(life) - linear) / np.exp(own[0])
        return np.where(ran_out, shape.logsf(z), shape.logpdf(z) - own[0] - np.log(life))

    return _fit(score, np.log(y).mean(), [0.0], X, (y, censored), X_test, (y_test, test_censored))


def proportional_odds(X, y, X_test, y_test):
    def score(linear, own, classes):
        cutpoints = np.array([-np.inf, 0, *np.cumsum(np.exp(own)), np.inf])
        return np.log(expit(cutpoints[classes + 1] - linear) - expit(cutpoints[classes] - linear))

    return _fit(score, 0.0, np.zeros(y.max() - 1), X, (y,), X_test, (y_test,))


def _fit(score, intercept, own, X, seen, X_test, unseen):
    n = X.shape[1]

    def rows(parameters, inputs, observed):
        return score(inputs @ parameters[:n] + parameters[n], parameters[n + 1 :], *observed)

    def loss(parameters):
        return (parameters[:n] @ parameters[:n] / 2 - rows(parameters, X, seen).sum()) / len(X)

    with np.errstate(all="ignore"):
        best = minimize(loss, np.concatenate([np.zeros(n), [intercept], own]))
    return rows(best.x, X_test, unseen)
