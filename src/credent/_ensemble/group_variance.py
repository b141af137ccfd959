"""The variance of the error that a group shares, inferred from a member's held-out groups.

Training residuals alone would not do: a flexible member fits each group's error through the inputs
that are constant within groups.
"""

import math
from typing import NamedTuple, Self, cast

import numpy as np
from scipy.special import logsumexp

from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.held_out import held_out_draws, rows_to_score
from credent._ensemble.member import Member
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.groups import Residuals, attenuated, rows_of_groups
from credent._models.posterior.mixture import common_family
from credent._types import Array

QUANTILES = 200  # that stand for the posterior of the variance between groups
GRID_POINTS = 400  # at which that posterior is evaluated
MAX_RELATIVE_SD = 20.0  # over the groups' observed errors; it keeps the variance of few finite
TINY = 1e-12  # in place of a zero that would be divided by
LOGIT_VARIANCES = np.r_[0, np.geomspace(0.5, 128, 9)]  # that are tried for classes
LOGIT_PRIOR_SD = 4.0  # of the half-normal prior on the root of that variance


def variances_between_groups(problem: Problem, fit: CrossFit[Member]) -> list[Array]:
    """Return the variance's quantiles (quantile, target): for the whole fit, then for each fold.

    As with the ensemble's weights, a fold's come from the other groups alone.
    """
    assert problem.clusters is not None
    if not isinstance(problem.model.family, ValueFamily):
        return _logit_variances(problem, fit)
    errors = _group_errors(problem, fit)
    folds = (problem.clusters[problem.folds == fold] for fold in range(len(fit.without)))
    whole = _variances(errors, int(problem.clusters.max()) + 1)
    return [whole, *(_variances_without(clusters, errors) for clusters in folds)]


def _logit_variances(problem: Problem, fit: CrossFit[Member]) -> list[Array]:
    """Choose the variance that is most probable, given the held-out classes.

    A class has no residual, and the part of the variance that a member did not fit has already
    softened its probabilities. This is the rest.
    """
    if not fit.without:
        return [np.zeros((1, 1))]
    assert problem.folds is not None and problem.clusters is not None
    rows, family = rows_to_score(problem), problem.model.family
    raw, data = held_out_draws(problem, fit, rows).raw, problem.data[rows]
    densities = (family.log_density(attenuated(family, raw, x), data) for x in LOGIT_VARIANCES)
    scores = np.hstack([logsumexp(x, axis=0) for x in densities]) * data.fields.get("weights", 1)
    scores /= np.sqrt(np.bincount(problem.clusters))[problem.clusters[rows], None]  # as in weighing
    is_used = [rows >= 0, *(problem.folds[rows] != fold for fold in range(len(fit.without)))]
    totals = is_used @ scores - LOGIT_VARIANCES / (2 * LOGIT_PRIOR_SD**2)
    return list(LOGIT_VARIANCES[totals.argmax(axis=1), None, None])


class _Errors(NamedTuple):
    """Each group's mean error, which has the variance `factors` · τ² + `explained`.

    The fields are (group, target). A group's log likelihood is multiplied by its `weights`.
    """

    clusters: Array
    means: Array
    explained: Array
    factors: Array
    weights: Array

    @classmethod
    def of(cls, residuals: Residuals, clusters: Array, factors: Array | float) -> Self:
        """The draws' own spread and the noise within groups explain a part of each error."""
        means, shares = residuals.means, residuals.shares
        noise = residuals.known + residuals.within_share() * residuals.learned
        explained = means.var(axis=0) + residuals.sums(shares**2 * noise).mean(axis=0)
        is_seen = explained > 0
        return cls(
            np.unique(clusters)[:, None] + np.zeros_like(is_seen, int),
            means.mean(axis=0),
            np.where(is_seen, explained, 1),
            factors + np.zeros(is_seen.shape),
            is_seen * 1.0,
        )

    def of_groups(self, chosen: Array) -> Self:
        return type(self)(*(field[chosen] for field in self))


def training_residuals(posterior: Posterior, problem: Problem) -> tuple[Array, Residuals]:
    """Return the clusters and the residuals of a sample of the training rows."""
    assert problem.clusters is not None
    rows, family = rows_of_groups(problem.clusters), cast(ValueFamily, posterior.family)
    data, clusters = problem.data[rows], problem.clusters[rows]
    return clusters, Residuals.of(family, posterior.raw(data.inputs), data, clusters)


def _group_errors(problem: Problem, fit: CrossFit[Member]) -> _Errors:
    """Return the held-out error of each group that has one, and the training error of the rest."""
    assert problem.clusters is not None
    n_groups = int(problem.clusters.max()) + 1
    clusters, residuals = training_residuals(fit.whole.thinned_posterior(problem), problem)
    training = _Errors.of(residuals, clusters, factors=1 - 1 / n_groups)
    if not fit.without:
        return training
    rows, family = rows_to_score(problem), cast(ValueFamily, common_family(problem.model.family))
    raw, clusters = (
        held_out_draws(problem, fit, rows, as_functions=True).raw,
        problem.clusters[rows],
    )
    residuals = Residuals.of(family, raw, problem.data[rows], clusters)
    held_out = _Errors.of(residuals, clusters, factors=1 + 1 / (n_groups - 1))

    # The groups with both errors show what share of an error survives training. The training
    # errors of the rest are divided by that share, and count for as much.
    has_both = np.isin(training.clusters[:, 0], held_out.clusters[:, 0])
    survives = _mean_square(training.of_groups(has_both)) / np.maximum(_mean_square(held_out), TINY)
    survives, rest = np.clip(survives, TINY, 1), training.of_groups(~has_both)
    rest = rest._replace(
        means=rest.means / np.sqrt(survives),
        explained=rest.explained / survives,
        weights=rest.weights * survives,
    )
    return _Errors(*map(np.concatenate, zip(held_out, rest, strict=True)))


def _mean_square(errors: _Errors) -> Array:
    return _average(errors.means**2 / errors.factors, errors)


def _average(values: Array, errors: _Errors) -> Array:
    return np.sum(errors.weights * values, axis=0) / np.maximum(errors.weights.sum(axis=0), TINY)


def _variances_without(clusters: Array, errors: _Errors) -> Array:
    """Leave out these groups. They pulled all the others' predictions one way, which is undone."""
    others = errors.of_groups(~np.isin(errors.clusters[:, 0], clusters))
    n_groups, n_others = len(errors.means), len(others.means)
    if n_others < 2:  # which show no variance
        return _variances(errors, n_groups)
    deviations = others.means - _average(others.means, others)
    means = deviations * math.sqrt((1 - 1 / n_groups) / (1 - 1 / n_others))
    return _variances(others._replace(means=means), n_others)


def _variances(errors: _Errors, n_groups: int) -> Array:
    """Return QUANTILES of the posterior of τ², the variance of a group's error, for each target.

    The prior is Jeffreys's, uniform in the log of an error's whole variance. Fitting the mean costs
    one degree of freedom. With normal groups of equal size, predictions are then Student's t.
    """
    typical = np.maximum(np.exp(_average(np.log(errors.explained), errors)), TINY)
    spans = np.log1p(MAX_RELATIVE_SD**2 * np.maximum(_mean_square(errors) / typical, 1))
    edges = typical * np.expm1(np.linspace(0, spans, GRID_POINTS + 1))
    totals = errors.factors * (edges[1:, None] + edges[:-1, None]) / 2 + errors.explained
    losses = np.sum(errors.weights * (np.log(totals) + errors.means**2 / totals), axis=1) / 2
    masses = np.exp((1 - 1 / n_groups) * (losses.min(axis=0) - losses))
    cdf = np.cumsum(np.pad(masses / masses.sum(axis=0), ((1, 0), (0, 0))), axis=0)
    levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
    quantiles = [np.interp(levels, *pair) for pair in zip(cdf.T, edges.T, strict=True)]
    return np.transpose(quantiles) * errors.weights.any(axis=0)
