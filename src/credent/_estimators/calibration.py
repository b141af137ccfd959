"""The posterior of a simulator's inputs, given observations and a fit that emulates it.

This follows Kennedy and O'Hagan (2001), without a term for the simulator's own discrepancy.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy

from credent._analysis.predictive import moments_by_draw
from credent._checks import check_count
from credent._data.measurements import Measurements
from credent._design.space import Space
from credent._estimators.calibration_inputs import Observed, read_observed
from credent._estimators.calibration_summary import (
    Complete,
    Pilot,
    Summary,
    deviations_of,
    summarise,
)
from credent._fitting.fit import Fit
from credent._inference.sampling.tempering import temper
from credent._models.posterior.chunks import spread_out
from credent._models.reference import row_chunks
from credent._types import Array

N_PARTICLES = 1000  # the draws that are returned
N_DRAWS = 64  # of the emulator, for its mean and covariance
N_PILOT = 128  # points at which every observed row is predicted, to find a summary of them
MIN_P_VALUE = 1e-3  # of the best draws' misfit; below it, no inputs fit and there is a warning

ByTarget = Mapping[int, Complete | Summary]


def calibrate(fit: Fit, observed: Any, space: Any, error: Any, at: Any, seed: int) -> pd.DataFrame:
    """Draw the unknown inputs. The arguments are those of `BNNRegressor.calibrate`."""
    if not isinstance(space, Space):
        raise ValueError("calibrate needs a credent.Space of the inputs that are unknown.")
    data = read_observed(observed, error, at, fit.problem.targets.names)
    if space._region.has_zero_volume:
        raise ValueError(
            "calibrate needs a space with a flat prior, and one of this space's rules counts "
            "nonzero inputs or is an equality that is not linear. Leave that rule out."
        )
    rng = np.random.default_rng(check_count("seed", seed, minimum=0))
    emulator = _Emulator(fit, space, data.known)
    prior = space._uniform_coordinates(N_PARTICLES, rng)
    complete = _by_target(data)
    summaries = emulator.summaries(complete, space._points_at(prior[:N_PILOT])[0])

    def log_likelihood(coordinates: Array) -> Array:
        points, is_inside = space._points_at(coordinates)
        logs = np.full(len(points), -np.inf)
        logs[is_inside] = emulator.compare(summaries, points[is_inside])[0]
        return logs

    draws = space._points_at(temper(log_likelihood, prior, rng))[0]
    best = draws[[emulator.compare(summaries, draws)[0].argmax()]]
    misfit, count = emulator.compare(complete, best)[1, 0], np.isfinite(data.values).sum()
    if scipy.stats.chi2.sf(misfit, count) < MIN_P_VALUE:
        warnings.warn(
            "No inputs in the space fit what was observed: at best it is "
            f"{math.sqrt(misfit / count):.3g} standard deviations off, so these draws are only the "
            "least bad. Widen the space, or check `error` and the simulator.",
            stacklevel=3,
        )
    return space._frame(draws)


def _by_target(data: Observed) -> dict[int, Complete]:
    """Return the observations of each target that has any."""
    observations = {}
    for target, (values, errors) in enumerate(zip(data.values.T, data.errors.T, strict=True)):
        if len(seen := np.flatnonzero(~np.isnan(values))):
            rows = seen if data.known.shape[1] else np.zeros_like(seen)
            observations[target] = Complete(rows, values[seen], errors[seen])
    return observations


class _Emulator:
    """Predicts the observations from points (point, axis) of the unknown inputs."""

    def __init__(self, fit: Fit, space: Space, known: pd.DataFrame) -> None:
        self._fit, self._space, self._known = fit, space, known
        self._columns = _match_columns(fit, space, known)
        self._draws = spread_out(math.prod(fit.posterior.shape), N_DRAWS)

    def summaries(
        self, complete: dict[int, Complete], points: Array
    ) -> dict[int, Complete | Summary]:
        """Summarise each target's observations, with these points as the pilot sample."""
        parts: dict[int, list[Pilot]] = {target: [] for target in complete}
        for chunk in self._chunks(complete, points):
            for target, (draws, noise) in self._predict(complete, chunk).items():
                # A few deviations at each point show their shape, and keep the pilot small.
                deviations = deviations_of(draws)[:, spread_out(len(draws), 4)]
                deviations *= math.sqrt(len(draws) / deviations.shape[1])
                parts[target].append(Pilot(draws.mean(axis=0), noise, deviations))
        return {
            target: summarise(complete[target], Pilot(*map(np.concatenate, zip(*x, strict=True))))
            for target, x in parts.items()
        }

    def compare(self, observations: ByTarget, points: Array) -> Array:
        """Return (2, point): the log likelihood, and the squared Mahalanobis distance.

        The likelihood is Gaussian, with the mean and covariance of the fit's joint draws, plus the
        variances of its noise and of the observations.
        """
        results = [np.empty((2, 0))]
        for chunk in self._chunks(observations, points):
            predicted = self._predict(observations, chunk)
            parts = [x.standardise(*predicted[target]) for target, x in observations.items()]
            distances, log_determinants = _mahalanobis(
                np.hstack([part.residuals for part in parts]),
                _side_by_side([part.factors for part in parts]),
            )
            logs = -(distances + log_determinants + sum(part.remainder for part in parts)) / 2
            results.append(np.array([np.nan_to_num(logs, nan=-1e300, neginf=-1e300), distances]))
        return np.hstack(results)

    def _chunks(self, observations: ByTarget, points: Array) -> list[Array]:
        n_values = sum(len(x.rows) for x in observations.values())
        per_point = 4 * N_DRAWS * n_values * len(self._fit.problem.targets.names)
        return [points[chunk] for chunk in row_chunks(len(points), per_point // len(observations))]

    def _predict(self, observations: ByTarget, points: Array) -> dict[int, tuple[Array, Array]]:
        """Return each target's draws (draw, point, row) and noise variance (point, row)."""
        needed = np.unique(np.concatenate([x.rows for x in observations.values()]))
        rows = self._space._frame(points).merge(self._known.iloc[needed], how="cross")
        scales = cast(Measurements, self._fit.problem.targets).scales
        inputs = self._fit.encode(rows[self._columns])
        draws, noise = (
            moment.reshape(len(self._draws), len(points), len(needed), -1)
            for moment in moments_by_draw(self._fit.posterior, inputs, self._draws, scales)
        )
        predicted = {}
        for target, each in observations.items():
            places = np.searchsorted(needed, each.rows)
            predicted[target] = draws[..., places, target], noise[..., target].mean(0)[:, places]
        return predicted


def _side_by_side(factors: Sequence[Array]) -> Array:
    """Join arrays (point, factor, observation) by observation, with zeros for absent factors."""
    n_factors = max(x.shape[1] for x in factors)
    padded = [np.pad(x, [(0, 0), (0, n_factors - x.shape[1]), (0, 0)]) for x in factors]
    return np.concatenate(padded, axis=2)


def _mahalanobis(residuals: Array, factors: Array) -> tuple[Array, Array]:
    """Return the squared distance and log determinant under I + FᵀF, for the `factors` F."""
    is_wide = factors.shape[2] > factors.shape[1]  # then Woodbury's identity gives a smaller matrix
    inner = factors @ factors.mT if is_wide else factors.mT @ factors
    inner += np.eye(inner.shape[-1]) * (1 + 1e-13 * inner.max(axis=(1, 2), keepdims=True))
    given = factors @ residuals[..., None] if is_wide else residuals[..., None]
    products = np.vecdot(given[..., 0], np.linalg.solve(inner, given)[..., 0])
    distances = np.vecdot(residuals, residuals) - products if is_wide else products
    return distances, np.linalg.slogdet(inner)[1]


def _match_columns(fit: Fit, space: Space, known: pd.DataFrame) -> list[str]:
    """Return the name that each of the model's inputs has in the space or among the known ones."""
    inputs, given = fit.problem.inputs, [*space._names, *known.columns]
    if sorted(given) == sorted(inputs.names):
        return inputs.names
    if not inputs.named and not known.shape[1] and len(given) == len(inputs.names):
        return given
    raise ValueError(
        f"The space and `at` have the inputs {given}, but the model has {inputs.names}. Give each "
        "of those once, in one or the other."
    )
