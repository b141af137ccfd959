"""What a posterior predicts for new rows, in the user's own units."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, log_softmax

from credent._analysis.chunks import map_chunks, spread_out, values_per_row
from credent._analysis.mixture import Mixture
from credent._analysis.noise import noise_of_new_rows
from credent._analysis.units import in_original_units, moments
from credent._checks import check_count, check_fraction
from credent._encoding.targets import TargetScale
from credent._inference.laplace.linearised import LinearisedPosterior
from credent._inference.posterior import Components, Posterior
from credent._types import Array

CACHED_VALUES = 2**22


class PredictiveDistribution:
    """The distribution of a new measurement at each row: a mixture over the posterior's draws.

    Results are float64, of shape (row,) for one target and (row, target) for several. Where a
    method takes `y`, it is one number, one per target, or one per result; NaN gives NaN.
    Nothing is computed until it is asked for, and then a chunk of rows at a time.
    """

    def __init__(
        self,
        posterior: Posterior,
        inputs: Any,
        *,
        scale: TargetScale,
        errors: Array | None = None,
        flat: bool = False,
        n_jobs: int | None = 1,
    ) -> None:
        """errors: known sds (row, target) in original units. flat: drop the target axis."""
        self._posterior, self._inputs, self._scale = posterior, inputs, scale
        self._errors, self._n_jobs = errors, n_jobs
        self._noise = noise_of_new_rows(posterior.likelihood, log=scale.log)
        self._table = (len(inputs), posterior.likelihood.n_functions)
        self._shape = self._table[:1] if flat else self._table
        self._cache: dict[int, Components] = {}

    def __repr__(self) -> str:
        family = "lognormal" if self._scale.log else self._posterior.likelihood.family
        return f"<PredictiveDistribution: {family}, shape {self._shape}>"

    @property
    def mean(self) -> Array:
        return self._moments[0].copy()

    @property
    def std(self) -> Array:
        """std² = model_std² + noise_std²."""
        return np.sqrt(self._moments[1] + self._moments[2])

    @property
    def model_std(self) -> Array:
        """The uncertainty about the mean, which more data would reduce."""
        return np.sqrt(self._moments[1])

    @property
    def noise_std(self) -> Array:
        """The scatter of measurements around the mean, `y_err` included."""
        return np.sqrt(self._moments[2])

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of the central interval that holds `level` of the mass."""
        tail = (1 - check_fraction("level", level)) / 2
        lower, upper = self.quantile([tail, 1 - tail])
        return lower, upper

    def quantile(self, q: ArrayLike) -> Array:
        """The value below which the share `q` lies. A list of shares adds a leading axis."""
        shares = [check_fraction("q", share) for share in np.ravel(q).tolist()]

        def solve(rows: slice) -> Array:
            mixture = self._mixture(rows)
            return np.array([mixture.quantile(share) for share in shares], ndmin=2)

        return self._unlog(self._map(solve).reshape(*np.shape(q), *self._shape))

    def cdf(self, y: ArrayLike) -> Array:
        """The chance of a measurement at or below `y`."""
        return self._at(self._log(self._check(y)), Mixture.cdf)

    def logpdf(self, y: ArrayLike) -> Array:
        """The log density at `y`, per unit of the target."""
        x = self._log(self._check(y))
        jacobian = np.where(np.isfinite(x), x, 0).reshape(self._shape) if self._scale.log else 0
        return self._at(x, Mixture.logpdf) - jacobian

    def crps(self, y: ArrayLike) -> Array:
        """The continuous ranked probability score, in the target's units. Lower is better."""
        return self._at(self._check(y), lambda mixture, y: mixture.crps(y, log=self._scale.log))

    def sample(self, n: int = 1, *, seed: int | np.random.Generator | None = None) -> Array:
        """Simulated measurements (n, row[, target]). Each uses one draw for all the rows."""
        rng = np.random.default_rng(seed)
        choices = rng.random(check_count("n", n))
        noise = self._noise.sample(rng, (n, *self._table))

        def draw(rows: slice) -> Array:
            location, _, noise_variance = self._drawn_components(rows)
            chosen = (choices * location.shape[1]).astype(np.intp)
            scatter = np.sqrt(noise_variance.T[chosen]) * noise[:, rows].reshape(n, -1)
            return location.T[chosen] + scatter

        return self._unlog(self._map(draw).reshape(n, *self._shape))

    @cached_property
    def _moments(self) -> Array:
        stacked = self._map(lambda rows: moments(self._components(rows), log=self._scale.log))
        return stacked.reshape(3, *self._shape)

    def _components(self, rows: slice) -> Components:
        if rows.start in self._cache:
            return self._cache[rows.start]
        components = self._in_units(self._posterior.components(self._inputs[rows]), rows)
        if len(self._inputs) * values_per_row(self._posterior) <= CACHED_VALUES:
            self._cache[rows.start] = components
        return components

    def _drawn_components(self, rows: slice) -> Components:
        """A component per draw. A Gaussian's variances do not say how rows vary together."""
        components = self._posterior.components(self._inputs[rows])
        if len(components.location) == 1:
            draws = np.concatenate(self._posterior.functions(self._inputs[rows]))
            components = Components(draws, np.zeros(()), components.noise_variance)
        return self._in_units(components, rows)

    def _in_units(self, components: Components, rows: slice) -> Components:
        errors = None if self._errors is None else self._errors[rows]
        return in_original_units(components, self._scale, errors)

    def _mixture(self, rows: slice) -> Mixture:
        location, variance, noise_variance = self._components(rows)
        return Mixture(location, np.sqrt(variance + noise_variance), self._noise)

    def _map(self, function: Callable[[slice], Array]) -> Array:
        """Join results (..., cell) over chunks of rows."""
        n_rows = len(self._inputs)
        return map_chunks(function, self._posterior, n_rows, axis=-1, n_jobs=self._n_jobs)

    def _at(self, y: Array, method: Callable[[Mixture, Array], Array]) -> Array:
        result = self._map(lambda rows: method(self._mixture(rows), y[rows].ravel()))
        return result.reshape(self._shape)

    def _check(self, y: ArrayLike) -> Array:
        """`y` as (row, target), without the broadcasts that would pair the wrong rows."""
        values, (n_rows, n_targets) = np.asarray(y, dtype=np.float64), self._table
        if n_targets == 1 and values.shape == (n_rows,):
            return values[:, None]
        if values.shape not in ((), (n_targets,), self._table):
            raise ValueError(f"y must be a number or have shape {self._shape}; got {values.shape}.")
        return np.broadcast_to(values, self._table)

    def _log(self, y: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(y, 0)) if self._scale.log else y

    def _unlog(self, x: Array) -> Array:
        return np.exp(x) if self._scale.log else x


def class_probabilities(posterior: Posterior, inputs: Any, *, n_jobs: int | None = 1) -> Array:
    """(row, class): the mean over draws of probabilities, which is not that of logits."""

    def average(rows: slice) -> Array:
        if isinstance(posterior, LinearisedPosterior) and posterior.likelihood.n_functions > 1:
            return posterior.probabilities(inputs[rows])
        draws = np.exp(log_probabilities(posterior.functions(inputs[rows])))
        by_cell = np.moveaxis(draws.reshape(-1, *draws.shape[2:]), 0, -1)
        return np.ascontiguousarray(by_cell).mean(axis=-1)

    return map_chunks(average, posterior, len(inputs), n_jobs=n_jobs)


def function_draws(posterior: Posterior, inputs: Any, scale: TargetScale | None = None) -> Array:
    """Noise-free values (chain, draw, row, function): logits for classes, medians if lognormal."""

    def evaluate(rows: slice) -> Array:
        values = posterior.functions(inputs[rows]).astype(np.float64)
        return values if scale is None else scale.decode(values)

    return map_chunks(evaluate, posterior, len(inputs), axis=2)


def prediction_draws(posterior: Posterior, inputs: Any, max_draws: int) -> Array:
    """Values on the model's scale, or probabilities: (draw, row, target or class), thinned."""
    kept = spread_out(math.prod(posterior.shape), max_draws)

    def evaluate(rows: slice) -> Array:
        values = posterior.functions(inputs[rows])
        values = values.reshape(-1, *values.shape[2:])[kept].astype(np.float64)
        return values if posterior.likelihood.is_regression else np.exp(log_probabilities(values))

    return map_chunks(evaluate, posterior, len(inputs), axis=1)


def log_probabilities(logits: Array) -> Array:
    """Map (..., function) to (..., class). A lone logit is that of the second of two classes."""
    logits = logits.astype(np.float64)
    if logits.shape[-1] == 1:
        return log_expit(np.concatenate([-logits, logits], axis=-1))
    return log_softmax(logits, axis=-1)
