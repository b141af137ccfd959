"""Bagged CatBoost, as its makers recommend.

Usage: python regressors.py PROBLEM.npz RESULT.npz PEER ...

For each peer and split i, the result has "PEER mean i" and "PEER sd i", as (row, component) of a
mixture of normals, and "PEER seconds i" of processor time. Whole-number targets are classes, and
give "PEER chances i".
"""

import sys
import time
import warnings

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold


def catboost(X, y, X_test):
    """Five fold models, averaged, with the spread of their out-of-fold errors."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    settings = {"iterations": 1000, "learning_rate": 0.06, "border_count": 64, "thread_count": 1}
    settings |= {"early_stopping_rounds": 50, "verbose": False, "allow_writing_files": False}
    are_classes, predictions, errors = y.dtype.kind == "i", [], []
    folds = (StratifiedKFold if are_classes else KFold)(5, shuffle=True, random_state=0)
    for fit, held in folds.split(X, y):
        model = (CatBoostClassifier if are_classes else CatBoostRegressor)(**settings)
        model.fit(X[fit], y[fit], eval_set=(X[held], y[held]))
        predictions.append((model.predict_proba if are_classes else model.predict)(X_test))
        errors.append(y[held] - model.predict(X[held]).ravel())
    if are_classes:
        return {"chances": np.mean(predictions, axis=0)}
    sd = np.sqrt(np.mean(np.concatenate(errors) ** 2))
    return {"mean": np.mean(predictions, axis=0)[:, None], "sd": np.array([[sd]])}


warnings.simplefilter("ignore")
problem_path, result_path, *names = sys.argv[1:]
problem, result = np.load(problem_path), {}
for name in names:
    peer = {"CatBoost": catboost}[name]
    peer(*(np.random.default_rng(0).random(shape) for shape in ((20, 2), 20, (2, 2))))  # imports
    for i in range(problem["splits"]):
        start = time.process_time()
        found = peer(problem[f"X{i}"], problem[f"y{i}"], problem[f"X_test{i}"])
        found["seconds"] = time.process_time() - start
        result |= {f"{name} {part} {i}": value for part, value in found.items()}
np.savez(result_path, **result)
