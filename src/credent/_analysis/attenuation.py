"""How Poisson scatter weakens the correlation of two counts, and more so where they are small.

Only independent scatter does that. Events that are counted in both targets give them scatter in
common, so the independent fraction is estimated from the rows.
"""

from typing import NamedTuple, Self

import numpy as np

from credent._types import Array

# The fractions to try, relative to the largest possible one, which would make a matrix singular.
FRACTIONS = np.linspace(0, 0.999, 5)


class Attenuation(NamedTuple):
    """fraction: how much of the Poisson scatter is independent between the targets.

    shares: (target,), the independent scatter's share of a score's variance, averaged over rows.
    """

    fraction: float
    shares: Array

    @classmethod
    def fit(cls, scores: Array, poisson_shares: Array, correlation: Array) -> Self:
        """Choose the fraction by least squares on the products of a row's scores.

        scores, poisson_shares: (row, target), with NaN for the share of a missing count.
        """
        is_seen = ~np.isnan(poisson_shares)
        means = np.nansum(poisson_shares, axis=0) / is_seen.sum(axis=0).clip(1)
        if not means.any():
            return cls(0.0, means)
        is_pair = np.triu(correlation, 1) != 0

        def explained(fraction: float) -> float:
            factors = np.nan_to_num(np.sqrt(1 - fraction * poisson_shares))
            products, sizes = (x.T @ x for x in (scores * factors, factors**2))
            return np.sum(products[is_pair] ** 2 / sizes[is_pair].clip(1e-300))

        # Without the independent scatter, the correlation matrix must still be positive definite.
        relative = np.linalg.inv(correlation) * np.sqrt(np.outer(means, means))
        fraction = max(FRACTIONS / max(np.linalg.eigvalsh(relative)[-1], 1), key=explained)
        return cls(fraction, fraction * means)

    def applied_to(self, correlation: Array, poisson_shares: Array) -> Array:
        """Return the correlations (row, target, target) of counts, from that of their rates."""
        factors = np.sqrt(1 - self.fraction * poisson_shares)
        attenuated = correlation * factors[:, None] * factors[..., None]
        return np.where(np.eye(len(correlation)), 1, attenuated)
