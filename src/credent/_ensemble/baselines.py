"""The baselines of a fit: a linear and a constant model, with the fit's likelihood and folds."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from credent._analysis.scores import Predictions, ValuePredictions
from credent._data.architecture import build_model
from credent._data.folds import NO_FOLD, folds_in_turn
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._ensemble.cross_fitting import fold_weightings
from credent._ensemble.held_out import baseline_predictions, held_out_draws, held_out_predictions
from credent._ensemble.linear import fit_linear, with_constant_noise
from credent._ensemble.weighing import Scored
from credent._models.compiled.density import NetworkDensity
from credent._models.posterior.base import Components
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.mixture import common_raw
from credent._models.table_sizes import LARGE_TABLE
from credent._types import Array


def baselines(problem: Problem, scored: Scored) -> dict[str, Predictions]:
    """Return each baseline's held-out predictions of the scored rows."""
    rows, linear = scored.rows, scored.linear
    if problem.folds is None or (problem.folds[rows] == NO_FOLD).any():
        problem = replace(problem, folds=_folds_for(problem, rows))
    if linear is None:
        linear = baseline_predictions(
            problem, rows, held_out_draws(problem, fit_linear(problem), rows)
        )
    constant = held_out_predictions(problem, rows, _constant_model_predictions(problem, rows))
    if isinstance(constant, ValuePredictions):
        constant = replace(constant, mean=_plain_means(problem, rows))
    return {"linear": linear, "mean": constant}


def _plain_means(problem: Problem, rows: Array) -> Array:
    """Predict each row by the average of the values outside its fold, per unit of any exposure.

    The constant model's own mean would not do: on a log scale it can exceed every value.
    """
    assert problem.folds is not None and isinstance(problem.targets, Measurements)
    sample = fold_weightings(problem)[some_rows(len(problem.data), LARGE_TABLE)]
    seen, held = (problem.targets.decode(data) for data in (sample, problem.data[rows]))
    amounts = np.isfinite(seen.values) * (1 if seen.exposure is None else seen.exposure)
    weights = (sample.fields["weightings"] * sample.fields.get("weights", 1.0)).T
    totals, amounts = weights @ np.nan_to_num(seen.values), weights @ np.nan_to_num(amounts)
    means = np.divide(totals, amounts, out=np.zeros(totals.shape), where=amounts > 0)
    return means[problem.folds[rows]] * (1 if held.exposure is None else held.exposure)


def _folds_for(problem: Problem, rows: Array) -> Array:
    """Assign all the scored rows to folds, since after a warm start only the new rows have one."""
    assert problem.clusters is not None
    folds, scored = np.full(problem.clusters.max() + 1, NO_FOLD), problem.clusters[rows]
    folds[scored] = folds_in_turn(scored)
    return folds[problem.clusters]


def _constant_model_predictions(problem: Problem, rows: Array) -> Components:
    """Predict each row by the mode of a model with no inputs, fitted without that row's fold."""
    assert problem.folds is not None
    family = with_constant_noise(problem.model.family)
    model = build_model([1], (), "silu", family, 1.0)
    data = fold_weightings(problem)[some_rows(len(problem.data), LARGE_TABLE)]
    density = NetworkDensity(model, replace(data, inputs=np.zeros((len(data), 1))))

    def loss(position: Array, fold: int) -> tuple[float, Array]:
        logp, gradient = density.weighted_logp_and_grad(position, fold)
        return -logp / len(data), -gradient / len(data)

    search = partial(scipy.optimize.minimize, loss, jac=True, method="L-BFGS-B", tol=1e-5)
    modes = [np.zeros(model.prior.dim)]
    for fold in range(problem.folds.max() + 1):
        modes.append(search(modes[-1], args=(fold,)).x)
    # After the weights of the dummy input come the biases and the family's own parameters.
    raw = np.array(modes[1:])[None, problem.folds[rows], family.n_outputs :]
    return Components(common_raw(family, raw), np.zeros((1, len(rows), 1)))
