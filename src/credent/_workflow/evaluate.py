"""Cross-validating a model on a table."""

import pandas as pd

from credent._data.curves import find_curves
from credent._estimators import validation
from credent._io.tables.table import Table
from credent._messages import reworded
from credent._workflow.compute import computing
from credent._workflow.interface import PYTHON, Interface, public_function
from credent._workflow.requests import EvaluateRequest
from credent._workflow.training import build_estimator, training_rows


@public_function(EvaluateRequest)
def evaluate(request: EvaluateRequest) -> pd.DataFrame:
    """Cross-validate the model beside a linear model, as `credent evaluate` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    data frame indexed by (target, model)
        The models are "credent" and "linear". The columns are `rmse`, `log_likelihood`, `crps` and
        `coverage` (of 90% intervals), or for classes `accuracy` and `log_loss`. A positive target
        on a log scale also has `error_factor`, which suits it better than `rmse`. `attrs` holds the
        `task`, the numbers of `rows` and `folds`, and `notes` on how the table was read.

    Examples
    --------
    >>> import credent
    >>> runs = credent.Space({"heat": (100, 200)}).sample(30)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> scores = credent.evaluate(runs, target="yield", folds=3, effort=0.1, seed=0)
    >>> scores.loc["yield", "rmse"].idxmin()
    'credent'
    """
    return run_evaluate(request)


def run_evaluate(request: EvaluateRequest, interface: Interface = PYTHON) -> pd.DataFrame:
    training = training_rows(Table(request.table, request), request)
    estimator = build_estimator(training, request)
    interface.table_read(training)
    with computing(request.jobs, request.scheduler):
        scores = validation.evaluate(
            estimator,
            training.X,
            training.y,
            groups=training.groups,
            folds=request.folds,
            seed=request.seed or 0,
            **training.fields,
        )
    rows = {(target, name): each for target in scores for name, each in scores[target].items()}
    frame = pd.DataFrame.from_dict(rows, "index").rename_axis(["target", "model"])
    frame.attrs = {
        "task": training.task,
        "rows": len(training.X),
        "folds": request.folds,
        "notes": [reworded(note, interface.wording) for note in training.notes],
    }
    return frame


def with_curves_joined(by_target: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Replace the scores of a curve's points by their medians, and their mean coverage."""
    names, joined = list(by_target), dict(by_target)
    for curve in find_curves(names):
        points = pd.concat([joined.pop(names[i]) for i in curve.targets])
        by_model = points.dropna(axis="columns").groupby(level="model")
        title = f"{curve.pattern} (over {len(curve.targets):,} points)"
        joined[title] = by_model.median().assign(coverage=by_model["coverage"].mean())
    return joined
