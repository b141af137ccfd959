"""Leave-one-out scores from a single fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import log_softmax, logsumexp

from credent._analysis.scores import LEVEL, coverage
from credent._models import Continuous, Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import map_chunks
from credent._models.table_sizes import MASSIVE_TABLE
from credent._types import Array

# Above this, importance sampling is unreliable (arXiv 1507.02646).
MAX_PARETO_K = 0.7
# The share of rows that may exceed it in a score that counts as reliable.
TOLERATED_SHARE = 0.01
# Log weights within this range have no tail to smooth.
EVEN_WEIGHTS = 0.01
# The same for a massive table, where fitting a tail for nearly every row would be too slow.
EVEN_WEIGHTS_IF_MASSIVE = 1.0
# Of a larger table, a random sample of this size is scored.
MAX_LEFT_OUT = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut:
    """How well each training row would be predicted from the others, as `loo` returns it.

    Attributes
    ----------
    pointwise : array of shape (row,)
        Log predictive densities in the target's units, or log probabilities. The lowest are the
        most surprising rows. It is NaN for a row of weight 0, and for all but a random million.
    pareto_k : array of shape (row,)
        Above 0.7, that row's figure is unreliable. It is 0 for a closed form, and infinite where
        nothing can be estimated, as for a point estimate.
    coverage : float or None
        The share of values inside their central 90% intervals; None for classes.

    Examples
    --------
    >>> from credent import BNNRegressor
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [0.0, 1.1, 1.9, 4.5, 4.0, 5.1]
    >>> scores = BNNRegressor(hidden=[], method="exact", noise=0.3).fit(X, y).loo()
    >>> int(scores.pointwise.argmin()), scores.reliable
    (3, True)
    """

    pointwise: Array
    pareto_k: Array
    coverage: float | None

    @property
    def log_likelihood(self) -> float:
        """The mean of `pointwise`. Higher is better."""
        return float(np.nanmean(self.pointwise))

    @property
    def stderr(self) -> float:
        """The standard error of `log_likelihood`."""
        n = np.count_nonzero(~np.isnan(self.pointwise))
        return float(np.nanstd(self.pointwise, ddof=1) / math.sqrt(n)) if n > 1 else math.nan

    @property
    def reliable(self) -> bool:
        """Whether Pareto k is at most 0.7 on at least 99% of the rows."""
        return self._high_k_share <= TOLERATED_SHARE

    @property
    def _high_k_share(self) -> float:
        return float(np.mean(self.pareto_k[~np.isnan(self.pareto_k)] > MAX_PARETO_K))

    def _spread_over(self, sources: Array) -> "LeaveOneOut":
        """Reindex the scores, given for each new row its position here, or −1 for NaN."""
        pointwise, k = (np.append(x, np.nan)[sources] for x in (self.pointwise, self.pareto_k))
        return LeaveOneOut(pointwise, k, self.coverage)

    def __repr__(self) -> str:
        advice = "Use cross-validation instead."
        if len(self.pointwise) == 1 or not np.isfinite(self.pareto_k).any():
            return f"This fit allows no leave-one-out score. {advice}"
        score = f"Leave-one-out log-likelihood is {self.log_likelihood:.2f} ± {self.stderr:.2f}"
        score += " a row"
        if self.coverage is not None:
            score += f", and {LEVEL:.0%} intervals cover {self.coverage:.0%}"
        if self.reliable:
            return f"{score}."
        return (
            f"{score}, but Pareto k is above {MAX_PARETO_K} on {self._high_k_share:.0%} of rows, "
            f"as is common for networks, so this score is unreliable. {advice}"
        )


def loo(
    parts: Sequence[tuple[float, Posterior]],
    data: Data,
    log_jacobian: Array | float = 0.0,
    rows: Array | None = None,
    n_jobs: int | None = 1,
) -> LeaveOneOut:
    """Score by Pareto-smoothed importance sampling, or in closed form for a Gaussian posterior.

    parts: the weight and posterior of each member of the ensemble. A row's k is their largest.
    log_jacobian: (row,), what turns a log likelihood on the model's scale into the user's.
    rows: the positions of the rows to score, if not all.
    """
    positions = np.arange(len(data)) if rows is None else rows
    weights = np.array([weight for weight, _ in parts])
    tables = np.array(
        [
            map_chunks(partial(_leave_out, x, data, positions), x, len(positions), n_jobs=n_jobs)
            for _, x in parts
        ]
    )
    pointwise, covered = logsumexp(tables[..., 0], axis=0, b=weights[:, None]), None
    if isinstance(parts[0][1].family, ValueFamily):
        below, up_to = np.split(np.tensordot(weights, tables[..., 2:], 1), 2, axis=1)
        covered = float(coverage(below, up_to, LEVEL)[~np.isnan(data.targets[positions])].mean())
    return LeaveOneOut(pointwise + log_jacobian, tables[..., 1].max(axis=0), covered)


def _leave_out(posterior: Posterior, data: Data, positions: Array, part: slice) -> Array:
    """Return columns of log density, Pareto k, and for numbers P(Y < y) and P(Y ≤ y) by target."""
    family, sampled = posterior.family, posterior.sampled
    chunk, (raw, variance) = data[positions[part]], posterior.left_out(data, positions[part])
    if (
        len(raw) == 1
        and sampled is posterior
        and isinstance(family, Continuous)
        and data.lower is None
    ):
        return np.column_stack(_divide_out(family, raw[0], variance, chunk))
    # The draws are reweighted by the likelihood that they were sampled under.
    own = raw if sampled is posterior and not variance.any() else sampled.raw(chunk.inputs)
    even = EVEN_WEIGHTS_IF_MASSIVE if len(data) >= MASSIVE_TABLE else EVEN_WEIGHTS
    log_weights, pareto_k = _reweight(sampled.family.log_likelihood(own, chunk), even)
    if variance.any():
        chunk = replace(chunk, errors=np.sqrt(chunk.fields.get("errors", 0) ** 2 + variance[0]))
    columns = [
        logsumexp(log_weights + family.log_density(raw, chunk).sum(axis=-1), axis=0),
        pareto_k,
    ]
    if isinstance(family, ValueFamily):
        columns += list(
            np.einsum("dr,edrt->ert", np.exp(log_weights), family.cdf_range(raw, chunk))
        )
    return np.column_stack(columns)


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
    return [np.nansum(log_densities, axis=1), np.where(possible, 0, np.inf), cdf, cdf]


def _reweight(log_likelihood: Array, even: float) -> tuple[Array, Array]:
    """From log likelihoods (draw, row), return log importance weights and each row's Pareto k."""
    log_weights = log_softmax(-log_likelihood, axis=0)
    pareto_k = np.full(log_likelihood.shape[1], np.inf)
    spread = np.ptp(log_likelihood, axis=0)
    if spread.any():  # Otherwise this is a point estimate.
        pareto_k[spread < even] = 0
        for row in np.flatnonzero(~(spread < even)):
            if smoothed := _smooth(log_likelihood[:, row]):
                log_weights[:, row], pareto_k[row] = smoothed
    return log_weights, pareto_k


def _smooth(log_likelihood: Array) -> tuple[Array, float] | None:
    """Return smoothed log weights and k, or None if the draws are too few, tied or uneven."""
    from arviz_stats.base import array_stats

    if len(log_likelihood) < 25:
        return None
    try:
        with np.errstate(all="ignore"):
            log_weights, k = array_stats.psislw(log_likelihood)
    except ValueError:
        return None
    return (log_weights, float(k)) if np.isfinite(k) and not np.isnan(log_weights).any() else None
