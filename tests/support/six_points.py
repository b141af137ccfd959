"""The textbook's six points, with a N(0, 1) prior and a known noise sd of 0.1."""

import numpy as np

from credent import BNNRegressor

X = np.array([[-2], [-1.8], [-1], [1], [1.8], [2]])
Y = np.array([-2, 1.2224, 4, 4, 1.2224, -2])


def fit_six_points(**settings):
    fixed = {"prior": 1.0, "noise": 0.1, "standardize": False, "n_jobs": 1, "random_state": 0}
    return BNNRegressor(**fixed, **settings).fit(X, Y)
