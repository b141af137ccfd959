"""Encode the user's rows as a problem on the model's scale."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from credent._data.architecture import choose_model
from credent._data.columns.described import Described
from credent._data.columns.molecule import are_smiles, has_rdkit
from credent._data.findings import MAX_EXAMPLES, Finding
from credent._data.inputs import InputEncoding
from credent._data.problem import Problem, Targets
from credent._data.scaling import Scaling
from credent._data.settings import ModelSettings
from credent._models import Family
from credent._types import Array


class CannotContinueError(Exception):
    """A warm start is impossible, since the new rows need another encoding or model."""


class Rows(NamedTuple):
    """The user's rows, checked. `observed` has `values` and `weights`, and is indexed by row."""

    X: pd.DataFrame
    observed: Any
    groups: Array | None = None


class Task(Protocol):
    """The part of encoding that regression and classification do differently."""

    def originals(self, inputs: Array, observed: Any) -> Array:
        """For each row, return the position of the row that it duplicates, or its own."""

    def completed(self, observed: Any) -> tuple[Any, list[Finding]]:
        """Fill the holes that would otherwise mislead the fit, and say which."""

    def learn_targets(self, inputs: Array, observed: Any, earlier: Any) -> Targets:
        """Learn the targets' encoding, keeping the choices of an `earlier` one where possible."""

    def choose_family(self, targets: Any, observed: Any) -> Family: ...

    def findings(self, targets: Any, observed: Any) -> Iterator[Finding]: ...

    def unseen(self) -> tuple[Targets, Family]:
        """Return stand-ins for drawing from the prior without y: one target, in standard units."""


def encode(
    rows: Rows,
    task: Task,
    settings: ModelSettings,
    earlier: Problem | None = None,
    *,
    resumes: bool = False,
) -> Problem:
    """Learn the encodings, and choose the model.

    For a warm start, those of the `earlier` problem are kept, so that its weights keep their
    meaning. If they do not suit the rows, CannotContinueError is raised.

    resumes: whether `earlier` comes from a checkpoint of these very rows. Its targets' scales are
        then kept, since another release may have chosen them.
    """
    X, observed, sources = rows.X, rows.observed, np.arange(len(rows.X))
    if observed.weights is not None and not (counted := observed.weights > 0).all():
        X, observed, sources = X[counted], observed[counted], _renumbered(counted)
    inputs = learn_inputs(X, settings, observed.weights, earlier.inputs if earlier else None)
    if earlier is not None:
        obstacle = "X has other columns, categories, monotonic constraints or missing values"
        inputs = _scaled_like(inputs, earlier.inputs, obstacle)
    matrix = inputs.encode(X)
    findings = list(_outlying_inputs(inputs, X)) if settings.transforms_inputs else []
    findings += _chemistry(inputs, X, settings.columns)

    originals = task.originals(matrix, observed)
    if not (first := originals == np.arange(len(X))).all():
        findings.append(_duplicates(X.index[~first], X.index[originals[~first]]))
        matrix, observed = matrix[first], observed[first]
        sources = np.where(sources < 0, -1, _renumbered(first)[originals[sources]])

    observed, on_holes = task.completed(observed)
    targets = task.learn_targets(matrix, observed, earlier and earlier.targets)
    if earlier is not None:
        targets = _scaled_like(targets, earlier.targets, "y has other targets, classes or skew")
        targets = earlier.targets if resumes and targets.scales else targets
    family = task.choose_family(targets, observed)
    if earlier is None:
        model = choose_model(inputs, matrix, family, settings)
    elif _have_same_parameters(family, earlier.model.family):
        model = replace(earlier.model, family=family)
    else:
        raise CannotContinueError("the values of y now call for another kind of noise")
    findings += [*on_holes, *task.findings(targets, observed)]
    data, is_every_row = targets.encode(matrix, observed), len(sources) == len(matrix)
    return Problem(inputs, targets, model, data, tuple(findings), None if is_every_row else sources)


def learn_inputs(
    X: pd.DataFrame,
    settings: ModelSettings,
    weights: Array | None = None,
    earlier: InputEncoding | None = None,
) -> InputEncoding:
    """Learn the inputs' encoding. Columns that an `earlier` one read as labels remain labels."""
    recognises = (
        settings.recognises_columns and settings.is_automatic and settings.transforms_inputs
    )
    if earlier is not None:
        recognises &= any(isinstance(column, Described) for column in earlier.columns)
    scaling = Scaling(settings.standardize, settings.transforms_inputs, weights, recognises)
    return InputEncoding.learn(X, scaling, settings.columns, settings.monotonic)


def _have_same_parameters(family: Family, other: Family) -> bool:
    return (family.n_outputs, family.blocks) == (other.n_outputs, other.blocks)


def _scaled_like(encoding: Any, earlier: Any, obstacle: str) -> Any:
    if (kept := encoding.scaled_like(earlier)) is None:
        raise CannotContinueError(f"{obstacle}, or a far wider range")
    return kept


def _renumbered(kept: Array) -> Array:
    """Number the rows that are kept from 0, and give the others −1."""
    return np.where(kept, np.cumsum(kept) - 1, -1)


def _duplicates(copies: pd.Index, originals: pd.Index) -> Finding:
    pairs = zip(copies[:MAX_EXAMPLES], originals, strict=False)
    return Finding("duplicates", pairs=[[str(a), str(b)] for a, b in pairs], count=len(copies))


def _outlying_inputs(inputs: InputEncoding, X: pd.DataFrame) -> Iterator[Finding]:
    columns = []
    for column, values in inputs.pair(inputs.select(X)):
        if (is_outlying := column.suspects(values)).any():
            cells = [
                [str(row), f"{value:.6g}" if isinstance(value, float) else str(value)]
                for row, value in values[is_outlying].head(MAX_EXAMPLES).items()
            ]
            columns.append({"name": column.name, "cells": cells, "count": int(is_outlying.sum())})
    if columns:
        yield Finding("outlying inputs", columns=columns[:MAX_EXAMPLES], count=len(columns))


def _chemistry(inputs: InputEncoding, X: pd.DataFrame, stated: Mapping) -> Iterator[Finding]:
    """Find the columns that were read as molecules or formulas unasked, or could have been."""
    for position, (column, values) in enumerate(inputs.pair(inputs.select(X))):
        if column.name in map(str, stated) or position in stated:
            continue
        if column.kind in ("molecule", "formula"):
            yield Finding("recognised", column=column.name, read_as=column.kind)
        elif column.kind == "category" and not has_rdkit() and are_smiles(values):
            yield Finding("needs rdkit", column=column.name)
