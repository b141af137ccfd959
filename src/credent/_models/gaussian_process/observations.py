"""The training values that a Gaussian process is conditioned on, with their noise."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from credent._models import Continuous, Data
from credent._models.posterior.base import Posterior
from credent._models.reference import row_chunks
from credent._types import Array

MAX_PROCESS_ROWS = 100_000  # a larger table is subsampled, which bounds the memory
MAX_RESIDUAL = 6.0  # in noise sds; a larger residual would distort the process around its row


@dataclass(frozen=True, eq=False)
class Observations:
    """The training values of one target, on the model's scale.

    rows: (row,), their positions in the data, in ascending order.
    clusters: (row,), an integer code for the rows that may share an error.
    inputs: (row, input).
    values: (row, draw). Each posterior draw of the process is conditioned on its own column.
    learned_noise, known_noise: (row,), the two parts of the noise variance.
    weights: (row,), the sample weights, which divide the noise variance.
    """

    rows: Array
    clusters: Array
    inputs: Array
    values: Array
    learned_noise: Array
    known_noise: Array
    weights: Array

    @classmethod
    def of_residuals(cls, network: Posterior, data: Data, clusters: Array, target: int) -> Self:
        """Return the residuals of each of the network's draws.

        Where a target is an interval, the residual is drawn from within that interval.
        """
        family, rng = cast(Continuous, network.family), np.random.default_rng(0)
        rows = np.flatnonzero(~np.isnan(data.targets[:, target]))
        rows = np.sort(rng.permutation(rows)[:MAX_PROCESS_ROWS])
        data = data[rows]
        floors = np.broadcast_to(np.square(family.noise.floor), data.targets.shape)
        known = (floors + data.fields.get("errors", 0) ** 2)[:, target]
        values, variances = [], []
        for chunk in row_chunks(len(data), 16 * network.shape[0] * network.shape[1]):
            raw = network.raw(data.inputs[chunk])
            variance = family.scatter(raw, data[chunk])[..., target]
            in_sds = family.residuals(raw, data[chunk])[..., target]
            values.append((in_sds.clip(-MAX_RESIDUAL, MAX_RESIDUAL) * np.sqrt(variance)).T)
            variances.append(variance.mean(axis=0))
        learned = np.maximum(np.concatenate(variances) - known, 0)
        weights = np.ones(len(data)) if data.weights is None else data.weights[:, 0]
        return cls(
            rows, clusters[rows], data.inputs, np.concatenate(values), learned, known, weights
        )

    @classmethod
    def of_targets(
        cls, noise_model: Posterior, data: Data, clusters: Array, target: int, noise_exponent: float
    ) -> Self:
        """Return the targets themselves. Each draw of `noise_model` imputes the intervals.

        The learned noise variances are raised to `noise_exponent`, and rescaled to keep their mean.
        """
        residuals = cls.of_residuals(noise_model, data, clusters, target)
        data, learned = data[residuals.rows], residuals.learned_noise
        values = np.repeat(data.targets[:, [target]], residuals.values.shape[1], axis=1)
        values = values.astype(float)
        if (inexact := data.inexact[:, target]).any():
            fitted = noise_model.raw(data.inputs[inexact])[..., target].T
            values[inexact] = fitted + residuals.values[inexact]
        if learned.any():
            profile = learned**noise_exponent
            learned = profile * (learned.mean() / profile.mean())
        return replace(residuals, values=values, learned_noise=learned)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(**{name: field[rows] for name, field in vars(self).items()})
