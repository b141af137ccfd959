"""A regression of one target on the inputs and on other targets of the same row.

It is linear in both, plus a Gaussian process on both. It follows what a correlation of errors
cannot: a curved relation, and a costly result that has too few rows to be predicted from the
inputs, but lies close to a cheap one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import scipy

from credent._analysis.copula import MAX_SCORE, truncated_quantiles
from credent._analysis.moments import Moments, on_functions_scale
from credent._data.folds import MIN_PARTS, folds_in_turn
from credent._data.imputation import ImputingPosterior
from credent._data.problem import Problem
from credent._data.unknowns import PartlyKnown
from credent._ensemble.gaussian_process import KERNEL_SAMPLES, MAX_LENGTH_SCALES
from credent._ensemble.weights import MAX_ROW_LOSS
from credent._fitting.rescaling import Rescaling, rescalings, standardisations
from credent._models import Continuous, Count, Data, Family, Noise
from credent._models.families import ValueFamily
from credent._models.gaussian_process import (
    Kernel,
    Observations,
    ProcessPosterior,
    StandaloneSearch,
)
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.mixture import MixturePosterior, common_family
from credent._models.posterior.one_target import family_of_one
from credent._models.scale import Scales
from credent._types import Array

MAX_ROWS = 1000  # the cost is cubic in them
INPUTS_SD = 0.5  # of the prior on all the inputs' linear effect, where each given target's has 1
MAX_LINEAR_INPUTS = 100
MARGIN = 0.5  # of an input's range in the rows, by which its linear effect continues beyond them
ROUNDS = 3  # of Monte Carlo EM, which fits the linear part and the kernel in turn
EM_DRAWS = 16  # of the linear part, over which the kernel's likelihood is averaged
SLOPE_DRAWS = 256  # of the linear part, which give its sds to within 6%
FIRST_NOISE = 0.1  # the variance that the first linear fit assumes, in the target's own variance
IMPUTATIONS = 8  # of the values that are intervals. They also double the rounds.
GIBBS_SWEEPS = 5  # over the values that are intervals, in each round
FEW_CLUSTERS = 64  # up to this many, one kernel understates the uncertainty, so several are drawn
FEW_ROWS = 100  # with more, neither the linear part nor leaving out a fold moves the kernel much
MIN_VARIANCE = 1e-12  # of the noise, which would vanish where a value is raised to a floor


@dataclass(frozen=True, eq=False)
class ResultRegression:
    """data: the training rows, with this target alone.

    own, given: how the target and the given ones are rescaled from the model's scale.
    observed: the rescaled rows, whose inputs end with the given targets.
    floor: the variance that every measurement has from rounding or a stated noise, rescaled.
    """

    problem: Problem
    data: Data
    own: Rescaling
    given: Sequence[Rescaling]
    observed: Observations
    floor: float
    kernel: Kernel
    _posteriors: dict[int, Posterior] = field(default_factory=dict, init=False)

    @classmethod
    def fit(
        cls,
        problem: Problem,
        rows: Array,
        target: int,
        given: Sequence[int],
        is_screened: bool = False,
    ) -> Self:
        """Fit in the targets' units and in their logarithms, and keep the better one, held out.

        is_screened: whether the given targets chose the rows. Those cannot show which scale would
            extrapolate to the others, so only their `standardisations` are used.
        """
        scales, values = (
            cast(Scales, problem.targets.scales),
            on_functions_scale(problem.data[rows]),
        )
        columns = [target, *given]
        choices = rescalings([scales[i] for i in columns], values[:, columns])
        if isinstance(problem.model.family, Count):
            choices = choices[-1:]
        elif is_screened:
            choices = [standardisations([scales[i] for i in columns], values[:, columns])]
        fits = [cls._fit(problem, rows, columns, each) for each in choices]
        if len(fits) == 1 or fits[0]._n_clusters < MIN_PARTS:
            return fits[-1 if scales[target].log else 0]
        in_units, in_logs = (x.held_out.log_densities(x.data) for x in fits)
        return fits[int(np.clip(in_logs - in_units, -MAX_ROW_LOSS, MAX_ROW_LOSS).sum() > 0)]

    @classmethod
    def _fit(
        cls, problem: Problem, rows: Array, columns: list[int], scales: Sequence[Rescaling]
    ) -> Self:
        data, target, rng = problem.data[rows], columns[0], np.random.default_rng(0)
        values = on_functions_scale(data)
        own, *given = (
            scale.forward(values[:, i]) for i, scale in zip(columns, scales, strict=True)
        )
        floor = cast(ValueFamily, problem.model.family).noise.floor
        floor = np.square(np.resize(floor, values.shape[1])[target])
        known = floor + np.broadcast_to(data.fields.get("errors", 0), values.shape)[:, target] ** 2
        if data.exposure is not None:
            known = 1 / (data.targets[:, target] + 0.5)
        squared_slopes = scales[0].slope(values[:, target]) ** 2
        observed = Observations(
            rows=np.arange(len(rows)),
            clusters=rows if problem.clusters is None else problem.clusters[rows],
            inputs=np.column_stack([data.inputs.astype(np.float32), *given]),
            values=own[:, None],
            learned_noise=np.zeros(len(rows)),
            known_noise=known * squared_slopes,
            weights=np.ones(len(rows)) if data.weights is None else data.weights[:, 0],
        )
        linear = Kernel(np.zeros(observed.inputs.shape[1]), 1.0, 0.0, 0.0, FIRST_NOISE, 0.0)
        floor *= np.median(squared_slopes)
        fit = cls(problem, data.of_target(target), scales[0], scales[1:], observed, floor, linear)
        n_searches = ROUNDS - 1 if len(rows) <= FEW_ROWS else 1
        for done in range(ROUNDS * (2 if fit.data.inexact.any() else 1)):
            search = fit._search(rng)
            kernel = search.fit() if done < n_searches else search.refit(fit.kernel)
            fit = replace(fit, kernel=kernel)._imputed(rng)
        return fit

    @cached_property
    def held_out(self) -> Moments:
        """The prediction of each training row without its fold, on the model's scale."""
        means, variances = self._cross_validated
        variances = variances - self.observed.known_noise / self.observed.weights
        variances = variances.clip(self.kernel.extra_noise) * self._inflation + self.floor
        raw = np.column_stack([means.mean(axis=1), variances + means.var(axis=1)])
        family = family_of_one(self.problem.model.family)
        return Moments(family, *np.split(_to_model(raw, self.own, family), 2, axis=1))

    @cached_property
    def slope_score(self) -> float:
        """The most posterior sds by which a given target's linear effect differs from 0."""
        kernel, rng = self._inflated(self.kernel), np.random.default_rng(0)
        slopes = self._residuals(kernel, SLOPE_DRAWS, rng)[0][-len(self.given) :]
        return float(np.max(np.abs(slopes.mean(axis=1)) / slopes.std(axis=1)))

    def with_given_shuffled(self) -> Self:
        """Return the same regression, on rows that each have another row's given targets."""
        inputs, n = self.observed.inputs.copy(), len(self.given)
        inputs[:, -n:] = np.random.default_rng(0).permutation(inputs[:, -n:])
        return replace(self, observed=replace(self.observed, inputs=inputs))

    def posterior(self, n_draws: int) -> Posterior:
        """Return the posterior of the one target. Its inputs are those of `with_given`."""
        if n_draws not in self._posteriors:
            self._posteriors[n_draws] = self._draw(n_draws)
        return self._posteriors[n_draws]

    def _draw(self, n_draws: int) -> Posterior:
        rng, kernels = np.random.default_rng(0), [self.kernel]
        if self._n_clusters <= FEW_CLUSTERS:
            kernels = self._search(rng).sample(self.kernel, KERNEL_SAMPLES)
        assignments = np.arange(n_draws) // 2 % len(kernels)  # draws are antithetic in pairs
        parts = []
        for i in range(assignments.max() + 1):
            kernel = self._inflated(kernels[i])
            slopes, residuals = self._residuals(kernel, np.sum(assignments == i), rng)
            linear, part = (
                _Linear(slopes, self._slope_sds, self._reach, self.floor),
                i if len(kernels) > 1 else None,
            )
            parts.append(
                ProcessPosterior(linear, {0: kernel}, {0: residuals}, residuals.clusters, part)
            )
        mixture = MixturePosterior(parts, assignments[None])
        rescaled = _OnModelScale(mixture, self.own, family_of_one(self.problem.model.family))
        return ImputingPosterior(rescaled, self.problem.inputs, self.observed.inputs)

    def with_given(self, inputs: Any, given: Array) -> Any:
        """Join encoded rows and their given targets (row, given), on the model's scale."""
        if isinstance(inputs, PartlyKnown):
            return replace(inputs, matrix=self.with_given(inputs.matrix, given))
        columns = (scale.forward(x) for scale, x in zip(self.given, given.T, strict=True))
        return np.column_stack([inputs, *columns])

    @property
    def _n_clusters(self) -> int:
        return len(np.unique(self.observed.clusters))

    @cached_property
    def _cross_validated(self) -> tuple[Array, Array]:
        """Each row's means and variance without its fold (Rasmussen and Williams, 5.4.2)."""
        folds = folds_in_turn(self.observed.clusters)
        values = self.observed.values
        means, variances = np.empty(values.shape), np.empty(len(folds))
        precision = self._precision(self.kernel)
        for held in folds == np.unique(folds)[:, None]:
            if len(folds) <= FEW_ROWS:
                rest = replace(self, observed=self.observed[np.flatnonzero(~held)])
                kernel = rest._search(np.random.default_rng(0)).refit(self.kernel)
                precision = self._precision(kernel)
            covariance = np.linalg.inv(precision[np.ix_(held, held)])
            means[held] = values[held] - covariance @ (precision[held] @ values)
            variances[held] = covariance.diagonal()
        return means, variances

    @cached_property
    def _inflation(self) -> float:
        """How many times too small the variances were for the held-out errors, or else 1."""
        if self._n_clusters < MIN_PARTS:
            return 1.0
        means, variances = self._cross_validated
        squares = (self.observed.values - means) ** 2 / variances[:, None]
        return max(1.0, float(squares.clip(max=MAX_SCORE**2).mean()))

    def _inflated(self, kernel: Kernel) -> Kernel:
        names = "variance", "extra_noise", "cluster_variance"
        return replace(kernel, **{x: getattr(kernel, x) * self._inflation for x in names})

    @property
    def _slope_sds(self) -> Array:
        """The prior's sd (input,) of each slope.

        Inputs that are very many, or outnumber the rows, are left to the process. Their slopes
        would take the credit from the given targets, and run far off at outlying rows.
        """
        n = self.observed.inputs.shape[1] - len(self.given)
        of_inputs = INPUTS_SD / math.sqrt(n) if n <= min(MAX_LINEAR_INPUTS, len(self.data)) else 0
        return np.r_[np.full(n, of_inputs), np.ones(len(self.given))]

    @property
    def _reach(self) -> Array:
        """The ends (2, input) of each linear effect. A rare input's slope must not run away."""
        inputs = self.observed.inputs
        ends = np.array([inputs.min(axis=0), inputs.max(axis=0)])
        ends += MARGIN * np.ptp(inputs, axis=0) * np.array([[-1], [1]])
        ends[:, -len(self.given) :] = [[-np.inf], [np.inf]]
        return ends

    @cached_property
    def _terms(self) -> Array:
        return _linear_terms(self.observed.inputs, self._slope_sds)

    def _covariance(self, kernel: Kernel) -> Array:
        points, nugget = kernel.scaled(self.observed.inputs), kernel.nugget(self.observed)
        covariance = kernel.between(points, points)
        return covariance + kernel.noise_matrix(nugget, self.observed.clusters)

    def _precision(self, kernel: Kernel) -> Array:
        """Return the inverse covariance of the values, with the linear part integrated out."""
        return np.linalg.inv(self._covariance(kernel) + self._terms @ self._terms.T)

    def _residuals(
        self, kernel: Kernel, n_draws: int, rng: np.random.Generator
    ) -> tuple[Array, Observations]:
        """Draw the linear part (term, draw) by generalised least squares. Return its residuals."""
        terms, values = self._terms, self.observed.values
        values = values[:, np.arange(n_draws) // 2 % values.shape[1]]
        solved = scipy.linalg.cho_solve(scipy.linalg.cho_factor(self._covariance(kernel)), terms)
        covariance = np.linalg.inv(terms.T @ solved + np.eye(terms.shape[1]))
        normal = rng.standard_normal((terms.shape[1], n_draws))
        normal[:, 1::2] = -normal[:, :-1:2]
        slopes = covariance @ solved.T @ values + np.linalg.cholesky(covariance) @ normal
        return slopes, replace(self.observed, values=values - terms @ slopes)

    def _search(self, rng: np.random.Generator) -> StandaloneSearch:
        sizes: Sequence[int] = self.problem.inputs.ard_group_sizes
        sizes = sizes if len(sizes) <= MAX_LENGTH_SCALES else [sum(sizes)]
        residuals = self._residuals(self.kernel, EM_DRAWS, rng)[1]
        return StandaloneSearch(residuals, [*sizes, *[1] * len(self.given)])

    def _imputed(self, rng: np.random.Generator) -> Self:
        """Draw each value that is an interval from within it a few times, given the other rows."""
        if not len(rows := np.flatnonzero(self.data.inexact)):
            return self
        precision = self._precision(self.kernel)
        ends = np.array([self.data.fields[end] for end in ("lower", "upper")])
        ends = np.where(np.isinf(ends), ends, self.own.forward(ends))
        values = self.observed.values + np.zeros(IMPUTATIONS)
        for row in np.tile(rows, GIBBS_SWEEPS):
            sd = precision[row, row] ** -0.5
            mean = values[row] - precision[row] @ values * sd**2
            values[row] = mean + sd * truncated_quantiles(
                (ends[:, row] - mean) / sd, rng.random(IMPUTATIONS)
            )
        return replace(self, observed=replace(self.observed, values=values))


class _Linear(Posterior):
    """Draws (term, draw) of an intercept and of slopes in units of their `sds`, with a noise."""

    def __init__(self, slopes: Array, sds: Array, reach: Array, noise: float) -> None:
        self.family = common_family(Continuous(Noise("constant", (1.0,), (noise**0.5,))))
        self._slopes, self._sds, self._reach, self._noise = slopes, sds, reach, noise

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self._slopes.shape[1]

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        values = (_linear_terms(inputs.clip(*self._reach), self._sds) @ self._slopes[:, draws]).T
        return np.dstack([values, np.full(values.shape, self._noise)])

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        slopes = self._slopes[1:, draws].T
        gradients = np.zeros((len(slopes), len(inputs), 1, inputs.shape[1]))
        gradients[..., self._sds > 0] = (slopes * self._sds[self._sds > 0])[:, None, None]
        return gradients * (inputs == inputs.clip(*self._reach))[:, None]


class _OnModelScale(Posterior):
    """The posterior of a rescaled target, converted back."""

    def __init__(self, rescaled: Posterior, own: Rescaling, family: Family) -> None:
        self.family, self._rescaled, self._own = family, rescaled, own

    @property
    def shape(self) -> tuple[int, int]:
        return self._rescaled.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return _to_model(self._rescaled.raw(inputs, draws), self._own, self.family)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        values = self._own.backward(self._rescaled.raw(inputs, draws)[..., :1, None])
        return self._rescaled.gradients(inputs, draws) / self._own.slope(values)


def _to_model(raw: Array, own: Rescaling, family: Family) -> Array:
    """Convert a rescaled location and variance (..., 2) to the raw values of the family."""
    location = own.backward(raw[..., :1])
    variance = (own.backward(raw[..., :1] + np.sqrt(raw[..., 1:])) - location) ** 2 + MIN_VARIANCE
    if isinstance(family, Count):
        location, variance = location + variance / 2, np.expm1(variance)
    return np.concatenate([location, variance], axis=-1)


def _linear_terms(inputs: Array, sds: Array) -> Array:
    """Return the terms (row, term), scaled so that each slope has a standard normal prior."""
    return np.hstack([np.ones((len(inputs), 1)), (inputs * sds)[:, sds > 0]])
