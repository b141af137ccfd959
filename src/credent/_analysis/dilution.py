"""How Poisson scatter dilutes the correlation of two counts, and more so where they are small.

The scatter of separate events is independent. That of events which are counted in both targets is
not, so the rows decide what part of it dilutes.
"""

from typing import NamedTuple, Self

import numpy as np

from credent._types import Array

PARTS = np.linspace(0, 0.999, 5)  # of the most that is possible; all of it would be singular


class Dilution(NamedTuple):
    """part: of the Poisson scatter, which is independent.

    shares: (target,), of each score's variance that this part has, on average over the rows.
    """

    part: float
    shares: Array

    @classmethod
    def fit(cls, scores: Array, poisson_shares: Array, correlation: Array) -> Self:
        """Choose the part by least squares on the products of a row's scores.

        scores, poisson_shares: (row, target), with NaN for the share of a missing count.
        """
        is_seen = ~np.isnan(poisson_shares)
        means = np.nansum(poisson_shares, axis=0) / is_seen.sum(axis=0).clip(1)
        if not means.any():
            return cls(0.0, means)
        is_pair = np.triu(correlation, 1) != 0

        def explained(part: float) -> float:
            kept = np.nan_to_num(np.sqrt(1 - part * poisson_shares))
            products, sizes = (x.T @ x for x in (scores * kept, kept**2))
            return np.sum(products[is_pair] ** 2 / sizes[is_pair].clip(1e-300))

        # What is left of the correlations without that part must be positive definite.
        relative = np.linalg.inv(correlation) * np.sqrt(np.outer(means, means))
        part = max(PARTS / max(np.linalg.eigvalsh(relative)[-1], 1), key=explained)
        return cls(part, part * means)

    def applied_to(self, correlation: Array, poisson_shares: Array) -> Array:
        """Return the correlations (row, target, target) of counts whose rates have this one."""
        kept = np.sqrt(1 - self.part * poisson_shares)
        return np.where(np.eye(len(correlation)), 1, correlation * kept[:, None] * kept[..., None])
