"""What a fit must beat: a linear model and the plain mean, with its likelihood and folds."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from credent._analysis.scores import Predictions, take
from credent._engines.compiled import NetworkDensity
from credent._estimators.checking import folds_of, predict_folds
from credent._estimators.defaults import build_model
from credent._estimators.folds import deal_folds
from credent._estimators.problem import Problem
from credent._models import Data, Model, Recipe
from credent._models.data import NO_FOLD
from credent._models.families import ValueFamily
from credent._posterior.chunks import some_rows
from credent._sampling.driver import Options
from credent._sampling.methods import MCLMC
from credent._sampling.network import sample_network
from credent._sampling.plan import Plan
from credent._types import Array

MOST_ROWS = 5000
LINEAR_STEPS, LINEAR_WARMUP = 64, 12


def baselines(problem: Problem, rows: Array) -> dict[str, Predictions]:
    """Their predictions of these rows, each with its fold left out."""
    data, family = problem.data, problem.model.family
    if isinstance(family, ValueFamily) and family.noise.n_outputs:
        family = replace(family, noise=replace(family.noise, kind="constant"))
    assert problem.clusters is not None
    if data.folds is None or (data.folds == NO_FOLD).any():  # as after a warm start
        data = replace(data, folds=deal_folds(data, problem.clusters, problem.recipe))
    recipe = replace(problem.recipe, hidden=(), has_trend=False, descent_share=0.0)
    linear = build_model(recipe, problem.inputs.pools, family, "hierarchical")
    mean = build_model(recipe, [1], family, 1.0)
    found = {}
    for name, model, own, fit in (
        ("linear", linear, data, _sample),
        ("mean", mean, replace(data, inputs=np.broadcast_to(0.0, (len(data), 1))), _optimise),
    ):
        draws = fit(model, own[some_rows(len(own), MOST_ROWS)], recipe)
        checked = predict_folds(replace(problem, data=own), folds_of(model, own, draws, rows), {})
        order = np.argsort(checked.rows)
        places = order[np.searchsorted(checked.rows, rows, sorter=order)]
        found[name] = take(checked.predictions, places)
    return found


def _sample(model: Model, data: Data, recipe: Recipe) -> Array | None:
    """Draws (fold, draw, dim). With many inputs, an optimum would be too easy to beat."""
    plan = Plan(MCLMC(n_steps=LINEAR_STEPS), recipe.folds, LINEAR_WARMUP, draws=1)
    recipe = replace(recipe, scored_from=0.5, rows_return_at=1.0)
    return sample_network(model, data, plan, Options(0, 1, False), recipe=recipe).warmup_draws


def _optimise(model: Model, data: Data, recipe: Recipe) -> Array:
    """The mode without each fold: (fold, 1, dim)."""
    density, modes = NetworkDensity(model, data), [np.zeros(model.prior.dim)]

    def loss(position: Array, fold: int) -> tuple[float, Array]:
        logp, gradient = density.logp_and_grad_without(position, fold)
        return -logp / len(data), -gradient / len(data)

    search = partial(scipy.optimize.minimize, loss, jac=True, method="L-BFGS-B", tol=1e-5)
    for fold in range(recipe.folds):
        modes.append(search(modes[-1], args=(fold,)).x)
    return np.array(modes[1:])[:, None]
