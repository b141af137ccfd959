"""Leave-one-out scores from a single fit."""

import math
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import log_softmax, logsumexp

from credent._analysis.chunks import map_chunks
from credent._analysis.noise import NOISES
from credent._analysis.observed import class_log_likelihood, take, value_log_likelihood, with_errors
from credent._analysis.scores import LEVEL, covered
from credent._encoding.targets import TargetScale
from credent._inference.posterior import Components, Posterior
from credent._model import Data, Likelihood
from credent._types import Array

PARETO_K_LIMIT = 0.7
TOLERATED_SHARE = 0.01  # of rows beyond that limit


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut:
    """How well each training row would be predicted by a fit that had not seen it.

    pointwise: (row,) log predictive densities in the target's units, or log probabilities.
    pareto_k: (row,). Above 0.7 that row's figure is unreliable; it is 0 for a closed form, and
        infinite where nothing can be estimated, as for a point estimate.
    coverage: the share of values inside their central 90% interval; None for classes.
    """

    pointwise: Array
    pareto_k: Array
    coverage: float | None

    @property
    def log_likelihood(self) -> float:
        """The mean per row."""
        return float(self.pointwise.mean())

    @property
    def stderr(self) -> float:
        n = len(self.pointwise)
        return float(self.pointwise.std(ddof=1) / math.sqrt(n)) if n > 1 else math.nan

    @property
    def reliable(self) -> bool:
        return self._high_k_share <= TOLERATED_SHARE

    @property
    def _high_k_share(self) -> float:
        return float(np.mean(self.pareto_k > PARETO_K_LIMIT))

    def __repr__(self) -> str:
        advice = "Cross-validate instead: `credent evaluate`."
        if len(self.pointwise) == 1 or np.isinf(self.pareto_k).all():
            return f"This fit allows no leave-one-out score. {advice}"
        score = f"Leave-one-out log-likelihood is {self.log_likelihood:.2f} ± {self.stderr:.2f}"
        score += " a row"
        if self.coverage is not None:
            score += f", and {LEVEL:.0%} intervals cover {self.coverage:.0%}"
        if self.reliable:
            return f"{score}."
        return (
            f"{score}, but Pareto k is above {PARETO_K_LIMIT} on {self._high_k_share:.0%} of rows, "
            f"as is common for networks, so this score is unreliable. {advice}"
        )


def loo(posterior: Posterior, data: Data, scale: TargetScale | None = None) -> LeaveOneOut:
    """By Pareto-smoothed importance sampling (arXiv 1507.02646), or in closed form if Gaussian."""
    likelihood = posterior.likelihood

    def leave_out(rows: slice) -> Array:
        """Columns: log density, Pareto k, then for values the cdf at each target."""
        chunk = take(data, rows)
        if not likelihood.is_regression:
            terms = class_log_likelihood(posterior.functions(chunk.inputs), chunk)
            return np.column_stack(_reweight(terms.reshape(-1, terms.shape[-1]))[1:])
        components = Components(*np.broadcast_arrays(*posterior.components(chunk.inputs)))
        method = _divide_out if len(components.location) == 1 else _reweight_values
        return np.column_stack(method(likelihood, components, chunk))

    table = map_chunks(leave_out, posterior, len(data.inputs))
    pointwise, pareto_k = table[:, 0], table[:, 1]
    if scale is not None:
        pointwise = pointwise + scale.log_jacobian(np.asarray(data.targets)).sum(axis=1)
    coverage = covered(table[:, 2:], LEVEL) if likelihood.is_regression else None
    return LeaveOneOut(pointwise, pareto_k, coverage)


def _divide_out(likelihood: Likelihood, components: Components, data: Data) -> list[Array]:
    """Divide a row's likelihood out of its Gaussian marginal: exact for linear regression."""
    location, variance, noise_variance = (field[0] for field in components)
    noise_variance = with_errors(noise_variance, data)
    leverage = np.where(np.isnan(data.targets), 0, variance / noise_variance)
    possible = (leverage.max(axis=1) > 0) & (leverage.max(axis=1) < 1)
    kept = np.where(possible[:, None], 1 - leverage, 1)
    residuals, sd = (data.targets - location) / kept, np.sqrt(noise_variance + variance / kept)
    return [
        value_log_likelihood(likelihood, residuals, sd),
        np.where(possible, 0, np.inf),
        NOISES[likelihood.family].cdf(residuals / sd),
    ]


def _reweight_values(likelihood: Likelihood, components: Components, data: Data) -> list[Array]:
    residuals = data.targets - components.location
    sd = np.sqrt(with_errors(components.variance + components.noise_variance, data))
    weights, pointwise, pareto_k = _reweight(value_log_likelihood(likelihood, residuals, sd))
    cdf = np.einsum("dr,drt->rt", weights, NOISES[likelihood.family].cdf(residuals / sd))
    return [pointwise, pareto_k, cdf]


def _reweight(log_likelihood: Array) -> tuple[Array, Array, Array]:
    """From (draw, row): the draws' weights without each row, its log density and its Pareto k."""
    log_weights = log_softmax(-log_likelihood, axis=0)
    pareto_k = np.full(log_likelihood.shape[1], np.inf)
    spread = np.ptp(log_likelihood, axis=0)
    if spread.any():  # Otherwise this is a point estimate.
        for row, terms in enumerate(log_likelihood.T):
            if spread[row] < 0.01:  # Weights within 1% of each other have no tail to fit.
                pareto_k[row] = 0
            elif smoothed := _smooth(terms):
                log_weights[:, row], pareto_k[row] = smoothed
    return np.exp(log_weights), logsumexp(log_weights + log_likelihood, axis=0), pareto_k


def _smooth(log_likelihood: Array) -> tuple[Array, float] | None:
    """None where the tail cannot be fitted: too few draws, repeated ones, or one dominant."""
    if len(log_likelihood) < 25:
        return None
    try:
        with np.errstate(all="ignore"):
            log_weights, k = array_stats.psislw(log_likelihood)
    except ValueError:
        return None
    return (log_weights, float(k)) if np.isfinite(k) and not np.isnan(log_weights).any() else None
