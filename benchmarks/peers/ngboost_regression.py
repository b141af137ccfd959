"""NGBoost's normal predictions, for tables.py.

Usage: python ngboost_regression.py PROBLEM.npz RESULT.npz

As in its paper, a fifth of the rows chooses the number of stages, and then all rows are fitted.
The paper's learning rate is 0.01; this one needs a quarter of the stages.
"""

import sys

import numpy as np
from ngboost import NGBRegressor
from sklearn.model_selection import train_test_split

SETTINGS = {"learning_rate": 0.04, "verbose": False, "random_state": 0}


def fit_and_predict(X, y, X_test):
    """Means and sds (2, row)."""
    offset, scale = y.mean(), y.std()
    y = (y - offset) / scale
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=0)
    trial = NGBRegressor(n_estimators=1000, **SETTINGS)
    trial.fit(X_fit, y_fit, X_val=X_held, Y_val=y_held, early_stopping_rounds=25)
    model = NGBRegressor(n_estimators=trial.best_val_loss_itr + 1, **SETTINGS).fit(X, y)
    normal = model.pred_dist(X_test).params
    return offset + scale * normal["loc"], scale * normal["scale"]


problem_path, result_path = sys.argv[1:]
problem = np.load(problem_path)
folds = [
    fit_and_predict(problem[f"X{i}"], problem[f"y{i}"], problem[f"X_test{i}"])
    for i in range(problem["splits"])
]
mean, sd = np.hstack(folds)
np.savez(result_path, mean=mean, sd=sd)
