"""Distribution functions of many equally weighted mixtures at once."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp, roots_legendre

from credent._analysis.noise import Noise
from credent._types import Array

# Halley's method cubes the error, so a last step this small (in sds) leaves about 1e-9.
QUANTILE_LAST_STEP = 1e-3
QUANTILE_MAX_STEPS = 200
CRPS_TOLERANCE = 1e-4
CRPS_NODES = (16, 32, 64, 128, 256, 512)
CRPS_TAIL = 1e-8


@dataclass(frozen=True)
class Mixture:
    """One mixture per cell: `location` and `sd` are (cell, component), and methods map (cell,).

    Sums run along the contiguous axis and each cell stops iterating by itself, so a cell's
    result does not depend, even in its last bit, on the cells that come with it.
    """

    location: Array
    sd: Array
    noise: Noise

    def __getitem__(self, cells: Array) -> Self:
        return replace(self, location=self.location[cells], sd=self.sd[cells])

    def cdf(self, x: Array) -> Array:
        return self.noise.cdf(self._standardise(x)).mean(axis=1)

    def logpdf(self, x: Array) -> Array:
        terms = self.noise.logpdf(self._standardise(x)) - np.log(self.sd)
        return logsumexp(terms, axis=1) - math.log(terms.shape[1])

    def quantile(self, q: float) -> Array:
        """Halley's method on log cdf, within a bracket: two or three passes for most cells."""
        if q > 0.5:  # The lower tail is the one that floating point resolves.
            return -replace(self, location=-self.location).quantile(1 - q)
        z = self.noise.quantile(q)
        own = self.location + z * self.sd
        low, high = own.min(axis=1), own.max(axis=1)
        total_sd = np.sqrt(self.location.var(axis=1) + np.mean(self.sd**2, axis=1))
        x = np.clip(self.location.mean(axis=1) + z * total_sd, low, high)
        tolerance = QUANTILE_LAST_STEP * self.sd.min(axis=1)

        result, cells, unsolved, last_move = x.copy(), np.arange(len(x)), self, 2 * (high - low)
        for _ in range(QUANTILE_MAX_STEPS):
            excess, step = unsolved._halley_step(x, q)
            low, high = np.where(excess < 0, x, low), np.where(excess < 0, high, x)
            trusted = (low <= x + step) & (x + step <= high) & (np.abs(step) <= last_move / 2)
            moved = np.where(trusted, x + step, (low + high) / 2)
            result[cells], last_move = moved, np.abs(moved - x)
            left = last_move > np.where(trusted, tolerance, tolerance * QUANTILE_LAST_STEP**2)
            if not left.any():
                break
            cells, x, low, high, last_move, tolerance = (
                values[left] for values in (cells, moved, low, high, last_move, tolerance)
            )
            unsolved = unsolved[left]
        return result

    def crps(self, y: Array, *, log: bool = False) -> Array:
        """∫(cdf(t) − [t ≥ y])² dt, where the mixture is that of log t if `log`.

        Quadrature costs time in proportion to the components, where the closed form over all
        their pairs costs the square. Its nodes double until a cell's result settles.
        """
        reach = self.noise.quantile(CRPS_TAIL) * self.sd
        low, high = (self.location + reach).min(axis=1), (self.location - reach).max(axis=1)
        split = np.clip(np.log(np.maximum(y, np.finfo(float).tiny)) if log else y, low, high)
        beyond = np.abs(y - (np.exp(split) if log else split))

        # x = centre + width·sinh(t) puts nodes in the bulk and still reaches distant tails.
        lower, upper = self.quantile(0.25), self.quantile(0.75)
        centre, width = (lower + upper) / 2, np.maximum(upper - lower, self.sd.min(axis=1))
        limits = np.arcsinh((np.stack([low, split, high]) - centre) / width)

        result, cells = np.full(len(y), np.nan), np.flatnonzero(np.isfinite(y))
        for n_nodes in CRPS_NODES:
            grid = centre[cells], width[cells], limits[:, cells]
            before = result[cells]
            result[cells] = after = self[cells]._squared_tails(*grid, n_nodes, log)
            cells = cells[~np.isclose(before, after, rtol=CRPS_TOLERANCE, atol=0)]
            if not len(cells):
                break
        return np.where(np.isinf(y), np.inf, result + beyond)

    def _standardise(self, x: Array) -> Array:
        return (x[:, None] - self.location) / self.sd

    def _halley_step(self, x: Array, q: float) -> tuple[Array, Array]:
        """log(cdf(x) / q), and the step towards its root, which is NaN where the cdf is flat."""
        z = self._standardise(x)
        densities = np.exp(self.noise.logpdf(z)) / self.sd
        cdf = self.noise.cdf(z).mean(axis=1)
        with np.errstate(all="ignore"):
            excess, slope = np.log(cdf / q), densities.mean(axis=1) / cdf
            bend = np.mean(densities * self.noise.score(z) / self.sd, axis=1) / cdf - slope**2
            # Far from the root, Halley's correction would shrink the step to a false stop.
            return excess, -excess / slope / np.clip(1 - excess * bend / (2 * slope**2), 0.5, 2)

    def _squared_tails(
        self, centre: Array, width: Array, limits: Array, n_nodes: int, log: bool
    ) -> Array:
        """∫cdf² between the first two `limits`, plus ∫(1 − cdf)² between the last two."""
        total = np.zeros(len(centre))
        for sign, start, stop in ((1, *limits[:2]), (-1, *limits[1:])):
            for node, weight in zip(*roots_legendre(n_nodes), strict=True):
                t = start + (stop - start) * (node + 1) / 2
                x = centre + width * np.sinh(t)
                tail = self.noise.cdf(sign * self._standardise(x)).mean(axis=1)
                jacobian = width * np.cosh(t) * (np.exp(x) if log else 1)
                total += weight * (stop - start) / 2 * jacobian * tail**2
        return total
