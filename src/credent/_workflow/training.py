"""The steps that `fit`, `evaluate` and `next_batch` share: training rows, and their estimator."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from credent._data.encoding import learn_inputs
from credent._estimators.classifier import Classifier
from credent._estimators.regressor import Regressor
from credent._io.tables.names import find_columns
from credent._io.tables.table import Table
from credent._io.tables.targets import one_per_target
from credent._io.tables.training import Training, read_training
from credent._messages import Fix, InputError, Option, as_note
from credent._workflow.requests import TrainingRequest
from credent._workflow.row_numbers import errors_by_row_number

Estimator = Regressor | Classifier

REGRESSION_OPTIONS = ("likelihood", "noise", "bounds", "error_column", "observed", "exposure")


def training_rows(table: Table, request: TrainingRequest) -> Training:
    task = _stated_task(request)
    try:
        return read_training(table, request, task, request.ordered)
    except ValueError as error:
        # The cause may lie in how the file was read, such as from the wrong sheet.
        context = [fix for note in table.notes for fix in (Fix("{}", note.text), *note.fixes)]
        raise InputError(as_note(error), *context) from error


def build_estimator(
    training: Training, request: TrainingRequest, *, for_scikit_learn: bool = True
) -> Estimator:
    """Return an unfitted estimator, having checked that it accepts the training rows."""
    regressor, classifier = Regressor, Classifier
    if for_scikit_learn:
        from credent._estimators.scikit_learn import BNNClassifier, BNNRegressor

        regressor, classifier = BNNRegressor, BNNClassifier
    shared: dict[str, Any] = {
        "hidden": request.hidden if isinstance(request.hidden, str) else list(request.hidden),
        "columns": training.columns or None,
        "monotonic": training.monotonic or None,
        "method": request.method,
        "effort": request.effort,
        "device": request.device,
        "n_jobs": request.jobs,
        "random_state": request.seed,
    }
    if training.task == "classification":
        estimator: Estimator = classifier(ordered=bool(request.ordered), **shared)
    else:
        estimator = regressor(
            likelihood=request.likelihood or ("count" if request.exposure else "auto"),
            noise="varying" if request.noise is None else request.noise,
            bounds=_bounds(request.bounds, list(training.y)),
            **shared,
        )
    with errors_by_row_number(training.X.index):
        estimator._read(training.X, training.target, **training.fields)
        if any(not isinstance(x, str) or x != "category" for x in training.columns.values()):
            learn_inputs(training.X, estimator._settings)
    estimator._table_record = asdict(training.record) | {
        "source": request.table.name if isinstance(request.table, Path) else None,
        "columns_read": [[name, summary.text] for name, summary in training.summaries.items()],
        "notes": training.notes,
    }
    return estimator


def fit_estimator(estimator: Estimator, training: Training, checkpoint: Path | None) -> None:
    fields: dict[str, Any] = {**training.fields, "groups": training.groups}
    estimator.fit(training.X, training.target, checkpoint=checkpoint, **fields)


def _stated_task(request: TrainingRequest) -> str | None:
    """Return the task that the options state or imply, or None to infer it from the target."""
    if request.ordered and request.task == "regression":
        fix = Fix("Leave out {} or {}.", Option("ordered"), Option("task"))
        raise InputError("Only classes can be ordered, and the task is regression.", fix)
    task = "classification" if request.ordered else request.task
    given = [
        name for name in REGRESSION_OPTIONS if getattr(request, name) not in (None, (), "auto")
    ]
    if given and task == "classification":
        fixes = (Fix("Leave out {}.", Option(name)) for name in given)
        raise InputError("Classification takes no options for numeric targets.", *fixes)
    return "regression" if given else task


def _bounds(bounds: Any, targets: list[str]) -> Any:
    if isinstance(bounds, dict):
        return {
            x: pair for name, pair in bounds.items() for x in find_columns(name, targets, "bounds")
        }
    if len(bounds) <= 1:
        return next(iter(bounds), None)
    if len(bounds) != len(targets):
        raise one_per_target("bounds", len(bounds), len(targets))
    return dict(zip(targets, bounds, strict=True))
