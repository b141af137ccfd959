"""From the user's rows to a problem on the model's scale."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from credent._data.architecture import choose_model
from credent._data.columns.described import Described
from credent._data.inputs import InputEncoding
from credent._data.problem import Problem, Targets
from credent._data.remarks import chemistry_notes, copies_note, suspects_note
from credent._data.scaling import Scaling
from credent._data.settings import ModelSettings
from credent._models import Family
from credent._types import Array


class CannotContinueError(Exception):
    """On the new rows, an earlier fit's weights would mean something else. It says why."""


class Rows(NamedTuple):
    """As the user gave them. `observed` has `values` and `weights` by row, and slices by rows."""

    X: pd.DataFrame
    observed: Any
    groups: Array | None = None


class Task(Protocol):
    """The part of encoding that regression and classification do differently."""

    def originals(self, inputs: Array, observed: Any) -> Array:
        """For each row, the position of the one that it is a copy of, or its own."""

    def learn_targets(self, inputs: Array, observed: Any, earlier: Any) -> Targets:
        """Their encoding, which keeps to the choices of an `earlier` one where it can."""

    def choose_family(self, targets: Any, observed: Any) -> Family: ...

    def notes(self, targets: Any, observed: Any) -> Iterator[str]: ...

    def unseen(self) -> tuple[Targets, Family]:
        """For where there is no y: one function, in standard units."""


def encode(
    rows: Rows, task: Task, settings: ModelSettings, earlier: Problem | None = None
) -> Problem:
    """With `earlier`, its weights keep their meaning, or else CannotContinueError is raised."""
    X, observed, sources = rows.X, rows.observed, np.arange(len(rows.X))
    if observed.weights is not None and not (counted := observed.weights > 0).all():
        X, observed, sources = X[counted], observed[counted], _renumbered(counted)
    inputs = learn_inputs(X, settings, observed.weights, earlier.inputs if earlier else None)
    if earlier is not None:
        inputs = _kept(
            inputs, earlier.inputs, "X has other columns, categories, directions or gaps"
        )
    matrix, notes = inputs.encode(X), _suspect_cells(inputs, X) if settings.tames_inputs else []
    notes += chemistry_notes(inputs, X, settings.columns)

    originals = task.originals(matrix, observed)
    if not (first := originals == np.arange(len(X))).all():
        notes.append(copies_note(X.index[~first], X.index[originals[~first]]))
        matrix, observed = matrix[first], observed[first]
        sources = np.where(sources < 0, -1, _renumbered(first)[originals[sources]])

    targets = task.learn_targets(matrix, observed, earlier and earlier.targets)
    if earlier is not None:
        targets = _kept(targets, earlier.targets, "y has other targets, classes or skew")
    family = task.choose_family(targets, observed)
    if earlier is None:
        model = choose_model(inputs, matrix, family, settings)
    elif (family.n_outputs, family.blocks) == (
        earlier.model.family.n_outputs,
        earlier.model.family.blocks,
    ):
        model = replace(earlier.model, family=family)
    else:
        raise CannotContinueError("the values of y now call for another kind of noise")
    notes += task.notes(targets, observed)
    data, is_every_row = targets.encode(matrix, observed), len(sources) == len(matrix)
    return Problem(inputs, targets, model, data, tuple(notes), None if is_every_row else sources)


def learn_inputs(
    X: pd.DataFrame,
    settings: ModelSettings,
    weights: Array | None = None,
    earlier: InputEncoding | None = None,
) -> InputEncoding:
    """What an `earlier` encoding took for mere labels stays so."""
    recognises = settings.recognises_columns and settings.is_automatic and settings.tames_inputs
    if earlier is not None:
        recognises &= any(isinstance(column, Described) for column in earlier.columns)
    scaling = Scaling(settings.standardize, settings.tames_inputs, weights, recognises)
    return InputEncoding.learn(X, scaling, settings.columns, settings.monotonic)


def _kept(encoding: Any, earlier: Any, obstacle: str) -> Any:
    if (kept := encoding.scaled_like(earlier)) is None:
        raise CannotContinueError(f"{obstacle}, or a far wider range")
    return kept


def _renumbered(kept: Array) -> Array:
    return np.where(kept, np.cumsum(kept) - 1, -1)


def _suspect_cells(inputs: InputEncoding, X: pd.DataFrame) -> list[str]:
    pairs = inputs.pair(inputs.select(X))
    cells = {column.name: x[wild] for column, x in pairs if (wild := column.suspects(x)).any()}
    return [suspects_note(cells)] if cells else []
