"""Reduce many observations of one target to a few numbers that carry nearly the same information.

Evaluating the model at every observed row for every particle is what makes calibration slow. But
its predictions at those rows vary together, so all of them follow linearly from a few pivot rows:
an interpolative decomposition (Cheng, Gimbutas, Martinsson and Rokhlin, 2005). It is learned on a
pilot sample of the unknown inputs. Its error on further pilot points is added to the likelihood's
covariance, so a poor decomposition widens the posterior instead of making it wrong.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from credent._types import Array

MAX_PIVOTS = 32  # for one target; this bounds the time, whatever the number of observations
# Pivots are added until the decomposition's squared error is under this share of the variance
# that the observations have anyway: the model's own, and the noise of a few of them.
TOLERANCE = 0.01


class Pilot(NamedTuple):
    """The model's predictions of one target at its observed rows, for a sample of unknown inputs.

    means, noise: (point, row), the posterior mean and the variance of a measurement.
    deviations: (point, draw, row), some draws' deviations from the mean, over √(their number).
    """

    means: Array
    noise: Array
    deviations: Array


class Standardised(NamedTuple):
    """Observations with unit noise, for each point of the unknown inputs.

    residuals: (point, observation), from the posterior mean.
    factors: (point, factor, observation), whose Gram matrix is the covariance of the model's error.
    remainder: (point,), what the rest of the data add to −2 log likelihood.
    """

    residuals: Array
    factors: Array
    remainder: Array


@dataclass(frozen=True, eq=False)
class Complete:
    """All the observations of a target: its `values` at `rows`, with their `errors`."""

    rows: Array
    values: Array
    errors: Array

    def standardise(self, draws: Array, noise: Array) -> Standardised:
        """Compare with the model's draws (draw, point, row) and noise variance (point, row)."""
        sds = np.sqrt(self.variances(noise, draws.var(axis=0)))
        residuals = (self.values - draws.mean(axis=0)) / sds
        return Standardised(residuals, deviations_of(draws) / sds[:, None], 2 * np.log(sds).sum(1))

    def variances(self, noise: Array, uncertainty: Array) -> Array:
        """Return the variance of each observation, kept above the round-off in its value."""
        floor = 1e-18 * (self.values**2 + uncertainty) + 1e-300
        return np.maximum(noise + self.errors**2, floor)


@dataclass(frozen=True, eq=False)
class Summary:
    """A target's observations, projected on the directions in which predictions of them vary.

    rows: the pivots, where the model is evaluated.
    centre, variances: (pivot,), the pilot's mean prediction, and its variance of an observation.
    added_variances: (pivot,), the part of those variances that is not the model's noise.
    mixing: (pivot, direction), from centred predictions to standardised projections.
    values: (direction,), the projected observations.
    errors: (pilot point, direction), a factor of the decomposition's own covariance.
    leftover: the squared length of the observations outside those directions.
    count: the number of observations.
    """

    rows: Array
    centre: Array
    variances: Array
    added_variances: Array
    mixing: Array
    values: Array
    errors: Array
    leftover: float
    count: int

    def standardise(self, draws: Array, noise: Array) -> Standardised:
        """As for `Complete`. Where the noise depends on the point, it scales all rows alike."""
        ratios = np.mean((noise + self.added_variances) / self.variances, axis=1)
        residuals = self.values - (draws.mean(axis=0) - self.centre) @ self.mixing
        errors = np.broadcast_to(self.errors, (len(ratios), *self.errors.shape))
        factors = np.hstack([deviations_of(draws) @ self.mixing, errors])
        sds = np.sqrt(ratios)[:, None]
        remainder = self.leftover / ratios + self.count * np.log(ratios)
        return Standardised(residuals / sds, factors / sds[..., None], remainder)


def summarise(complete: Complete, pilot: Pilot) -> Complete | Summary:
    """Return a summary of the observations, or all of them if a summary would need every row."""
    uncertainty = np.sum(pilot.deviations**2, axis=1).mean(axis=0)
    noise, centre = pilot.noise.mean(axis=0), pilot.means.mean(axis=0)
    variances = complete.variances(noise, uncertainty)
    vectors = np.hstack([(pilot.means - centre)[:, None], pilot.deviations])
    validation, training = np.split(vectors, [len(vectors) // 4])
    training = training.reshape(-1, len(centre))

    order = qr(training / np.sqrt(variances), mode="r", pivoting=True)[1]
    allowed = TOLERANCE * (np.sum(uncertainty / variances) + 10)
    for n_pivots in range(1, min(MAX_PIVOTS, len(order)) + 1):
        pivots = order[:n_pivots]
        weights = np.linalg.lstsq(training[:, pivots], training)[0]
        misses = validation - validation[..., pivots] @ weights
        if np.sum(misses**2 / variances) / len(validation) <= allowed:
            break
    if len(pivots) == len(order):
        return complete

    variances = variances + np.sum(misses**2, axis=1).mean(axis=0)
    sds = np.sqrt(variances)
    basis, mixing = np.linalg.qr((weights / sds).T)
    standardised = (complete.values - centre) / sds
    values = standardised @ basis
    return Summary(
        rows=complete.rows[pivots],
        centre=centre[pivots],
        variances=variances[pivots],
        added_variances=np.maximum(variances - noise, 1e-9 * variances)[pivots],
        mixing=mixing.T,
        values=values,
        errors=(misses[:, 0] / sds) @ basis / np.sqrt(len(misses)),
        leftover=float(np.sum((standardised - basis @ values) ** 2)),
        count=len(order),
    )


def deviations_of(draws: Array) -> Array:
    """From draws (draw, point, row) to factors (point, draw, row) of their covariance."""
    return (draws - draws.mean(axis=0)).swapaxes(0, 1) / np.sqrt(len(draws))
