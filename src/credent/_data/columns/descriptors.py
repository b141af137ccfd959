"""The scaling and compression of a table of descriptors into a few inputs near 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from credent._types import Array

# More descriptors than this are merged into principal components, since they are mostly redundant.
MAX_SINGLE = 24
# The components keep this share of the variance: rare substructures lie in the small ones.
KEPT_VARIANCE = 0.999
# Each component is an input of the network, so their number bounds its cost.
MAX_COMPONENTS = 128
# A larger value is an overflow in the program that computed it, and counts as blank.
MAX_DESCRIPTOR = 1e30


@dataclass(frozen=True, eq=False)
class DescriptorScaling:
    """A descriptor becomes asinh((value − centre) / scale), so that a rare count is no outlier.

    A blank is replaced by the centre.

    names: the first `n_single` are inputs of their own, and `projection` (descriptor, component)
        merges the rest. Those with a scale of 0 were constant in training, and are ignored.
    offsets: the means after asinh.
    reach: the greatest distance of a training level from those means.
    unseen_share: the share of a typical level's variance that the other levels do not span.
    """

    names: list[str]
    centres: Array
    scales: Array
    offsets: Array
    n_single: int
    projection: Array
    reach: float = 0.0
    unseen_share: float = 0.0

    @classmethod
    def learn(cls, table: pd.DataFrame, unmerged: Sequence[str] = ()) -> Self:
        """`unmerged` names descriptors that stay inputs of their own, however many there are."""
        centres, scales = _moments(table)
        varied = list(scales.index[scales > 0])
        single = varied if len(varied) <= MAX_SINGLE else [x for x in unmerged if x in varied]
        names = list(dict.fromkeys([*single, *table.columns]))
        centres, scales = centres[names].to_numpy(), scales[names].to_numpy()
        transformed = _transformed(_values(table, names), centres, scales)
        offsets = transformed.mean(axis=0)
        centred = transformed - offsets
        projection = _components(centred[:, len(single) :])
        reach = float(np.linalg.norm(centred, axis=1).max())
        return cls(
            names, centres, scales, offsets, len(single), projection, reach, _unseen_share(centred)
        )

    @property
    def ard_groups(self) -> list[int]:
        n_components = self.projection.shape[1]
        return [1] * self.n_single + ([n_components] if n_components else [])

    def centred(self, table: pd.DataFrame) -> Array:
        """Return the transformed descriptors (level, descriptor), before any are merged."""
        return _transformed(_values(table, self.names), self.centres, self.scales) - self.offsets

    def apply(self, table: pd.DataFrame) -> Array:
        """Return the inputs (level, input)."""
        single, rest = np.split(self.centred(table), [self.n_single], axis=1)
        # Unlike a matrix product, this rounds a level the same way in any batch of levels.
        return np.hstack([single, np.vecdot(rest.copy()[:, None], self.projection.T.copy())])

    def in_descriptors(self, slopes: Array) -> Array:
        """Convert gradients from (..., input) to (..., descriptor)."""
        single, merged = np.split(slopes, [self.n_single], axis=-1)
        return np.concatenate([single, merged @ self.projection.T], axis=-1)

    def are_unlike(self, table: pd.DataFrame) -> Array:
        """Whether each level is unlike those in training.

        It is if it lies further out than all of them, differs in a descriptor on which they all
        agreed, or has a blank in one on which they varied.
        """
        values = _values(table, self.names)
        is_blank = np.isnan(values)
        unlike = np.where(self.scales > 0, is_blank, ~is_blank & ~np.isclose(values, self.centres))
        return unlike.any(axis=1) | (np.linalg.norm(self.centred(table), axis=1) > self.reach)

    def changed_in(self, table: pd.DataFrame) -> list[str]:
        """Name the descriptors whose mean or sd differs in a new table of the training levels."""
        centres, scales = _moments(table.reindex(columns=self.names))
        # This is as much as one level's value moves them, if it changes in the fourth digit.
        tolerance = 1e-4 * (self.scales + np.abs(self.centres)) / len(table) + 1e-9
        changes = np.maximum(np.abs(centres - self.centres), np.abs(scales - self.scales))
        return list(centres.index[changes > tolerance])


def _moments(table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return each descriptor's mean and sd. The sd is 0 if it varies only by rounding."""
    table = table.where(table.abs() < MAX_DESCRIPTOR)
    centres, scales = table.mean().fillna(0), table.std(ddof=0).fillna(0)
    return centres, scales.where(scales > 1e-9 * centres.abs(), 0)


def _values(table: pd.DataFrame, names: list[str]) -> Array:
    values = table.reindex(columns=names).to_numpy(float)
    return np.where(np.abs(values) < MAX_DESCRIPTOR, values, np.nan)


def _transformed(values: Array, centres: Array, scales: Array) -> Array:
    values = np.where(np.isnan(values), centres, values)
    return np.arcsinh((values - centres) / np.where(scales > 0, scales, np.inf))


def _components(centred: Array) -> Array:
    """Return the principal axes, all scaled by one factor that gives the first unit variance."""
    if not centred.any():
        return np.zeros((centred.shape[1], 0))
    variances, vectors = (x[..., ::-1] for x in np.linalg.eigh(centred.T @ centred / len(centred)))
    count = 1 + np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * variances.sum())
    vectors = vectors[:, : min(count, MAX_COMPONENTS)]
    return vectors * np.sign(vectors.sum(axis=0)) / np.sqrt(variances[0])


def _unseen_share(centred: Array) -> float:
    """Return the levels' mean squared distance from the span of the others, over the variance."""
    n_levels, variance = len(centred), np.mean(np.sum(centred**2, axis=1))
    if not variance or n_levels > centred.any(axis=0).sum() + 1:
        return 0.0
    # Adding a large constant to the Gram matrix makes the span an affine one.
    gram = centred @ centred.T / variance + 1e3 + 1e-6 * np.eye(n_levels)
    return float(np.mean(1 / np.linalg.inv(gram).diagonal()))
