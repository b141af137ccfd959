"""Fitting a model to a table."""

from itertools import count
from pathlib import Path

from credent._io.outputs import check_outputs, save_table
from credent._io.tables.table import Table
from credent._workflow.compute import computing
from credent._workflow.interface import PYTHON, Interface, public_function
from credent._workflow.requests import FitRequest
from credent._workflow.training import Estimator, build_estimator, fit_estimator, training_rows


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C during a fit. `model` holds the draws so far, and `path` is where it was saved."""

    def __init__(self, model: Estimator, path: Path | None) -> None:
        super().__init__(f"The draws so far are saved in {path}." if path else "")
        self.model, self.path = model, path


@public_function(FitRequest)
def fit(request: FitRequest) -> Estimator:
    """Fit a model to a table, as `credent fit` does.

    The table's cells are read as people write them, from a file or a data frame alike: "<0.5" is a
    censored value, and "12 ± 3" a value with its error. Ids and notes are left out of the inputs.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    BNNRegressor or BNNClassifier
        The fitted model. Its `diagnostics_` holds the verdict, and its `columns_read_` says how
        each column was read.

    See Also
    --------
    predict : Predict the rows of another table.

    Examples
    --------
    >>> import credent
    >>> import pandas as pd
    >>> runs = pd.DataFrame({"heat": range(100, 200, 10)})
    >>> runs["impurity"] = ["<0.5", "<0.5", 0.9, 1.4, 2.1, 2.4, 3.1, 3.4, 4.1, 4.4]
    >>> model = credent.fit(runs, target="impurity", rising="heat", effort=0.1, seed=0)
    >>> model.columns_read_["impurity"]
    'target: numbers, 0.5 to 4.4: 8 exact, 2 below a limit, 0 above a limit'
    """
    return run_fit(request)


def run_fit(request: FitRequest, interface: Interface = PYTHON) -> Estimator:
    outputs = {x: getattr(request, x) for x in ("out", "report", "effects", "checkpoint")}
    check_outputs(outputs, request.input_files(), saves_model=True)
    training = training_rows(Table(request.table, request), request)
    model = build_estimator(training, request, for_scikit_learn=interface is PYTHON)
    interface.table_read(training)
    with computing(request.jobs, request.scheduler):
        try:
            fit_estimator(model, training, request.checkpoint)
            if request.out is not None:
                model.save(request.out)
        except KeyboardInterrupt:
            if not model.__sklearn_is_fitted__():
                raise
            raise FitInterrupted(model, request.out and _save_beside(model, request.out)) from None
        interface.model_fitted(model)
        if request.effects is not None:
            save_table(request.effects, [model.effects().reset_index()])
        if request.report is not None:
            model._write_report(request.report, interface.wording)
    return model


def _save_beside(model: Estimator, out: Path) -> Path:
    """Save a partial model without replacing an earlier file, which may be a complete one."""
    others = (out.with_stem(f"{out.stem}.partial{n if n > 1 else ''}") for n in count(1))
    path = next(other for other in others if not other.exists()) if out.exists() else out
    model.save(path)
    return path
