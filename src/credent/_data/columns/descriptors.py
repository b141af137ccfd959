"""From a table of descriptors to a few inputs near 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from credent._types import Array

MOST_SINGLE = 24  # more are merged into their principal components
KEPT_VARIANCE, MOST_COMPONENTS = 0.999, 128
LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class DescriptorScaling:
    """A descriptor becomes asinh((value − centre) / scale), which tames a rare count.

    names: the first `n_single` are inputs of their own. The `projection` (descriptor, component)
        merges the rest. Those with a scale of 0 were constant, and play no part.
    offsets: the means after asinh.
    reach: the greatest distance of a training level from them.
    unseen_share: of a level's variance, how much the other levels do not span.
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
    def learn(cls, table: pd.DataFrame, singled_out: list[str]) -> Self:
        table = table.where(table.abs() < LARGEST)
        centres, scales = table.mean().fillna(0), table.std(ddof=0).fillna(0)
        scales = scales.where(scales > 1e-9 * centres.abs(), 0)
        varied = list(scales.index[scales > 0])
        single = varied if len(varied) <= MOST_SINGLE else [x for x in singled_out if x in varied]
        names = list(dict.fromkeys([*single, *table.columns]))
        centres, scales = centres[names].to_numpy(), scales[names].to_numpy()
        offsets = (tamed := _tamed(table[names], centres, scales)).mean(axis=0)
        centred = tamed - offsets
        projection = _components(centred[:, len(single) :])
        reach = float(np.linalg.norm(centred, axis=1).max())
        return cls(
            names, centres, scales, offsets, len(single), projection, reach, _unseen(centred)
        )

    @property
    def ard_groups(self) -> list[int]:
        return [1] * self.n_single + [size for size in self.projection.shape[1:] if size]

    def centred(self, table: pd.DataFrame) -> Array:
        """(level, descriptor)."""
        return _tamed(table[self.names], self.centres, self.scales) - self.offsets

    def apply(self, table: pd.DataFrame) -> Array:
        """(level, input)."""
        single, rest = np.split(self.centred(table), [self.n_single], axis=1)
        # Unlike a matrix product, this rounds a level the same way among any others.
        return np.hstack([single, np.vecdot(rest.copy()[:, None], self.projection.T.copy())])

    def in_descriptors(self, slopes: Array) -> Array:
        """From slopes (..., input) to (..., descriptor)."""
        single, merged = np.split(slopes, [self.n_single], axis=-1)
        return np.concatenate([single, merged @ self.projection.T], axis=-1)

    def are_unlike(self, table: pd.DataFrame) -> Array:
        """Whether each lies further out than any in training, or differs where they all agreed."""
        values = table[self.names].to_numpy(float)
        differs = ~np.isclose(values, self.centres) & ~np.isnan(values) & (self.scales == 0)
        return differs.any(axis=1) | (np.linalg.norm(self.centred(table), axis=1) > self.reach)


def _tamed(table: pd.DataFrame, centres: Array, scales: Array) -> Array:
    values = table.to_numpy(float)
    values = np.where(np.abs(values) < LARGEST, values, centres)
    return np.arcsinh((values - centres) / np.where(scales > 0, scales, np.inf))


def _components(centred: Array) -> Array:
    """They keep their sizes, scaled so that the first has a variance of 1."""
    if not centred.any():
        return np.zeros((centred.shape[1], 0))
    variances, vectors = (x[..., ::-1] for x in np.linalg.eigh(centred.T @ centred / len(centred)))
    count = 1 + np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * variances.sum())
    vectors = vectors[:, : min(count, MOST_COMPONENTS)]
    return vectors * np.sign(vectors.sum(axis=0)) / np.sqrt(variances[0])


def _unseen(centred: Array) -> float:
    n_levels, variance = len(centred), np.mean(np.sum(centred**2, axis=1))
    if not variance or n_levels > centred.any(axis=0).sum() + 1:
        return 0.0
    # With a large constant among the descriptors, the others' span is an affine one.
    gram = centred @ centred.T / variance + 1e3 + 1e-6 * np.eye(n_levels)
    return float(np.mean(1 / np.linalg.inv(gram).diagonal()))
