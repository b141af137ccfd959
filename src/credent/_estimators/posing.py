"""From users' tables and settings to a problem."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from credent._data.columns.quantity import Quantity
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling
from credent._estimators import format1
from credent._estimators.defaults import build_model, for_automatic_fit, with_network
from credent._estimators.folds import clusters_of, deal_folds, positions_in, without_seen
from credent._estimators.problem import Problem, Targets
from credent._estimators.remarks import copies_note, suspects_note
from credent._estimators.settings import Settings
from credent._estimators.warm_start import CannotContinueError
from credent._models import Family, Model, Recipe
from credent._types import Array


class Task(Protocol):
    """The part of posing that regression and classification do differently.

    What they call `observed` has `values` and `weights` by row, and slices by rows.
    """

    def originals(self, inputs: Array, observed: Any, recipe: Recipe) -> Array:
        """For each row, the position of the one that it is a copy of, or its own."""

    def learn_targets(self, inputs: Array, observed: Any, recipe: Recipe) -> tuple[Any, Recipe]:
        """Their encoding, and the recipe with what was chosen for it."""

    def choose_family(self, targets: Any, observed: Any, recipe: Recipe) -> Family: ...

    def notes(self, targets: Any, observed: Any, recipe: Recipe) -> Iterator[str]: ...

    def unseen(self) -> tuple[Targets, Family]:
        """For where there is no y: one function, in standard units."""


def pose(
    X: pd.DataFrame,
    observed: Any,
    groups: Array | None,
    task: Task,
    settings: Settings,
    recipe: Recipe,
    earlier: Problem | None = None,
) -> Problem:
    """With `earlier`, its weights keep their meaning, or else CannotContinueError is raised."""
    sources = np.arange(len(X))
    if observed.weights is not None and not (counted := observed.weights > 0).all():
        X, observed, sources = X[counted], observed[counted], _renumbered(counted)
    inputs = learn_inputs(X, settings, recipe, observed.weights)
    if earlier is not None:
        inputs = _kept(inputs, earlier.inputs, "X has other columns, categories or gaps")
    matrix, notes = inputs.encode(X), []
    if settings.tames_inputs:
        notes += _suspect_cells(inputs, X, recipe)

    originals = task.originals(matrix, observed, recipe)
    if not (first := originals == np.arange(len(X))).all():
        notes.append(copies_note(X.index[~first], X.index[originals[~first]]))
        matrix, observed = matrix[first], observed[first]
        sources = np.where(sources < 0, -1, _renumbered(first)[originals[sources]])

    targets, recipe = task.learn_targets(matrix, observed, recipe)
    if earlier is not None:
        targets = _kept(targets, earlier.targets, "y has other targets, classes or skew")
    family = task.choose_family(targets, observed, recipe)
    recipe, model = choose_model(len(matrix), inputs, family, settings, recipe)
    if earlier is not None and model.blocks != earlier.model.blocks:
        raise CannotContinueError("the values of y now call for another kind of noise")
    notes += task.notes(targets, observed, recipe)
    data, is_every_row = targets.encode(matrix, observed), len(sources) == len(matrix)
    problem = Problem(
        recipe, inputs, targets, model, data, tuple(notes), None if is_every_row else sources
    )
    if recipe.is_format_1:
        return format1.with_ratings_moved(problem, settings)
    if groups is not None:
        groups = groups[sources >= 0][first]
    return _with_folds(problem, groups, earlier) if recipe.folds else problem


def learn_inputs(
    X: pd.DataFrame, settings: Settings, recipe: Recipe, weights: Array | None = None
) -> InputEncoding:
    return InputEncoding.learn(
        X, Scaling(settings.standardize, settings.tames_inputs, recipe, weights)
    )


def choose_model(
    n_rows: int, inputs: InputEncoding, family: Family, settings: Settings, recipe: Recipe
) -> tuple[Recipe, Model]:
    if recipe.hidden is None:
        recipe = with_network(
            recipe,
            n_rows,
            hidden=settings.hidden,
            activation=settings.activation,
            method=settings.method_name,
        )
        if settings.is_automatic:
            recipe = for_automatic_fit(recipe, n_rows, family)
    if not settings.is_automatic:
        recipe = replace(recipe, folds=0, detail_gain=math.inf)
    if not settings.is_automatic or settings.device != "cpu":
        recipe = replace(recipe, rows_for_mini_batches=math.inf)
    pools = [1] * inputs.width if recipe.is_format_1 else inputs.pools
    return recipe, build_model(recipe, pools, family, settings.prior)


def _with_folds(problem: Problem, groups: Array | None, earlier: Problem | None) -> Problem:
    data, clusters = problem.data, clusters_of(problem.data.inputs, groups)
    folds = deal_folds(data, clusters, problem.recipe)
    if earlier is not None:
        folds = without_seen(folds, clusters, positions_in(earlier.data, data) >= 0)
    return replace(
        problem, data=replace(data, folds=folds), clusters=clusters, has_groups=groups is not None
    )


def _kept(encoding: Any, earlier: Any, obstacle: str) -> Any:
    if (kept := encoding.scaled_like(earlier)) is None:
        raise CannotContinueError(f"{obstacle}, or a far wider range")
    return kept


def _renumbered(kept: Array) -> Array:
    return np.where(kept, np.cumsum(kept) - 1, -1)


def _suspect_cells(inputs: InputEncoding, X: pd.DataFrame, recipe: Recipe) -> list[str]:
    cells = {
        column.name: values[wild]
        for column, values in inputs.pair(inputs.select(X))
        if isinstance(column, Quantity)
        and (wild := column.suspects(values, recipe.wild_gap, recipe.many_decades)).any()
    }
    return [suspects_note(cells)] if cells else []
