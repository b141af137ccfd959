"""Further fits that a campaign makes beside the user's, each with an encoding of its own."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._data.encoding import Rows, Task
from credent._data.measurements import Measurements
from credent._data.regression import Regression
from credent._data.statement import Statement
from credent._fitting.continuing import Start
from credent._fitting.fit import Fit
from credent._fitting.steps import fit_rows
from credent._inference.settings import DEFAULTS, Settings
from credent._types import Array


def fit_one_target(fit: Fit, X: pd.DataFrame, target: int) -> Fit:
    """Fit one target alone, on the rows that have it. `X` holds the inputs that `fit` was given."""
    problem, stated = fit.problem, Statement.of(SimpleNamespace(**fit.parameters))
    if not isinstance(stated.noise, str):
        stated = replace(stated, noise=[stated.noise[target % len(stated.noise)]])
    rows = np.flatnonzero(~np.isnan(problem.data.targets[:, target]))
    data, targets = problem.data[rows].of_target(target), cast(Measurements, problem.targets)
    observed = targets.of_target(target).decode(data)
    observed = replace(observed, weights=None if data.weights is None else data.weights[:, 0])
    groups = cast(Array, problem.clusters)[rows] if problem.has_groups else None
    table = Rows(X.iloc[problem.positions[rows]], observed, groups)
    return _fit(table, lambda settings: Regression(settings, stated), fit.parameters)


def quick_fit(fit: Fit, table: Rows, task_of: Callable[[Settings], Task]) -> Fit:
    """Fit the default model to other rows, with little effort and the same kinds of column."""
    parameters = DEFAULTS | {"effort": 0.25, "progress": False, "random_state": fit.seed}
    parameters["columns"] = fit.parameters.get("columns")
    parameters["n_jobs"] = fit.parameters.get("n_jobs", DEFAULTS["n_jobs"])
    return _fit(table, task_of, parameters)


def _fit(table: Rows, task_of: Callable[[Settings], Task], parameters: dict[str, Any]) -> Fit:
    start = Start.find(table, parameters, task_of, None, None)
    return fit_rows(table, start, start.job())
