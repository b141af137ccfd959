"""What each draw of a network leaves unexplained at the training rows."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from credent._models import Continuous, Data
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.reference import row_chunks
from credent._types import Array

MOST_ROWS = 100_000
LARGEST = 6.0  # sds; beyond this an outlier would drag its neighbours along


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of one target, on the model's scale. An interval has a residual drawn from within it.

    rows: their positions in the data, in order.
    clusters: (row,), a code from 0 for the rows that may share an error.
    values: (row, draw).
    learned, fixed: (row,), the noise variance that was learned, and that which was known.
    weights: (row,), which divide those.
    replaces_network: the values are the targets themselves, as if the network were 0.
    contrast: as a `Kernel` has it.
    """

    rows: Array
    clusters: Array
    inputs: Array
    values: Array
    learned: Array
    fixed: Array
    weights: Array
    replaces_network: bool = False
    contrast: float = 1.0

    @classmethod
    def of(
        cls,
        posterior: Posterior,
        data: Data,
        clusters: Array,
        target: int,
        replaces_network: bool,
        contrast: float,
        draws: slice | Array = EVERY_DRAW,
    ) -> Self:
        family, rng = cast(Continuous, posterior.family), np.random.default_rng(0)
        rows = np.flatnonzero(~np.isnan(data.targets[:, target]))
        data = data[rows := np.sort(rng.permutation(rows)[:MOST_ROWS])]
        floors = np.broadcast_to(np.square(family.noise.floor), data.targets.shape)
        fixed = (floors + data.fields.get("errors", 0) ** 2)[:, target]
        values, variances = [], []
        for chunk in row_chunks(len(data), 16 * posterior.shape[0] * posterior.shape[1]):
            raw = posterior.raw(data.inputs[chunk], draws)
            variance = family.scatter(raw, data[chunk])[..., target]
            sizes = family.residuals(raw, data[chunk])[..., target].clip(-LARGEST, LARGEST)
            own = sizes * np.sqrt(variance)
            if replaces_network:
                is_inexact, exact = data[chunk].inexact[:, target], data.targets[chunk, target]
                own = np.where(is_inexact, raw[..., target] + own, exact)
            values.append(own.T)
            variances.append(variance.mean(axis=0))
        learned = np.maximum(np.concatenate(variances) - fixed, 0)
        if learned.any():
            learned = learned**contrast * (learned.mean() / np.mean(learned**contrast))
        weights = np.ones(len(data)) if data.weights is None else data.weights[:, 0]
        return cls(
            rows,
            clusters[rows],
            data.inputs,
            np.concatenate(values),
            learned,
            fixed,
            weights,
            replaces_network,
            contrast,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array) -> Self:
        by_row = {name: x[rows] for name, x in vars(self).items() if np.ndim(x)}
        return replace(self, **by_row)
