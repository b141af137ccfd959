"""A fitted model applied to a table's cells: the columns that predictions add."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution, class_probabilities
from credent._analysis.scores import LEVEL
from credent._data.classes import Classes
from credent._data.observations import Observations
from credent._fitting.explaining import explain
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._fitting.saving import read_model
from credent._io.archive import reading
from credent._io.formats import MODEL
from credent._io.tables.inputs import InputReader, TableRecord
from credent._io.tables.table import Table
from credent._io.tables.values import as_values
from credent._types import Array
from credent._workflow.goals import Limits
from credent._workflow.requests import PredictRequest, SuggestRequest
from credent._workflow.row_numbers import errors_by_row_number

OUTSIDE = "outside_range"


def open_model(model: Any) -> tuple[Fit, TableRecord]:
    """A model's file is read without building an estimator, which would import scikit-learn."""
    if isinstance(model, Path):
        fit, saved = read_model(model)
        with reading(model, MODEL):
            record = TableRecord(**(saved["table"] or {}))
    else:
        fit, record = model._fitted, TableRecord(**(model._table_record or {}))
    if fit.trace.partial:
        text = "The model is partial: its fit was interrupted. Fit again before you rely on it."
        warnings.warn(text, stacklevel=2)
    return fit, record


class TablePredictor:
    """The request's model, with a `reader` that finds its inputs in a `table`."""

    def __init__(self, request: PredictRequest | SuggestRequest, source: Any) -> None:
        self.fit, record = open_model(request.model)
        self.table = Table(source, replace(request, missing=(*record.missing, *request.missing)))
        self.reader = InputReader(self.table, self.fit.problem.inputs, record)
        self._source, self._jobs = source, request.jobs

    def own_columns(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return these rows as values: a data frame's own, or a file's cells parsed."""
        if not isinstance(self._source, pd.DataFrame):
            return as_values(self.table, cells)
        rows = self._source.iloc[self.table.source.row_numbers.get_indexer(cells.index)]
        return rows.set_axis(cells.index)

    def predict(
        self,
        cells: pd.DataFrame,
        *,
        level: float = LEVEL,
        above: Sequence[float] = (),
        y_err: Array | None = None,
        allowable: tuple[float, float] | None = None,
        known: Observations | None = None,
        limits: Limits | None = None,
    ) -> pd.DataFrame:
        """`above` is empty, or has a limit for each target."""
        fit, X = self.fit, self.reader.read(cells)
        targets = fit.problem.targets
        with errors_by_row_number(cells.index):
            inputs = fit.encode(X)
            if isinstance(targets, Classes):
                probabilities = class_probabilities(fit.posterior, inputs, n_jobs=self._jobs)
                columns = _class_columns(targets, probabilities)
            else:
                exposure = self.reader.exposure(cells)
                dist = predictive_distribution(fit, X, y_err, exposure, self._jobs, known)
                columns = value_columns(dist, targets.names, level, above, allowable)
                if limits:
                    columns["p_in_limits"] = dist.probability(limits)
        has_changed = self.reader.has_changed(cells).to_numpy()
        columns[OUTSIDE] = fit.problem.inputs.outside_range(X) | has_changed
        columns["novelty"] = np.maximum(fit.novelty(inputs), has_changed)
        return pd.DataFrame(columns, index=cells.index)

    def explain(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return the base value and each input's contribution, for each target or class."""
        targets, shapley = self.fit.problem.targets, explain(self.fit, self.reader.read(cells))
        prefix = f"{targets.names[0]}_p_" if isinstance(targets, Classes) else ""
        exposure = self.reader.exposure(cells)
        factor = 1.0 if exposure is None else exposure.to_numpy()
        columns = {}
        for output, name in enumerate(shapley.outputs):
            columns[f"{prefix}{name}_base"] = factor * np.ravel(shapley.base)[output]
            by_input = np.atleast_3d(shapley.values)[..., output].T
            for column, values in zip(shapley.columns, by_input, strict=True):
                columns[f"{prefix}{name}_by_{column}"] = factor * values
        return pd.DataFrame(columns, cells.index)


def value_columns(
    dist: PredictiveDistribution,
    targets: list[str],
    level: float = LEVEL,
    above: Sequence[float] = (),
    allowable: tuple[float, float] | None = None,
) -> dict[str, Array]:
    parts = {"mean": dist.mean, "median": dist.quantile(0.5)}
    parts |= {part: getattr(dist, part) for part in ("std", "model_std", "noise_std")}
    parts["lower"], parts["upper"] = dist.interval(level)
    if above:
        parts["p_above"] = 1 - dist.cdf(list(above))
    if allowable:
        parts["allowable"] = dist.tolerance_bound(*allowable)
    return {
        f"{name}_{part}": values.reshape(-1, len(targets))[:, target]
        for target, name in enumerate(targets)
        for part, values in parts.items()
    }


def _class_columns(classes: Classes, probabilities: Array) -> dict[str, Array]:
    (name,), by_class = classes.names, zip(classes.labels, probabilities.T, strict=True)
    return {
        f"{name}_predicted": classes.labels[probabilities.argmax(axis=1)],
        **{f"{name}_p_{label}": values for label, values in by_class},
    }
