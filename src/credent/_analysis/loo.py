"""Leave-one-out scores from a single fit."""

import math
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import log_softmax, logsumexp

from credent._analysis.chunks import map_chunks
from credent._analysis.scores import LEVEL, coverage
from credent._inference.posterior import Posterior
from credent._model import Continuous, Data, Family
from credent._model.families import ValueFamily
from credent._types import Array

PARETO_K_LIMIT = 0.7
TOLERATED_SHARE = 0.01  # of rows beyond that limit


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut:
    """How well each training row would be predicted by a fit that had not seen it.

    pointwise: (row,) log predictive densities in the target's units, or log probabilities.
        It is NaN for a row of weight 0.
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
        return float(np.nanmean(self.pointwise))

    @property
    def stderr(self) -> float:
        n = np.count_nonzero(~np.isnan(self.pointwise))
        return float(np.nanstd(self.pointwise, ddof=1) / math.sqrt(n)) if n > 1 else math.nan

    @property
    def reliable(self) -> bool:
        return self._high_k_share <= TOLERATED_SHARE

    @property
    def _high_k_share(self) -> float:
        return float(np.mean(self.pareto_k[~np.isnan(self.pareto_k)] > PARETO_K_LIMIT))

    def _spread_over(self, sources: Array) -> "LeaveOneOut":
        """For the user's rows, given the row here that stands for each, or −1."""
        pointwise, k = (np.append(x, np.nan)[sources] for x in (self.pointwise, self.pareto_k))
        return LeaveOneOut(pointwise, k, self.coverage)

    def __repr__(self) -> str:
        advice = "Cross-validate instead: `credent evaluate`."
        if len(self.pointwise) == 1 or not np.isfinite(self.pareto_k).any():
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


def loo(posterior: Posterior, data: Data, log_jacobian: Array | float = 0.0) -> LeaveOneOut:
    """By Pareto-smoothed importance sampling (arXiv 1507.02646), or in closed form if Gaussian.

    log_jacobian: (row,), what turns a log likelihood on the model's scale into the user's.
    """
    family = posterior.family

    def leave_out(rows: slice) -> Array:
        """Columns: log density, Pareto k, then for values whether each target is covered."""
        chunk = data[rows]
        if not isinstance(family, ValueFamily):
            return np.column_stack(_reweight(family, posterior.raw(chunk.inputs), chunk)[1:])
        raw, variance = posterior.components(chunk.inputs)
        if len(raw) == 1 and isinstance(family, Continuous) and data.lower is None:
            return np.column_stack(_divide_out(family, raw[0], variance, chunk))
        weights, *columns = _reweight(family, raw, chunk)
        below, up_to = np.einsum("dr,edrt->ert", weights, family.cdf_range(raw, chunk))
        return np.column_stack([*columns, coverage(below, up_to, LEVEL)])

    table = map_chunks(leave_out, posterior, len(data))
    covered = float(table[:, 2:][~np.isnan(data.targets)].mean()) if table.shape[1] > 2 else None
    return LeaveOneOut(table[:, 0] + log_jacobian, table[:, 1], covered)


def _divide_out(family: Continuous, raw: Array, variance: Array, data: Data) -> list[Array]:
    """Divide a row's likelihood out of its Gaussian marginal: exact for linear regression."""
    noise, residuals = family.scatter(raw, data), data.targets - raw[:, : family.n_functions]
    variance = np.broadcast_to(variance, (1, *residuals.shape))[0]
    leverage = np.where(np.isnan(residuals), 0, variance / noise) * data.fields.get("weights", 1)
    possible = (leverage.max(axis=1) > 0) & (leverage.max(axis=1) < 1)
    kept = np.where(possible[:, None], 1 - leverage, 1)
    sd = np.sqrt(noise + variance / kept)
    z = residuals / kept / sd
    cdf, log_densities = family.shape.cdf(z), family.shape.logpdf(z) - np.log(sd)
    return [
        np.nansum(log_densities, axis=1),
        np.where(possible, 0, np.inf),
        coverage(cdf, cdf, LEVEL),
    ]


def _reweight(family: Family, raw: Array, data: Data) -> tuple[Array, Array, Array]:
    """The draws' weights (draw, row) without each row, its log density and its Pareto k."""
    log_density = family.log_density(raw, data).sum(axis=-1)
    log_likelihood = log_density if data.weights is None else log_density * data.weights.T
    log_weights = log_softmax(-log_likelihood, axis=0)
    pareto_k = np.full(log_likelihood.shape[1], np.inf)
    spread = np.ptp(log_likelihood, axis=0)
    if spread.any():  # Otherwise this is a point estimate.
        for row, terms in enumerate(log_likelihood.T):
            if spread[row] < 0.01:  # Weights within 1% of each other have no tail to fit.
                pareto_k[row] = 0
            elif smoothed := _smooth(terms):
                log_weights[:, row], pareto_k[row] = smoothed
    return np.exp(log_weights), logsumexp(log_weights + log_density, axis=0), pareto_k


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
