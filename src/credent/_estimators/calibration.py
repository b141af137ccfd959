"""The posterior of a simulator's inputs, given observations and a fit that stands in for it.

After Kennedy and O'Hagan (2001), but the simulator is taken to be right.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy

from credent._analysis.predictive import moments_by_draw
from credent._checks import check_count
from credent._data.frames import as_frame, as_numbers
from credent._data.measurements import Measurements
from credent._design.space import Space
from credent._fitting.fit import Fit
from credent._inference.sampling.tempering import temper
from credent._models.posterior.chunks import spread_out
from credent._models.reference import row_chunks
from credent._types import Array

PARTICLES, DRAWS = 1000, 64
MOST_OBSERVATIONS = 2000
LEAST_CHANCE = 1e-3  # of a misfit as large as the least that was found


def calibrate(fit: Fit, observed: Any, space: Any, error: Any, at: Any, seed: int) -> pd.DataFrame:
    if not isinstance(space, Space):
        raise ValueError("calibrate needs a credent.Space of the inputs that are unknown.")
    known = pd.DataFrame(index=[0]) if at is None else as_frame(pd.DataFrame(at), "at")
    known = known.rename(columns=str).reset_index(drop=True)
    targets = fit.problem.targets.names
    values = _by_target(observed, "observed", targets, None if at is None else len(known), np.nan)
    if at is not None and len(values) != len(known):
        raise ValueError(f"observed has {len(values)} rows, and `at` {len(known)}. Give as many.")
    errors = _by_target(error, "error", targets, len(values), 0.0)
    if len(errors) not in (1, len(values)) or not np.all((errors >= 0) | np.isnan(values)):
        raise ValueError("error must be a standard deviation, or one for each target or result.")
    if not 0 < np.isfinite(values).sum() <= MOST_OBSERVATIONS or np.isinf(values + errors).any():
        raise ValueError(f"observed must hold 1 to {MOST_OBSERVATIONS:,} results, all finite.")

    if space._region.has_zero_volume:
        raise ValueError(
            "calibrate needs a space with a flat prior, and one of this space's rules counts "
            "nonzero inputs or is an equality that is not linear. Leave that rule out."
        )

    rng = np.random.default_rng(check_count("seed", seed, minimum=0))
    likelihood = _Likelihood(fit, _columns(fit, space, known), known, values, errors)

    def log_likelihood(coordinates: Array) -> Array:
        points, is_inside = space._points_at(coordinates)
        logs = np.full(len(points), -np.inf)
        logs[is_inside] = likelihood(space._frame(points[is_inside]))[0]
        return logs

    draws = space._frame(
        space._points_at(temper(log_likelihood, space._uniform_coordinates(PARTICLES, rng), rng))[0]
    )
    misfit, count = likelihood(draws)[1].min(), np.isfinite(values).sum()
    if scipy.stats.chi2.sf(misfit, count) < LEAST_CHANCE:
        warnings.warn(
            "No inputs in the space fit what was observed: at best it is "
            f"{math.sqrt(misfit / count):.3g} standard deviations off, so these draws are only the "
            "least bad. Widen the space, or check `error` and the simulator.",
            stacklevel=3,
        )
    return draws


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """A Gaussian with the mean and covariance of the fit's joint draws, plus the errors'."""

    fit: Fit
    columns: list[str]
    known: pd.DataFrame
    values: Array
    errors: Array

    def __call__(self, unknown: pd.DataFrame) -> Array:
        """(2, row): the log likelihood, and the squared Mahalanobis distance."""
        chunks = row_chunks(len(unknown), 4 * DRAWS * self.values.size)
        return np.hstack([np.empty((2, 0)), *(self._of(unknown.iloc[rows]) for rows in chunks)])

    def _of(self, unknown: pd.DataFrame) -> Array:
        posterior, seen = self.fit.posterior, ~np.isnan(self.values)
        rows = unknown.merge(self.known, how="cross") if self.known.shape[1] else unknown
        draws = spread_out(math.prod(posterior.shape), DRAWS)
        scales = cast(Measurements, self.fit.problem.targets).scales
        means, noise = (
            np.broadcast_to(x, (*x.shape[:2], *seen.shape))[..., seen]
            for moment in moments_by_draw(
                posterior, self.fit.encode(rows[self.columns]), draws, scales
            )
            for x in [moment.reshape(len(draws), len(unknown), -1, seen.shape[1])]
        )
        sds = np.sqrt(noise.mean(axis=0) + np.broadcast_to(self.errors, seen.shape)[seen] ** 2)
        sds = np.maximum(sds, 1e-9 * (np.abs(self.values[seen]) + means.std(axis=0)) + 1e-300)
        misses = (self.values[seen] - means.mean(axis=0)) / sds
        spread = ((means - means.mean(axis=0)) / sds / math.sqrt(len(draws))).swapaxes(0, 1)
        distances, log_determinants = _in_covariance(misses, spread)
        logs = -(distances + log_determinants) / 2 - np.log(sds).sum(axis=1)
        return np.array([np.nan_to_num(logs, nan=-1e300, neginf=-1e300), distances])


def _in_covariance(misses: Array, spread: Array) -> tuple[Array, Array]:
    """The squared distance and log determinant under I + SᵀS, for S (row, draw, observation)."""
    is_wide = spread.shape[2] > spread.shape[1]  # then by Woodbury's identity
    inner = spread @ spread.mT if is_wide else spread.mT @ spread
    inner += np.eye(inner.shape[-1]) * (1 + 1e-13 * inner.max(axis=(1, 2), keepdims=True))
    given = spread @ misses[..., None] if is_wide else misses[..., None]
    products = np.vecdot(given[..., 0], np.linalg.solve(inner, given)[..., 0])
    return np.vecdot(misses, misses) - products if is_wide else products, np.linalg.slogdet(inner)[
        1
    ]


def _columns(fit: Fit, space: Space, known: pd.DataFrame) -> list[str]:
    """The name that each of the model's inputs has in the space or among the known ones."""
    inputs, given = fit.problem.inputs, [*space._names, *known.columns]
    if sorted(given) == sorted(inputs.names):
        return inputs.names
    if not inputs.named and not known.shape[1] and len(given) == len(inputs.names):
        return given
    raise ValueError(
        f"The space and `at` have the inputs {given}, but the model has {inputs.names}. Give each "
        "of those once, in one or the other."
    )


def _by_target(
    given: Any, name: str, targets: list[str], n_rows: int | None, absent: float
) -> Array:
    """(row, target), or (1, target) for what holds for every row."""
    if isinstance(given, pd.Series) and set(map(str, given.index)) <= set(targets):
        given = given.to_dict()
    if isinstance(given, Mapping | pd.DataFrame):
        columns = {str(key): np.atleast_1d(given[key]) for key in given}
        if unknown := sorted(columns.keys() - set(targets)):
            raise ValueError(f"{name} names {unknown}, but the model's targets are {targets}.")
        given = np.transpose(np.broadcast_arrays(*(columns.get(x, [absent]) for x in targets)))
    values = as_numbers(pd.Series(np.ravel(given)), name).reshape(np.shape(given))
    if values.ndim < 2:
        by_row = len(targets) == 1 or values.size != len(targets)
        values = values.reshape((-1, 1) if by_row else (1, -1))
    is_shared = name == "error" and values.shape[1] == 1 and len(values) in (1, n_rows)
    if values.ndim != 2 or not (values.shape[1] == len(targets) or is_shared):
        raise ValueError(f"{name} has shape {np.shape(given)}. Give a value for each of {targets}.")
    return values
