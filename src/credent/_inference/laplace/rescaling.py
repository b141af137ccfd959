"""The prior's scale and the noise, tuned by the evidence while the weights stay fixed."""

import numpy as np
import scipy
from scipy.special import expit

from credent._types import Array

MAX_LOG_SCALE = 10.0  # bounds the search, since the evidence can be flat far out


def best_scales(
    eigenvalues: Array, weights: Array, prior_sd: float | None, residuals: Array
) -> tuple[float, float]:
    """Return the prior sd, which is tuned unless it is given, and the factor on the noise.

    The curvature, with these `eigenvalues`, is rescaled but not recomputed.
    residuals: in sds of the noise; none if that is not to be tuned.
    """
    log_values = np.log(np.maximum(eigenvalues, np.finfo(float).tiny))
    squares, count = residuals @ residuals, len(residuals)

    def loss(logs: Array) -> tuple[float, Array]:
        log_sd, log_factor = logs
        log_ratios = log_values + 2 * (log_sd - log_factor)
        penalty, misfit = weights @ weights * np.exp(-2 * log_sd), squares * np.exp(-2 * log_factor)
        value = (penalty + misfit + np.logaddexp(0, log_ratios).sum()) / 2 + count * log_factor
        determined = expit(log_ratios).sum()
        return value, np.array([determined - penalty, count - determined - misfit])

    bounds = [
        (-MAX_LOG_SCALE, MAX_LOG_SCALE) if prior_sd is None else (np.log(prior_sd),) * 2,
        (0.0, MAX_LOG_SCALE if count else 0.0),
    ]
    best = scipy.optimize.minimize(
        loss, np.zeros(2), jac=True, bounds=bounds, options={"ftol": 1e-13}
    )
    tuned_sd, factor = np.exp(best.x).tolist()
    return prior_sd or tuned_sd, factor
