"""The members' weights, and the held-out predictions of the ensemble."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._analysis.scores import Predictions, concatenate, predictions_from_record, take
from credent._data.folds import positions_in, rows_per_independent_row
from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.held_out import (
    DRAWS,
    baseline_predictions,
    held_out_draws,
    held_out_predictions,
    log_densities,
    rows_to_score,
)
from credent._ensemble.member import Member
from credent._ensemble.members import MEMBERS
from credent._ensemble.weights import weights_from
from credent._models import Data
from credent._models.posterior.base import Components
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.mixture import assign_draws
from credent._types import Array

ByMember = tuple[Array, Mapping[str, Array]]


@dataclass(frozen=True, eq=False)
class Scored:
    """The cross-validation results at these `rows` of the data.

    ensemble: the ensemble's predictions, with weights that come from the other folds' scores.
    log_densities: each member's log predictive densities (row,).
    linear: the linear member's predictions, if there is such a member.
    """

    rows: Array
    ensemble: Predictions
    log_densities: Mapping[str, Array]
    linear: Predictions | None = None

    @property
    def by_member(self) -> ByMember:
        return self.rows, self.log_densities

    def carried_over(self, earlier: Data, data: Data) -> Self | None:
        """Return the results for the rows of the `earlier` data that are still in `data`."""
        rows = positions_in(data, earlier)[self.rows]
        densities = {name: x[rows >= 0] for name, x in self.log_densities.items()}
        kept = type(self)(rows[rows >= 0], take(self.ensemble, rows >= 0), densities)
        return kept if len(kept.rows) else None

    def to_record(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "ensemble": vars(self.ensemble),
            "log_densities": self.log_densities,
            "linear": self.linear and vars(self.linear),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        ensemble = predictions_from_record(record["ensemble"])
        linear = record["linear"] and predictions_from_record(record["linear"])
        return cls(record["rows"], ensemble, record["log_densities"], linear)


def weigh(
    problem: Problem, fits: Mapping[str, CrossFit[Member]], earlier: Scored | None
) -> tuple[dict[str, float], Scored | None]:
    """Return the members' weights, and the cross-validation results that they rest on.

    earlier: after a warm start, the earlier fit's results that are still valid.
    """
    n_points = len(np.unique(problem.data.inputs[some_rows(len(problem.data), 1000)], axis=0))
    prior = np.array([MEMBERS[name].prior_weight(n_points) for name in fits])
    prior, parts = prior / prior.sum(), [earlier] if earlier else []
    if all(fit.without for fit in fits.values()):
        parts.append(_score(problem, fits, prior, parts))
    weights = weights_from(*_score_table(problem, list(fits), [x.by_member for x in parts]), prior)
    return dict(zip(fits, weights.tolist(), strict=True)), _joined(parts, list(fits))


def _score(
    problem: Problem, fits: Mapping[str, CrossFit[Member]], prior: Array, earlier: list[Scored]
) -> Scored:
    """Predict each fold with weights that were estimated from the other folds."""
    assert problem.folds is not None
    rows = rows_to_score(problem)
    draws = {name: held_out_draws(problem, fit, rows) for name, fit in fits.items()}
    densities = {name: log_densities(problem, rows, x) for name, x in draws.items()}
    table, counts = _score_table(
        problem, list(fits), [(rows, densities), *(x.by_member for x in earlier)]
    )
    folds = problem.folds[rows]
    is_used = np.ones((folds.max() + 1, len(counts)))
    is_used[folds, np.arange(len(rows))] = 0
    by_fold = weights_from(table, counts * is_used, prior)
    assignments = np.array([np.sort(assign_draws(weights, DRAWS)) for weights in by_fold])[folds].T
    picks = assignments, np.arange(DRAWS)[:, None], np.arange(len(rows))
    mixed = Components(*(np.array(field)[picks] for field in zip(*draws.values(), strict=True)))
    linear = baseline_predictions(problem, rows, draws["linear"]) if "linear" in draws else None
    return Scored(rows, held_out_predictions(problem, rows, mixed), densities, linear)


def _score_table(problem: Problem, names: list[str], parts: list[ByMember]) -> tuple[Array, Array]:
    """Return the log densities (row, member) that every member has, and each row's weight."""
    assert problem.clusters is not None
    parts = [(rows, densities) for rows, densities in parts if densities.keys() >= set(names)]
    if not parts:
        return np.empty((0, len(names))), np.empty(0)
    rows = np.concatenate([rows for rows, _ in parts])
    table = np.vstack([np.transpose([densities[x] for x in names]) for _, densities in parts])
    counts = np.ravel(problem.data[rows].fields.get("weights", np.ones(len(rows))))
    return table, counts / counts.mean() / rows_per_independent_row(problem.clusters[rows])


def _joined(parts: list[Scored], names: list[str]) -> Scored | None:
    if len(parts) < 2:
        return next(iter(parts), None)
    shared = [name for name in names if all(name in part.log_densities for part in parts)]
    return Scored(
        np.concatenate([part.rows for part in parts]),
        concatenate([part.ensemble for part in parts]),
        {name: np.concatenate([part.log_densities[name] for part in parts]) for name in shared},
    )
