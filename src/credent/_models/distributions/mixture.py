"""Mixtures of one location-scale family, on a linear or a logarithmic scale."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.special import logsumexp, ndtr, roots_legendre

from credent._models.distributions.base import Distribution
from credent._models.distributions.link import LogLink
from credent._models.distributions.shapes import Shape
from credent._types import Array

# Halley's method cubes the error, so a last step this small (in sds) leaves about 1e-9.
QUANTILE_LAST_STEP = 1e-3
ROUGH_LAST_STEP = 0.5  # for a quantile that only places the nodes of a quadrature
QUANTILE_MAX_STEPS = 200  # enough for bisection alone to converge
CRPS_TOLERANCE = 1e-4  # relative, and far below the Monte Carlo error of any score
CRPS_NODES = (16, 32, 64, 128, 256, 512)  # the quadrature rules, which are tried in turn
CRPS_TAIL = 1e-8  # of the probability at each end, which the quadrature ignores
FAR = 1e8  # in sds; it replaces infinite limits, which would give NaN
CACHED_VALUES = 2**15  # as many as the processor's cache holds, with their temporaries

_legendre = cache(roots_legendre)


@dataclass(frozen=True)
class Mixture(Distribution):
    """`location` and `sd` are (row, component), on a scale x, which here is y itself.

    noise_share: the share of each variance that is noise, and not the model's uncertainty.
    """

    location: Array
    sd: Array
    shape: Shape
    noise_share: Array | float = 1.0

    def cdf(self, y: Array) -> Array:
        return self.component_cdf(y).mean(axis=1)

    def component_cdf(self, y: Array) -> Array:
        return self.shape.cdf(self._standardise(self._to_x(y)))

    def cdf_of(self, components: Array, y: Array) -> Array:
        """Return the cdf at y (n, row) under each of the `components` (n,)."""
        return self.shape.cdf((self._to_x(y) - self.location.T[components]) / self.sd.T[components])

    def logpdf(self, y: Array) -> Array:
        with np.errstate(invalid="ignore"):  # the long-tailed shape warns on NaN
            terms = self.shape.logpdf(self._standardise(self._to_x(y))) - np.log(self.sd)
        return _log_mean(terms)

    def log_probability(self, low: Array, high: Array) -> Array:
        """Return the log probability of an interval, accurately even far into either tail."""
        a, b = (np.clip(self._standardise(self._to_x(end)), -FAR, FAR) for end in (low, high))
        with np.errstate(divide="ignore", invalid="ignore"):
            return _log_mean(self.shape.log_probability(np.maximum(a, -b), b - a))

    def quantile(self, q: float) -> Array:
        return self._to_y(self._x_quantile(q))

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        return self.location, self.sd**2, self.noise_share

    def partial_moments(self, low: float, high: float, centre: Array) -> tuple[Array, Array]:
        """Return each component's E[(y − centre)ᵏ; low < y < high], for k = 1 and 2."""
        a, b = (np.clip((end - self.location) / self.sd, -FAR, FAR) for end in (low, high))
        probability, shift = self.shape.cdf(b) - self.shape.cdf(a), self.location - centre
        first, second = self.shape.partial_moments(b) - self.shape.partial_moments(a)
        first, second = self.sd * first, self.sd**2 * second
        return shift * probability + first, shift**2 * probability + 2 * shift * first + second

    def squared_tails(self, y: Array, low: float = -math.inf, high: float = math.inf) -> Array:
        """Integrate between `low` and `high`, which must enclose y.

        The cost of quadrature is linear in the number of components, whereas that of the closed
        form is quadratic. The nodes are doubled until a row's result converges.
        """
        reach, within = self.shape.quantile(CRPS_TAIL) * self.sd, self._to_x(np.array([low, high]))
        start = np.clip((self.location + reach).min(axis=1), *within)
        stop = np.clip((self.location - reach).max(axis=1), *within)
        split = np.clip(self._to_x(y), start, stop)
        beyond = y - self._to_y(split)

        # x = centre + width·sinh(t) puts nodes in the bulk and still reaches distant tails.
        lower, upper = (self._x_quantile(q, ROUGH_LAST_STEP) for q in (0.25, 0.75))
        centre, width = (lower + upper) / 2, np.maximum(upper - lower, self.sd.min(axis=1))
        limits = np.arcsinh((np.stack([start, split, stop]) - centre) / width)

        result, rows = np.full((2, len(y)), np.nan), np.flatnonzero(~np.isnan(y))
        for n_nodes in CRPS_NODES:
            grid, before = (centre[rows], width[rows], limits[:, rows]), result[:, rows].sum(axis=0)
            result[:, rows] = after = self._take(rows)._integrate(*grid, n_nodes)
            rows = rows[~np.isclose(before, after.sum(axis=0), rtol=CRPS_TOLERANCE, atol=0)]
            if not len(rows):
                break
        return result + np.maximum([beyond, -beyond], 0)

    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        size = len(components), len(self.location)
        noise = self.shape.sample(rng, size) if scores is None else self.shape.at_scores(scores)
        return self._to_y(self.location.T[components] + self.sd.T[components] * noise)

    def _to_x(self, y: Array) -> Array:
        return y

    def _to_y(self, x: Array) -> Array:
        return x

    def _slope(self, x: Array) -> Array | float:
        return 1.0

    def _take(self, rows: Array) -> Self:
        return replace(self, location=self.location[rows], sd=self.sd[rows], noise_share=1.0)

    def _standardise(self, x: Array) -> Array:
        return (x[..., None] - self.location) / self.sd

    def _x_quantile(self, q: float, last_step: float = QUANTILE_LAST_STEP) -> Array:
        """Apply Halley's method to the log cdf, within a bracket. Most rows take under 3 steps."""
        if q > 0.5:  # The lower tail is the one that floating point resolves.
            return -replace(self, location=-self.location)._x_quantile(1 - q, last_step)
        z = self.shape.quantile(q)
        of_components = self.location + z * self.sd
        low, high = of_components.min(axis=1), of_components.max(axis=1)
        total_sd = np.sqrt(self.location.var(axis=1) + np.mean(self.sd**2, axis=1))
        x = np.clip(self.location.mean(axis=1) + z * total_sd, low, high)
        tolerance = last_step * self.sd.min(axis=1)

        result, rows, unsolved, last_move = x.copy(), np.arange(len(x)), self, 2 * (high - low)
        for _ in range(QUANTILE_MAX_STEPS):
            excess, step = unsolved._halley_step(x, q)
            low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
            trusted = (low <= x + step) & (x + step <= high) & (np.abs(step) <= last_move / 2)
            moved = np.where(trusted, x + step, (low + high) / 2)
            result[rows], last_move = moved, np.abs(moved - x)
            left = last_move > np.where(trusted, tolerance, tolerance * last_step**2)
            if not left.any():
                break
            rows, x, low, high, last_move, tolerance = (
                values[left] for values in (rows, moved, low, high, last_move, tolerance)
            )
            unsolved = unsolved._take(left)
        return result

    def _halley_step(self, x: Array, q: float) -> tuple[Array, Array]:
        """Return log(cdf(x) / q) and the step towards its root, or NaN where the cdf is flat."""
        z = self._standardise(x)
        densities, slopes = self.shape.density_and_slope(z)
        cdf = self.shape.cdf(z).mean(axis=1)
        with np.errstate(all="ignore"):
            excess, slope = np.log(cdf / q), np.mean(densities / self.sd, axis=1) / cdf
            curvature = np.mean(slopes / self.sd / self.sd, axis=1) / cdf - slope**2
            # Far from the root, Halley's correction would shrink the step to a false stop.
            correction = np.clip(1 - excess * curvature / (2 * slope**2), 0.5, 2)
            return excess, -excess / slope / correction

    def _integrate(self, centre: Array, width: Array, limits: Array, n_nodes: int) -> Array:
        """Return ∫cdf² between the first two `limits`, and ∫(1 − cdf)² between the last two."""
        nodes, weights = _legendre(n_nodes)
        groups = math.ceil(n_nodes / max(CACHED_VALUES // max(self.location.size, 1), 1))
        # Relative to the centre and the width, float32 is precise enough, and quicker.
        offsets = ((self.location - centre[:, None]) / width[:, None]).astype(np.float32)
        inverse_sds, totals = (width[:, None] / self.sd).astype(np.float32), []
        for sign, start, stop in zip((1, -1), limits, limits[1:], strict=False):
            t = start + (stop - start) * (nodes[:, None] + 1) / 2
            x = centre + width * np.sinh(t)
            parts = np.array_split(np.sinh(t).astype(np.float32)[..., None], groups)
            some = (self.shape.rough_cdf((part - offsets) * (sign * inverse_sds)) for part in parts)
            tails = np.concatenate([cdf.mean(axis=-1) for cdf in some], dtype=float)
            lengths = weights[:, None] * (stop - start) / 2 * width * np.cosh(t) * self._slope(x)
            totals.append(np.cumsum(lengths * tails**2, axis=0)[-1])  # the same order for any rows
        return np.stack(totals)


@dataclass(frozen=True)
class LogMixture(Mixture):
    """y is the `link` of x. The shape is Gaussian, since with heavier tails y has no mean.

    mean_cap: in the moments, no component's log mean lies further than this above the median.
    """

    link: LogLink = field(default_factory=LogLink)
    mean_cap: float = math.inf

    def logpdf(self, y: Array) -> Array:
        x = self._to_x(y)
        return super().logpdf(y) - np.where(np.isfinite(x), self.link.log_slope(x), 0)

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        centre = self._to_y(self._capped)
        with np.errstate(over="ignore", invalid="ignore"):
            first, second = self.partial_moments(-math.inf, math.inf, centre)
            # The law of total variance for a lognormal, conditioning on the function.
            share = 1 - np.expm1(self.sd**2 * (1 - self.noise_share)) / np.expm1(self.sd**2)
            return centre + first, np.maximum(second - first**2, 0), share

    def partial_moments(self, low: float, high: float, centre: Array) -> tuple[Array, Array]:
        location, knee = self._capped, self.link.knee
        start, stop = self._to_x(np.array([low, high]))
        a, b = ((max(end, knee) - location) / self.sd for end in (start, stop))
        probability, first, second = (
            np.exp(k * location + (k * self.sd) ** 2 / 2)
            * (ndtr(b - k * self.sd) - ndtr(a - k * self.sd))
            for k in range(3)
        )
        shift = self.link.origin - centre
        first, second = (
            shift * probability + first,
            shift**2 * probability + 2 * shift * first + second,
        )
        if start < knee:
            slope, at_knee = math.exp(knee), self.link.origin + math.exp(knee)
            linear_part = Mixture(at_knee + slope * (location - knee), slope * self.sd, self.shape)
            below = linear_part.partial_moments(low, min(high, at_knee), centre)
            first, second = first + below[0], second + below[1]
        return first, second

    @property
    def _capped(self) -> Array:
        log_means = self.location + self.sd**2 / 2
        excess = log_means - np.median(log_means, axis=1, keepdims=True) - self.mean_cap
        return self.location - np.maximum(excess, 0)

    def _to_x(self, y: Array) -> Array:
        return self.link.to_x(y)

    def _to_y(self, x: Array) -> Array:
        return self.link.to_y(x)

    def _slope(self, x: Array) -> Array:
        return self.link.slope(x)


def _log_mean(terms: Array) -> Array:
    return logsumexp(terms, axis=1) - math.log(terms.shape[1])
